//! A descriptor that stands for a folder. Linux gives one whatever the folder's mode.

use std::ffi::OsStr;
use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd};
use std::path::Path;

use rustix::fs::{self, Mode, OFlags, ResolveFlags};
use rustix::io::Result;

pub const HANDLE: OFlags = OFlags::PATH.union(OFlags::DIRECTORY).union(OFlags::CLOEXEC);

pub fn open_through_no_link(path: &Path) -> Result<OwnedFd> {
    fs::openat2(fs::CWD, path, HANDLE, Mode::empty(), ResolveFlags::NO_SYMLINKS)
}

pub fn open_whatever_its_mode(above: BorrowedFd<'_>, name: &OsStr) -> Result<OwnedFd> {
    fs::openat(above, name, HANDLE | OFlags::NOFOLLOW, Mode::empty())
}

pub fn set_mode(folder: BorrowedFd<'_>, mode: Mode) -> Result<()> {
    fs::chmod(format!("/proc/self/fd/{}", folder.as_raw_fd()), mode)
}
