//! The rules for a process that lives long, and asks often.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use pinfold_gate::Rules;

use crate::{Error, Store};

/// An editor's save can leave the file missing or empty for about this long.
const SAVE_TIME: Duration = Duration::from_millis(50);

/// It changes whenever the file does.
type Stamp = Option<(u64, u64, u64, i64, i64)>;

pub struct LiveRules {
    store: Store,
    path: PathBuf,
    stamp: Stamp,
    loaded: Result<Rules, Error>,
}

fn stamp(path: &Path) -> Stamp {
    let found = fs::metadata(path).or_else(|_| fs::symlink_metadata(path)).ok()?;
    Some((found.dev(), found.ino(), found.len(), found.ctime(), found.ctime_nsec()))
}

impl LiveRules {
    pub fn load(store: &Store) -> Result<Self, Error> {
        let Self { store, path, stamp, loaded } = Self::read(store);
        Ok(Self { store, path, stamp, loaded: Ok(loaded?) })
    }

    fn read(store: &Store) -> Self {
        let path = store.rules_file();
        Self { stamp: stamp(&path), loaded: store.load_rules(), store: store.clone(), path }
    }

    /// Reads the file again if it has changed or was unreadable, and tells whether it did.
    pub fn refresh(&mut self) -> bool {
        let was_sound = self.loaded.is_ok();
        if was_sound && stamp(&self.path) == self.stamp {
            return false;
        }
        *self = Self::read(&self.store);
        if was_sound && (self.stamp.is_none() || self.loaded.is_err() || stamp(&self.path) != self.stamp) {
            std::thread::sleep(SAVE_TIME);
            *self = Self::read(&self.store);
        }
        true
    }

    pub fn get(&self) -> Result<&Rules, &Error> {
        self.loaded.as_ref()
    }
}
