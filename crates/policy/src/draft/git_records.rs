//! What stands in for git's protection where a backend cannot close a path in a writable tree: the files that
//! steer git are recorded, and the survey at exit finds new ones.

use super::Draft;
use super::repository::Guarded;
use crate::git::Control;
use crate::{Guarantee, Kind, Level, Origin, RealPath, Response, Watch};

const OWN_FILES: [(&str, Control); 3] =
    [("HEAD", Control::Head), ("config.worktree", Control::Config), ("commondir", Control::Fixed)];

impl Draft<'_> {
    pub(super) fn record(&mut self, guarded: &Guarded) {
        let git_dir = &guarded.git_dir;
        self.record_file(git_dir.child("config"), Control::Config);
        self.record_file(git_dir.child("objects/info/alternates"), Control::Removable);
        for folder in guarded.admin_dirs.iter().chain(&guarded.fixed_admin_dirs).chain([git_dir]) {
            OWN_FILES.iter().for_each(|(name, control)| self.record_file(folder.child(name), *control));
            self.record_file(folder.child("gitdir"), Control::Fixed);
        }
        for (hook, _) in self.entries(&git_dir.child("hooks")) {
            if hook.extension().is_none_or(|ending| ending != "sample") {
                self.record_file(hook, Control::Hook);
            }
        }
        self.note_unguarded_git();
    }

    /// Turns each read-only control file that the backend cannot keep so into a record.
    pub(super) fn record_open_controls(&mut self) {
        let is_open = |path: &RealPath| self.open_tree_around(path).is_some();
        let controls = self.policy.grants.iter().filter(|grant| grant.origin == Origin::GitControl);
        for path in controls.map(|grant| grant.path.clone()).filter(is_open).collect::<Vec<_>>() {
            self.policy.grants.remove(&path);
            let is_nested_pointer =
                path.ends_with(".git") && !self.writable.iter().any(|tree| tree.child(".git") == path);
            self.record_file(path, if is_nested_pointer { Control::Removable } else { Control::Fixed });
            self.note_unguarded_git();
        }
    }

    fn record_file(&mut self, path: RealPath, control: Control) {
        let found = self.resolver.resolve(&path);
        if found.is_ok_and(|found| found.links.is_empty() && found.kind() == Some(Kind::File)) {
            self.policy.watches.push(Watch { path, response: Response::Restore(control) });
        }
    }

    fn note_unguarded_git(&mut self) {
        let reason =
            "a harmful change to a `.git` that lies where the command can write is undone only at exit";
        self.policy.guarantees.lower(Guarantee::Git, Level::Partial, reason);
    }
}
