//! The one policy for writing in a git dir. An enforcer turns each request into a [`GitOp`], asks
//! [`Guard::decide`], and has the bytes of a file that steers git judged by [`Guard::check`].

mod by_name;
mod check;
mod place;
mod stand_in;
mod task;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use self::by_name::{belongs_in_admin_dir, by_name, unborn};
use self::place::{Place, Role};
pub use self::stand_in::{SIGNING_FILE, StandIn, pointer_name};
pub use self::task::OwnBranch;
use super::names::{self, Content, Name};
use super::{Objection, content};
use crate::{Access, Disk, Grants, Kind, RealPath};

/// What a run may change of one repository.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scope {
    /// The folder that is filtered: the git dir, or the real place of a folder that is a link in it.
    pub folder: RealPath,
    /// What git calls that folder.
    pub known_as: RealPath,
    pub git_dir: RealPath,
    /// The admin dirs of the worktrees that the run was given. They cannot be removed.
    pub admin_dirs: Vec<RealPath>,
    /// Those of further worktrees, whose `.git` is read-only.
    pub fixed_admin_dirs: Vec<RealPath>,
    /// Each submodule's `.git` file, and its git dir. Git writes these anew whenever it checks a submodule out, and
    /// fails if it cannot, so a write that changes nothing has to succeed.
    pub pointers: Vec<(RealPath, RealPath)>,
    /// The run was given the main worktree.
    pub has_main: bool,
    /// The signing key is hidden.
    pub is_unsigned: bool,
    pub task: Option<OwnBranch>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GitOp<'a> {
    MakeFolder,
    RemoveFolder,
    /// Makes a file that does not exist.
    Create {
        is_exclusive: bool,
    },
    /// Changes the bytes of a file that exists. The run may hold the file's lock.
    Rewrite {
        is_locked: bool,
    },
    /// Renames a file to this name.
    Replace,
    /// Removes a file, or renames it away.
    Remove,
    Symlink(&'a Path),
    /// Either end of one.
    HardLink,
    /// Changes the times, or the mode within [`permitted_mode`].
    Touch {
        is_folder: bool,
    },
}

#[must_use]
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ruling {
    Allow,
    /// Allowed if the run made the file. Otherwise it could choose what another git is about to commit.
    Lock,
    /// Allowed for bytes that pass [`Guard::check`].
    Check(Content),
    /// It seems to succeed, and changes nothing. Git would give up its whole task if it failed.
    Discard(Option<Objection>),
    Refuse(Objection),
}

/// No file becomes a program or writable for everyone, and git can always read it.
pub fn permitted_mode(path: &Path, is_folder: bool, wanted: u32) -> u32 {
    match path.file_name().map(OsStr::as_bytes) {
        _ if is_folder => wanted & 0o2775 | 0o700,
        // `git init` sets `core.filemode` by whether it can change this bit.
        Some(b"config" | b"config.lock") => wanted & 0o764 | 0o400,
        _ => wanted & 0o664 | 0o400,
    }
}

pub struct Guard<D> {
    scope: Scope,
    grants: Grants,
    disk: D,
    /// The git dirs that the run has made, or is removing, and the quarantines for objects that it has made.
    made: BTreeSet<RealPath>,
    /// The scope's git dir lies below another's `modules`.
    is_submodule: bool,
}

impl<D: Disk> Guard<D> {
    pub fn new(scope: Scope, grants: Grants, disk: D) -> Self {
        let is_modules = |folder: RealPath| {
            folder.ends_with("modules") && !matches!(disk.entry(&folder.child("../HEAD")), Ok(None))
        };
        Self {
            is_submodule: scope.git_dir.lineage().any(is_modules),
            scope,
            grants,
            disk,
            made: BTreeSet::new(),
        }
    }

    /// `path` starts from the scope's folder, here as everywhere.
    pub fn decide(&self, path: &Path, op: GitOp<'_>) -> Ruling {
        let place = self.place(path);
        match op {
            GitOp::Rewrite { .. } if self.pointer(path).is_some() => Ruling::Check(Content::Pointer),
            _ if *self.access(path) != Access::Write => Ruling::Refuse(Objection::Protected),
            _ => self.narrowed(&place, op).unwrap_or_else(|| self.for_any_run(place, op)),
        }
    }

