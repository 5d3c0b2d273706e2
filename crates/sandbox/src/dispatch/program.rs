//! The file that an exec would start, and the names that it goes by.

use std::ffi::OsStr;
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use pinfold_policy::{RealPath, Resolver};
use rustix::fs::{self, FileType, Stat};
use rustix::io::Errno;

use super::caller::Caller;
use crate::run_files::{RunFiles, link_text, reopen};

/// The kernel's own limits.
const MOST_LINKS: usize = 40;
const SHEBANG_BYTES: usize = 256;
/// These mean the caller's own, and to the supervisor nothing.
const OWN_LINKS: [(&str, &str); 3] = [("/proc/self", ""), ("/proc/thread-self", ""), ("/dev/fd", "fd/")];

pub struct Program {
    pub path: RealPath,
    pub stat: Stat,
    place: OwnedFd,
}

impl Program {
    /// Follows an absolute path as the kernel would, and adds the name of each symlink's target to `names`.
    pub fn find(
        mut path: PathBuf,
        caller: &Caller,
        files: &RunFiles<'_>,
        names: &mut Vec<String>,
    ) -> io::Result<Self> {
        for _ in 0..MOST_LINKS {
            let own_link = OWN_LINKS.iter().find_map(|(start, folder)| {
                let (rest, length) = (path.strip_prefix(start).ok()?, usize::from(folder.is_empty()));
                let length = length * usize::from(rest.starts_with("fd")) + 1;
                let link: PathBuf = rest.components().take(length).collect();
                Some((format!("{folder}{}", link.to_str()?), rest.components().skip(length)))
            });
            path = match own_link {
                Some((link, rest)) => {
                    caller.follow(&link).map(|target| target.components().chain(rest).collect())?
                }
                None => {
                    let (path, place) = open(&path, files)?;
                    let stat = fs::fstat(&place)?;
                    if !FileType::from_raw_mode(stat.st_mode).is_symlink() {
                        return Ok(Self { path, stat, place });
                    }
                    path.parent().unwrap_or(&path).join(link_text(&place)?)
                }
            };
            names.extend(path.file_name().map(|name| name.to_string_lossy().into_owned()));
        }
        Err(Errno::LOOP.into())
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

/// Follows each symlink but the last name's.
fn open(path: &Path, files: &RunFiles<'_>) -> io::Result<(RealPath, OwnedFd)> {
    if !path.components().any(|name| name == Component::ParentDir) {
        let path = RealPath::assume(path);
        match files.open(&path) {
            Err(Errno::LOOP) => {}
            other => return Ok((path, other?)),
        }
    }
    let (folder, name) = path.parent().zip(path.file_name()).ok_or(Errno::ISDIR)?;
    let path = Resolver::new(files).resolve(folder)?.path.child(name);
    Ok(files.open(&path).map(|place| (path, place))?)
}
