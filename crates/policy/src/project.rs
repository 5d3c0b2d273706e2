//! Finds the project and its repository, by reading git's pointers and never by running git.

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::draft::Places;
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
            Some(Kind::File) => match linked_worktree(&root, resolver, places) {
                Ok(linked) => unless_planted(linked, &pointer, resolver)?,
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
        None => Err(Error::Missing { path, by: Source::Flag }),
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
    for folder in start.lineage().take_while(|folder| places.unfit_for_project(folder).is_none()) {
        let pointer = folder.child(".git");
        // Anyone can leave a `.git` in a shared folder, and that must not make all of it the project.
        if resolver.entry(&pointer).map_err(Error::unreachable(&pointer))?.is_some_and(|entry| entry.owned) {
            // A run that was granted a folder must not make all of it the project of every later run below it.
            if folder != *start
                && resolver.former_project(&folder)?.is_none()
                && let Some(pointer) = resolver.suspect(&pointer, &[])?
                && resolver.former_project(&pointer.tree)?.is_none()
            {
                return Err(Error::PlantedRepository { pointer, root: folder });
            }
            return Ok(folder);
        }
    }
    Ok(start.clone())
}

fn linked_worktree(root: &RealPath, resolver: &Resolver<'_>, places: &Places) -> io::Result<Repository> {
    let follow = |file: &RealPath, prefix: &[u8], base: &RealPath| {
        let text = resolver.host.read(file)?;
        let target = text
            .trim_ascii_end()
            .strip_prefix(prefix)
            .ok_or_else(|| io::Error::other("it names no git dir"))?;
        resolver.resolve(&base.join(OsStr::from_bytes(target))).map(|found| found.path)
    };
    let pointer = root.child(".git");
    let admin_dir = follow(&pointer, b"gitdir: ", root)?;
    let common_dir = admin_dir
        .folder()
        .filter(|folder| folder.ends_with("worktrees"))
        .and_then(|folder| folder.folder())
        // A run could have forged all of a git dir that lies in the project.
        .filter(|folder| !folder.within(root) && places.unfit_for_project(folder).is_none())
        .ok_or_else(|| io::Error::other(format!("{admin_dir} is not a linked worktree's admin dir")))?;
    let points_back = follow(&admin_dir.child("gitdir"), b"", &admin_dir).is_ok_and(|back| back == pointer);
    if !points_back || resolver.entry(&common_dir.child("HEAD"))?.is_none() {
        return Err(io::Error::other(format!("{admin_dir} does not point back to it")));
    }
    let main =
        common_dir.folder().filter(|_| common_dir.ends_with(".git")).unwrap_or_else(|| common_dir.clone());
    Ok(Repository::Linked { common_dir, main })
}
