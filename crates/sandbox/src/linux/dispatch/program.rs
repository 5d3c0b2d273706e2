//! The file that an exec would start, and the names that it goes by.

use std::ffi::OsStr;
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use pinfold_policy::RealPath;
use rustix::fs::{FileType, Stat};
use rustix::io::Errno;

use super::caller::Caller;
use super::locate::{Located, locate};
use crate::linux::run_files::{RunFiles, reopen};

/// The kernel's own limit.
const SHEBANG_BYTES: usize = 256;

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

    /// The words of its `#!` line. A script that cannot be read does not run either.
    pub fn interpreter(&self) -> Vec<String> {
        let mut start = [0; SHEBANG_BYTES];
        let length = self.is_executable().then(|| reopen(&self.place)?.read(&mut start));
        let line = start[..length.and_then(Result::ok).unwrap_or(0)].strip_prefix(b"#!").unwrap_or_default();
        let line = OsStr::from_bytes(line.split(|byte| *byte == b'\n').next().unwrap_or_default());
        line.to_string_lossy().split_whitespace().map(String::from).collect()
    }

    /// Whether it is a hard link to `other`, or a copy of it.
    pub fn is_same_as(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.stat, &other.stat);
        let has_same_bytes = || -> io::Result<bool> {
            let mut files = [reopen(&self.place)?, reopen(&other.place)?];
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
