//! The files as the command sees them, read from the supervisor.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use pinfold_policy::git::index::{HashKind, Nested};
use pinfold_policy::{Disk, Entry, Grants, History, Host, Kind, RealPath};
use pinfold_store::{open_regular, read_regular};
use rustix::fs::{self, CWD, Mode, OFlags, ResolveFlags};
use rustix::io::Errno;
use rustix::process::Pid;

use crate::Launch;
use crate::machine::Files;

pub(crate) struct Viewpoint {
    root: PathBuf,
    /// What the git filter serves. A thread that asked its own process for these would never wake, were the
    /// process killed just then, so the real files stand in for them.
    filtered: Vec<RealPath>,
    pub grants: Grants,
    real: Files,
}

/// It keeps a mount of the run alive, and so is held only for one question.
pub(crate) struct RunFiles<'a> {
    viewpoint: &'a Viewpoint,
    root: OwnedFd,
}

impl Viewpoint {
    pub fn new(launch: &Launch<'_>, init: Pid) -> Self {
        let scopes = launch.policy.git_scopes.iter();
        let served =
            scopes.flat_map(|scope| scope.pointers.iter().map(|(path, _)| path).chain([&scope.folder]));
        Self {
            root: format!("/proc/{}/root", init.as_raw_pid()).into(),
            filtered: served.cloned().collect(),
            grants: launch.policy.grants.clone(),
            real: Files::new(launch.store),
        }
    }

    pub fn files(&self) -> io::Result<RunFiles<'_>> {
        Ok(RunFiles {
            viewpoint: self,
            root: fs::open(&self.root, OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?,
        })
    }
}

impl RunFiles<'_> {
    /// Fails with `ELOOP` on a symlink before the last name, so that no link of the command's leads outside.
    pub fn open(&self, path: &RealPath) -> rustix::io::Result<OwnedFd> {
        let Viewpoint { filtered, grants, .. } = self.viewpoint;
        let (base, confined) = match filtered.iter().any(|served| path.within(served)) {
            true if !grants.governing(path).access.shows_real_files() => return Err(Errno::ACCESS),
            true => (CWD, ResolveFlags::empty()),
            false => (self.root.as_fd(), ResolveFlags::IN_ROOT),
        };
        let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        fs::openat2(base, &**path, flags, Mode::empty(), confined | ResolveFlags::NO_SYMLINKS)
    }

    fn by_name<T>(&self, path: &Path, act: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
        act(&name_of(&self.open(&RealPath::assume(path))?))
    }
}

fn name_of(place: &OwnedFd) -> PathBuf {
    format!("/proc/self/fd/{}", place.as_raw_fd()).into()
}

/// Opens for reading what [`RunFiles::open`] found.
pub(crate) fn reopen(place: &OwnedFd) -> io::Result<File> {
    Ok(open_regular(&name_of(place))?.0)
}

pub(crate) fn link_text(link: &OwnedFd) -> io::Result<PathBuf> {
    Ok(OsString::from_vec(fs::readlinkat(link, "", Vec::new())?.into_bytes()).into())
}

impl Disk for RunFiles<'_> {
    fn entry(&self, path: &Path) -> io::Result<Option<Entry>> {
        self.viewpoint.real.describe(self.open(&RealPath::assume(path)).and_then(fs::fstat))
    }

    fn link_text(&self, path: &Path) -> io::Result<PathBuf> {
        link_text(&self.open(&RealPath::assume(path))?)
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.by_name(path, read_regular)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<(OsString, Kind)>> {
        self.by_name(folder, |name| self.viewpoint.real.list(name))
    }
}

/// The run's project is known, so nothing asks for these.
impl Host for RunFiles<'_> {
    fn nested(&self, _: &RealPath, _: HashKind) -> io::Result<Nested> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn history(&self, _: &RealPath) -> io::Result<Option<History>> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
