//! The paths by which a git dir names its work tree. Git writes there, so no link may lie on the way. The filter
//! cannot see to that, since the link can come later.

use std::os::unix::ffi::OsStrExt;

use super::Surveyor;
use crate::git::layout::{GitDirs, admin_dirs, back_pointer};
use crate::git::syntax::Setting;
use crate::git::{Danger, config};
use crate::{Kind, RealPath, Resolved};

impl Surveyor<'_> {
    /// Looks at the worktrees and submodules of a filtered git dir.
    pub(super) fn work_tree_paths(&mut self, filtered: &RealPath) {
        let host = self.resolver.host;
        let mut git_dirs = vec![filtered.clone()];
        while let Some(git_dir) = git_dirs.pop() {
            let mut inner = admin_dirs(host, &git_dir).unwrap_or_default();
            inner.iter().for_each(|admin_dir| self.back_pointer(admin_dir));
            let mut folders = vec![git_dir.child("modules")];
            while let Some(folder) = folders.pop() {
                let entries = self.or_note(&folder, host.list(&folder)).unwrap_or_default();
                if entries.iter().any(|(name, kind)| name == "config" && *kind != Kind::Folder) {
                    inner.push(folder);
                } else {
                    let below = entries.into_iter().filter(|(_, kind)| *kind == Kind::Folder);
                    folders.extend(below.map(|(name, _)| folder.child(name)));
                }
            }
            for file in
                inner.iter().flat_map(|git_dir| ["config", "config.worktree"].map(|name| git_dir.child(name)))
            {
                // Git cannot read it either, and the filter has let no such file through.
                for setting in config::read(host, &file).unwrap_or_default() {
                    if setting.is("core", "worktree") && !self.names_own_tree(&setting, &file) {
                        let tree = self.named_tree(&setting, &file);
                        let contents = tree.as_ref().map_or(&[][..], |tree| tree.path.as_os_str().as_bytes());
                        let why = "would have git check files out elsewhere";
                        self.note(&file, Danger::Setting { setting, why }, contents);
                    }
                }
            }
            git_dirs.extend(inner);
        }
    }

    /// `git worktree repair` writes the `.git` file that it names.
    pub(super) fn back_pointer(&mut self, admin_dir: &RealPath) {
        let Ok(pointer) = back_pointer(self.resolver.host, admin_dir) else { return };
        if self.bounds.holds(&pointer)
            && let Ok(found) = self.resolver.resolve(&pointer)
            && !found.links.is_empty()
        {
            let danger = Danger::Pointer("it names its worktree through a link".into());
            self.note(&admin_dir.child("gitdir"), danger, found.path.as_os_str().as_bytes());
        }
    }

    fn named_tree(&self, setting: &Setting, file: &RealPath) -> Option<Resolved> {
        self.resolver.resolve(&file.child("..").join(setting.path())).ok()
    }

    /// Whether the setting is the `core.worktree` that git gives a submodule.
    pub(super) fn names_own_tree(&self, setting: &Setting, file: &RealPath) -> bool {
        let git_dir = file.child("..");
        let is_own = |tree: Resolved| {
            let points_back = || {
                GitDirs::behind(&tree.path.child(".git"), self.resolver).is_ok_and(|dirs| dirs.own == git_dir)
            };
            let is_open = self.bounds.holds(&tree.path) && self.bounds.filter_of(&tree.path).is_none();
            let is_harmless = match tree.entry {
                _ if is_open || self.is_audit => true,
                // The filter lets a run name nothing else that exists, so it lies in another of the user's worktrees.
                Some(_) => self.bounds.filter_of(file).is_some(),
                // Git sets it anew when it checks the submodule out, but only in this file.
                None => file.ends_with("config"),
            };
            tree.links.is_empty()
                && !tree.path.iter().any(|name| name == ".git")
                && (is_harmless && git_dir.iter().any(|name| name == "modules") || points_back())
        };
        setting.is("core", "worktree") && self.named_tree(setting, file).is_some_and(is_own)
    }
}
