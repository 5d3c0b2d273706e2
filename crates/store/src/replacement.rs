//! The one way in which a file is saved whole or not at all: its next version is written beside it, and renamed.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;

use pinfold_policy::RealPath;
use rustix::fs::{self, AtFlags, Gid, Mode, OFlags, RawMode, Stat, Uid};

use crate::Folder;
use crate::folder::free_name;

/// A file's next version. It is deleted again unless it is given a name.
pub(crate) struct Replacement {
    pub folder: Folder,
    pub file: File,
    /// `None` once it has its name.
    temporary: Option<OsString>,
}

/// Where the next version of `name` lies under a lock. It is short, however long the name is.
pub(crate) fn staged_name(name: &OsStr) -> OsString {
    format!(".{:.8}.pinfold-new", RealPath::assume(name).key()).into()
}

impl Replacement {
    /// For a caller that holds a lock. It always lies at the same path, so that the next save clears what a kill left.
    pub fn under_lock(folder: Folder, name: &OsStr, mode: RawMode) -> io::Result<Self> {
        let temporary = staged_name(name);
        folder.remove(&temporary)?;
        Self::at(folder, temporary, mode)
    }

    /// For a folder whose lock a run could hold for good.
    pub fn without_lock(folder: Folder, name: &OsStr, mode: RawMode) -> io::Result<Self> {
        Self::at(folder, free_name(name), mode)
    }

    fn at(folder: Folder, temporary: OsString, mode: RawMode) -> io::Result<Self> {
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
        let file = fs::openat(&folder, &temporary, flags, Mode::from_raw_mode(mode))?.into();
        Ok(Self { folder, file, temporary: Some(temporary) })
    }

    /// Gives it `mode`, whatever the umask. After `sudo` the user must still be able to read it, so it also gets the
    /// owner of `model`.
    pub fn set_rights(&self, model: &Stat, mode: RawMode) -> io::Result<()> {
        if model.st_uid != 0 && rustix::process::geteuid().is_root() {
            fs::fchown(&self.file, Some(Uid::from_raw(model.st_uid)), Some(Gid::from_raw(model.st_gid)))?;
        }
        Ok(fs::fchmod(&self.file, Mode::from_raw_mode(mode & 0o777))?)
    }

    pub fn rename(&mut self, name: &OsStr) -> io::Result<()> {
        self.name_by(|folder, temporary| fs::renameat(folder, temporary, folder, name))
    }

    pub fn rename_unless_taken(&mut self, name: &OsStr) -> io::Result<()> {
        self.name_by(|folder, temporary| folder.rename_unless_taken(temporary, name))
    }

    fn name_by(&mut self, rename: impl FnOnce(&Folder, &OsStr) -> rustix::io::Result<()>) -> io::Result<()> {
        rename(&self.folder, self.temporary.as_deref().ok_or(io::ErrorKind::NotFound)?)?;
        self.temporary = None;
        Ok(())
    }
}

impl Drop for Replacement {
    fn drop(&mut self) {
        if let Some(temporary) = &self.temporary {
            // Whatever has failed before this is the error to tell of.
            let _ = fs::unlinkat(&self.folder, temporary, AtFlags::empty());
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_save_that_is_given_up_leaves_nothing_and_the_next_clears_what_a_kill_left() {
        let scratch = tempfile::tempdir().unwrap();
        let (folder, name) = (|| Folder::open(scratch.path()).unwrap(), OsStr::new("file"));
        for begin in [Replacement::under_lock, Replacement::without_lock] {
            begin(folder(), name, 0o600).unwrap().file.write_all(b"half").unwrap();
            assert!(folder().names().unwrap().is_empty());
        }
        std::mem::forget(Replacement::under_lock(folder(), name, 0o600).unwrap());
        assert_eq!(folder().names().unwrap().len(), 1);
        Replacement::under_lock(folder(), name, 0o600).unwrap().rename(name).unwrap();
        assert_eq!(folder().names().unwrap(), [name]);
    }

    #[test]
    fn a_file_that_is_put_back_has_its_mode_whatever_the_umask() {
        let scratch = tempfile::tempdir().unwrap();
        let (folder, name) = (Folder::open(scratch.path()).unwrap(), OsStr::new("hook"));
        folder.put(name, b"text", 0o777).unwrap();
        assert_eq!(folder.stat(name).unwrap().unwrap().st_mode & 0o777, 0o777);
        assert_eq!(folder.names().unwrap(), [name]);
    }
}
