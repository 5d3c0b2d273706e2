//! Follows a path of the caller's as the kernel would, among the files that the command sees.

use std::io;
use std::os::fd::OwnedFd;
use std::path::{Component, Path, PathBuf};

use pinfold_policy::{RealPath, Resolver};
use rustix::fs::{self, FileType, Stat};
use rustix::io::Errno;

use super::caller::Caller;
use crate::linux::run_files::{RunFiles, link_text};

/// The kernel's own limit.
const MOST_LINKS: usize = 40;
/// These mean the caller's own, and to the supervisor nothing.
const OWN_LINKS: [(&str, &str); 3] = [("/proc/self", ""), ("/proc/thread-self", ""), ("/dev/fd", "fd/")];

pub struct Located {
    pub path: RealPath,
    /// `None` if nothing lies there.
    pub found: Option<(OwnedFd, Stat)>,
}

/// `path` is absolute. The name of each symlink's target is added to `names`.
pub fn locate(
    mut path: PathBuf,
    follows_last: bool,
    caller: &Caller<'_>,
    files: &RunFiles<'_>,
    names: &mut Vec<String>,
) -> io::Result<Located> {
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
                let found = match place {
                    Err(Errno::NOENT) => None,
                    place => Some(place.and_then(|place| fs::fstat(&place).map(|stat| (place, stat)))?),
                };
                match &found {
                    Some((link, stat))
                        if follows_last && FileType::from_raw_mode(stat.st_mode).is_symlink() =>
                    {
                        path.parent().unwrap_or(&path).join(link_text(link)?)
                    }
                    _ => return Ok(Located { path, found }),
                }
            }
        };
        names.extend(path.file_name().map(|name| name.to_string_lossy().into_owned()));
    }
    Err(Errno::LOOP.into())
}

/// Follows each symlink but the last name's.
fn open(path: &Path, files: &RunFiles<'_>) -> io::Result<(RealPath, rustix::io::Result<OwnedFd>)> {
    if !path.components().any(|name| name == Component::ParentDir) {
        let path = RealPath::assume(path);
        match files.open(&path) {
            Err(Errno::LOOP) => {}
            other => return Ok((path, other)),
        }
    }
    if let Some((path, place)) = files.open_on_root_mount(path) {
        return Ok((path, Ok(place)));
    }
    let (folder, name) = path.parent().zip(path.file_name()).unwrap_or((path, "".as_ref()));
    let path = Resolver::new(files).resolve(folder)?.path.child(name);
    let place = files.open(&path);
    Ok((path, place))
}