    fn for_any_run(&self, place: Place<'_>, op: GitOp<'_>) -> Ruling {
        let name = names::classify(&place.names);
        let is_shared = place.role == Role::Common && names::is_shared(&place.names);
        match op {
            _ if place.role == Role::Unborn => unborn(&place.names, op),
            // Git tries one name after another for a new worktree, and the others exist.
            GitOp::MakeFolder if place.role == Role::Admin && place.names.is_empty() => Ruling::Allow,
            _ if place.is_foreign && !is_shared => self.foreign(&place, op),
            GitOp::RemoveFolder if place.names.is_empty() && place.git_dir != self.scope.git_dir => {
                Ruling::Allow
            }
            _ if place.role == Role::Admin && !belongs_in_admin_dir(&place.names) => {
                Ruling::Refuse(if name == Name::Hook { Objection::Hook } else { Objection::Unknown })
            }
            _ if place.is_submodule && self.lies_in_stray_git_dir(&place) => {
                Ruling::Refuse(Objection::NestedGitDir)
            }
            GitOp::Remove | GitOp::RemoveFolder => self.removal(&place, name),
            _ if place.is_submodule && names::completes_git_dir(&place.names, op == GitOp::MakeFolder) => {
                Ruling::Refuse(Objection::NestedGitDir)
            }
            _ => match name {
                Name::Checked(Content::CommonDir | Content::BackPointer) if place.role != Role::Admin => {
                    Ruling::Refuse(Objection::Content(content::LEADS_ELSEWHERE.into()))
                }
                // As a clone does when it turns a new submodule's refs into tables.
                Name::Checked(Content::Head)
                    if matches!(op, GitOp::Rewrite { .. }) && self.made.contains(&place.git_dir) =>
                {
                    Ruling::Check(Content::Head)
                }
                _ => by_name(&place.names, name, op),
            },
        }
    }

    /// Tells the guard of a change that has been made.
    pub fn record(&mut self, path: &Path, op: GitOp<'_>) {
        let file = path.file_name().map(OsStr::as_bytes);
        let real = self.scope.known_as.child(path);
        match op {
            GitOp::RemoveFolder => drop(self.made.remove(&real)),
            GitOp::MakeFolder => {
                let place = self.place(path);
                let is_quarantine =
                    matches!(place.names[..], [b"objects", name] if names::is_quarantine(name));
                if place.role != Role::Common || is_quarantine {
                    self.made.insert(real);
                }
            }
            // Nothing else shows whose the admin dir is, and the rest of it is still to be removed.
            GitOp::Remove if file == Some(b"gitdir") => self.made.extend(real.folder()),
            _ => {}
        }
    }

    pub fn disk(&self) -> &D {
        &self.disk
    }

    pub fn may_read(&self, path: &Path) -> bool {
        self.access(path).shows_real_files()
    }

    fn access(&self, path: &Path) -> &Access {
        &self.grants.governing(&self.scope.folder.child(path)).access
    }

    /// The git dir whose stopped rebase, `am` or cherry-pick `path` is part of.
    pub fn sequencer_of(&self, path: &Path) -> Option<RealPath> {
        let is_state = |name: &[u8]| matches!(name, b"rebase-merge" | b"rebase-apply" | b"sequencer");
        let place = path.iter().any(|name| is_state(name.as_bytes())).then(|| self.place(path))?;
        place.names.first().is_some_and(|name| is_state(name)).then_some(place.git_dir)
    }

    /// `git gc` expires every worktree's reflog, and stops if it cannot.
    fn foreign(&self, place: &Place<'_>, op: GitOp<'_>) -> Ruling {
        match (&place.names[..], op) {
            ([b"reftable", _], _) => by_name(&place.names, names::classify(&place.names), op),
            ([b"HEAD.lock"] | [b"logs" | b"refs", ..], _) if names::classify(&place.names) == Name::Lock => {
                by_name(&place.names, Name::Lock, op)
            }
            ([b"logs", _, ..], GitOp::Replace) => Ruling::Discard(None),
            // Sparse checkout moves `core.bare` there, and the check lets nothing else be lost.
            ([b"config.worktree" | b"config.worktree.lock"], _) if self.lacks_worktree_config(place) => {
                by_name(&place.names, names::classify(&place.names), op)
            }
            _ => Ruling::Refuse(Objection::OtherWorktree),
        }
    }

    fn lacks_worktree_config(&self, place: &Place<'_>) -> bool {
        place.role == Role::Common && self.kind_at(&place.git_dir.child("config.worktree")).is_none()
    }

    fn removal(&self, place: &Place<'_>, name: Name) -> Ruling {
        let is_disposable = match place.role {
            Role::Admin => !self
                .scope
                .admin_dirs
                .iter()
                .chain(&self.scope.fixed_admin_dirs)
                .any(|kept| *kept == place.git_dir),
            _ => self.made.contains(&place.git_dir),
        };
        // Without its config, the git dir's folders could be taken for submodules whose files had been checked.
        let has_folders = || {
            self.disk
                .list(&place.git_dir)
                .map_or(true, |entries| entries.iter().any(|(_, kind)| *kind == Kind::Folder))
        };
        match name {
            Name::Lock => Ruling::Lock,
            Name::Hook => Ruling::Refuse(Objection::Hook),
            Name::Alternates => Ruling::Refuse(Objection::Alternates),
            Name::Unknown => Ruling::Refuse(Objection::Unknown),
            Name::Checked(Content::Ref | Content::Index | Content::Conflicts) => Ruling::Allow,
            Name::Checked(Content::Config) if is_disposable && has_folders() => {
                Ruling::Refuse(Objection::Needed)
            }
            Name::Pillar | Name::Checked(_) if !is_disposable => Ruling::Refuse(Objection::Needed),
            _ => Ruling::Allow,
        }
    }
}
