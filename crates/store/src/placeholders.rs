//! The names that a backend needs in a private home, to show real files at.
//!
//! They stay from run to run, since making them anew would double the time to launch.

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use pinfold_policy::RealPath;
use rustix::fs::{self, AtFlags, FileType, Mode, OFlags};
use rustix::io::Errno;

use crate::project::{COPIES, INDEX, list};
use crate::{Error, Folder, ProjectLock, ProjectState, create_private_folder, file, read_regular};

/// A deeper tree is set aside unread.
const MOST_LINK_DEPTH: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shape {
    Folder,
    File,
    Link(PathBuf),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Placeholder {
    /// In the project's state.
    pub path: PathBuf,
    pub shape: Shape,
}

impl ProjectState {
    /// Makes the placeholders, and returns where things that stood in their way were moved to.
    ///
    /// Those of earlier runs go, unless another run may be using them. Other runs can start once this returns.
    pub fn furnish(&self, lock: &mut ProjectLock, wanted: &[Placeholder]) -> Result<Vec<PathBuf>, Error> {
        let top = self.folder()?;
        let name =
            |item: &Placeholder| RealPath::assume(item.path.strip_prefix(&self.path).unwrap_or(&item.path));
        let names: Vec<_> = wanted.iter().map(name).collect();
        let known = self.load_index()?.map(|index| index.placeholders);
        if known.as_ref() != Some(&names) {
            for stale in known.iter().flatten().filter(|old| lock.is_sole && !names.contains(old)) {
                retire(&top, relative(stale))
                    .map_err(Error::io("remove", self.path.join(relative(stale))))?;
            }
            self.change_index(|index| {
                index.placeholders.retain(|_| !lock.is_sole);
                let new: Vec<_> =
                    names.iter().filter(|name| !index.placeholders.contains(name)).cloned().collect();
                index.placeholders.extend(new);
            })?;
        }
        let mut moved = Vec::new();
        let (mut sound_folders, mut turn) = (Vec::new(), None);
        for (name, item) in names.iter().zip(wanted) {
            if is_in_place(&top, relative(name), &item.shape, &mut sound_folders) {
                continue;
            }
            if turn.is_none() {
                turn = Some(file::lock_folder(&self.path.join(INDEX))?);
            }
            make(&top, relative(name), &item.shape, &mut moved).map_err(Error::io("create", &item.path))?;
        }
        if std::mem::take(&mut lock.is_sole) {
            lock.file.lock_shared().map_err(Error::io("lock", &self.path))?;
        }
        Ok(moved.into_iter().map(|path| self.path.join(path)).collect())
    }
}

impl ProjectState {
    /// Saves the copies of settings files that a run reads in place of the real ones. No run can write there.
    pub fn save_copies(&self, lock: &ProjectLock, copies: &[(RealPath, Vec<u8>)]) -> Result<(), Error> {
        let folder = self.path.join(COPIES);
        let present = list(&folder)?;
        if present.is_empty() {
            create_private_folder(&folder)?;
        }
        let is_stale = |path: &&PathBuf| lock.is_sole && !copies.iter().any(|(copy, _)| **copy == **path);
        for stale in present.iter().filter(is_stale) {
            std::fs::remove_file(stale).map_err(Error::io("remove", stale))?;
        }
        for (path, text) in
            copies.iter().filter(|(path, text)| !read_regular(path).is_ok_and(|old| old == *text))
        {
            let _lock = file::lock_folder(&folder)?;
            file::save(path, text)?;
        }
        Ok(())
    }
}

pub(crate) fn relative(name: &RealPath) -> &Path {
    name.strip_prefix("/").unwrap_or(name)
}

/// The usual case, in few system calls. It only looks, so a link swapped in meanwhile can do no harm here.
fn is_in_place<'p>(top: &Folder, path: &'p Path, shape: &Shape, sound_folders: &mut Vec<&'p OsStr>) -> bool {
    let look = |path: &OsStr| top.stat(path).ok().flatten();
    for above in path.ancestors().skip(1).map(Path::as_os_str).take_while(|above| !above.is_empty()) {
        if !sound_folders.contains(&above) {
            let is_sound = |stat: fs::Stat| {
                FileType::from_raw_mode(stat.st_mode).is_dir()
                    && Mode::from_raw_mode(stat.st_mode).contains(Mode::RWXU)
            };
            if !look(above).is_some_and(is_sound) {
                sound_folders.clear();
                return false;
            }
            sound_folders.push(above);
        }
    }
    look(path.as_os_str()).is_some_and(|stat| fits(top, path.as_os_str(), &stat, shape))
}

