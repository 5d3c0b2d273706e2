//! Tells which git dir a path belongs to: the repository's, a worktree's or a submodule's, and whose that is.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::{Guard, Scope};
use crate::git::layout::back_pointer;
use crate::{Access, Disk, Kind, RealPath, Seed, is_missing};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// The repository's git dir, or a submodule's.
    Common,
    Admin,
    /// Somewhere below `modules` where no git dir has a config yet.
    Unborn,
}

/// A path, as the innermost git dir that holds it sees it.
pub(super) struct Place<'n> {
    pub git_dir: RealPath,
    pub common: RealPath,
    pub role: Role,
    /// The git dir's worktree is not the run's.
    pub is_foreign: bool,
    pub is_submodule: bool,
    pub names: Vec<&'n [u8]>,
}

impl Place<'_> {
    /// Where the first `count` of its names lead.
    pub fn path_of(&self, count: usize) -> RealPath {
        self.names[..count]
            .iter()
            .fold(self.git_dir.clone(), |path, name| path.child(OsStr::from_bytes(name)))
    }
}

impl<D: Disk> Guard<D> {
    pub(super) fn place<'n>(&'n self, path: &'n Path) -> Place<'n> {
        let Scope { git_dir, known_as, has_main, .. } = &self.scope;
        let names = known_as.below(git_dir).into_iter().flatten().chain(path).map(OsStr::as_bytes).collect();
        let mut place = Place {
            git_dir: git_dir.clone(),
            common: git_dir.clone(),
            role: Role::Common,
            is_foreign: !has_main,
            is_submodule: self.is_submodule,
            names,
        };
        loop {
            let count = match place.names[..] {
                [b"worktrees", _, ..] if place.role == Role::Common => {
                    place.git_dir = place.path_of(2);
                    (place.role, place.is_foreign) = (Role::Admin, !self.owns(&place.git_dir));
                    2
                }
                // A submodule's name may hold slashes, so only its config shows where the name ends.
                [b"modules", _, ..] if !place.is_foreign => {
                    let has_config = |count: &usize| {
                        self.kind_at(&place.path_of(*count).child("config"))
                            .is_some_and(|kind| kind != Kind::Folder)
                    };
                    let Some(count) = (2..=place.names.len()).find(has_config) else {
                        place.role = Role::Unborn;
                        return place;
                    };
                    place.git_dir = place.path_of(count);
                    (place.common, place.role, place.is_submodule) =
                        (place.git_dir.clone(), Role::Common, true);
                    count
                }
                _ => return place,
            };
            place.names.drain(..count);
        }
    }

    /// What cannot be looked at counts as a file, and so never as room for a new one.
    pub(super) fn kind_at(&self, path: &RealPath) -> Option<Kind> {
        self.disk.entry(path).map_or(Some(Kind::File), |entry| entry.map(|entry| entry.kind))
    }

    fn owns(&self, admin_dir: &RealPath) -> bool {
        self.scope.admin_dirs.contains(admin_dir)
            || match back_pointer(&self.disk, admin_dir) {
                Ok(pointer) => self.is_our_pointer(&pointer),
                Err(error) => is_missing(&error) && self.made.contains(admin_dir),
            }
    }

    /// Whether `pointer` is the `.git` of a work tree that the run can write, for real or in private.
    pub(super) fn is_our_pointer(&self, pointer: &RealPath) -> bool {
        let Some(root) = pointer.folder().filter(|_| pointer.ends_with(".git")) else { return false };
        let grant = self.grants.governing(&root);
        match grant.access {
            Access::Write => grant.path != self.scope.git_dir,
            Access::Private(Seed::Kept | Seed::Scratch | Seed::Cache) => self.kind_at(&root).is_none(),
            _ => false,
        }
    }

    /// Whether `place` lies in a git dir that the user's git has made among another's free names. No run can make
    /// one there, but it can choose a submodule's name so that the user does.
    pub(super) fn lies_in_stray_git_dir(&self, place: &Place<'_>) -> bool {
        let mut folder = place.git_dir.clone();
        place.names.iter().any(|name| {
            folder = folder.child(OsStr::from_bytes(name));
            self.kind_at(&folder.child("objects")) == Some(Kind::Folder)
                && self.kind_at(&folder.child("HEAD")).is_some()
        })
    }
}
