//! The checkout that a task is started from, as its files describe it. Asking git would take a process for each answer.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use super::Name;
use super::name::plain_name;
use crate::git::config;
use crate::git::layout::{GitDirs, admin_dirs, back_pointer};
use crate::git::syntax::Setting;
use crate::{Disk, Facts, Project, RealPath, Repository, Resolver, Suspect, is_missing};

#[derive(Clone, Debug)]
pub struct Checkout {
    pub root: RealPath,
    /// Holds this checkout's `HEAD`.
    pub own_dir: RealPath,
    pub common_dir: RealPath,
    /// The main worktree, or else the bare repository.
    pub main: RealPath,
    /// With all that they could include.
    settings: Vec<Setting>,
}

#[derive(Debug, thiserror::Error)]
pub enum Unfit {
    #[error("{0} is no checkout of a git repository; start a task in one, or name it with --project")]
    NoRepository(RealPath),
    #[error("{pointer} opens no repository, since {why}")]
    Unverified { pointer: RealPath, why: String },
    #[error("{0} is another user's, and git would run what its config names; run pinfold as its owner")]
    NotOwned(RealPath),
    #[error("cannot read {}: {source}; mend it, or check its permissions", crate::text::shown(.path))]
    Unreadable { path: std::path::PathBuf, source: io::Error },
    #[error("the folder for tasks' worktrees is reached through {}; check it and run {}", .0, .0.trust_command())]
    Planted(Suspect),
    #[error(transparent)]
    Policy(#[from] crate::Error),
}

fn unreadable(path: &Path) -> impl FnOnce(io::Error) -> Unfit {
    move |source| Unfit::Unreadable { path: path.to_owned(), source }
}

impl Checkout {
    pub fn of(project: &Project, facts: &Facts, resolver: &Resolver<'_>) -> Result<Self, Unfit> {
        let pointer = project.root.child(".git");
        match &project.repository {
            Repository::None => return Err(Unfit::NoRepository(project.root.clone())),
            Repository::Unverified { why } => return Err(Unfit::Unverified { pointer, why: why.clone() }),
            _ => {}
        }
        let GitDirs { own, common, .. } =
            GitDirs::behind(&pointer, resolver).map_err(unreadable(&pointer))?;
        let main = project.identity();
        Ok(Self {
            root: project.root.clone(),
            own_dir: own,
            ..Self::main_of(&common, main, facts, resolver)?
        })
    }

    /// The repository's main checkout, which need not have a work tree.
    pub fn main_of(
        common: &RealPath,
        main: &RealPath,
        facts: &Facts,
        resolver: &Resolver<'_>,
    ) -> Result<Self, Unfit> {
        // Git makes this check only for a repository that it finds by itself.
        if resolver.entry(common).map_err(unreadable(common))?.is_some_and(|entry| !entry.owned) {
            return Err(Unfit::NotOwned(common.clone()));
        }
        let mut files = config::global_files(facts);
        // People point GIT_CONFIG_GLOBAL there to have none.
        files.retain(|file| file != Path::new("/dev/null"));
        files.extend(config::repository_files(common, common));
        let mut settings = Vec::new();
        for file in config::with_includes(resolver.host, files, &facts.home) {
            settings.extend(file.settings.map_err(unreadable(&file.path))?);
        }
        let [root, own_dir, common_dir, main] = [main, common, common, main].map(RealPath::clone);
        Ok(Self { root, own_dir, common_dir, main, settings })
    }

    fn subsections(&self, section: &str, keys: &[&str]) -> BTreeSet<String> {
        let matching = self.settings.iter().filter(|one| one.section == section && keys.contains(&&*one.key));
        matching
            .filter_map(|one| Some(String::from_utf8_lossy(one.subsection.as_ref()?).into_owned()))
            .collect()
    }

    pub fn remotes(&self) -> BTreeSet<String> {
        self.subsections("remote", &["url"])
    }

    /// `origin`, or else the only one.
    pub fn usual_remote(&self) -> Option<String> {
        let mut remotes = self.remotes();
        remotes.take("origin").or_else(|| remotes.pop_first().filter(|_| remotes.is_empty()))
    }

