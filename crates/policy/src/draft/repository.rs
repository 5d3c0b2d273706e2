//! Opens the project's git dir, and guards each checkout that the run can write.

use std::io;
use std::path::Path;

use super::Draft;
use crate::git::config;
use crate::git::layout::{self, GitDirs};
use crate::git::syntax::Setting;
use crate::git::{content, names};
use crate::{
    Access, Cause, Error, GitFilter, Guarantee, Kind, Level, Origin, RealPath, Refusal, Repository, Response,
    Watch, is_missing,
};

/// Each costs mounts at launch. The `.git` of any further one is checked at exit.
const MOST_CHECKOUTS: usize = 128;
/// People link these to another disk, or to another clone.
pub(super) const LINKED_FOLDERS: [&str; 5] = ["objects", "refs", "logs", "lfs", "rr-cache"];

/// A writable git dir, and which of its worktrees the run was given.
pub(super) struct Guarded {
    pub git_dir: RealPath,
    pub admin_dirs: Vec<RealPath>,
    pub fixed_admin_dirs: Vec<RealPath>,
    pub pointers: Vec<(RealPath, RealPath)>,
    pub has_main: bool,
}

impl Draft<'_> {
    /// Only a pointer that its git dir vouches for earns anything.
    pub(super) fn open_git_dir(&mut self) -> Result<(), Error> {
        let pointer = self.policy.project.root.child(".git");
        let earned = match self.policy.project.repository.clone() {
            Repository::None => {
                self.policy.watches.push(Watch { path: pointer, response: Response::ReportRepository });
                return Ok(());
            }
            Repository::Plain => pointer.clone(),
            Repository::Linked { common_dir, .. } => common_dir,
            Repository::Submodule { git_dir } => git_dir,
            Repository::Unverified { why } => {
                let is_granted = |dirs: &GitDirs| {
                    matches!(
                        self.policy.grants.governing(&dirs.common).origin,
                        Origin::Granted(_) | Origin::Project
                    ) && matches!(self.resolver.entry(&dirs.common), Ok(Some(_)))
                };
                match GitDirs::behind(&pointer, &self.resolver).ok().filter(is_granted) {
                    Some(dirs) => self.policy.links.extend(dirs.links),
                    None => {
                        let reason =
                            format!("{pointer} opens no git dir, since {why}, or grant the git dir with -w");
                        self.policy.guarantees.lower(Guarantee::Git, Level::Partial, reason);
                    }
                }
                return Ok(());
            }
        };
        if let Ok(dirs) = GitDirs::behind(&pointer, &self.resolver) {
            self.policy.links.extend(dirs.links);
        }
        let access = self.access(&self.policy.project.root).clone();
        self.earn(earned, access);
        Ok(())
    }

    fn earn(&mut self, folder: RealPath, access: Access) {
        let governing = self.policy.grants.governing(&folder);
        let is_settled = governing.origin.carves_out()
            || governing.access == access
            || (governing.path == folder && governing.access == Access::Write);
        if !is_settled && !self.places.is_shared(&folder) {
            self.policy.grants.set(folder, Kind::Folder, access, Origin::GitDir);
        }
    }

    /// Guards the project, each writable grant, and their submodules and worktrees.
    pub(super) fn guard_checkouts(&mut self) -> Result<(), Error> {
        let mut pending: Vec<_> = self.writable.iter().rev().cloned().collect();
        let (mut seen, mut guarded) = (Vec::new(), Vec::new());
        while let Some(root) = pending.pop() {
            if seen.len() == MOST_CHECKOUTS + self.writable.len() {
                let reason = format!(
                    "there are more than {MOST_CHECKOUTS} submodules and worktrees, so some `.git` files are only checked at exit"
                );
                self.policy.guarantees.lower(Guarantee::Git, Level::Partial, reason);
                break;
            }
            let is_folder = self
                .resolver
                .resolve(&root)
                .is_ok_and(|found| found.path == root && found.kind() == Some(Kind::Folder));
            if is_folder && !seen.contains(&root) && self.access(&root).shows_real_files() {
                self.guard_checkout(&root, &mut guarded, &mut pending)?;
                seen.push(root);
            }
        }
        guarded.sort_by(|a: &Guarded, b| a.git_dir.cmp(&b.git_dir));
        if !guarded.is_empty() {
            self.policy.git_filter = (self.git_filter)(self.policy.backend);
        }
        for one in &guarded {
            match self.policy.git_filter {
                _ if self.open_tree_around(&one.git_dir).is_some() => self.record(one),
                GitFilter::None if !self.policy.backend.can_carve() => self.record(one),
                GitFilter::None => self.cover(one)?,
                _ => self.filter(one),
            }
        }
        Ok(())
    }

    fn guard_checkout(
        &mut self,
        root: &RealPath,
        guarded: &mut Vec<Guarded>,
        pending: &mut Vec<RealPath>,
    ) -> Result<(), Error> {
        let is_given = self.writable.contains(root);
        let kind = |name| match self.resolver.entry(&root.child(name)) {
            Err(error) if is_given => Err(Error::unreachable(root.child(name))(error)),
            // What git cannot look into either is surveyed at exit.
            entry => Ok(entry.ok().flatten().map(|entry| entry.kind)),
        };
        let dot_git = root.child(".git");
        let start = match kind(".git")? {
            Some(Kind::Folder) => dot_git,
            Some(_) => self.guard_control(&dot_git).map(|()| dot_git)?,
            None if is_given && kind("HEAD")?.is_some() && kind("objects")?.is_some() => root.clone(),
            None => return Ok(()),
        };
        let dirs = match GitDirs::behind(&start, &self.resolver) {
            Ok(dirs) => dirs,
            Err(_) if self.is_folder(&start) => {
                GitDirs { own: start.clone(), common: start.clone(), links: Vec::new() }
            }
            Err(_) => return Ok(()),
        };
        self.fix_links(&dirs.links, Guarantee::Git);
        let is_admin_dir = layout::holder_of_admin_dir(&dirs.own).as_ref() == Some(&dirs.common);
        for git_dir in [&dirs.common].into_iter().chain((!is_admin_dir).then_some(&dirs.own)) {
            // A pointer that a run left must not make a git dir of the project, or of its sources.
            let is_sound = *git_dir == start
                || guarded.iter().any(|one| one.git_dir == *git_dir)
                || matches!(self.resolver.entry(&git_dir.child("HEAD")), Ok(Some(_)))
                    && (is_given || !self.writable.iter().any(|tree| tree.within(git_dir)));
            if *self.access(git_dir) != Access::Write || !is_sound {
                continue;
            }
            if !guarded.iter().any(|one| one.git_dir == *git_dir) {
                guarded.push(Guarded {
                    git_dir: git_dir.clone(),
                    admin_dirs: Vec::new(),
                    fixed_admin_dirs: Vec::new(),
                    pointers: Vec::new(),
                    has_main: false,
                });
            }
            for one in guarded.iter_mut().filter(|one| one.git_dir == *git_dir) {
                // The git dir of a checkout is no bare repository, and a grant of it alone gives no worktree.
                one.has_main |= !(is_admin_dir || start == *root && root.ends_with(".git"));
                match (is_admin_dir, is_given) {
                    (true, true) => one.admin_dirs.push(dirs.own.clone()),
                    (true, false) => one.fixed_admin_dirs.push(dirs.own.clone()),
                    (false, false) if start != dirs.own => {
                        one.pointers.push((start.clone(), dirs.own.clone()))
                    }
                    _ => {}
                }
            }
        }
        if !self.access(&dirs.common).shows_real_files() {
            return Ok(());
        }

        let settings = self.read_repository(root, &dirs)?;
        self.given_git_dirs.extend(is_given.then(|| dirs.common.clone()));
        // Any other could be the work of a run that is still going, or have come with a clone.
        let is_users = |given| layout::is_gits_place(given, &dirs.common, &self.resolver);
        let may_earn = self.given_git_dirs.iter().any(is_users);
        if may_earn {
            self.open_linked_folders(&dirs.common)?;
            self.open_alternates(&dirs.common.child("objects"), &[], 0)?;
        }
        self.open_hooks(root, &dirs.common, &settings, may_earn)?;
        if *root == self.policy.project.root {
            self.repository_settings = Some((dirs.own.clone(), settings));
        }
        pending.extend(layout::declared_submodules(self.resolver.host, root));
        for tree in self.find_worktrees(&dirs.common) {
            let grant = self.policy.grants.governing(&tree);
            // People keep worktrees in their bare repository, and the others are no part of what was earned.
            if grant.origin == Origin::GitDir {
                let is_apart = tree.below(&grant.path).is_some_and(|names| !names::is_gits(names));
                if is_apart
                    && self.resolver.resolve(&tree).is_ok_and(|found| found.links.is_empty())
                    && self.is_folder(&tree)
                {
                    self.hidden_worktrees.push(tree.clone());
                    self.policy.grants.set(tree, Kind::Folder, Access::None, Origin::OtherWorktree);
                }
            } else if grant.access == Access::Write {
                pending.push(tree);
            } else if !grant.access.shows_real_files() {
                self.hidden_worktrees.push(tree);
            }
        }
        Ok(())
    }

    /// The repository's linked worktrees. One that cannot be found cannot be guarded, and that is said.
    fn find_worktrees(&mut self, common: &RealPath) -> Vec<RealPath> {
        let mut fall_short = |path: RealPath, error: io::Error| {
            let reason = format!(
                "{path} cannot be read, so a worktree's .git may be left writable: {error}; check its permissions"
            );
            self.policy.guarantees.lower(Guarantee::Git, Level::Partial, reason);
        };
        let admin_dirs = layout::admin_dirs(self.resolver.host, common).unwrap_or_else(|error| {
            fall_short(common.child("worktrees"), error);
            Vec::new()
        });
        let mut trees = Vec::new();
        for admin_dir in admin_dirs {
            match layout::back_pointer(self.resolver.host, &admin_dir) {
                Ok(pointer) => trees.extend(pointer.folder()),
                Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                    fall_short(admin_dir.child("gitdir"), error)
                }
                // Git takes such an admin dir for no worktree's, and prunes it.
                Err(_) => {}
            }
        }
        trees
    }

    fn is_folder(&self, path: &RealPath) -> bool {
        matches!(self.resolver.entry(path), Ok(Some(entry)) if entry.kind == Kind::Folder)
    }

    /// Returns the repository's settings, and guards each file that they come from.
    fn read_repository(&mut self, root: &RealPath, dirs: &GitDirs) -> Result<Vec<Setting>, Error> {
        let head = dirs.own.child("HEAD");
        let fault = match self.resolver.host.read(&head) {
            Ok(text) => {
                (!content::is_head(&text)).then(|| "it names neither a branch nor a commit".to_owned())
            }
            Err(error) => Some(error.to_string()),
        };
        let is_link = matches!(self.resolver.entry(&head), Ok(Some(entry)) if entry.kind == Kind::Link);
        if let Some(fault) = fault.filter(|_| !is_link) {
            let reason = format!(
                "{head} is damaged ({fault}), so git would look for a repository in {root} itself; write `ref: \
                 refs/heads/BRANCH` there"
            );
            self.policy.guarantees.lower(Guarantee::Git, Level::Partial, reason);
        }

        let mut settings = Vec::new();
        let own_files = config::repository_files(&dirs.own, &dirs.common);
        for file in config::with_includes(self.resolver.host, own_files.clone(), &self.facts.home) {
            match file.settings {
                Ok(more) => settings.extend(more),
                Err(error) if is_missing(&error) => {}
                Err(error) => {
                    let reason = format!(
                        "{} cannot be read ({error}), so what it names is not protected; mend it outside",
                        crate::text::shown(&file.path)
                    );
                    self.policy.guarantees.lower(Guarantee::Git, Level::Partial, reason);
                }
            }
            let Ok(found) = self.resolver.resolve(&file.path) else { continue };
            if !own_files.contains(&file.path) || !found.links.is_empty() {
                self.guard_control(&file.path)?;
            }
            let is_hidden =
                !self.access(&found.path).shows_real_files() && !self.is_users_choice(&found.path);
            if is_hidden && found.kind() == Some(Kind::File) && !self.is_well_known_secret(&found) {
                self.policy.refusals.push(Refusal::unreadable(found.path, Cause::Included));
            }
        }
        Ok(settings)
    }

    fn open_linked_folders(&mut self, git_dir: &RealPath) -> Result<(), Error> {
        for name in LINKED_FOLDERS {
            let link = git_dir.child(name);
            if !matches!(self.resolver.entry(&link), Ok(Some(entry)) if entry.kind == Kind::Link) {
                continue;
            }
            let Some(found) =
                self.find_from_git_dir(&link, &[])?.filter(|found| found.kind() == Some(Kind::Folder))
            else {
                continue;
            };
            if !self.is_well_known_secret(&found) {
                self.policy.links.extend(found.links);
                self.earn(found.path, self.access(git_dir).clone());
            }
        }
        Ok(())
    }

    /// Makes a file that steers git read-only, or if it is absent has it set aside should it appear.
    pub(super) fn guard_control(&mut self, path: &Path) -> Result<(), Error> {
        // Git cannot follow it either. A loop that a run undoes shows in the survey at exit.
        let Ok(found) = self.resolver.resolve(path) else { return Ok(()) };
        self.fix_links(&found.links, Guarantee::Git);
        let grant = self.policy.grants.governing(&found.path);
        // A link that leads to the project's root, or to a grant, must not take that away.
        if grant.access != Access::Write || grant.path == found.path {
            return Ok(());
        }
        match found.kind() {
            Some(Kind::Folder) if path.ends_with(".git") => {}
            Some(_) => self.set(found, Access::Read, Origin::GitControl),
            // Covering an absent name would take a placeholder in the project.
            None => self.policy.watches.push(Watch { path: found.path, response: Response::SetAside }),
        }
        Ok(())
    }
}
