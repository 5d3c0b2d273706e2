//! Work in a folder that a confined command could write, and may still be writing.
//!
//! Every step goes by descriptor and follows no symlink, so a planted link cannot lead it anywhere else.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use pinfold_policy::RealPath;
use pinfold_policy::profile::Pattern;
use rustix::fs::{self, AtFlags, FileType, Mode, OFlags, RawMode, RenameFlags, Stat};
use rustix::io::Errno;

use crate::handle::{self, HANDLE};
use crate::replacement::Replacement;

/// How deep [`Folder::remove`] recurses, which bounds its stack and its descriptors.
const MOST_DEPTH: usize = 32;

#[derive(Debug)]
pub struct Folder(pub(crate) OwnedFd);

impl AsFd for Folder {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

impl Folder {
    /// Opens a folder whose path no run could have changed.
    pub fn open(path: &Path) -> io::Result<Self> {
        Ok(Self(fs::open(path, HANDLE, Mode::empty())?))
    }

    /// Opens a folder that a run could write, and fails if a symlink lies anywhere on the way.
    pub fn reach(path: &RealPath) -> io::Result<Self> {
        match (handle::open_through_no_link(path), path.folder(), path.file_name()) {
            // The command took the rights of a folder on the way.
            (Err(Errno::ACCESS), Some(above), Some(name)) => Self::reach(&above)?.child(name),
            (opened, ..) => Self(opened?).reclaimed(),
        }
    }

    pub fn child(&self, name: &OsStr) -> io::Result<Self> {
        Self(handle::open_whatever_its_mode(self.as_fd(), name)?).reclaimed()
    }

    pub(crate) fn child_as_it_is(&self, name: &OsStr) -> io::Result<Self> {
        Ok(Self(fs::openat(self, name, HANDLE | OFlags::NOFOLLOW, Mode::empty())?))
    }

    pub(crate) fn descend(&self, names: &Path) -> io::Result<Self> {
        names.iter().try_fold(Self(self.0.try_clone()?), |folder, name| folder.child(name))
    }

    /// Gives the owner back the rights that a command, or Go's module cache, took away.
    fn reclaimed(self) -> io::Result<Self> {
        let mode = Mode::from_raw_mode(fs::fstat(&self)?.st_mode);
        if !mode.contains(Mode::RWXU) {
            handle::set_mode(self.as_fd(), mode | Mode::RWXU)?;
        }
        Ok(self)
    }

