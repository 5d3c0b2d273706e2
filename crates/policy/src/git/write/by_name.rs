//! The rulings that follow from a name alone.

use std::path::Path;

use super::{GitOp, Ruling};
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

pub(super) fn by_name(names: &[&[u8]], name: Name, op: GitOp<'_>) -> Ruling {
    let is_for_folder = matches!(op, GitOp::MakeFolder | GitOp::Touch { is_folder: true });
    match (name, op) {
        (Name::Hook, GitOp::Create { is_exclusive: true }) if is_sample(names) => Ruling::Discard(None),
        (Name::Hook, _) => Ruling::Refuse(Objection::Hook),
        (Name::Alternates, _) => Ruling::Refuse(Objection::Alternates),
        (_, GitOp::Symlink(text)) => match names {
            [name] if names::is_link_probe(name) && text == Path::new("testing") => Ruling::Allow,
            _ => Ruling::Refuse(Objection::Link),
        },
        (Name::Object, GitOp::HardLink) => Ruling::Allow,
        (_, GitOp::HardLink) => Ruling::Refuse(Objection::Link),
        (Name::Pillar, GitOp::MakeFolder) => Ruling::Allow,
        (Name::Pillar, GitOp::Touch { .. }) if names != [b"hooks"] => Ruling::Allow,
        (Name::Folder | Name::Either | Name::Refs, _) if is_for_folder => Ruling::Allow,
        _ if is_for_folder => Ruling::Refuse(Objection::Unknown),
        (Name::File | Name::Either | Name::Object, _) => Ruling::Allow,
        (Name::Lock, _) => Ruling::Lock,
        (Name::Refs | Name::Checked(_), GitOp::Touch { .. }) => Ruling::Allow,
        (Name::Refs, _) => Ruling::Check(Content::Ref),
        (Name::Checked(kind @ (Content::Ref | Content::BackPointer)), _) => Ruling::Check(kind),
        (Name::Checked(_), GitOp::Rewrite { is_locked: false }) => Ruling::Refuse(Objection::InPlace),
        (Name::Checked(kind), _) => Ruling::Check(kind),
        (Name::Pillar | Name::Folder | Name::Unknown, _) => Ruling::Refuse(Objection::Unknown),
    }
}

/// Some hooks run every file whose name starts with their own, so not even a sample is harmless.
fn is_sample(names: &[&[u8]]) -> bool {
    matches!(names, [.., b"hooks", file] if file.ends_with(b".sample"))
}

/// What `git clone` does before it writes a new submodule's config: it copies the template, and may write `HEAD`.
pub(super) fn unborn(names: &[&[u8]], op: GitOp<'_>) -> Ruling {
    match (names, op) {
        (_, GitOp::MakeFolder | GitOp::RemoveFolder | GitOp::Touch { is_folder: true }) => Ruling::Allow,
        ([_, _, .., last @ (b"HEAD" | b"HEAD.lock" | b"config" | b"config.lock" | b"description")], _) => {
            match (names::classify(&[last]), op) {
                (Name::Lock, GitOp::Remove) => Ruling::Lock,
                (_, GitOp::Remove) => Ruling::Allow,
                (name, _) => by_name(&[last], name, op),
            }
        }
        (_, GitOp::Remove) => Ruling::Allow,
        ([.., b"info", b"exclude"], _) => by_name(names, Name::File, op),
        (_, GitOp::Create { is_exclusive: true }) => {
            Ruling::Discard((!is_sample(names)).then_some(Objection::HookLeftOut))
        }
        ([.., b"hooks", _], _) => Ruling::Refuse(Objection::Hook),
        _ => Ruling::Refuse(Objection::Unknown),
    }
}
