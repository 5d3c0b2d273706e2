//! Reading a file that must not be mistaken for an empty one, and saving it whole or not at all.

use std::fs::{self, File, Metadata};
use std::io::{self, Read, Write};
use std::path::Path;

use pinfold_policy::text::decode;
use rustix::fs::{Mode, OFlags};

use crate::Error;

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
    let write = || {
        let (target, permissions) = match fs::canonicalize(path) {
            Ok(target) => (target, Some(fs::metadata(path)?.permissions())),
            Err(error) if error.kind() == io::ErrorKind::NotFound => (path.to_owned(), None),
            Err(error) => return Err(error),
        };
        let folder = target.parent().ok_or(io::ErrorKind::IsADirectory)?;
        let mut temporary = tempfile::NamedTempFile::new_in(folder)?;
        temporary.write_all(bytes)?;
        permissions.map_or(Ok(()), |permissions| temporary.as_file().set_permissions(permissions))?;
        temporary.as_file().sync_all()?;
        temporary.persist(&target)?;
        File::open(folder)?.sync_all()
    };
    write().map_err(Error::io("save", path))
}

/// Waits for the lock on a folder, which is held until the result is dropped.
pub(crate) fn lock_folder(path: &Path) -> Result<File, Error> {
    File::open(path).and_then(|folder| folder.lock().map(|()| folder)).map_err(Error::io("lock", path))
}
