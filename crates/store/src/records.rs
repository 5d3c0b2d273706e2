//! A run's record: what to compare afterwards. It is locked while the run lives, and removed once settled.

use std::fs::{File, Metadata, OpenOptions, TryLockError};
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use pinfold_policy::git::Mark;
use pinfold_policy::start_up::Snapshot;
use pinfold_policy::{RealPath, Time, Watch, is_missing};
use rustix::process::{Pid, test_kill_process};
use serde::{Deserialize, Serialize};

use crate::journal::SEPARATOR;
use crate::project::list;
use crate::{Error, Store, create_private_folder, versioned};

/// How long the processes of a killed run may take to end.
const DYING_TIME: Duration = Duration::from_millis(200);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    /// The project's identity.
    pub project: RealPath,
    /// The profile, if it has a private home of its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    #[serde(default)]
    pub is_redirected: bool,
    /// See [`OpenRecord::stamp`].
    pub started: Time,
    pub watches: Vec<Watched>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Watched {
    pub watch: Watch,
    /// What lay at the path before the run.
    pub before: Option<Identity>,
    /// What could make git run a program there before the run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hazards: Vec<Mark>,
    /// The hooks in the work tree before the run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hooks: Vec<RealPath>,
    /// The start-up files before the run.
    #[serde(default, skip_serializing_if = "Snapshot::is_empty")]
    pub start_up: Snapshot,
    /// The file as it was, if it is to be put back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub original: Option<Original>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Original {
    pub mode: u32,
    pub bytes: Vec<u8>,
}

/// Tells a file from the one that replaced it, even where the inode's number was used again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    inode: u64,
    born: Option<SystemTime>,
}

impl From<&Metadata> for Identity {
    fn from(found: &Metadata) -> Self {
        // Not every file system keeps the time of birth.
        Self { inode: found.ino(), born: found.created().ok() }
    }
}

impl Identity {
    pub fn of(path: &Path) -> io::Result<Option<Self>> {
        match path.symlink_metadata() {
            Ok(found) => Ok(Some(Self::from(&found))),
            Err(error) if is_missing(&error) => Ok(None),
            Err(error) => Err(error),
        }
    }
}

/// A record's file, with its lock held.
#[derive(Debug)]
pub struct OpenRecord {
    pub(crate) file: File,
    pub(crate) path: PathBuf,
}

impl AsFd for OpenRecord {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.file.as_fd()
    }
}

impl OpenRecord {
    /// The time, such that a file changed from now on is stamped no earlier.
    /// The real-time clock would not do: it runs ahead of the one that stamps files.
    pub fn stamp(&self) -> Result<Time, Error> {
        let touched = self.file.set_modified(SystemTime::now()).and_then(|()| self.file.metadata());
        touched.map(|found| (found.ctime(), found.ctime_nsec())).map_err(Error::io("write", &self.path))
    }

    /// The command must not start before this returns. It is not flushed to disk: that would take longer than
    /// the whole launch.
    pub fn write(&mut self, record: &Record) -> Result<(), Error> {
        self.file.write_all(&versioned::encode(&self.path, record)?).map_err(Error::io("write", &self.path))
    }

    /// `None` if the run was killed before its command started.
    pub fn read(&mut self) -> Result<Option<Record>, Error> {
        let mut bytes = Vec::new();
        self.file.read_to_end(&mut bytes).map_err(Error::io("read", &self.path))?;
        let record = bytes.split(|byte| *byte == SEPARATOR).next().unwrap_or_default();
        // A kill can end a write at any page. Notes follow only a whole record.
        match versioned::decode(&self.path, record) {
            Err(_) if versioned::is_cut_short(&bytes) => Ok(None),
            decoded => decoded.map(Some),
        }
    }

    pub fn remove(self) -> Result<(), Error> {
        std::fs::remove_file(&self.path).map_err(Error::io("remove", &self.path))
    }
}

