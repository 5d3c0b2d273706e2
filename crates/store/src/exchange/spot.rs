//! A real or a private path. Every step to it follows no symlink, since a run may be changing either.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use pinfold_policy::RealPath;
use rustix::fs::{self, FileType, Mode, OFlags, RawMode, Stat};
use rustix::io::Errno;

use crate::folder::free_name;
use crate::placeholders::is_blank;
use crate::replacement::Replacement;
use crate::stamp::Stamp;
use crate::{Folder, handle};

/// Of a file that is held in memory.
pub(crate) const MOST_BYTES: u64 = 64 << 20;

#[derive(Clone)]
pub(crate) enum Spot<'a> {
    Real(RealPath),
    /// From the folder of a profile's state.
    Private(&'a Folder, PathBuf),
}

pub(super) fn is_regular(stat: &Stat) -> bool {
    FileType::from_raw_mode(stat.st_mode) == FileType::RegularFile && !is_blank(stat)
}

fn unless_absent<T>(found: io::Result<T>) -> io::Result<Option<T>> {
    match found {
        Err(error)
            if matches!(Errno::from_io_error(&error), Some(Errno::NOENT | Errno::NOTDIR | Errno::LOOP)) =>
        {
            Ok(None)
        }
        other => other.map(Some),
    }
}