fn fits(folder: &Folder, name: &OsStr, stat: &fs::Stat, shape: &Shape) -> bool {
    match (shape, FileType::from_raw_mode(stat.st_mode)) {
        (Shape::Folder, FileType::Directory) | (Shape::File, FileType::RegularFile) => true,
        (Shape::Link(text), FileType::Symlink) => fs::readlinkat(folder, name, [])
            .is_ok_and(|found| found.as_bytes() == text.as_os_str().as_bytes()),
        _ => false,
    }
}

fn make(top: &Folder, path: &Path, shape: &Shape, moved: &mut Vec<PathBuf>) -> io::Result<()> {
    let mut reached: Option<Folder> = None;
    let mut names = path.iter().enumerate().peekable();
    while let Some((depth, name)) = names.next() {
        let folder = reached.as_ref().unwrap_or(top);
        let is_last = names.peek().is_none();
        if !is_last && let Ok(inner) = folder.child(name) {
            reached = Some(inner);
            continue;
        }
        // A run in another worktree may have linked to a folder above, which serves both.
        if let (Shape::Link(text), Ok(found)) = (shape, fs::readlinkat(folder, name, []))
            && *text
                == Path::new(OsStr::from_bytes(found.as_bytes()))
                    .join(path.iter().skip(depth + 1).collect::<PathBuf>())
        {
            return Ok(());
        }
        if let Some(aside) = make_one(folder, name, if is_last { shape } else { &Shape::Folder })? {
            moved.push(path.iter().take(depth).collect::<PathBuf>().join(aside));
        }
        if !is_last {
            reached = Some(folder.child(name)?);
        }
    }
    Ok(())
}

fn make_one(folder: &Folder, name: &OsStr, shape: &Shape) -> io::Result<Option<PathBuf>> {
    let mut aside = None;
    if let Some(stat) = folder.stat(name)? {
        if fits(folder, name, &stat, shape) {
            return Ok(None);
        }
        // What a link said is soon said again, and pinfold's own change whenever a grant does.
        if matches!(shape, Shape::Link(_)) && is_only_links(folder, name, MOST_LINK_DEPTH)? {
            folder.remove(name)?;
        } else {
            aside = Some(folder.set_aside(name)?.into());
        }
    }
    let made = match shape {
        Shape::Folder => fs::mkdirat(folder, name, Mode::RWXU),
        // With no rights, so that another run finds it unreadable, and not empty.
        Shape::File => {
            fs::openat(folder, name, OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC, Mode::empty()).map(drop)
        }
        Shape::Link(text) => fs::symlinkat(text, folder, name),
    };
    match made {
        Ok(()) | Err(Errno::EXIST) => Ok(aside),
        Err(error) => Err(error.into()),
    }
}

/// Whether `name` is a link, or a folder with nothing but links below it.
fn is_only_links(folder: &Folder, name: &OsStr, depth: usize) -> io::Result<bool> {
    match folder.stat(name)?.map(|stat| FileType::from_raw_mode(stat.st_mode)) {
        Some(FileType::Directory) if depth > 0 => {
            let inner = folder.child(name)?;
            inner
                .names()?
                .iter()
                .try_fold(true, |all, name| Ok(all && is_only_links(&inner, name, depth - 1)?))
        }
        kind => Ok(kind == Some(FileType::Symlink)),
    }
}

/// Removes a placeholder and the folders that held only it. Whatever holds a run's own data stays.
fn retire(top: &Folder, path: &Path) -> io::Result<()> {
    // The first two names of a private folder, like the first of the home, are the backend's to keep.
    let fixed = if path.starts_with(crate::project::HOME) { 1 } else { 2 };
    for (height, path) in path.ancestors().take_while(|path| path.iter().count() > fixed).enumerate() {
        let (Some(Ok(folder)), Some(name)) =
            (path.parent().map(|above| top.descend(above)), path.file_name())
        else {
            break;
        };
        let Some(stat) = folder.stat(name)? else { continue };
        let removed = match FileType::from_raw_mode(stat.st_mode) {
            FileType::Directory => fs::unlinkat(&folder, name, AtFlags::REMOVEDIR),
            FileType::Symlink if height == 0 => fs::unlinkat(&folder, name, AtFlags::empty()),
            FileType::RegularFile if height == 0 && is_blank(&stat) => {
                fs::unlinkat(&folder, name, AtFlags::empty())
            }
            _ => break,
        };
        match removed {
            Err(Errno::NOTEMPTY | Errno::EXIST) => break,
            other => other?,
        }
    }
    Ok(())
}

/// Whether a regular file is as [`make_one`] left it.
pub(crate) fn is_blank(stat: &fs::Stat) -> bool {
    stat.st_size == 0 && stat.st_mode & 0o777 == 0
}
