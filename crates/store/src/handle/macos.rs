//! A descriptor that stands for a folder. macOS gives one only for a folder that may be read.

use std::ffi::OsStr;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::path::Path;

use rustix::fs::{self, AtFlags, Mode, OFlags};
use rustix::io::{Errno, Result};

pub const HANDLE: OFlags = OFlags::DIRECTORY.union(OFlags::CLOEXEC);

pub fn open_through_no_link(path: &Path) -> Result<OwnedFd> {
    fs::open(path, HANDLE | OFlags::NOFOLLOW_ANY, Mode::empty())
}

pub fn open_whatever_its_mode(above: BorrowedFd<'_>, name: &OsStr) -> Result<OwnedFd> {
    let open = || fs::openat(above, name, HANDLE | OFlags::NOFOLLOW, Mode::empty());
    match open() {
        Err(Errno::ACCESS) => {
            let mode = Mode::from_raw_mode(fs::statat(above, name, AtFlags::SYMLINK_NOFOLLOW)?.st_mode);
            fs::chmodat(above, name, mode | Mode::RWXU, AtFlags::SYMLINK_NOFOLLOW)?;
            open()
        }
        opened => opened,
    }
}

pub fn set_mode(folder: BorrowedFd<'_>, mode: Mode) -> Result<()> {
    fs::fchmod(folder, mode)
}
