//! What an audit finds in a task that was not there before it.

use super::CommitFiles;
use crate::audit::joined;
use crate::git::{self, Hazard, hook_sources};
use crate::{Entry, Facts, Flagged, Host, RealPath, Resolver, Suspect, start_up};

/// How things were before a task.
pub struct Baseline<'a> {
    pub root: &'a RealPath,
    pub base: &'a CommitFiles<'a>,
    /// In milliseconds since 1970.
    pub started: i64,
    pub common_dir: &'a RealPath,
    /// The main one.
    pub users_checkout: &'a RealPath,
    pub facts: &'a Facts,
}

impl Baseline<'_> {
    /// A push publishes the branch, whatever the worktree shows, so both count.
    pub fn flagged_since(&self, branch: &CommitFiles<'_>, real: &dyn Host) -> Vec<Flagged> {
        let before = Resolver::new(self.base);
        let inside = self.hazards(&before).into_iter().filter(|hazard| hazard.path.within(self.root));
        let known: Vec<_> = inside.map(|hazard| hazard.mark).collect();
        let new_in = |files: &dyn Host| {
            let now = Resolver::new(files);
            let mut hazards = self.hazards(&now);
            hazards.retain(|hazard| !known.contains(&hazard.mark) && self.may_be_tasks(&hazard.path, &now));
            joined(hazards, start_up::audit_since(&before, self.root, &now))
        };
        let mut flagged = new_in(branch);
        let is_there = !matches!(real.entry(self.root), Ok(None));
        let on_disk = if is_there { new_in(real) } else { Vec::new() };
        flagged.extend(on_disk.into_iter().filter(|item| !self.is_familiar(item, real)));
        flagged.sort_by(|a, b| (&a.path, a.kind, &a.reason).cmp(&(&b.path, b.kind, &b.reason)));
        flagged.dedup();
        flagged
    }

    /// A hook manager's files count even if it is not installed in this worktree, as it may be in the user's.
    fn hazards(&self, resolver: &Resolver<'_>) -> Vec<Hazard> {
        [git::audit(self.root, self.facts, resolver), hook_sources::list(self.root, &[], resolver)].concat()
    }

    /// Outside its worktree, a task can leave something only where a grant has opened a place, such as `.git/hooks`.
    fn may_be_tasks(&self, path: &RealPath, resolver: &Resolver<'_>) -> bool {
        // The git dir as a whole is filtered, or else mended at exit, even where it lies in a writable tree.
        let is_open =
            |suspect: Suspect| !path.within(self.common_dir) || !self.common_dir.within(&suspect.tree);
        let is_new = |entry: Entry| entry.changed.0 * 1000 + entry.changed.1 / 1_000_000 >= self.started;
        path.within(self.root)
            || resolver.suspect(path, &[]).map_or(true, |suspect| suspect.is_some_and(is_open))
                && resolver.entry(path).map_or(true, |entry| entry.is_some_and(is_new))
    }

    /// Such as what husky writes at each install, a submodule's files, or a file of the base that is too large to judge.
    fn is_familiar(&self, item: &Flagged, real: &dyn Host) -> bool {
        let Some(names) = item.path.below(self.root) else { return false };
        let file = |files: &dyn Host, path: &RealPath| {
            let entry = files.entry(path).ok()?.filter(|entry| entry.kind == crate::Kind::File)?;
            Some((entry.executable, files.read(path).ok()?))
        };
        let users = Some(self.users_checkout.child(names)).filter(|_| self.users_checkout != self.root);
        let known = [users.and_then(|path| file(real, &path)), file(self.base, &item.path)];
        file(real, &item.path).is_some_and(|now| known.contains(&Some(now)))
    }
}
