//! Puts files in place whose contents have to be checked, as copies that the command cannot write.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::time::SystemTime;

use pinfold_policy::Refusal;
use pinfold_policy::git::index::MOST_INDEX_BYTES;
use pinfold_policy::git::{Content, GitOp, Objection, StandIn, permitted_mode};
use rustix::fs::{OFlags, RenameFlags};

use super::{Executor, MOST_CHECKED_BYTES, reopen};
use crate::linux::fault::{Fault, Result};

impl Executor {
    pub fn read(&self, path: &Path, place: &File, kind: Content) -> Result<Vec<u8>> {
        let most = if kind == Content::Index { MOST_INDEX_BYTES } else { MOST_CHECKED_BYTES };
        let mut text = Vec::with_capacity(1 << 10);
        if reopen(place, OFlags::RDONLY)?.take(most + 1).read_to_end(&mut text)? as u64 > most {
            return self.refuse(path, Objection::Content(format!("it is larger than {} MiB", most >> 20)));
        }
        Ok(text)
    }

    pub(super) fn check(&self, path: &Path, kind: Content, text: &[u8]) -> Result<()> {
        self.guard.check(path, kind, text).or_else(|objection| self.refuse(path, objection))
    }

    /// Replaces a file that steers git with one that nobody has open, if `text` passes.
    pub fn store(&mut self, path: &Path, kind: Content, text: &[u8], mode: u32) -> Result<()> {
        self.store_as_of(None, path, kind, text, mode)
    }

    pub(super) fn store_as_of(
        &mut self,
        time: Option<SystemTime>,
        path: &Path,
        kind: Content,
        text: &[u8],
        mode: u32,
    ) -> Result<()> {
        if let Some(StandIn::Pointer(file)) = self.guard.stand_in(path) {
            return self
                .guard
                .check(path, kind, text)
                .map_err(|why| Fault::Refused(Refusal::of_git(file, why)));
        }
        // The git dir may have become another's since the file was opened.
        let _ = self.judge(path, GitOp::Replace)?;
        self.check(path, kind, text)?;
        self.put(path, mode, |_, file| {
            file.write_all(text)?;
            Ok(time.map_or(Ok(()), |time| file.set_modified(time))?)
        })
    }

    /// Moves a new file to `path`, if `fill` succeeds on it.
    fn put(
        &mut self,
        path: &Path,
        mode: u32,
        fill: impl FnOnce(&Self, &mut File) -> Result<()>,
    ) -> Result<()> {
        let temporary = path.with_file_name(format!(".pinfold-{}.lock", std::process::id()));
        let mut file = self.take_lock(&temporary, OFlags::RDWR, permitted_mode(path, false, mode))?;
        let stored =
            fill(self, &mut file).and_then(|()| self.move_file(&temporary, path, RenameFlags::empty()));
        if stored.is_err() { self.unlink(&temporary).and(stored) } else { stored }
    }

    pub(super) fn check_object(&self, path: &Path, file: &File) -> Result<()> {
        self.guard.check_object(path, file).or_else(|objection| self.refuse(path, objection))
    }

    /// For an object that the command can still write through what it has open.
    pub(super) fn copy_object(&mut self, place: &File, to: &Path) -> Result<()> {
        self.put(to, 0o444, |executor, copy| {
            // It may be growing.
            io::copy(&mut reopen(place, OFlags::RDONLY)?.take(place.metadata()?.len()), copy)?;
            copy.rewind()?;
            executor.check_object(to, copy)
        })
    }
}
