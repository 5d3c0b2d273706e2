//! Keeps a repository's hooks and config read-only.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::Draft;
use crate::text::quoted;
use crate::{Access, Error, Guarantee, Level, Origin, RealPath, Repository, Response, Watch};

/// The names in a git dir that make git run a program, or look for one elsewhere.
const CONTROL_NAMES: [&str; 4] = ["hooks", "config", "config.worktree", "commondir"];

impl Draft<'_> {
    pub(super) fn guard_repository(&mut self) -> Result<(), Error> {
        let pointer = self.policy.project.root.child(".git");
        let partial = "hooks and config are read-only, but a command can still steer git in other ways, such as \
                       a submodule's config";
        let shortfall = match self.policy.project.repository.clone() {
            Repository::None => {
                self.policy.watches.push(Watch { path: pointer, response: Response::ReportRepository });
                None
            }
            Repository::Plain => self.guard_git_dir(&pointer)?.then(|| partial.to_owned()),
            Repository::Linked { common_dir, .. } => {
                self.guard_control(&pointer)?;
                if let Some(found) = self.find(&common_dir, &[])? {
                    self.offer(found, Access::Read, Origin::GitDir);
                }
                match self.guard_git_dir(&common_dir)? {
                    true => Some(partial.to_owned()),
                    false => (!self.policy.read_only).then(|| {
                        format!(
                            "the git dir of a linked worktree is read-only; to commit, add -w {}",
                            quoted(&common_dir)
                        )
                    }),
                }
            }
            Repository::Unverified { why } => {
                self.guard_control(&pointer)?;
                Some(format!(
                    "{pointer} opens no git dir, since {why}; run `git worktree repair`, or grant it with -w"
                ))
            }
        };
        if let Some(reason) = shortfall {
            self.policy.guarantees.lower(Guarantee::Git, Level::Partial, reason);
        }
        Ok(())
    }

    /// Returns whether the git dir is writable, and so needed a guard.
    fn guard_git_dir(&mut self, git_dir: &RealPath) -> Result<bool, Error> {
        if *self.access(git_dir) != Access::Write {
            return Ok(false);
        }
        self.policy.fixed_names.push(git_dir.clone());
        CONTROL_NAMES.iter().try_for_each(|name| self.guard_control(&git_dir.child(name)))?;
        // A worktree that is hidden looks deleted, and `git gc` would remove its admin dir with its index.
        for (admin_dir, _) in self.entries(&git_dir.child("worktrees")) {
            let Ok(text) = self.resolver.host.read(&admin_dir.child("gitdir")) else { continue };
            if !self
                .access(&RealPath::assume(admin_dir.join(OsStr::from_bytes(text.trim_ascii_end()))))
                .shows_real_files()
            {
                self.guard_control(&admin_dir)?;
            }
        }
        Ok(true)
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
