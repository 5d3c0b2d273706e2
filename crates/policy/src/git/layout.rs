//! Follows git's pointers as git would, and then checks each the other way, which git does not.

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path};

use super::config;
use super::content::is_in_work_tree;
use crate::{Disk, Kind, Link, RealPath, Resolver, is_missing};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct GitDirs {
    /// Holds the work tree's `HEAD` and index.
    pub own: RealPath,
    /// Holds the objects, refs, hooks and config.
    pub common: RealPath,
    pub links: Vec<Link>,
}

/// How a git dir vouches for the `.git` file that names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tie {
    Worktree,
    Submodule,
}

/// The path in a file of one line. Git drops the line's end, and no other space.
pub(crate) fn pointer_text(text: &[u8]) -> io::Result<&Path> {
    let end = text.iter().rposition(|byte| !b"\r\n".contains(byte)).map_or(0, |at| at + 1);
    if end == 0 || end > 4096 || text.contains(&0) {
        return Err(io::Error::new(io::ErrorKind::InvalidData, "it holds no path"));
    }
    Ok(Path::new(OsStr::from_bytes(&text[..end])))
}

/// Where `path` leads from `folder` if no link is on the way. `None` if a `..` could hide one.
pub(crate) fn spelled_from(folder: &RealPath, path: &Path) -> Option<RealPath> {
    let mut descent = path.components().skip_while(|part| !matches!(part, Component::Normal(_)));
    descent.all(|part| part != Component::ParentDir).then(|| RealPath::assume(folder.join(path)))
}

/// The `.git` file that a linked worktree's admin dir names, by its spelling.
pub(crate) fn back_pointer(disk: &dyn Disk, admin_dir: &RealPath) -> io::Result<RealPath> {
    Ok(RealPath::assume(admin_dir.join(pointer_text(&disk.read(&admin_dir.child("gitdir"))?)?)))
}

/// The repository that a linked worktree's admin dir lies in, if `folder` is in the place of one.
pub(crate) fn holder_of_admin_dir(folder: &RealPath) -> Option<RealPath> {
    folder.folder().filter(|above| above.ends_with("worktrees"))?.folder()
}

fn unreadable(file: RealPath) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::other(format!("{file} cannot be read: {error}"))
}

impl GitDirs {
    /// Where git goes from `dot_git`. That need not exist, nor be any repository of the user's.
    pub fn behind(dot_git: &RealPath, resolver: &Resolver<'_>) -> io::Result<Self> {
        let mut found = resolver.resolve(dot_git)?;
        if found.kind() != Some(Kind::Folder) {
            let text = resolver.host.read(&found.path)?;
            let unmarked = || io::Error::new(io::ErrorKind::InvalidData, "it does not start with `gitdir: `");
            let target = pointer_text(text.strip_prefix(b"gitdir: ").ok_or_else(unmarked)?)?;
            let links = found.links;
            found = resolver.resolve(&dot_git.child("..").join(target))?;
            found.links.extend(links);
        }
        let (own, mut links) = (found.path, found.links);
        let common = match resolver.host.read(&own.child("commondir")) {
            Err(error) if is_missing(&error) => own.clone(),
            text => {
                let named = unreadable(own.child("commondir"));
                let found =
                    resolver.resolve(&own.join(pointer_text(&text.map_err(&named)?).map_err(&named)?))?;
                links.extend(found.links);
                found.path
            }
        };
        Ok(Self { own, common, links })
    }

    /// The error says why the git dir does not vouch for `dot_git`.
    pub fn tie(&self, dot_git: &RealPath, resolver: &Resolver<'_>) -> io::Result<Tie> {
        let Self { own, common, .. } = self;
        let leads_to =
            |path: &Path, place: &RealPath| resolver.resolve(path).is_ok_and(|found| found.path == *place);
        let (tie, points_back) = if resolver.entry(own)?.is_none() {
            return Err(io::Error::other(format!("{own} does not exist")));
        } else if holder_of_admin_dir(own).as_ref() == Some(common) {
            let back = back_pointer(resolver.host, own).map_err(unreadable(own.child("gitdir")))?;
            (Tie::Worktree, leads_to(&back, dot_git))
        } else if own == common
            && own.parent().is_some_and(|above| above.iter().any(|name| name == "modules"))
        {
            let mut settings = Vec::new();
            for file in config::repository_files(own, common) {
                settings
                    .extend(config::read(resolver.host, &file).map_err(unreadable(RealPath::assume(&file)))?);
            }
            // A link on the way could be aimed elsewhere later, and git would then check files out there.
            let is_root =
                |found: crate::Resolved| found.links.is_empty() && found.path == dot_git.child("..");
            let named = config::last(&settings, "core", "worktree");
            (
                Tie::Submodule,
                named.is_some_and(|named| resolver.resolve(&own.join(named.path())).is_ok_and(is_root)),
            )
        } else {
            return Err(io::Error::other(format!("{own} is the git dir of no linked worktree or submodule")));
        };
        if points_back { Ok(tie) } else { Err(io::Error::other(format!("{own} does not point back to it"))) }
    }
}

/// Whether `folder` is `outer`, or where git keeps the git dir of one of its submodules or worktrees. Elsewhere in
/// a filtered git dir, a run chooses the names, and can build what only looks like one.
pub(crate) fn is_gits_place(outer: &RealPath, folder: &RealPath, resolver: &Resolver<'_>) -> bool {
    let has_config = |folder: &RealPath| matches!(resolver.entry(&folder.child("config")), Ok(Some(entry)) if entry.kind != Kind::Folder);
    let mut outer = outer.clone();
    while outer != *folder {
        let names: Vec<_> = folder.below(&outer).into_iter().flatten().map(OsStr::as_bytes).collect();
        let skipped = match names[..] {
            [b"worktrees", _] => return true,
            [b"modules", _, ..] => 1,
            [b"worktrees", _, b"modules", _, ..] => 3,
            _ => return false,
        };
        match folder.lineage().take(names.len() - skipped).filter(has_config).last() {
            Some(inner) => outer = inner,
            None => return false,
        }
    }
    true
}

/// The folders that the work tree's `.gitmodules` names. A run can write it, so it proves nothing.
pub(crate) fn declared_submodules(disk: &dyn Disk, root: &RealPath) -> Vec<RealPath> {
    let settings = config::read(disk, &root.child(".gitmodules")).unwrap_or_default();
    let paths = settings.iter().filter(|setting| setting.section == "submodule" && setting.key == "path");
    paths
        .filter(|setting| is_in_work_tree(setting.text()))
        .map(|setting| root.child(setting.path()))
        .collect()
}

/// The admin dir of each linked worktree.
pub(crate) fn admin_dirs(disk: &dyn Disk, common: &RealPath) -> io::Result<Vec<RealPath>> {
    let folder = common.child("worktrees");
    let entries = match disk.list(&folder) {
        Err(error) if is_missing(&error) => Vec::new(),
        entries => entries?,
    };
    Ok(entries
        .into_iter()
        .filter(|(_, kind)| *kind == Kind::Folder)
        .map(|(name, _)| folder.child(name))
        .collect())
}
