//! What protects a git dir where a write can be judged only by its path: git's own names are writable, and what is
//! written to them is looked at when the run ends.

use super::Draft;
use crate::git::layout::back_pointer;
use crate::git::patterns::Share;
use crate::git::{Bounds, Control, Scope, WritableNames};
use crate::{Access, Guarantee, Level, RealPath, Response, Watch};

/// No pattern opens these, so what changes there during a run is the user's doing.
const CLOSED: [&str; 7] =
    ["commondir", "config", "config.worktree", "gitdir", "hooks", "modules", "worktrees"];

impl Draft<'_> {
    /// Takes `bounds` as they are for a filter that checks contents, and makes them true for one that cannot.
    pub(super) fn guard_by_name(&mut self, bounds: &mut Bounds) {
        bounds.filtered.clear();
        for scope in self.policy.git_scopes.clone() {
            let git_dirs = self.open_git_dirs(&scope);
            for (task, folder) in scope.task.iter().flat_map(|task| [(task, "refs"), (task, "logs/refs")]) {
                let file = task.git_dir.child(folder).child("heads").child(&task.name);
                let file = file.below(&scope.known_as).map(|names| scope.folder.child(names));
                self.policy.git_names.extend(file.map(WritableNames::file));
            }
            if scope.folder != scope.git_dir {
                let name = scope.known_as.file_name().unwrap_or_default().to_string_lossy();
                let whole = WritableNames::of(&scope.git_dir, git_dirs[0].1);
                self.policy.git_names.push(whole.linked(&name, &scope.folder));
                bounds.writable.push(scope.folder);
                continue;
            }
            for (git_dir, share) in git_dirs {
                self.policy.git_names.push(WritableNames::of(&git_dir, share));
                let closed = CLOSED.iter().map(|name| git_dir.child(name));
                bounds.closed.extend(closed.filter(|path| !self.writable.contains(path)));
                if matches!(share, Share::Whole | Share::AdminDir) {
                    let response = Response::Restore(Control::Head);
                    self.policy.watches.push(Watch { path: git_dir.child("HEAD"), response });
                }
                bounds.writable.push(git_dir);
            }
        }
        self.policy.shown_names.extend(self.hidden_worktrees.iter().map(|tree| tree.child(".git")));
        let reason = "Seatbelt cannot check what is written to a git dir, so git's config is read-only, and a harmful \
                      HEAD, ref or rebase is undone only at exit";
        self.policy.guarantees.lower(Guarantee::Git, Level::Partial, reason);
    }

    /// The scope's own git dir, and then those in it whose work trees the run can write.
    fn open_git_dirs(&self, scope: &Scope) -> Vec<(RealPath, Share)> {
        let share = match &scope.task {
            Some(task) if task.git_dir == scope.git_dir => Share::Task,
            _ if scope.has_main => Share::Whole,
            _ => Share::Common,
        };
        let mut open = vec![(scope.git_dir.clone(), share)];
        // A run can aim a `.git` file at any git dir, so the pointer alone proves nothing.
        let is_ours = |admin_dir: &&RealPath| {
            let tree = back_pointer(self.resolver.host, admin_dir).ok().and_then(|pointer| pointer.folder());
            tree.is_some_and(|tree| *self.access(&tree) == Access::Write)
        };
        let admin_dirs = scope.admin_dirs.iter().chain(scope.fixed_admin_dirs.iter().filter(is_ours));
        open.extend(admin_dirs.map(|admin_dir| (admin_dir.clone(), Share::AdminDir)));
        for (_, git_dir) in &scope.pointers {
            let holds_it = |(outer, share): &(RealPath, Share)| {
                matches!(share, Share::Whole | Share::AdminDir) && git_dir.within(&outer.child("modules"))
            };
            if open.iter().any(holds_it) {
                open.push((git_dir.clone(), Share::Whole));
            }
        }
        open
    }
}
