//! Reading a file that must not be mistaken for an empty one, and saving it whole or not at all.

use std::fs::{self, File, Metadata};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use pinfold_policy::is_missing;
use pinfold_policy::shortage::is_for_descriptors;
use pinfold_policy::text::decode;
use rustix::fs::{FileType, Mode, OFlags, Stat};

use crate::replacement::{Replacement, staged_name};
use crate::{Error, Folder};

const MOST_BYTES: u64 = 4 << 20;

/// A pipe or a device in the file's place is an error, and does not block.
pub fn open_regular(path: &Path) -> io::Result<(File, Metadata)> {
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::open(path, flags, Mode::empty())?);
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    Ok((file, metadata))
}

/// Reads a regular file of at most 4 MiB.
pub fn read_regular(path: &Path) -> io::Result<Vec<u8>> {
    let (file, metadata) = open_regular(path)?;
    let mut bytes = Vec::with_capacity(metadata.len().min(MOST_BYTES) as usize + 1);
    if file.take(MOST_BYTES + 1).read_to_end(&mut bytes)? as u64 > MOST_BYTES {
        return Err(io::Error::other("it is larger than 4 MiB"));
    }
    Ok(bytes)
}

/// Reads a file that users write. `None` only if it is really missing.
pub(crate) fn read_policy(path: &Path) -> Result<Option<String>, Error> {
    let refuse = |problem: String| Error::NotUnderstood { path: path.to_owned(), line: None, problem };
    let bytes = match read_regular(path) {
        Ok(bytes) => bytes,
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            // A dotfiles checkout that has moved leaves its links dangling, and that is no first run.
            let nearest =
                path.ancestors().find_map(|path| fs::symlink_metadata(path).ok().map(|found| (path, found)));
            return match nearest {
                Some((link, found)) if found.is_symlink() && !link.exists() => {
                    Err(refuse(format!("{} is a symlink to nothing", link.display())))
                }
                _ => Ok(None),
            };
        }
        // Nothing is wrong with the file, so nobody must be told to move it away.
        Err(error) if is_for_descriptors(&error) => return Err(Error::io("read", path)(error)),
        Err(error) => return Err(refuse(format!("cannot be read: {error}"))),
    };
    match decode(&bytes) {
        None => Err(refuse("it is neither UTF-8 text nor UTF-16 with a byte order mark".into())),
        Some(text) if text.trim().is_empty() => Err(refuse("it is empty, as after a failed save".into())),
        Some(text) => Ok(Some(text.into_owned())),
    }
}

/// Replaces the file that `path` leads to, keeping its mode. The caller holds the lock on it.
pub(crate) fn save(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    Staged::new(path, bytes)?.commit()
}

pub fn remove_if_there(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if !is_missing(&error) => Err(error),
        _ => Ok(()),
    }
}

/// The regular file that `path` leads to, or else the name itself: a link to a device is replaced, and not the device.
pub(crate) fn target_of(path: &Path) -> (PathBuf, Option<Stat>) {
    let regular =
        rustix::fs::stat(path).ok().filter(|found| FileType::from_raw_mode(found.st_mode).is_file());
    let real = regular.as_ref().and_then(|_| fs::canonicalize(path).ok());
    (real.unwrap_or_else(|| path.to_owned()), regular)
}

/// For a file that may never be saved again.
pub(crate) fn remove_staged(path: &Path) -> io::Result<()> {
    path.file_name().map_or(Ok(()), |name| remove_if_there(&path.with_file_name(staged_name(name))))
}

/// A file's next contents, on disk beside it. They are deleted again unless they are committed.
pub(crate) struct Staged {
    pub target: PathBuf,
    pub next: Replacement,
}

impl Staged {
    pub fn new(path: &Path, bytes: &[u8]) -> Result<Self, Error> {
        let write = || {
            if bytes.len() as u64 > MOST_BYTES {
                return Err(io::Error::other("it would be larger than 4 MiB"));
            }
            let (target, old) = target_of(path);
            let (folder, name) =
                target.parent().zip(target.file_name()).ok_or(io::ErrorKind::IsADirectory)?;
            let mut next = Replacement::under_lock(Folder::open(folder)?, name, 0o600)?;
            next.file.write_all(bytes)?;
            old.map_or(Ok(()), |old| next.set_rights(&old, old.st_mode))?;
            next.file.sync_all()?;
            Ok(Self { target, next })
        };
        write().map_err(Error::io("save", path))
    }

    pub fn commit(self) -> Result<(), Error> {
        sync_folder_of(&self.rename()?)
    }

    /// Returns the file's path.
    pub fn rename(self) -> Result<PathBuf, Error> {
        let Self { target, mut next } = self;
        next.rename(target.file_name().unwrap_or_default()).map_err(Error::io("save", &target))?;
        Ok(target)
    }
}

pub(crate) fn sync_folder_of(path: &Path) -> Result<(), Error> {
    File::open(path.parent().unwrap_or(path))
        .and_then(|folder| folder.sync_all())
        .map_err(Error::io("save", path))
}

/// Locks the folder that a file really lies in, which is the same whichever link leads to it.
pub(crate) fn lock_file(path: &Path) -> Result<File, Error> {
    let (target, _) = target_of(path);
    lock_folder(target.parent().unwrap_or(&target))
}

/// Waits for the lock on a folder, which is held until the result is dropped.
pub(crate) fn lock_folder(path: &Path) -> Result<File, Error> {
    File::open(path).and_then(|folder| folder.lock().map(|()| folder)).map_err(Error::io("lock", path))
}
