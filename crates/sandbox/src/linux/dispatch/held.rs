//! Files that steer git, which the command has opened for writing through the broker.
//!
//! It gets a sealed file in memory, at a number whose writes the seccomp filter hands on. Each version that the
//! writes make is then checked and stored. A write by any other number or call fails, and so is never lost.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::PathBuf;

use pinfold_policy::git::Content;
use rustix::fs::{self, OFlags, SealFlags, Stat};
use rustix::io::Errno;

use super::Outcome;
use super::caller::Caller;
use crate::linux::fault::Result;
use crate::linux::git::executor::{Executor, MOST_CHECKED_BYTES};
use crate::linux::places::is_same_file;
use crate::linux::seccomp::WATCHED_DESCRIPTORS;

/// No close is seen, so the oldest is forgotten. Writes to it then fail.
const MOST_HELD: usize = 64;

/// Where the file is to go.
pub struct Destination {
    pub scope: usize,
    pub path: PathBuf,
    pub kind: Content,
    pub mode: u32,
}

pub struct Held {
    destination: Destination,
    /// Its position is the command's.
    file: File,
    identity: Stat,
    appends: bool,
    text: Vec<u8>,
}

#[derive(Default)]
pub struct HeldFiles(VecDeque<Held>);

impl HeldFiles {
    pub(super) fn hand_out(
        &mut self,
        caller: &Caller<'_>,
        mut file: File,
        flags: u32,
        destination: Destination,
    ) -> Result<Outcome> {
        let is_free = |number: &i32| caller.describe(*number).is_err_and(|errno| errno == Errno::NOENT);
        let number = WATCHED_DESCRIPTORS.clone().find(is_free).ok_or(Errno::MFILE)?;
        let mut text = Vec::new();
        file.read_to_end(&mut text).and_then(|_| file.rewind())?;
        fs::fcntl_add_seals(&file, SealFlags::WRITE | SealFlags::GROW | SealFlags::SHRINK)?;
        let outcome = Outcome::Opened { file: file.try_clone()?.into(), number: Some(number), flags };
        let appends = OFlags::from_bits_retain(flags).contains(OFlags::APPEND);
        self.0.truncate(MOST_HELD - 1);
        self.0.push_front(Held { destination, identity: fs::fstat(&file)?, file, appends, text });
        Ok(outcome)
    }

    pub fn behind(&mut self, caller: &Caller<'_>, fd: i32) -> Option<&mut Held> {
        let open = self.0.front().and_then(|_| caller.describe(fd).ok())?;
        self.0.iter_mut().find(|held| is_same_file(&held.identity, &open))
    }
}

impl Held {
    /// `pieces` has the address and the length of each.
    pub(super) fn write(
        &mut self,
        caller: &Caller<'_>,
        pieces: &[(u64, u64)],
        executors: &mut [Executor],
    ) -> Result<Outcome> {
        let start = if self.appends { self.text.len() as u64 } else { self.file.stream_position()? };
        let mut position = start;
        for &(address, length) in pieces {
            let end = self.make_room(position.saturating_add(length))?;
            self.text[position as usize..end].copy_from_slice(&caller.bytes(address, length as usize)?);
            position = end as u64;
        }
        let Destination { scope, path, kind, mode } = &self.destination;
        executors[*scope].store(path, *kind, &self.text, *mode)?;
        self.file.seek(SeekFrom::Start(position))?;
        Ok(Outcome::Done((position - start) as i64))
    }

    fn make_room(&mut self, length: u64) -> Result<usize> {
        let length = Some(length).filter(|length| *length <= MOST_CHECKED_BYTES).ok_or(Errno::FBIG)? as usize;
        self.text.resize(length.max(self.text.len()), 0);
        Ok(length)
    }
}