    pub fn stat(&self, name: &OsStr) -> io::Result<Option<Stat>> {
        match fs::statat(self, name, AtFlags::SYMLINK_NOFOLLOW) {
            Ok(stat) => Ok(Some(stat)),
            Err(Errno::NOENT) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    /// A descriptor by which it can be listed, locked and flushed.
    pub(crate) fn open_to_read(&self) -> io::Result<File> {
        Ok(fs::openat(self, ".", OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())?.into())
    }

    pub fn names(&self) -> io::Result<Vec<OsString>> {
        let listing = fs::Dir::new(self.open_to_read()?)?;
        let names = listing.map(|entry| Ok(OsStr::from_bytes(entry?.file_name().to_bytes()).to_owned()));
        names.filter(|name| !name.as_ref().is_ok_and(|name| name == "." || name == "..")).collect()
    }

    /// The names in it that one of the `patterns` covers.
    pub(crate) fn names_like(&self, patterns: &[&str]) -> io::Result<Vec<String>> {
        let names = self.names()?.into_iter().filter_map(|name| name.into_string().ok());
        Ok(names.filter(|name| patterns.iter().any(|pattern| Pattern::covers(pattern, name))).collect())
    }

    /// Renames `name` to a free name beside it, and returns that.
    pub fn set_aside(&self, name: &OsStr) -> io::Result<OsString> {
        let aside = free_name(name);
        fs::renameat(self, name, self, &aside)?;
        Ok(aside)
    }

    /// Like [`Self::set_aside`] for the file that holds `old`, but `name` goes straight on to hold `new`.
    pub fn swap_aside(&self, name: &OsStr, old: &[u8], new: &[u8]) -> io::Result<OsString> {
        let mode = self.stat(name)?.map_or(0o600, |stat| stat.st_mode & 0o664 | 0o600);
        let aside = free_name(name);
        self.put(&aside, old, mode)?;
        // The step's own error is the one to tell.
        self.put(name, new, mode).inspect_err(|_| drop(self.remove(&aside))).map(|()| aside)
    }

    /// Makes `name` a new file of the folder's owner that holds `bytes`, whole or not at all.
    pub fn put(&self, name: &OsStr, bytes: &[u8], mode: RawMode) -> io::Result<()> {
        let mut next = Replacement::without_lock(Self(self.0.try_clone()?), name, 0o600)?;
        next.file.write_all(bytes)?;
        next.set_rights(&fs::fstat(self)?, mode)?;
        next.file.sync_all()?;
        next.rename(name)?;
        self.open_to_read()?.sync_all()
    }

    pub(crate) fn rename_unless_taken(&self, from: &OsStr, to: &OsStr) -> rustix::io::Result<()> {
        fs::renameat_with(self, from, self, to, RenameFlags::NOREPLACE)
    }

    /// Removes `name` with all that lies in it, however deep, and returns the bytes freed.
    pub fn remove(&self, name: &OsStr) -> io::Result<u64> {
        let mut pending = vec![name.to_owned()];
        let mut freed = 0;
        while let Some(name) = pending.pop() {
            freed += self.remove_to_depth(&name, 0, self, &mut pending)?;
        }
        Ok(freed)
    }

    /// What lies too deep is moved up to `top`, and left for another turn.
    fn remove_to_depth(
        &self,
        name: &OsStr,
        depth: usize,
        top: &Self,
        pending: &mut Vec<OsString>,
    ) -> io::Result<u64> {
        let Some(stat) = self.stat(name)? else { return Ok(0) };
        let mut freed = stat.st_blocks as u64 * 512;
        if FileType::from_raw_mode(stat.st_mode) != FileType::Directory {
            fs::unlinkat(self, name, AtFlags::empty())?;
            return Ok(freed);
        }
        let folder = self.child(name)?;
        if depth == MOST_DEPTH {
            let moved = OsString::from(format!(".deep-{}", stat.st_ino));
            fs::renameat(self, name, top, &moved)?;
            pending.push(moved);
            return Ok(0);
        }
        for inner in folder.names()? {
            freed += folder.remove_to_depth(&inner, depth + 1, top, pending)?;
        }
        fs::unlinkat(self, name, AtFlags::REMOVEDIR)?;
        Ok(freed)
    }
}

pub(crate) fn free_name(name: &OsStr) -> OsString {
    // A command could have taken any names that it can foresee.
    let ticks = rustix::time::clock_gettime(rustix::time::ClockId::Realtime);
    let mut free = OsStr::from_bytes(&name.as_bytes()[..name.len().min(200)]).to_owned();
    free.push(format!(".set-aside-{:x}{:08x}", ticks.tv_sec, ticks.tv_nsec));
    free
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn removal_survives_depth_and_lost_rights_and_follows_no_link() {
        let scratch = tempfile::tempdir().unwrap();
        std::fs::create_dir(scratch.path().join("kept")).unwrap();
        std::fs::write(scratch.path().join("kept/file"), "x").unwrap();
        let top = Folder::open(scratch.path()).unwrap();
        let mut deepest = Folder::open(scratch.path()).unwrap();
        for _ in 0..3000 {
            fs::mkdirat(&deepest, "deep", Mode::RWXU).unwrap();
            deepest = deepest.child("deep".as_ref()).unwrap();
        }
        fs::symlinkat(scratch.path().join("kept"), &deepest, "link").unwrap();
        fs::chmod(scratch.path().join("deep/deep"), Mode::empty()).unwrap();

        top.remove("deep".as_ref()).unwrap();
        assert_eq!(top.names().unwrap(), ["kept"]);
        assert!(scratch.path().join("kept/file").exists());
    }
}
