//! The files as the command sees them, read from the supervisor.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use pinfold_policy::git::index::{HashKind, Nested};
use pinfold_policy::{Access, Disk, Entry, GitFilter, Grants, History, Host, Kind, RealPath, Seed};
use pinfold_store::{open_regular, read_regular};
use rustix::fs::{self, CWD, Mode, OFlags, ResolveFlags};
use rustix::io::Errno;
use rustix::process::Pid;

use super::places::{name_of, path_of};
use crate::machine::Files;
use crate::{Launch, inside};

pub(crate) struct Viewpoint {
    /// `None` where the command sees the host's own files, and only the grants say which it can read.
    root: Option<PathBuf>,
    /// See [`Viewpoint::keeping_root`].
    kept_root: Option<OnceLock<Arc<OwnedFd>>>,
    /// What the git filter serves. A thread that asked its own process for these would never wake, were the
    /// process killed just then, so the real files stand in for them.
    filtered: Vec<RealPath>,
    /// Only the git filter or the broker may change these.
    git_dirs: Vec<RealPath>,
    pub grants: Grants,
    pub control_socket: RealPath,
    real: Files,
}

/// It keeps the run's root mounted, and so must not outlast the run.
pub(crate) struct RunFiles<'a> {
    viewpoint: &'a Viewpoint,
    root: Option<Arc<OwnedFd>>,
}

impl Viewpoint {
    pub fn new(launch: &Launch<'_>, init: Pid) -> Self {
        let Launch { policy, plan, .. } = launch;
        let scopes = policy.git_scopes.iter().filter(|_| policy.git_filter == GitFilter::Fuse);
        let served =
            scopes.flat_map(|scope| scope.pointers.iter().map(|(path, _)| path).chain([&scope.folder]));
        Self {
            root: plan.redirect.is_none().then(|| format!("/proc/{}/root", init.as_raw_pid()).into()),
            kept_root: None,
            filtered: served.cloned().collect(),
            grants: plan.grants(policy).clone(),
            git_dirs: policy.git_scopes.iter().map(|scope| scope.folder.clone()).collect(),
            control_socket: plan
                .redirect
                .as_ref()
                .map_or(RealPath::assume(inside::SOCKET), |redirect| redirect.scratch.socket()),
            real: Files::new(launch.store),
        }
    }

    /// Opens the run's root once, and not for each question. That suits a service which ends with the command.
    pub fn keeping_root(self) -> Self {
        Self { kept_root: Some(OnceLock::new()), ..self }
    }

    /// Whether the command may change what lies at `path` as it likes.
    pub fn is_writable(&self, path: &RealPath) -> bool {
        let grant = self.grants.governing(path);
        matches!(grant.access, Access::Write | Access::Private(Seed::Kept | Seed::Scratch | Seed::Cache))
            && grant.kind != Kind::Device
            && !self.git_dirs.contains(&grant.path)
    }

    pub fn files(&self) -> io::Result<RunFiles<'_>> {
        let open = |root| -> io::Result<_> {
            if let Some(kept) = self.kept_root.as_ref().and_then(OnceLock::get) {
                return Ok(kept.clone());
            }
            let root = Arc::new(fs::open(root, OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?);
            Ok(self.kept_root.as_ref().map_or(&root, |kept| kept.get_or_init(|| root.clone())).clone())
        };
        Ok(RunFiles { viewpoint: self, root: self.root.as_ref().map(open).transpose()? })
    }
}

impl RunFiles<'_> {
    /// Fails with `ELOOP` on a symlink before the last name, so that no link of the command's leads outside.
    pub fn open(&self, path: &RealPath) -> rustix::io::Result<OwnedFd> {
        let Viewpoint { filtered, grants, .. } = self.viewpoint;
        let (base, confined) = match (filtered.iter().any(|served| path.within(served)), &self.root) {
            (true, _) if !grants.governing(path).access.shows_real_files() => return Err(Errno::ACCESS),
            (false, Some(root)) => (root.as_fd(), ResolveFlags::IN_ROOT),
            _ => (CWD, ResolveFlags::empty()),
        };
        let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        fs::openat2(base, &**path, flags, Mode::empty(), confined | ResolveFlags::NO_SYMLINKS)
    }

    /// Follows each symlink but the last name's, as long as all lie on the root's own mount, as `/bin` does. The
    /// kernel can be left to do that, since it meets neither the git filter nor a link of `/proc`.
    pub fn open_on_root_mount(&self, path: &Path) -> Option<(RealPath, OwnedFd)> {
        let (flags, how) = (
            OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC,
            ResolveFlags::IN_ROOT | ResolveFlags::NO_XDEV,
        );
        let place = fs::openat2(self.root.as_ref()?, path, flags, Mode::empty(), how).ok()?;
        Some((path_of(&place).ok()??, place))
    }

    fn by_name<T>(&self, path: &Path, act: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
        let path = RealPath::assume(path);
        if self.root.is_none() && !self.viewpoint.grants.governing(&path).access.shows_real_files() {
            return Err(Errno::ACCESS.into());
        }
        act(&name_of(&self.open(&path)?))
    }
}

/// Opens for reading what [`RunFiles::open`] found.
pub(crate) fn open_to_read(place: &OwnedFd) -> io::Result<File> {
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
