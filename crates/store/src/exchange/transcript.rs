//! One conversation's file, which may be larger than memory.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Take, Write};
use std::time::SystemTime;

use serde_json::Value;

use super::spot::Spot;
use crate::stamp::Stamp;

const MOST_BYTES: u64 = 2 << 30;
/// A longer line is taken in pieces.
const MOST_LINE_BYTES: u64 = 16 << 20;
const MOST_LINES_BEFORE_OWNER: usize = 50;

pub(super) struct Transcript {
    pub stamp: Stamp,
    /// The folder in which it was started.
    pub owner: Option<String>,
    /// What the owner was read from. It is not read again, since a run could change it meanwhile.
    head: io::Cursor<Vec<u8>>,
    rest: BufReader<Take<File>>,
    modified: SystemTime,
}

/// Which of two versions holds all that the other does.
#[derive(PartialEq)]
pub(super) enum Fuller {
    Both,
    First,
    Second,
    Neither,
}

impl Transcript {
    pub fn open(spot: &Spot<'_>, owner_key: Option<&str>) -> io::Result<Option<Self>> {
        let Some((file, stat)) = spot.open()? else { return Ok(None) };
        if stat.st_size as u64 > MOST_BYTES {
            return Err(io::Error::other("it is larger than 2 GiB"));
        }
        // A time to come would make it the newest conversation for good.
        let modified = file.metadata()?.modified()?.min(SystemTime::now());
        let (mut rest, mut head, mut owner) =
            (BufReader::new(file.take(stat.st_size as u64)), Vec::new(), None);
        for key in std::iter::repeat_n(owner_key, MOST_LINES_BEFORE_OWNER).flatten() {
            let start = head.len();
            (&mut rest).take(MOST_LINE_BYTES - start as u64).read_until(b'\n', &mut head)?;
            let line: Value = serde_json::from_slice(&head[start..]).unwrap_or_default();
            owner = key.split('.').fold(&line, |value, name| &value[name]).as_str().map(String::from);
            if owner.is_some() || head.len() == start {
                break;
            }
        }
        Ok(Some(Self { stamp: Stamp::of(&stat), owner, head: io::Cursor::new(head), rest, modified }))
    }

    /// Empty at the end.
    fn next_line(&mut self, replace: &BTreeMap<String, String>) -> io::Result<Vec<u8>> {
        let mut line = Vec::new();
        (&mut self.head).chain(&mut self.rest).take(MOST_LINE_BYTES).read_until(b'\n', &mut line)?;
        for (old, new) in replace {
            // The agent may have noted where each line starts, so none may move.
            if let Some(text) = str::from_utf8(&line).ok().filter(|text| text.contains(old)) {
                line = text.replace(old, &(new.clone() + &" ".repeat(old.len() - new.len()))).into();
            }
        }
        Ok(line)
    }

    /// Leaves out the first `skipped` bytes.
    pub fn copy_to(
        &mut self,
        file: &mut File,
        mut skipped: u64,
        replace: &BTreeMap<String, String>,
    ) -> io::Result<()> {
        if replace.is_empty() && skipped == 0 {
            io::copy(&mut self.head, file)?;
            io::copy(&mut self.rest, file)?;
        } else {
            let mut buffered = BufWriter::new(&*file);
            while let line @ [_, ..] = &*self.next_line(replace)? {
                let start = skipped.min(line.len() as u64);
                buffered.write_all(&line[start as usize..])?;
                skipped -= start;
            }
            buffered.flush()?;
        }
        file.set_modified(self.modified)
    }

    pub fn compare(mut self, mut other: Self, replace: &BTreeMap<String, String>) -> io::Result<Fuller> {
        loop {
            return Ok(match (self.next_line(replace)?, other.next_line(replace)?) {
                (first, second) if first == second && first.is_empty() => Fuller::Both,
                (first, second) if first == second => continue,
                (first, second) if first.starts_with(&second) => Fuller::First,
                (first, second) if second.starts_with(&first) => Fuller::Second,
                _ => Fuller::Neither,
            });
        }
    }
}
