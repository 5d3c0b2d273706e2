//! Finds the project and its repository, by reading git's pointers and never by running git.

use std::io;
use std::path::Path;

use crate::draft::Places;
use crate::git::layout::{GitDirs, Tie};
use crate::{Error, Facts, Kind, RealPath, Resolver, Source};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Project {
    pub root: RealPath,
    pub repository: Repository,
}

/// What `.git` at the project's root is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Repository {
    None,
    /// A git dir.
    Plain,
    /// A pointer to a linked worktree's admin dir, which points back.
    Linked {
        common_dir: RealPath,
        main: RealPath,
    },
    /// A pointer to a git dir under the `modules` of the repository around it, which points back.
    Submodule {
        git_dir: RealPath,
    },
    /// Something else, which earns nothing. `why` ends with the way out.
    Unverified {
        why: String,
    },
}

impl Project {
    /// The path that settings and private state are kept by, which a repository's worktrees share.
    pub fn identity(&self) -> &RealPath {
        match &self.repository {
            Repository::Linked { main, .. } => main,
            _ => &self.root,
        }
    }

    /// The identity of each linked worktree of a repository.
    pub fn of_worktrees(common_dir: &RealPath) -> RealPath {
        common_dir.folder().filter(|_| common_dir.ends_with(".git")).unwrap_or_else(|| common_dir.clone())
    }

    /// The folder in it where the user is, or else its root.
    pub(crate) fn start<'a>(&'a self, facts: &'a Facts) -> &'a RealPath {
        Some(&facts.working_directory).filter(|start| start.within(&self.root)).unwrap_or(&self.root)
    }
}

/// The project is `chosen`, else the work tree that holds the working directory, else that directory.
pub fn find_project(chosen: Option<&Path>, facts: &Facts, resolver: &Resolver<'_>) -> Result<Project, Error> {
    find(chosen, facts, resolver, &Places::find(facts, resolver)?)
}

pub(crate) fn find(
    chosen: Option<&Path>,
    facts: &Facts,
    resolver: &Resolver<'_>,
    places: &Places,
) -> Result<Project, Error> {
    let root = match chosen {
        Some(path) => chosen_root(path, facts, resolver)?,
        None => enclosing_work_tree(facts, resolver, places)?,
    };
    if let Some(why) = places.unfit_for_project(&root) {
        return Err(Error::UnusableProject { path: root, why });
    }
    let pointer = root.child(".git");
    let repository =
        match resolver.entry(&pointer).map_err(Error::unreachable(&pointer))?.map(|entry| entry.kind) {
            None => Repository::None,
            Some(Kind::Folder) => Repository::Plain,
            Some(Kind::File) => match follow_pointer(&root, resolver, places) {
                Ok(vouched) => unless_planted(vouched, &pointer, resolver)?,
                Err(error) => Repository::Unverified { why: format!("{error}; run `git worktree repair`") },
            },
            Some(_) => {
                Repository::Unverified { why: "it is neither a folder nor a regular file; replace it".into() }
            }
        };
    Ok(Project { root, repository })
}

/// Runs in two projects could forge a pointer each, and so give one the other's settings and private home.
fn unless_planted(
    linked: Repository,
    pointer: &RealPath,
    resolver: &Resolver<'_>,
) -> Result<Repository, Error> {
    let (Repository::Linked { main, .. }, Some(suspect)) = (&linked, resolver.suspect(pointer, &[])?) else {
        return Ok(linked);
    };
    if resolver.former_project(&suspect.tree)?.as_ref() == Some(main) {
        return Ok(linked);
    }
    let why =
        format!("a confined command could have written it; check it and run {}", suspect.trust_command());
    Ok(Repository::Unverified { why })
}

