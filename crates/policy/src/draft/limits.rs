//! What a backend cannot express is refused, or lowers a guarantee. It is never left out in silence.

use super::Draft;
use crate::{Access, Error, Guarantee, Level, Link, Origin, RealPath};

impl Draft<'_> {
    /// The writable tree around `path` in which the kernel allows every write, if the backend can close no part.
    pub(super) fn open_tree_around(&self, path: &RealPath) -> Option<&RealPath> {
        let trees = self.policy.grants.iter().filter(|_| !self.policy.backend.can_carve());
        let mut trees = trees.filter(|grant| grant.access == Access::Write).map(|grant| &grant.path);
        trees.rfind(|tree| *tree != path && path.within(tree) && self.policy.scope_at(tree).is_none())
    }

    /// Keeps `links` from being replaced, since `guarantee` depends on where they lead.
    pub(super) fn fix_links<'l>(&mut self, links: impl IntoIterator<Item = &'l Link>, guarantee: Guarantee) {
        self.fixed_links.extend(links.into_iter().map(|link| (link.path.clone(), guarantee)));
    }

    pub(super) fn fit_to_backend(&mut self) -> Result<(), Error> {
        let backend = self.policy.backend;
        for (link, guarantee) in std::mem::take(&mut self.fixed_links) {
            let around = self.policy.grants.enclosing(&link);
            if backend.can_fix_links() {
                self.policy.fixed_names.push(link);
            } else if around.access != Access::Write || self.policy.scope_at(&around.path).is_some() {
            } else if guarantee == Guarantee::Writes {
                let tree = around.path.clone();
                return Err(Error::Unhonoured { backend, path: link, origin: Origin::Pinfold, tree });
            } else {
                let reason = format!("the link {link} can be replaced");
                self.policy.guarantees.lower(guarantee, Level::Partial, reason);
            }
        }
        if backend.can_carve() {
            return Ok(());
        }
        // A run that needs it is refused below, so to any other it does not matter.
        let reason = "--hide and --protect are refused inside a writable tree";
        self.policy.guarantees.lower_quietly(Guarantee::CarveOuts, Level::None, reason);
        let mut exposed = Vec::new();
        for grant in self.policy.grants.iter().filter(|grant| grant.access != Access::Write) {
            // Rules go by inode, so with a hole in a git dir none could cover the files that git makes beside it.
            let git_dir = self.policy.git_scopes.iter().map(|scope| &scope.folder);
            let git_dir =
                git_dir.rev().find(|folder| grant.access == Access::None && grant.path.within(folder));
            match self.open_tree_around(&grant.path).or(git_dir) {
                None => {}
                Some(_) if grant.origin == Origin::OtherWorktree => exposed.push(grant.path.clone()),
                Some(tree) => {
                    let (path, origin) = (grant.path.clone(), grant.origin.clone());
                    return Err(Error::Unhonoured { backend, path, origin, tree: tree.clone() });
                }
            }
        }
        for tree in exposed {
            self.policy.grants.remove(&tree);
            let reason = "the other worktrees lie in the git dir, and are not hidden";
            self.policy.guarantees.lower(Guarantee::Home, Level::Partial, reason);
        }
        Ok(())
    }
}
