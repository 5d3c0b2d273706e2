//! What a task may not do that another run may. Of all that a repository's worktrees share, it can move its own branch,
//! and add objects.

use super::place::{Place, Role};
use super::{GitOp, Guard, Ruling};
use crate::git::names::{self, Name};
use crate::git::syntax::Setting;
use crate::git::{Content, Objection, content};
use crate::{Disk, RealPath};

/// The one branch that a task may move.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OwnBranch {
    /// The repository's common dir.
    pub git_dir: RealPath,
    /// Without `refs/heads/`.
    pub name: String,
}

impl OwnBranch {
    fn names(&self) -> Vec<&[u8]> {
        ["refs", "heads"].into_iter().chain(self.name.split('/')).map(str::as_bytes).collect()
    }

    /// `names` start from the git dir for a ref, and from `logs` for its reflog.
    fn spares(&self, names: &[&[u8]], op: GitOp<'_>) -> bool {
        let (own, Some((last, above))) = (self.names(), names.split_last()) else { return false };
        match op {
            GitOp::MakeFolder | GitOp::Touch { is_folder: true } => {
                names.len() < own.len() && own.starts_with(names)
            }
            _ => own.split_last().is_some_and(|(own_last, own_above)| {
                above == own_above && last.strip_suffix(b".lock").unwrap_or(last) == *own_last
            }),
        }
    }

    fn other_ref(&self) -> Objection {
        Objection::OtherRef { own: self.name.clone() }
    }

    /// Any other setting could have the user's next fetch or push move a branch.
    fn may_change(&self, setting: &Setting) -> bool {
        match setting.section.as_str() {
            "branch" => {
                setting.subsection.as_deref() == Some(self.name.as_bytes()) && setting.key == "description"
            }
            "author" | "committer" | "lfs" | "submodule" | "user" => true,
            _ => setting.is("extensions", "worktreeconfig"),
        }
    }
}

impl<D: Disk> Guard<D> {
    /// `None` in a run that is no task, and in a submodule's git dir, which belongs to one worktree.
    fn own_branch(&self, place: &Place<'_>) -> Option<&OwnBranch> {
        let is_unborn = place.role == Role::Unborn;
        self.scope.task.as_ref().filter(|task| task.git_dir == place.common && !is_unborn)
    }

    /// `None` leaves it to the rules for any run.
    pub(super) fn narrowed(&self, place: &Place<'_>, op: GitOp<'_>) -> Option<Ruling> {
        let task = self.own_branch(place)?;
        let names = &place.names[..];
        let objection = match names {
            // Git tries one name after another for a new worktree.
            [] if op == GitOp::MakeFolder => return None,
            _ if place.role == Role::Admin || !names::is_shared(names) => {
                return place.is_foreign.then_some(Ruling::Refuse(Objection::OtherWorktree));
            }
            [b"objects", inner @ ..] => return self.among_objects(place, inner, op),
            [b"lfs", b"objects", ..] => return self.among_large_files(place, op),
            [b"logs"] if op == GitOp::MakeFolder => return None,
            [b"logs", rest @ ..] if task.spares(rest, op) => return None,
            _ if op == GitOp::Remove && names == task.names() => Objection::OwnBranch,
            _ if task.spares(names, op) => return None,
            // Git takes this lock to delete any ref, even one such as `AUTO_MERGE`.
            [b"packed-refs.lock"] => return None,
            [b"refs" | b"logs", ..] | [b"packed-refs" | b"packed-refs.new"] => task.other_ref(),
            // Tables hold all refs together, so there the run says that it falls short.
            [b"reftable" | b"lfs" | b"rr-cache" | b"worktrees" | b"opencode" | b"hooks", ..] => return None,
            [b"config" | b"config.lock" | b"info"] => return None,
            // Not `exclude`, which would hide files from the other worktrees' `git status`.
            [b"info", b"lefthook.checksum"] => return None,
            _ if names::classify(names) == Name::Unknown => return None,
            _ => Objection::Shared,
        };
        Some(Ruling::Refuse(objection))
    }

    fn among_objects(&self, place: &Place<'_>, inner: &[&[u8]], op: GitOp<'_>) -> Option<Ruling> {
        let name = names::classify(&place.names);
        // With a dot, it could pass for a pack.
        let is_temporary =
            |file| ["tmp_obj", "obj", "bulk_fsync_"].iter().any(|start| names::is_scratch(file, start));
        Some(match (inner, op) {
            _ if matches!(name, Name::Unknown | Name::Alternates) => return None,
            (_, GitOp::MakeFolder | GitOp::Touch { is_folder: true }) if inner.len() < 2 => return None,
            // Git moves what it has put in quarantine into the store file by file, and each is checked then.
            ([folder, ..], _) if names::is_quarantine(folder) => {
                let is_ours = self.made.contains(&place.path_of(2));
                return (!is_ours).then_some(Ruling::Refuse(Objection::OthersLock));
            }
            (_, GitOp::MakeFolder | GitOp::RemoveFolder | GitOp::HardLink | GitOp::Symlink(_)) => {
                Ruling::Refuse(Objection::Object)
            }
            ([.., file], _) if is_temporary(file) => Ruling::Lock,
            ([b"pack" | b"info", ..], GitOp::Create { .. } | GitOp::Replace) => {
                Ruling::Refuse(Objection::Pack)
            }
            _ if name == Name::Lock => Ruling::Lock,
            ([_, _], GitOp::Replace | GitOp::Touch { .. }) => Ruling::Check(Content::Object),
            _ => Ruling::Refuse(Objection::Object),
        })
    }

    fn among_large_files(&self, place: &Place<'_>, op: GitOp<'_>) -> Option<Ruling> {
        match op {
            GitOp::Remove | GitOp::Rewrite { .. } => Some(Ruling::Refuse(Objection::Object)),
            GitOp::Replace => self.kind_at(&place.path_of(place.names.len())).map(|_| Ruling::Discard(None)),
            _ => None,
        }
    }

    /// Through a symbolic ref, the user's next command in the worktree would move another branch.
    pub(super) fn check_tasks_ref(&self, place: &Place<'_>, text: &[u8]) -> Result<(), Objection> {
        match self.own_branch(place) {
            Some(task) if place.names == task.names() && !content::is_object_name(text.trim_ascii_end()) => {
                Err(Objection::OwnBranch)
            }
            Some(task) if content::symbolic_target(text).is_some() => Err(task.other_ref()),
            _ => Ok(()),
        }
    }

    pub(super) fn check_tasks_config(
        &self,
        place: &Place<'_>,
        old: &[Setting],
        new: &[Setting],
    ) -> Result<(), Objection> {
        let Some(task) = self.own_branch(place).filter(|_| place.role == Role::Common) else { return Ok(()) };
        let [old, new] = [old, new].map(|all| Vec::from_iter(all.iter().filter(|one| !task.may_change(one))));
        let same = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
        match if old.len() > new.len() { old } else { new }.get(same) {
            Some(setting) => Err(Objection::Setting {
                key: setting.shown_name(),
                why: "holds for the whole repository, so a task cannot change it",
            }),
            None => Ok(()),
        }
    }
}