fn chosen_root(path: &Path, facts: &Facts, resolver: &Resolver<'_>) -> Result<RealPath, Error> {
    if path.as_os_str().is_empty() {
        return Err(Error::EmptyPath { by: Source::Flag });
    }
    let path = facts.expand(path, &facts.working_directory);
    let found = resolver.resolve(&path).map_err(Error::unreachable(&path))?;
    if let Some(link) = resolver.suspect_on_the_way(&found, &[], &[])? {
        return Err(Error::PlantedLink { link: link.into(), target: found.path, by: Source::Flag });
    }
    match found.kind() {
        Some(Kind::Folder) => Ok(found.path),
        Some(_) => Err(Error::UnusableProject { path: found.path, why: "it is not a folder" }),
        None => Err(Error::Missing { path, by: "the flag --project".into() }),
    }
}

fn enclosing_work_tree(facts: &Facts, resolver: &Resolver<'_>, places: &Places) -> Result<RealPath, Error> {
    let start = &facts.working_directory;
    if let Some(spelling) = facts.variable("PWD").map(Path::new).filter(|path| path.is_absolute())
        && let Ok(found) = resolver.resolve(spelling)
        && found.path == *start
    {
        for link in &found.links {
            if let Some(link) = resolver.suspect(&link.path, &[])?.filter(|link| !start.within(&link.tree)) {
                return Err(Error::PlantedWorkingDirectory { link, target: start.clone() });
            }
        }
    }
    let Some(folder) = nearest_checkout(start, resolver, places)? else { return Ok(start.clone()) };
    // A run that was granted a folder must not make all of it the project of every later run below it.
    if folder != *start
        && resolver.former_project(&folder)?.is_none()
        && let Some(pointer) = resolver.suspect(&folder.child(".git"), &[])?
        && resolver.former_project(&pointer.tree)?.is_none()
    {
        return Err(Error::PlantedRepository { pointer, root: folder });
    }
    Ok(folder)
}

/// The root of the work tree that holds `start`, if that is below home.
pub fn enclosing_checkout(
    start: &RealPath,
    facts: &Facts,
    resolver: &Resolver<'_>,
) -> Result<Option<RealPath>, Error> {
    nearest_checkout(start, resolver, &Places::find(facts, resolver)?)
}

fn nearest_checkout(
    start: &RealPath,
    resolver: &Resolver<'_>,
    places: &Places,
) -> Result<Option<RealPath>, Error> {
    for folder in start.lineage().take_while(|folder| places.unfit_for_project(folder).is_none()) {
        let pointer = folder.child(".git");
        // Anyone can leave a `.git` in a shared folder, and that must not make all of it the project.
        if resolver.entry(&pointer).map_err(Error::unreachable(&pointer))?.is_some_and(|entry| entry.owned) {
            return Ok(Some(folder));
        }
    }
    Ok(None)
}

fn follow_pointer(root: &RealPath, resolver: &Resolver<'_>, places: &Places) -> io::Result<Repository> {
    let pointer = root.child(".git");
    let dirs = GitDirs::behind(&pointer, resolver)?;
    let tie = dirs.tie(&pointer, resolver)?;
    let GitDirs { own, common, .. } = dirs;
    // A run could have forged all of a git dir that lies in the project.
    if common.within(root)
        || places.unfit_for_project(&common).is_some()
        || resolver.entry(&common.child("HEAD"))?.is_none()
    {
        return Err(io::Error::other(format!("{common} is not the git dir of another checkout")));
    }
    if tie == Tie::Worktree {
        return Ok(Repository::Linked { main: Project::of_worktrees(&common), common_dir: common });
    }
    for parent in root.lineage().skip(1).take_while(|folder| places.unfit_for_project(folder).is_none()) {
        let Some(entry) = resolver.entry(&parent.child(".git"))? else { continue };
        // A parent's pointer must hold too, or a run could forge one, and a submodule below it.
        if entry.kind != Kind::Folder {
            follow_pointer(&parent, resolver, places)
                .map_err(|error| io::Error::other(format!("the checkout around it is not sound: {error}")))?;
        }
        let modules = GitDirs::behind(&parent.child(".git"), resolver)?.own.child("modules");
        if own.within(&modules) && own != modules {
            return Ok(Repository::Submodule { git_dir: own });
        }
        break;
    }
    Err(io::Error::other(format!("{own} is not a submodule's git dir in the repository around it")))
}
