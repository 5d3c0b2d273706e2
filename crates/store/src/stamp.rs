//! Whether a file has changed, without reading it.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, UNIX_EPOCH};

use pinfold_policy::Time;
use rustix::fs::Stat;
use serde::{Deserialize, Serialize};

/// Tells one version of a file or a folder from the next, unless it [`is_fresh`](Self::is_fresh).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "Stored", into = "Stored")]
pub struct Stamp {
    pub inode: u64,
    pub size: u64,
    pub changed: Time,
}

type Stored = (u64, u64, Time);

impl From<Stored> for Stamp {
    fn from((inode, size, changed): Stored) -> Self {
        Self { inode, size, changed }
    }
}

impl From<Stamp> for Stored {
    fn from(Stamp { inode, size, changed }: Stamp) -> Self {
        (inode, size, changed)
    }
}

impl From<&Metadata> for Stamp {
    fn from(found: &Metadata) -> Self {
        Self { inode: found.ino(), size: found.len(), changed: (found.ctime(), found.ctime_nsec()) }
    }
}

impl Stamp {
    pub fn of(stat: &Stat) -> Self {
        let changed = (stat.st_ctime as _, stat.st_ctime_nsec as _);
        Self { inode: stat.st_ino as _, size: stat.st_size as _, changed }
    }

    /// Whether the next change could still get the same time, by a clock that ticks slowly. Ask before reading.
    pub fn is_fresh(&self) -> bool {
        let (_, nanoseconds) = self.changed;
        self.is_younger_than(Duration::from_millis(if nanoseconds == 0 { 2000 } else { 20 }))
    }

    pub fn is_younger_than(&self, age: Duration) -> bool {
        let (seconds, nanoseconds) = self.changed;
        let changed = UNIX_EPOCH + Duration::new(seconds.max(0) as u64, nanoseconds as u32);
        changed.elapsed().is_ok_and(|found| found < age)
    }
}
