//! The three standard streams: the only descriptors that the command inherits.

use std::io;
use std::net::SocketAddr;
use std::os::fd::{AsFd, OwnedFd};
use std::path::PathBuf;

use pinfold_policy::RealPath;
use rustix::fs::{self, CWD, FileType, Mode, OFlags, SeekFrom, Stat};
use rustix::net::getsockname;
use rustix::stdio::{dup2_stderr, dup2_stdin, dup2_stdout};

use super::places::{is_same_file, name_of, open_exact};
use crate::error::Phase;
use crate::sys::process::streams;
use crate::{Error, Failure};

const NAMES: [&str; 3] = ["standard input", "standard output", "standard error"];

/// The path of the terminal that a stream is on, if it has one here.
pub fn terminal() -> Option<RealPath> {
    let stream = streams().into_iter().find(|stream| rustix::termios::isatty(stream))?;
    let path = RealPath::assume(std::fs::read_link(name_of(stream)).ok()?);
    is_same_file(&fs::lstat(&*path).ok()?, &fs::fstat(stream).ok()?).then_some(path)
}

pub fn refuse_folders() -> Result<(), Error> {
    for (stream, name) in streams().into_iter().zip(NAMES) {
        if FileType::from_raw_mode(fs::fstat(stream).map_err(Phase::Supervise.failed())?.st_mode).is_dir() {
            return Err(Error::FolderAsStream(name));
        }
    }
    Ok(())
}

/// The name of a stream that is an IP socket. It stays in the network in which it was made.
pub fn on_the_network() -> Option<&'static str> {
    let is_ip = |stream| getsockname(stream).is_ok_and(|address| SocketAddr::try_from(address).is_ok());
    streams().into_iter().zip(NAMES).find_map(|(stream, name)| is_ip(stream).then_some(name))
}

pub fn replace(number: usize, with: impl AsFd) -> rustix::io::Result<()> {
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
/// owns it, is to be opened again through a read-only mount.
pub struct Exposed {
    pub number: usize,
    pub path: PathBuf,
    /// The file, found by its path.
    pub place: OwnedFd,
}

pub fn exposed() -> Result<Vec<Exposed>, Failure> {
    let mut exposed = Vec::new();
    for (number, stream) in streams().into_iter().enumerate() {
        let stat = fs::fstat(stream).map_err(Phase::Stream.failed())?;
        let kind = FileType::from_raw_mode(stat.st_mode);
        let is_null = kind.is_char_device() && fs::major(stat.st_rdev) == 1;
        if !(kind.is_file() && stat.st_nlink > 0 || is_null && stat.st_uid == 0) {
            continue;
        }
        // Someone more privileged may have opened it for the user, who has no right to change it.
        let is_users = stat.st_uid == rustix::process::geteuid().as_raw();
        let flags = fs::fcntl_getfl(stream).map_err(Phase::Stream.failed())?;
        if kind.is_file() && flags & OFlags::RWMODE != OFlags::RDONLY || is_null && !is_users {
            continue;
        }
        let path = std::fs::read_link(name_of(stream)).map_err(Phase::Stream.failed())?;
        match find(&path, &stat) {
            // An enclosing run's twin has no path, and is read-only already.
            Err(_) if !is_users || is_on_read_only_mount(stream) => {}
            found => {
                exposed.push(Exposed { number, place: found.map_err(Phase::Stream.failed_at(&path))?, path })
            }
        }
    }
    Ok(exposed)
}

fn is_on_read_only_mount(stream: impl AsFd) -> bool {
    fs::fstatvfs(stream).is_ok_and(|mount| mount.f_flag.contains(fs::StatVfsMountFlags::RDONLY))
}

fn find(path: &std::path::Path, stat: &Stat) -> rustix::io::Result<OwnedFd> {
    let place = open_exact(CWD, path)?;
    fs::accessat(CWD, name_of(&place), fs::Access::READ_OK, fs::AtFlags::EACCESS)?;
    if is_same_file(&fs::fstat(&place)?, stat) { Ok(place) } else { Err(rustix::io::Errno::STALE) }
}

/// Opens the stream with this number again through `mount`. Only a regular file has a position to hand back.
pub fn swap(number: usize, mount: impl AsFd) -> io::Result<Option<Twin>> {
    let stream = streams()[number];
    let flags = fs::fcntl_getfl(stream)? & OFlags::RWMODE | OFlags::CLOEXEC;
    let (twin, original) = (fs::open(name_of(&mount), flags, Mode::empty())?, stream.try_clone_to_owned()?);
    replace(number, &twin)?;
    if !FileType::from_raw_mode(fs::fstat(&twin)?.st_mode).is_file() {
        return Ok(None);
    }
    fs::seek(&twin, SeekFrom::Start(fs::tell(&original)?))?;
    Ok(Some(Twin { original, twin }))
}

/// Lets go of the streams, so that whoever is at their other end does not wait for init.
pub fn let_go(stand_in: impl AsFd) -> io::Result<()> {
    (0..3).try_for_each(|number| Ok(replace(number, &stand_in)?))
}
