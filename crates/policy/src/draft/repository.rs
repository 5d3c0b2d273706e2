//! Keeps a repository's hooks and config read-only.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::Draft;
use crate::text::quoted;
use crate::{Access, Error, Guarantee, Kind, Level, Origin, RealPath, Repository, Response, Watch};

/// The names in a git dir that make git run a program, or look for one elsewhere.
const CONTROL_NAMES: [&str; 4] = ["hooks", "config", "config.worktree", "commondir"];
const MOST_WORKTREES_GUARDED_SINGLY: usize = 16;

impl Draft<'_> {
    pub(super) fn guard_repositories(&mut self) -> Result<(), Error> {
        let pointer = self.policy.project.root.child(".git");
        let mut git_dirs = Vec::new();
        let mut shortfall = None;
        match self.policy.project.repository.clone() {
            Repository::None => {
                self.policy.watches.push(Watch { path: pointer, response: Response::ReportRepository })
            }
            Repository::Plain => {}
            Repository::Linked { common_dir, .. } => {
                self.guard_control(&pointer)?;
                if let Some(found) = self.find(&common_dir, &[])? {
                    self.offer(found, Access::Read, Origin::GitDir);
                }
                let is_unwritable = *self.access(&common_dir) != Access::Write;
                shortfall = (is_unwritable && !self.policy.read_only).then(|| {
                    format!(
                        "the git dir of a linked worktree is read-only; to commit, add -w {}",
                        quoted(&common_dir)
                    )
                });
                git_dirs.push(common_dir);
            }
            Repository::Unverified { why } => {
                self.guard_control(&pointer)?;
                shortfall =
                    Some(format!("{pointer} opens no git dir, since {why}, or grant the git dir with -w"));
            }
        }
        // The project or a grant may be a checkout, or a git dir itself.
        for tree in &self.writable {
            let kind = |name| {
                let path = tree.child(name);
                Ok::<_, Error>(
                    self.resolver.entry(&path).map_err(Error::unreachable(&path))?.map(|entry| entry.kind),
                )
            };
            git_dirs.extend((kind(".git")? == Some(Kind::Folder)).then(|| tree.child(".git")));
            git_dirs.extend((kind("HEAD")?.is_some() && kind("objects")?.is_some()).then(|| tree.clone()));
        }
        git_dirs.retain(|git_dir| *self.access(git_dir) == Access::Write);
        git_dirs.sort();
        git_dirs.dedup();
        git_dirs.iter().try_for_each(|git_dir| self.guard_git_dir(git_dir))?;
        let partial = "hooks and config are read-only, but a command can still steer git in other ways, such as \
                       a submodule's config";
        if let Some(reason) = shortfall.or_else(|| (!git_dirs.is_empty()).then(|| partial.to_owned())) {
            self.policy.guarantees.lower(Guarantee::Git, Level::Partial, reason);
        }
        Ok(())
    }

    fn guard_git_dir(&mut self, git_dir: &RealPath) -> Result<(), Error> {
        self.policy.fixed_names.push(git_dir.clone());
        CONTROL_NAMES.iter().try_for_each(|name| self.guard_control(&git_dir.child(name)))?;
        // A worktree that is hidden looks deleted, and `git gc` would remove its admin dir with its index.
        let worktrees = git_dir.child("worktrees");
        let admin_dirs = self.entries(&worktrees);
        if admin_dirs.len() > MOST_WORKTREES_GUARDED_SINGLY {
            return self.guard_control(&worktrees);
        }
        for (admin_dir, _) in admin_dirs.iter().filter(|(_, kind)| *kind == Kind::Folder) {
            let Ok(text) = self.resolver.host.read(&admin_dir.child("gitdir")) else { continue };
            let pointer = RealPath::assume(admin_dir.join(OsStr::from_bytes(text.trim_ascii_end())));
            if !self.access(&pointer).shows_real_files() {
                self.guard_control(admin_dir)?;
            }
        }
        Ok(())
    }

    fn guard_control(&mut self, path: &RealPath) -> Result<(), Error> {
        let found = self.resolver.resolve(path).map_err(Error::unreachable(path))?;
        self.policy.fixed_names.extend(found.links.iter().map(|link| link.path.clone()));
        let grant = self.policy.grants.governing(&found.path);
        // A link that leads to the project's root, or to a grant, must not take that away.
        if grant.access != Access::Write || grant.path == found.path {
            return Ok(());
        }
        match found.entry {
            Some(_) => self.set(found, Access::Read, Origin::GitControl),
            // Covering an absent name would take a placeholder in the project.
            None => self.policy.watches.push(Watch { path: found.path, response: Response::SetAside }),
        }
        Ok(())
    }
}