    /// Where branches go, which with a fork is not where they start from.
    pub fn push_remote(&self) -> Option<String> {
        let chosen = config::last(&self.settings, "remote", "pushdefault");
        let chosen = chosen.and_then(|one| self.remotes().take(str::from_utf8(one.text()).ok()?));
        chosen.or_else(|| self.usual_remote())
    }

    fn of_remote(&self, remote: &str, key: &str) -> impl Iterator<Item = &[u8]> {
        let wanted = ("remote", Some(remote.as_bytes()), key);
        self.settings
            .iter()
            .filter(move |one| (&*one.section, one.subsection.as_deref(), &*one.key) == wanted)
            .map(Setting::text)
    }

    pub fn url_of(&self, remote: &str) -> Option<String> {
        self.of_remote(remote, "url").next().map(|url| String::from_utf8_lossy(url).into_owned())
    }

    pub fn sets(&self, section: &str, key: &str) -> bool {
        config::last(&self.settings, section, key).is_some()
    }

    /// Whether a fetch from `remote` brings only the branches that the config names.
    pub fn follows_single_branches(&self, remote: &str) -> bool {
        let refspecs: Vec<_> = self.of_remote(remote, "fetch").collect();
        !refspecs.is_empty() && !refspecs.iter().any(|refspec| refspec.contains(&b'*'))
    }

    /// The filters that git would run if `.gitattributes` asked for them, in the worktree that has `own_dir` or was
    /// added from there.
    pub fn filters(
        &self,
        own_dir: &RealPath,
        facts: &Facts,
        disk: &dyn Disk,
    ) -> Result<BTreeSet<String>, Unfit> {
        let mut all = self.clone();
        for file in config::with_includes(disk, [own_dir.join("config.worktree")], &facts.home) {
            all.settings.extend(file.settings.map_err(unreadable(&file.path))?);
        }
        Ok(all.subsections("filter", &["clean", "smudge", "process"]))
    }

    /// Where the task `name` has its worktree, below the folder `all` that holds every task's.
    pub fn worktree_for(&self, name: &Name, all: &Path, resolver: &Resolver<'_>) -> Result<RealPath, Unfit> {
        let project = Project::of_worktrees(&self.common_dir);
        let title = project.file_name().unwrap_or_default().to_string_lossy();
        let folder =
            all.join(format!("{}-{}", plain_name(&title).trim_matches('-'), &self.common_dir.key()[..8]));
        let found = resolver.resolve(&folder).map_err(unreadable(&folder))?;
        match resolver.suspect_on_the_way(&found, &[], &[])? {
            Some(link) => Err(Unfit::Planted(link)),
            None => Ok(found.path.child(name.folder())),
        }
    }
}

/// The admin dir of the worktree at `tree`, and then any that a kill left half made or half removed.
pub fn admin_dirs_of(tree: &RealPath, common_dir: &RealPath, disk: &dyn Disk) -> io::Result<Vec<RealPath>> {
    // Git names it as the worktree, with a number if that is taken.
    let is_named_for_it = |admin_dir: &RealPath| {
        let names = admin_dir.file_name().zip(tree.file_name());
        let rest = names.and_then(|(name, own)| name.as_encoded_bytes().strip_prefix(own.as_encoded_bytes()));
        rest.is_some_and(|rest| rest.iter().all(u8::is_ascii_digit))
    };
    let (mut whole, mut remains) = (Vec::new(), Vec::new());
    for admin_dir in admin_dirs(disk, common_dir)?.into_iter().filter(is_named_for_it) {
        match back_pointer(disk, &admin_dir) {
            Ok(pointer) if pointer == tree.child(".git") => whole.push(admin_dir),
            Ok(_) => {}
            Err(error) if is_missing(&error) || error.kind() == io::ErrorKind::InvalidData => {
                remains.push(admin_dir)
            }
            Err(error) => return Err(error),
        }
    }
    Ok([whole, remains].concat())
}
