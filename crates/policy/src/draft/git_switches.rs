//! Settings that git is given through its variables.

use std::ffi::OsStr;

use super::Draft;
use crate::environment::set_in_git;

impl Draft<'_> {
    pub(super) fn switch_off_in_git(&mut self, key: &str) {
        self.set_in_git(key.as_ref(), "false");
    }

    /// Adds to any settings that the user's variables hold.
    pub(super) fn set_in_git(&mut self, key: &OsStr, value: &str) -> String {
        set_in_git(&mut self.policy.environment, key, value)
    }

    pub(super) fn spare_read_only_config(&mut self) {
        let is_by_name = self.policy.git_filter.judges_by_name();
        // A `switch` that cannot record the upstream stops after it has changed the files, and before it moves HEAD.
        if is_by_name || !self.covered_git_dirs.is_empty() {
            self.switch_off_in_git("branch.autoSetupMerge");
        }
        // Its socket would lie in the git dir.
        if is_by_name {
            self.switch_off_in_git("core.fsmonitor");
        }
    }
}
