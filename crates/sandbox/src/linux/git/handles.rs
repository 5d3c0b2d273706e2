//! What the command has open in a git dir.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;

use fuser::FileHandle;
use rustix::fs::{Dir, FileType};
use rustix::io::Errno;

use super::executor::Writes;
use crate::linux::fault::Result;

pub struct Handle {
    pub node: u64,
    pub file: File,
    /// `None` if it is open for reading, or has become a file that steers git.
    pub writes: Option<Writes>,
    /// Of a folder, as they were when the command began to read them.
    pub entries: Vec<(OsString, FileType)>,
}

impl Handle {
    /// Folders come first, so that a program that empties a git dir comes to its config last.
    pub fn list(&mut self) -> Result<()> {
        self.entries.clear();
        for entry in Dir::read_from(&self.file)? {
            let entry = entry?;
            let name = OsStr::from_bytes(entry.file_name().to_bytes());
            let kind = match entry.file_type() {
                FileType::Unknown => {
                    match rustix::fs::statat(&self.file, name, rustix::fs::AtFlags::SYMLINK_NOFOLLOW) {
                        Err(Errno::NOENT) => continue,
                        stat => FileType::from_raw_mode(stat?.st_mode),
                    }
                }
                known => known,
            };
            self.entries.push((name.to_owned(), kind));
        }
        self.entries.sort_by_key(|(_, kind)| !kind.is_dir());
        Ok(())
    }
}

pub struct Handles {
    open: HashMap<u64, Handle>,
    last_number: u64,
    most: usize,
}

impl Handles {
    pub fn new(most: usize) -> Self {
        Self { open: HashMap::new(), last_number: 0, most }
    }

    pub fn add(&mut self, node: u64, file: File, writes: Option<Writes>) -> Result<FileHandle> {
        if self.open.len() >= self.most {
            return Err(Errno::NFILE.into());
        }
        self.last_number += 1;
        self.open.insert(self.last_number, Handle { node, file, writes, entries: Vec::new() });
        Ok(FileHandle(self.last_number))
    }

    pub fn get(&mut self, number: FileHandle) -> Result<&mut Handle> {
        Ok(self.open.get_mut(&number.0).ok_or(Errno::BADF)?)
    }

    pub fn close(&mut self, number: FileHandle) {
        self.open.remove(&number.0);
    }

    pub fn of_node(&self, node: u64) -> Option<&Handle> {
        self.open.values().find(|handle| handle.node == node)
    }

    /// Ends all writing to the file that `place` is. A handle that cannot be told from it loses the right too.
    pub fn seal(&mut self, place: &File) {
        let inode = |file: &File| file.metadata().ok().map(|found| (found.dev(), found.ino()));
        let sealed = inode(place);
        for handle in self.open.values_mut().filter(|handle| handle.writes.is_some()) {
            if inode(&handle.file).zip(sealed).is_none_or(|(own, sealed)| own == sealed) {
                handle.writes = None;
            }
        }
    }
}
