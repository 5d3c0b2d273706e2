//! Files by descriptor, so that what was checked is what is used.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use pinfold_policy::RealPath;
use rustix::fs::{self, AtFlags, MemfdFlags, Mode, OFlags, ResolveFlags, Stat, StatxAttributes, StatxFlags};

/// Opens a path in which the policy saw no symlink, and fails if one has been put there since.
pub fn open_exact(base: impl AsFd, path: &Path) -> rustix::io::Result<OwnedFd> {
    let path = if path.as_os_str().is_empty() { Path::new(".") } else { path };
    fs::openat2(base, path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty(), ResolveFlags::NO_SYMLINKS)
}

/// A name for the very file that `place` is.
pub fn name_of(place: impl AsFd) -> PathBuf {
    format!("/proc/self/fd/{}", place.as_fd().as_raw_fd()).into()
}

/// Where it lies now, as those who have its mount see that. `None` for a pipe and its like.
pub fn path_of(place: impl AsFd) -> io::Result<Option<RealPath>> {
    Ok(Some(std::fs::read_link(name_of(place))?).filter(|path| path.is_absolute()).map(RealPath::assume))
}

/// A file that holds `text`, and lies nowhere.
pub fn in_memory(text: &[u8]) -> io::Result<File> {
    let file = File::from(fs::memfd_create("pinfold", MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING)?);
    fs::fchmod(&file, Mode::from_raw_mode(0o644))?;
    file.write_all_at(text, 0).map(|()| file)
}

pub fn is_same_file(a: &Stat, b: &Stat) -> bool {
    (a.st_dev, a.st_ino) == (b.st_dev, b.st_ino)
}

pub fn is_mount_root(place: impl AsFd) -> rustix::io::Result<bool> {
    let found = fs::statx(place, "", AtFlags::EMPTY_PATH, StatxFlags::empty())?;
    Ok(found.stx_attributes.contains(StatxAttributes::MOUNT_ROOT))
}

pub fn names_by_folder(paths: &[RealPath]) -> BTreeMap<&Path, Vec<&OsStr>> {
    let mut folders = BTreeMap::<_, Vec<_>>::new();
    for (folder, name) in paths.iter().filter_map(|path| path.parent().zip(path.file_name())) {
        folders.entry(folder).or_default().push(name);
    }
    folders
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A run that is still going can plant one after the policy has looked.
    #[test]
    fn a_link_anywhere_on_the_way_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir_all(folder.path().join("real/inner")).unwrap();
        std::os::unix::fs::symlink("real", folder.path().join("link")).unwrap();
        let base = File::open(folder.path()).unwrap();
        let refusal = |path: &str| open_exact(&base, Path::new(path)).err();
        assert_eq!(refusal("real/inner"), None);
        assert_eq!(["link", "link/inner"].map(refusal), [Some(rustix::io::Errno::LOOP); 2]);
    }
}
