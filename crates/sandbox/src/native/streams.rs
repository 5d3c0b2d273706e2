//! The three standard streams: the only descriptors that the command inherits.

use std::io;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};

use pinfold_policy::RealPath;
use rustix::fs::{self, CWD, FileType, Mode, OFlags, SeekFrom, Stat};
use rustix::mount::MountAttrFlags;
use rustix::stdio::{dup2_stderr, dup2_stdin, dup2_stdout};

use super::stage::{READ_ONLY, clone_tree, open_exact};
use crate::error::Stage;
use crate::sys::mount::set_flags;
use crate::sys::process::streams;
use crate::{Error, Failure};

const NAMES: [&str; 3] = ["standard input", "standard output", "standard error"];

fn link_to(fd: impl AsFd) -> String {
    format!("/proc/self/fd/{}", fd.as_fd().as_raw_fd())
}

fn is_same_file(a: &Stat, b: &Stat) -> bool {
    (a.st_dev, a.st_ino) == (b.st_dev, b.st_ino)
}

/// The path of the terminal that a stream is on, if it has one here.
pub fn terminal() -> Option<RealPath> {
    let stream = streams().into_iter().find(|stream| rustix::termios::isatty(stream))?;
    let path = RealPath::assume(std::fs::read_link(link_to(stream)).ok()?);
    is_same_file(&fs::lstat(&*path).ok()?, &fs::fstat(stream).ok()?).then_some(path)
}

pub fn refuse_folders() -> Result<(), Error> {
    for (stream, name) in streams().into_iter().zip(NAMES) {
        if FileType::from_raw_mode(fs::fstat(stream).map_err(Stage::Supervise.failed())?.st_mode).is_dir() {
            return Err(Error::FolderAsStream(name));
        }
    }
    Ok(())
}

fn replace(number: usize, with: impl AsFd) -> rustix::io::Result<()> {
    [dup2_stdin, dup2_stdout, dup2_stderr][number](with.as_fd())
}

/// A file that the caller opened for reading, and the twin that the command got.
pub struct Twin {
    original: OwnedFd,
    twin: OwnedFd,
}

impl Twin {
    /// The caller's own position moves on as if the command had read from its descriptor.
    pub fn hand_position_back(&self) -> io::Result<()> {
        Ok(fs::seek(&self.original, SeekFrom::Start(fs::tell(&self.twin)?)).map(drop)?)
    }
}

/// A descriptor leads to the host's own mount, where the command could change the file's mode, or reopen a
/// protected file for writing. So each that is meant for reading, and the host's `/dev/null` where the user
/// owns it, is opened again through a read-only mount.
pub fn reopen_read_only() -> Result<Vec<Twin>, Failure> {
    let mut twins = Vec::new();
    for (number, stream) in streams().into_iter().enumerate() {
        let stat = fs::fstat(stream).map_err(Stage::Stream.failed())?;
        let kind = FileType::from_raw_mode(stat.st_mode);
        let is_null = kind.is_char_device() && fs::major(stat.st_rdev) == 1;
        if !(kind.is_file() && stat.st_nlink > 0 || is_null && stat.st_uid == 0) {
            continue;
        }
        let flags = fs::fcntl_getfl(stream).map_err(Stage::Stream.failed())?;
        if kind.is_file() && flags & OFlags::RWMODE != OFlags::RDONLY {
            continue;
        }
        let path = std::fs::read_link(link_to(stream)).map_err(Stage::Stream.failed())?;
        let swap = |twin: OwnedFd| {
            if kind.is_file() {
                fs::seek(&twin, SeekFrom::Start(fs::tell(stream)?))?;
                twins.push(Twin { original: stream.try_clone_to_owned()?, twin: twin.try_clone()? });
            }
            Ok(replace(number, twin)?)
        };
        match reopen(&path, &stat, flags).and_then(swap) {
            // Someone more privileged opened it for the user, who has no right to change it.
            Err(_) if stat.st_uid != rustix::process::geteuid().as_raw() => {}
            other => other.map_err(Stage::Stream.failed_at(&path))?,
        }
    }
    Ok(twins)
}

fn reopen(path: &std::path::Path, stat: &Stat, flags: OFlags) -> io::Result<OwnedFd> {
    let mount = clone_tree(open_exact(CWD, path)?)?;
    if !is_same_file(&fs::fstat(&mount)?, stat) {
        return Err(rustix::io::Errno::STALE.into());
    }
    set_flags(&mount, READ_ONLY, MountAttrFlags::empty())?;
    Ok(fs::open(link_to(&mount), flags & OFlags::RWMODE | OFlags::CLOEXEC, Mode::empty())?)
}

/// Lets go of the streams, so that whoever is at their other end does not wait for init.
pub fn let_go(stand_in: impl AsFd) -> io::Result<()> {
    (0..3).try_for_each(|number| Ok(replace(number, &stand_in)?))
}
