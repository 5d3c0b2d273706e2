//! Says what git's protection comes to under the final grants, and has the rest surveyed at exit.

use super::Draft;
use crate::git::{Bounds, names};
use crate::{Access, GitFilter, Grant, Guarantee, Kind, Level, Origin, RealPath, Response, Watch};

impl Draft<'_> {
    pub(super) fn watch_checkouts(&mut self) {
        let grants = &self.policy.grants;
        let is_writable = |path: &RealPath| grants.governing(path).access == Access::Write;
        self.policy.git_scopes.retain(|scope| is_writable(&scope.folder));
        for scope in &mut self.policy.git_scopes {
            scope.pointers.retain(|(pointer, _)| {
                let grant = grants.governing(pointer);
                grant.path == *pointer && grant.origin == Origin::GitControl
            });
        }
        self.covered_git_dirs.retain(is_writable);
        let filtered: Vec<_> = self.policy.git_scopes.iter().map(|scope| scope.folder.clone()).collect();
        for grant in
            grants.iter().filter(|grant| grant.access == Access::Write && !filtered.contains(&grant.path))
        {
            if filtered.iter().any(|folder| grant.path.below(folder).is_some_and(names::is_gits)) {
                let reason = format!("{} is granted, so what is written there is not checked", grant.path);
                self.policy.guarantees.lower(Guarantee::Git, Level::Partial, reason);
            }
        }
        if filtered.is_empty() {
            self.policy.git_filter = GitFilter::None;
        }
        if !self.covered_git_dirs.is_empty() {
            let reason = "neither FUSE nor a seccomp listener can be used here, so git's hooks and all of its config are \
                          read-only, and a command can still steer git in other ways; see `pinfold doctor`";
            self.policy.guarantees.lower(Guarantee::Git, Level::Partial, reason);
        }
        let writable =
            grants.iter().filter(|grant| grant.access == Access::Write && grant.kind == Kind::Folder);
        let writable: Vec<_> = writable
            .map(|grant| grant.path.clone())
            .filter(|path| !filtered.contains(path) || self.writable.contains(path))
            .collect();
        let is_by_name = self.policy.git_filter.judges_by_name();
        if is_by_name || !writable.is_empty() {
            let is_closed = |grant: &&Grant| {
                grant.access != Access::Write
                    && grant.origin != Origin::GitControl
                    && writable.iter().chain(&filtered).any(|tree| grant.path.within(tree))
            };
            let mut bounds = Bounds {
                closed: grants.iter().filter(is_closed).map(|grant| grant.path.clone()).collect(),
                private: Vec::new(),
                home: self.places.home.clone(),
                writable,
                filtered,
                covered: self.covered_git_dirs.clone(),
            };
            if is_by_name {
                self.guard_by_name(&mut bounds);
            }
            self.policy
                .watches
                .push(Watch { path: self.policy.project.root.clone(), response: Response::Disarm(bounds) });
        }
        if self.policy.git_filter == GitFilter::Broker && self.policy.backend.can_substitute() {
            self.mark_hidden_worktrees();
        }
    }
}
