//! What protects a git dir where its writes cannot be filtered: the files that are known to steer git are
//! read-only.

use super::Draft;
use super::repository::Guarded;
use crate::git::layout::{admin_dirs, back_pointer};
use crate::{Access, Error, Kind, Origin};

const CONTROL_NAMES: [&str; 5] =
    ["hooks", "config", "config.worktree", "commondir", "objects/info/alternates"];
const ADMIN_CONTROL_NAMES: [&str; 3] = ["commondir", "config.worktree", "gitdir"];
const MOST_WORKTREES_COVERED_SINGLY: usize = 16;

impl Draft<'_> {
    pub(super) fn cover(&mut self, guarded: &Guarded) -> Result<(), Error> {
        let git_dir = &guarded.git_dir;
        self.covered_git_dirs.push(git_dir.clone());
        self.policy.fixed_names.push(git_dir.clone());
        CONTROL_NAMES.iter().try_for_each(|name| self.guard_control(&git_dir.join(name)))?;

        let all = admin_dirs(self.resolver.host, git_dir)
            .map_err(Error::unreachable(git_dir.child("worktrees")))?;
        let (own, others): (Vec<_>, Vec<_>) = all.into_iter().partition(|admin_dir| {
            guarded.admin_dirs.contains(admin_dir)
                || back_pointer(self.resolver.host, admin_dir).is_ok_and(|pointer| {
                    pointer.folder().is_some_and(|root| *self.access(&root) == Access::Write)
                })
        });
        // A worktree that is hidden looks deleted, and `git gc` would remove its admin dir with its index.
        if others.len() > MOST_WORKTREES_COVERED_SINGLY {
            self.guard_control(&git_dir.join("worktrees"))?;
            for admin_dir in &own {
                self.policy.grants.set(admin_dir.clone(), Kind::Folder, Access::Write, Origin::GitDir);
            }
        } else {
            others.iter().try_for_each(|admin_dir| self.guard_control(admin_dir))?;
        }
        for admin_dir in own.iter().take(MOST_WORKTREES_COVERED_SINGLY).chain(&guarded.admin_dirs) {
            ADMIN_CONTROL_NAMES.iter().try_for_each(|name| self.guard_control(&admin_dir.join(name)))?;
        }
        Ok(())
    }
}