impl Spot<'_> {
    pub fn path(&self) -> &Path {
        match self {
            Self::Real(path) => path,
            Self::Private(_, path) => path,
        }
    }

    pub fn child(&self, names: impl AsRef<Path>) -> Self {
        match self {
            Self::Real(path) => Self::Real(path.child(names)),
            Self::Private(top, path) => Self::Private(top, path.join(names)),
        }
    }

    fn split(&self) -> io::Result<(Self, &OsStr)> {
        let (above, name) =
            self.path().parent().zip(self.path().file_name()).ok_or(io::ErrorKind::InvalidInput)?;
        Ok(match self {
            Self::Real(_) => (Self::Real(RealPath::assume(above)), name),
            Self::Private(top, _) => (Self::Private(top, above.into()), name),
        })
    }

    /// It only looks, so here a link on the way can do no harm.
    pub fn stamp(&self) -> Option<Stamp> {
        let stat = match self {
            Self::Real(path) => fs::lstat(&**path).ok(),
            Self::Private(top, path) => top.stat(path.as_os_str()).ok().flatten(),
        };
        stat.map(|stat| Stamp::of(&stat))
    }

    pub fn folder(&self) -> io::Result<Option<Folder>> {
        unless_absent(match self {
            Self::Real(path) => handle::open_through_no_link(path).map(Folder).map_err(io::Error::from),
            Self::Private(top, path) => top.descend(path),
        })
    }

    /// See [`Folder::names_like`]. None if there is no such folder.
    pub fn names_like(&self, patterns: &[&str]) -> io::Result<Vec<String>> {
        self.folder()?.map_or(Ok(Vec::new()), |folder| folder.names_like(patterns))
    }

    /// Makes the folder. What lies in the way of a private one is set aside, and added to `moved`.
    fn make_folder(&self, moved: &mut Vec<PathBuf>) -> io::Result<Folder> {
        if let Some(folder) = self.folder()? {
            return Ok(folder);
        }
        let (above, name) = self.split()?;
        let above = above.make_folder(moved)?;
        self.clear_unless(|stat| FileType::from_raw_mode(stat.st_mode).is_dir(), moved)?;
        match fs::mkdirat(&above, name, Mode::RWXU) {
            Ok(()) | Err(Errno::EXIST) => above.child_as_it_is(name),
            Err(error) => Err(error.into()),
        }
    }

    /// Takes away what a run, or an earlier set-up, has left at a private path, unless that is `wanted`.
    pub fn clear_unless(&self, wanted: impl Fn(&Stat) -> bool, moved: &mut Vec<PathBuf>) -> io::Result<()> {
        let (above @ Self::Private(..), name) = self.split()? else { return Ok(()) };
        let Some(folder) = above.folder()? else { return Ok(()) };
        match folder.stat(name)?.filter(|stat| !wanted(stat)) {
            Some(stat) if is_blank(&stat) || FileType::from_raw_mode(stat.st_mode).is_symlink() => {
                self.remove()?
            }
            Some(_) => moved.push(above.path().join(folder.set_aside(name)?)),
            None => {}
        }
        Ok(())
    }

    /// Moves it into `folder`, under a name that is free, and returns its path there.
    pub fn move_aside(&self, folder: &Self) -> io::Result<Option<PathBuf>> {
        let (above, name) = self.split()?;
        let Some(from) = above.folder()?.filter(|_| self.stamp().is_some()) else { return Ok(None) };
        let aside = free_name(name);
        fs::renameat(from, name, folder.make_folder(&mut Vec::new())?, &aside)?;
        Ok(Some(folder.path().join(aside)))
    }

    pub fn remove(&self) -> io::Result<()> {
        let (above, name) = self.split()?;
        above.folder()?.map_or(Ok(()), |folder| folder.remove(name).map(drop))
    }

    pub fn open(&self) -> io::Result<Option<(File, Stat)>> {
        self.open_with(OFlags::RDONLY)
    }

    fn open_with(&self, access: OFlags) -> io::Result<Option<(File, Stat)>> {
        let (above, name) = self.split()?;
        let Some(folder) = above.folder()? else { return Ok(None) };
        let flags = access | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
        let file = match fs::openat(&folder, name, flags, Mode::empty()) {
            Err(Errno::NOENT) => return Ok(None),
            other => File::from(other?),
        };
        let stat = fs::fstat(&file)?;
        if is_regular(&stat) {
            Ok(Some((file, stat)))
        } else {
            Err(io::Error::other("it is not a regular file"))
        }
    }

    pub fn read(&self) -> io::Result<Option<Vec<u8>>> {
        let Some((file, stat)) = self.open()? else { return Ok(None) };
        let mut bytes = Vec::with_capacity((stat.st_size as u64).min(MOST_BYTES) as usize + 1);
        match file.take(MOST_BYTES + 1).read_to_end(&mut bytes)? as u64 {
            ..=MOST_BYTES => Ok(Some(bytes)),
            _ => Err(io::Error::other("it is larger than 64 MiB")),
        }
    }

    pub fn write(
        &self,
        old: Option<Stamp>,
        bytes: &[u8],
        moved: &mut Vec<PathBuf>,
    ) -> io::Result<Option<Stamp>> {
        self.replace(old, 0o600, |file| file.write_all(bytes), moved)
    }

    /// Puts the file and its name on the disk.
    pub fn flush(&self) -> io::Result<()> {
        self.open()?.map_or(Ok(()), |(file, _)| file.sync_all())?;
        self.split()?.0.folder()?.map_or(Ok(()), |folder| folder.open_to_read()?.sync_all())
    }

    /// Adds to the version `old`, which an agent may hold open. `fill` is told the length that it has.
    pub fn append(
        &self,
        old: Stamp,
        fill: impl FnOnce(&mut File, u64) -> io::Result<()>,
    ) -> io::Result<Option<Stamp>> {
        let found = self.open_with(OFlags::WRONLY | OFlags::APPEND)?;
        let Some((mut file, _)) = found.filter(|(_, stat)| Stamp::of(stat) == old) else { return Ok(None) };
        fill(&mut file, old.size)?;
        file.sync_all()?;
        Ok(Some(Stamp::of(&fs::fstat(&file)?)))
    }

    /// Saves it whole or not at all, with the mode that it has, or else `mode`.
    ///
    /// `None` if it is no longer the version `old`: an agent has written it meanwhile, and that must not be lost.
    pub fn replace(
        &self,
        old: Option<Stamp>,
        mode: RawMode,
        fill: impl FnOnce(&mut File) -> io::Result<()>,
        moved: &mut Vec<PathBuf>,
    ) -> io::Result<Option<Stamp>> {
        let (above, name) = self.split()?;
        let folder = above.make_folder(moved)?;
        // Runs of other projects write the real files too.
        let shared = matches!(self, Self::Real(_)).then(|| folder.open_to_read()).transpose()?;
        shared.iter().try_for_each(File::lock)?;
        let mut next = Replacement::under_lock(folder, name, mode)?;
        fill(&mut next.file)?;
        if shared.is_some() {
            next.file.sync_all()?;
        }
        let (found, size) = (next.folder.stat(name)?, next.file.metadata()?.len());
        if found.as_ref().map(Stamp::of) != old {
            return Ok(None);
        } else if let Some(found) = found.filter(|_| shared.is_some()) {
            next.set_rights(&found, found.st_mode)?;
        }
        next.rename(name)?;
        let stamp = Stamp { size, ..Stamp::of(&fs::fstat(&next.file)?) };
        shared.iter().try_for_each(File::sync_all)?;
        Ok(Some(stamp))
    }
}
