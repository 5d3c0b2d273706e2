//! The log on disk: a line of JSON for each entry, in two files of bounded size.
//!
//! An entry is one appending write, so writers need no lock. None of them ever waits.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use rustix::process::{Resource, getrlimit};

use super::{Entry, Event};
use crate::{Error, Store, open_regular, versioned};

const NAME: &str = "log.jsonl";
const OLDER_NAME: &str = "log.1.jsonl";
/// Of each file.
const MOST_BYTES: u64 = 8 << 20;

#[derive(Debug, Default)]
pub struct Logged {
    /// The oldest first.
    pub entries: Vec<Entry>,
    /// How many lines are torn, or otherwise make no sense.
    pub damaged: usize,
    /// How many a newer pinfold wrote, in a format of its own.
    pub newer: usize,
}

impl Store {
    pub fn log_file(&self) -> PathBuf {
        self.state.join(NAME)
    }

    pub fn read_log(&self) -> Result<Logged, Error> {
        let open = |path: PathBuf| match open_regular(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            opened => opened
                .map(|(file, about)| Some((file, about.ino(), path.clone())))
                .map_err(Error::io("read", &path)),
        };
        // In this order, a file that is renamed meanwhile is seen twice, and never missed.
        let mut files = Vec::from_iter(
            [open(self.log_file())?, open(self.state.join(OLDER_NAME))?].into_iter().flatten(),
        );
        files.dedup_by_key(|(_, inode, _)| *inode);
        let (mut logged, mut runs) = (Logged::default(), HashMap::new());
        for (file, _, path) in files.into_iter().rev() {
            for line in BufReader::new(file.take(2 * MOST_BYTES)).split(b'\n') {
                let line = line.map_err(Error::io("read", &path))?;
                let entry: Entry = match versioned::decode(&path, &line) {
                    Ok(entry) => entry,
                    Err(Error::NewerFormat { .. }) => {
                        logged.newer += 1;
                        continue;
                    }
                    Err(_) => {
                        logged.damaged += usize::from(!line.trim_ascii().is_empty());
                        continue;
                    }
                };
                let next = logged.entries.len();
                let run = entry.run.clone().filter(|_| matches!(entry.event, Event::Run(_)));
                match run.map_or(next, |run| *runs.entry(run).or_insert(next)) {
                    earlier if earlier < next => logged.entries[earlier] = entry,
                    _ => logged.entries.push(entry),
                }
            }
        }
        logged.entries.sort_by_key(|entry| (entry.time, !matches!(entry.event, Event::Run(_))));
        Ok(logged)
    }
}

/// `line` ends with a line break.
pub(super) fn append(path: &Path, line: &[u8]) -> io::Result<()> {
    let (mut file, mut size) = open(path)?;
    // Whoever holds the lock is doing the same.
    if size + line.len() as u64 > MOST_BYTES && file.try_lock().is_ok() {
        let own = file.metadata()?.ino();
        if fs::symlink_metadata(path).is_ok_and(|named| named.ino() == own) {
            fs::rename(path, path.with_file_name(OLDER_NAME))?;
        }
        (file, size) = open(path)?;
    }
    // Past the caller's limit the kernel would kill this process. The margin is for what others add meanwhile.
    let limit = getrlimit(Resource::Fsize).current.unwrap_or(u64::MAX);
    if size + (1 << 16) > limit.min(2 * MOST_BYTES) {
        return Err(Errno::FBIG.into());
    }
    let mut last = [b'\n'];
    if size > 0 {
        file.read_at(&mut last, size - 1)?;
    }
    // A torn line must not take this one with it.
    if last == [b'\n'] { file.write_all(line) } else { file.write_all(&[b"\n", line].concat()) }
}

fn open(path: &Path) -> io::Result<(File, u64)> {
    let flags = OFlags::RDWR | OFlags::APPEND | OFlags::CREATE | OFlags::NOFOLLOW | OFlags::NONBLOCK;
    let file = File::from(rustix::fs::open(path, flags | OFlags::CLOEXEC, Mode::RUSR | Mode::WUSR)?);
    match rustix::fs::fstat(&file)? {
        stat if rustix::fs::FileType::from_raw_mode(stat.st_mode).is_file() => {
            Ok((file, stat.st_size as u64))
        }
        _ => Err(io::Error::other("it is not a regular file")),
    }
}

#[cfg(test)]
mod tests {
    use pinfold_policy::RealPath;

    use super::*;

    fn line(time: i64, bytes: usize) -> Vec<u8> {
        let event =
            Event::Refusal { topic: "read".into(), subject: "x".repeat(bytes), reason: String::new() };
        let entry = Entry { time, run: None, project: None, folder: RealPath::root(), event };
        [versioned::encode("".as_ref(), &entry).unwrap(), vec![b'\n']].concat()
    }

    fn store() -> (tempfile::TempDir, Store) {
        let home = tempfile::tempdir().unwrap();
        let store = Store::locate(home.path(), &Default::default());
        store.create_state(home.path()).unwrap();
        (home, store)
    }

    fn times(logged: &Logged) -> Vec<i64> {
        logged.entries.iter().map(|entry| entry.time).collect()
    }

    #[test]
    fn a_line_that_is_torn_anywhere_costs_only_itself() {
        let torn = line(2, 3);
        for length in 1..torn.len() - 1 {
            let (_home, store) = store();
            fs::write(store.log_file(), [&line(1, 3), &torn[..length]].concat()).unwrap();
            append(&store.log_file(), &line(3, 3)).unwrap();
            let logged = store.read_log().unwrap();
            assert_eq!((times(&logged), logged.damaged), (vec![1, 3], 1));
        }
    }

    #[test]
    fn writers_at_the_same_time_lose_nothing_when_the_file_is_replaced() {
        let (_home, store) = store();
        std::thread::scope(|scope| {
            for writer in 0..8 {
                let path = store.log_file();
                scope.spawn(move || {
                    (0..50).for_each(|it| append(&path, &line(writer * 50 + it, 30_000)).unwrap())
                });
            }
        });
        let logged = store.read_log().unwrap();
        assert!(store.state.join(OLDER_NAME).exists());
        assert_eq!((times(&logged), logged.damaged), (Vec::from_iter(0..400), 0));
    }

    #[test]
    fn the_oldest_entries_make_way() {
        let (_home, store) = store();
        let big = line(0, 1 << 20);
        (0..40).for_each(|_| append(&store.log_file(), &big).unwrap());
        append(&store.log_file(), &line(1, 1)).unwrap();
        let sizes = fs::read_dir(&store.state).unwrap().map(|file| file.unwrap().metadata().unwrap().len());
        assert!((MOST_BYTES..=2 * MOST_BYTES).contains(&sizes.sum()));
        assert_eq!(times(&store.read_log().unwrap()).last(), Some(&1));
    }
}
