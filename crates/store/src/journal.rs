//! What a run notes as it goes, after its record and in the same file, so that a kill loses none of it.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::unix::fs::FileExt;
use std::time::SystemTime;

use pinfold_policy::RealPath;
use pinfold_policy::git::Mark;
use serde::{Deserialize, Serialize};

use crate::{Error, Identity, OpenRecord};

/// Comes before each note, as in RFC 7464. JSON never holds it.
pub(crate) const SEPARATOR: u8 = 0x1e;
/// Notes on locks that have all been released are dropped once there are this many bytes of them.
const MOST_SPENT_BYTES: u64 = 1 << 16;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Note {
    /// The run is about to try for a lock of git's.
    Locking(RealPath),
    Locked(RealPath, Identity),
    Unlocked(RealPath),
    /// The run is about to change the stopped rebase in this git dir, which holds these orders so far.
    Sequencer(RealPath, Vec<Mark>),
}

#[derive(Debug)]
pub struct Journal {
    file: File,
    /// Nothing until the first note, by when the record has been written.
    end: u64,
    /// What lies before this is needed until the run ends.
    lasting: u64,
    locks: BTreeSet<RealPath>,
}

impl Journal {
    pub fn note(&mut self, note: &Note) -> io::Result<()> {
        if self.end == 0 {
            self.end = self.file.metadata()?.len();
            self.lasting = self.end;
        }
        let mut bytes = vec![SEPARATOR];
        serde_json::to_writer(&mut bytes, note)?;
        self.file.write_all_at(&bytes, self.end)?;
        self.end += bytes.len() as u64;
        match note {
            Note::Locking(path) | Note::Locked(path, _) => drop(self.locks.insert(path.clone())),
            Note::Unlocked(path) => drop(self.locks.remove(path)),
            Note::Sequencer(..) => self.lasting = self.end,
        }
        if self.locks.is_empty() && self.end - self.lasting > MOST_SPENT_BYTES {
            self.file.set_len(self.lasting)?;
            self.end = self.lasting;
        }
        Ok(())
    }
}

impl OpenRecord {
    pub fn journal(&self) -> Result<Journal, Error> {
        let file = self.file.try_clone().map_err(Error::io("open", &self.path))?;
        Ok(Journal { file, end: 0, lasting: 0, locks: BTreeSet::new() })
    }

    /// The notes, and when the last was made. One that a full disk cut short announced nothing that was done.
    pub fn notes(&mut self) -> Result<(Vec<Note>, SystemTime), Error> {
        let mut bytes = Vec::new();
        let mut read = || {
            self.file.rewind()?;
            self.file.read_to_end(&mut bytes)?;
            self.file.metadata()?.modified()
        };
        let last = read().map_err(Error::io("read", &self.path))?;
        let notes = bytes.split(|byte| *byte == SEPARATOR).skip(1);
        Ok((notes.filter_map(|note| serde_json::from_slice(note).ok()).collect(), last))
    }
}
