//! Has the project's start-up files compared at exit.

use super::Draft;
use crate::start_up::Reach;
use crate::{Access, Grant, Response, Watch};

impl Draft<'_> {
    pub(super) fn watch_start_up_files(&mut self) {
        let (root, grants) = (&self.policy.project.root, &self.policy.grants);
        let paths = |keeps: &dyn Fn(&Grant) -> bool| -> Vec<_> {
            grants.iter().filter(|grant| keeps(grant)).map(|grant| grant.path.clone()).collect()
        };
        let writable = paths(&|grant| grant.access == Access::Write);
        if !writable.iter().any(|tree| tree.within(root) || root.within(tree)) {
            return;
        }
        let closed = paths(&|grant| {
            grant.access != Access::Write && writable.iter().any(|tree| grant.path.within(tree))
        });
        // Tools look in the folder where they start, and in those above it.
        let start = Some(&self.policy.working_directory).filter(|start| start.within(root)).unwrap_or(root);
        let folders = start.lineage().take_while(|folder| folder.within(root)).collect();
        let response = Response::ReportStartUp(Reach { folders, writable, closed });
        self.policy.watches.push(Watch { path: root.clone(), response });
    }
}
