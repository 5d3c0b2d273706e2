//! Narrows a task's hold on the repository to its own branch, and says where that cannot be done.

use super::Draft;
use crate::git::{OwnBranch, config};
use crate::{Access, Guarantee, Level};

impl Draft<'_> {
    pub(super) fn narrow_to_branch(&mut self, task: &OwnBranch) {
        if *self.access(&task.git_dir) != Access::Write {
            return;
        }
        let mut is_filtered = false;
        for scope in self.policy.git_scopes.iter_mut().filter(|scope| task.git_dir.within(&scope.git_dir)) {
            (scope.task, is_filtered) = (Some(task.clone()), true);
        }
        let format = self
            .repository_settings
            .as_ref()
            .and_then(|(_, own)| config::last(own, "extensions", "refstorage"));
        let reason = match self.policy.git_filter {
            _ if !is_filtered => {
                "nothing here can keep the task from changing other branches, or deleting objects"
            }
            _ if format.is_some_and(|format| format.text() != b"files") => {
                "the repository keeps all its refs in shared tables, so the task can change other branches and tags"
            }
            filter if filter.judges_by_name() => {
                // Git removes the folder of a branch that it packs, and no pattern lets the task make one.
                let branch = task.git_dir.child("refs/heads").child(&task.name);
                self.policy.folders_to_claim.extend(branch.folder());
                "Seatbelt cannot keep the task from changing or deleting loose objects"
            }
            _ => return,
        };
        self.policy.guarantees.lower(Guarantee::Git, Level::Partial, reason);
    }

    /// Git would otherwise try to write packs, which a task may not.
    pub(super) fn keep_objects_loose(&mut self) {
        self.set_in_git("gc.auto".as_ref(), "0");
        self.switch_off_in_git("maintenance.auto");
        self.set_in_git("fetch.unpackLimit".as_ref(), &i32::MAX.to_string());
    }
}