impl Store {
    pub fn begin_record(&self) -> Result<OpenRecord, Error> {
        let folder = self.state.join("runs");
        loop {
            let now = rustix::time::clock_gettime(rustix::time::ClockId::Realtime);
            let path = folder.join(format!("{}-{}{:09}.json", std::process::id(), now.tv_sec, now.tv_nsec));
            let file =
                match OpenOptions::new().read(true).write(true).create_new(true).mode(0o600).open(&path) {
                    Err(error) if error.kind() == io::ErrorKind::NotFound => {
                        create_private_folder(&folder)?;
                        continue;
                    }
                    other => other.map_err(Error::io("create", &path))?,
                };
            // Until it is locked, another pinfold may take it for a killed run's, and remove it.
            if file.lock().and_then(|()| file.metadata()).map_err(Error::io("lock", &path))?.nlink() > 0 {
                return Ok(OpenRecord { file, path });
            }
        }
    }

    /// The records of all runs whose command has started, and that are not yet settled.
    pub fn written_records(&self) -> Result<Vec<Record>, Error> {
        let paths = list(&self.state.join("runs"))?.into_iter();
        let records = paths.filter(|path| path.extension().is_some_and(|ending| ending == "json"));
        records.filter_map(|path| read_if_written(&path).transpose()).collect()
    }

    /// The records of runs that ended without being settled.
    pub fn abandoned_records(&self) -> Result<impl Iterator<Item = Result<OpenRecord, Error>>, Error> {
        let claim = |path: PathBuf| claim(&path).map_err(Error::io("open", &path)).transpose();
        Ok(list(&self.state.join("runs"))?.into_iter().filter_map(claim))
    }
}

/// `None` if it has just been removed, or is still being written. Any other that cannot be read may be a live run's.
fn read_if_written(path: &Path) -> Result<Option<Record>, Error> {
    match std::fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(Error::io("read", path)(error)),
        Ok(bytes) => match bytes.iter().position(|byte| *byte == SEPARATOR) {
            Some(end) => versioned::decode(path, &bytes[..end]).map(Some),
            None => match versioned::decode(path, &bytes) {
                Err(_) if versioned::is_cut_short(&bytes) => Ok(None),
                decoded => decoded.map(Some),
            },
        },
    }
}

fn claim(path: &Path) -> io::Result<Option<OpenRecord>> {
    let file = match OpenOptions::new().read(true).write(true).open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        other => other?,
    };
    let owner =
        path.file_name().and_then(|name| Pid::from_raw(name.to_str()?.split('-').next()?.parse().ok()?));
    let start = Instant::now();
    loop {
        match file.try_lock() {
            Ok(()) => {
                return Ok((file.metadata()?.nlink() > 0).then(|| OpenRecord { file, path: path.to_owned() }));
            }
            Err(TryLockError::Error(error)) => return Err(error),
            // The run's init keeps the lock until it has ended the rest, a moment after its pinfold was killed.
            Err(_)
                if start.elapsed() < DYING_TIME
                    && owner.is_some_and(|pid| test_kill_process(pid).is_err()) =>
            {
                std::thread::sleep(Duration::from_millis(1));
            }
            Err(_) => return Ok(None),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_record_that_is_still_being_written_counts_as_no_run() {
        let home = tempfile::tempdir().unwrap();
        let store = Store::locate(home.path(), &Default::default());
        let path = store.begin_record().unwrap().path;
        let count = |text: &str| {
            std::fs::write(&path, text).unwrap();
            store.written_records().map(|records| records.len())
        };
        let whole = r#"{"version":1,"data":{"project":"/app","started":[1,2],"watches":[]}}"#;
        for length in 0..whole.len() {
            assert_eq!(count(&whole[..length]).unwrap(), 0, "{length}");
        }
        assert_eq!([whole, &format!("{whole}\x1e{{")].map(|text| count(text).unwrap()), [1, 1]);
        assert!(matches!(count(&whole.replace(":1,", ":2,")), Err(Error::NewerFormat { .. })));
        for damaged in ["\0\0", "{\x1e{}", &whole.replace("project", "other")] {
            assert!(matches!(count(damaged), Err(Error::NotUnderstood { .. })), "{damaged:?}");
        }
        std::fs::remove_file(&path).and_then(|()| std::fs::create_dir(&path)).unwrap();
        assert!(matches!(store.written_records(), Err(Error::Io { .. })));
    }
}
