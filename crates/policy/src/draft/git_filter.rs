//! What protects a git dir where its writes can be filtered: each of its folders becomes a scope.

use super::Draft;
use super::repository::{Guarded, LINKED_FOLDERS};
use crate::git::Scope;
use crate::{Access, Guarantee, Kind, Link, Origin, Response, Seed, Watch};

impl Draft<'_> {
    /// Has every write to the git dir judged.
    pub(super) fn filter(&mut self, guarded: &Guarded) {
        let Guarded { git_dir, admin_dirs, fixed_admin_dirs, pointers, has_main } = guarded;
        let around = &self.policy.grants.governing(git_dir).path;
        if let Some(scope) = self.policy.git_scopes.iter_mut().find(|scope| scope.folder == *around) {
            scope.admin_dirs.extend_from_slice(admin_dirs);
            scope.fixed_admin_dirs.extend_from_slice(fixed_admin_dirs);
            scope.pointers.extend_from_slice(pointers);
            return;
        }
        let mut folders = vec![(git_dir.clone(), git_dir.clone())];
        for name in LINKED_FOLDERS {
            let link = git_dir.child(name);
            if let Ok(found) = self.resolver.resolve(&link)
                && found.kind() == Some(Kind::Folder)
                && !found.path.within(git_dir)
                && *self.access(&found.path) == Access::Write
                && !self.writable.iter().any(|tree| tree.within(&found.path))
            {
                self.fix_links(found.links.iter().filter(|link| !link.path.within(git_dir)), Guarantee::Git);
                folders.push((found.path, link));
            }
        }
        for (folder, known_as) in folders {
            if self.policy.grants.governing(&folder).path != folder {
                self.policy.grants.set(folder.clone(), Kind::Folder, Access::Write, Origin::GitDir);
            }
            self.policy.fixed_names.extend(folder.folder());
            self.policy.watches.push(Watch { path: folder.clone(), response: Response::ReportReplaced });
            let pointers = if folder == *git_dir { pointers.clone() } else { Vec::new() };
            let (git_dir, admin_dirs, fixed_admin_dirs) =
                (git_dir.clone(), admin_dirs.clone(), fixed_admin_dirs.clone());
            self.policy.git_scopes.push(Scope {
                folder,
                known_as,
                git_dir,
                admin_dirs,
                fixed_admin_dirs,
                pointers,
                has_main: *has_main,
                is_unsigned: false,
                task: None,
            });
        }
    }

    /// Git would try to prune a worktree whose `.git` it cannot find, and complain that it may not.
    pub(super) fn mark_hidden_worktrees(&mut self) {
        for pointer in std::mem::take(&mut self.hidden_worktrees).iter().map(|tree| tree.child(".git")) {
            if !self
                .resolver
                .resolve(&pointer)
                .is_ok_and(|found| found.links.is_empty() && found.entry.is_some())
            {
            } else if self.policy.grants.governing(&pointer).origin.carves_out() {
                let blank = Access::Private(Seed::Text(Vec::new()));
                self.policy.grants.set(pointer, Kind::File, blank, Origin::OtherWorktree);
            } else {
                // A link costs no mount.
                self.policy.links.push(Link { path: pointer, text: "/dev/null".into() });
            }
        }
    }
}
