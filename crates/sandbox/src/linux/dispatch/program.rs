//! The file that an exec would start, and the names that it goes by.

use std::ffi::OsStr;
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use pinfold_policy::RealPath;
use pinfold_store::Stamp;
use rustix::fs::{FileType, Stat};
use rustix::io::Errno;

use super::caller::Caller;
use super::locate::{Located, locate};
use crate::linux::run_files::{RunFiles, open_to_read};

/// The kernel's own limit.
const SHEBANG_BYTES: usize = 256;

/// A device, and a file on it.
pub type Version = (u64, Stamp);

pub struct Program {
    pub path: RealPath,
    pub stat: Stat,
    place: OwnedFd,
}

impl Program {
    /// Follows an absolute path as the kernel would, and adds the name of each symlink's target to `names`.
    pub fn find(
        path: PathBuf,
        caller: &Caller<'_>,
        files: &RunFiles<'_>,
        names: &mut Vec<String>,
    ) -> io::Result<Self> {
        let Located { path, found } = locate(path, true, caller, files, names)?;
        Ok(found.map(|(place, stat)| Self { path, stat, place }).ok_or(Errno::NOENT)?)
    }

    pub fn is_executable(&self) -> bool {
        FileType::from_raw_mode(self.stat.st_mode).is_file() && self.stat.st_mode & 0o111 != 0
    }

    pub fn version(&self) -> Version {
        (self.stat.st_dev, Stamp::of(&self.stat))
    }

    /// The words of its `#!` line.
    pub fn interpreter(&self) -> io::Result<Vec<String>> {
        let mut start = [0; SHEBANG_BYTES];
        let length = if self.is_executable() { open_to_read(&self.place)?.read(&mut start)? } else { 0 };
        let line = start[..length].strip_prefix(b"#!").unwrap_or_default();
        let line = OsStr::from_bytes(line.split(|byte| *byte == b'\n').next().unwrap_or_default());
        Ok(line.to_string_lossy().split_whitespace().map(String::from).collect())
    }

    /// Whether it is a hard link to `other`, or a copy of it.
    pub fn is_same_as(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.stat, &other.stat);
        let has_same_bytes = || -> io::Result<bool> {
            let mut files = [open_to_read(&self.place)?, open_to_read(&other.place)?];
            loop {
                let mut pieces = [Vec::new(), Vec::new()];
                for (file, piece) in files.iter_mut().zip(&mut pieces) {
                    file.take(1 << 16).read_to_end(piece)?;
                }
                if pieces[0] != pieces[1] || pieces[0].is_empty() {
                    return Ok(pieces[0] == pieces[1]);
                }
            }
        };
        (ours.st_dev, ours.st_ino) == (theirs.st_dev, theirs.st_ino)
            || ours.st_size == theirs.st_size && has_same_bytes().unwrap_or(false)
    }
}
