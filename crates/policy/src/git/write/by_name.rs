//! The verdicts that follow from a name alone.

use std::path::Path;

use super::{GitOp, Verdict};
use crate::git::names::{self, Name};
use crate::git::{Content, Objection};

/// With `objects` and a `config` of its own, an admin dir would be a whole repository.
pub(super) fn belongs_in_admin_dir(names: &[&[u8]]) -> bool {
    !names::is_shared(names)
        || matches!(
            names,
            [b"logs" | b"refs" | b"reftable" | b"info", ..] | [b"opencode" | b"gc.log" | b"gc.log.lock"]
        )
}

pub(super) fn by_name(names: &[&[u8]], name: Name, op: GitOp<'_>) -> Verdict {
    let is_for_folder = matches!(op, GitOp::MakeFolder | GitOp::Touch { is_folder: true });
    match (name, op) {
        (Name::Hook, GitOp::Create { is_exclusive: true }) if is_sample(names) => Verdict::Discard(None),
        (Name::Hook, _) => Verdict::Refuse(Objection::Hook),
        (Name::Alternates, _) => Verdict::Refuse(Objection::Alternates),
        (_, GitOp::Symlink(text)) => match names {
            [name] if names::is_link_probe(name) && text == Path::new("testing") => Verdict::Allow,
            _ => Verdict::Refuse(Objection::Link),
        },
        (Name::Object, GitOp::HardLink) => Verdict::Allow,
        (_, GitOp::HardLink) => Verdict::Refuse(Objection::Link),
        (Name::Pillar, GitOp::MakeFolder) => Verdict::Allow,
        (Name::Pillar, GitOp::Touch { .. }) if names != [b"hooks"] => Verdict::Allow,
        (Name::Folder | Name::Either | Name::Refs, _) if is_for_folder => Verdict::Allow,
        _ if is_for_folder => Verdict::Refuse(Objection::Unknown),
        (Name::File | Name::Either | Name::Object, _) => Verdict::Allow,
        (Name::Lock, _) => Verdict::Lock,
        (Name::Refs | Name::Checked(_), GitOp::Touch { .. }) => Verdict::Allow,
        (Name::Refs, _) => Verdict::Check(Content::Ref),
        (Name::Checked(kind @ (Content::Ref | Content::BackPointer)), _) => Verdict::Check(kind),
        (Name::Checked(_), GitOp::Rewrite { is_locked: false }) => Verdict::Refuse(Objection::InPlace),
        (Name::Checked(kind), _) => Verdict::Check(kind),
        (Name::Pillar | Name::Folder | Name::Unknown, _) => Verdict::Refuse(Objection::Unknown),
    }
}

/// Some hooks run every file whose name starts with their own, so not even a sample is harmless.
fn is_sample(names: &[&[u8]]) -> bool {
    matches!(names, [.., b"hooks", file] if file.ends_with(b".sample"))
}

/// What `git clone` does before it writes a new submodule's config: it copies the template, and may write `HEAD`.
pub(super) fn unborn(names: &[&[u8]], op: GitOp<'_>) -> Verdict {
    match (names, op) {
        (_, GitOp::MakeFolder | GitOp::RemoveFolder | GitOp::Touch { is_folder: true }) => Verdict::Allow,
        ([_, _, .., last @ (b"HEAD" | b"HEAD.lock" | b"config" | b"config.lock" | b"description")], _) => {
            match (names::classify(&[last]), op) {
                (Name::Lock, GitOp::Remove) => Verdict::Lock,
                (_, GitOp::Remove) => Verdict::Allow,
                (name, _) => by_name(&[last], name, op),
            }
        }
        (_, GitOp::Remove) => Verdict::Allow,
        ([.., b"info", b"exclude"], _) => by_name(names, Name::File, op),
        (_, GitOp::Create { is_exclusive: true }) => {
            Verdict::Discard((!is_sample(names)).then_some(Objection::HookLeftOut))
        }
        ([.., b"hooks", _], _) => Verdict::Refuse(Objection::Hook),
        _ => Verdict::Refuse(Objection::Unknown),
    }
}
