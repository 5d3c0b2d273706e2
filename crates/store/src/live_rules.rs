//! The rules for a process that lives long, and asks often.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use pinfold_gate::Rules;

use crate::stamp::Stamp;
use crate::{Error, Store};

/// An editor's save can leave the file missing or empty for about this long.
const SAVE_TIME: Duration = Duration::from_millis(50);

pub struct LiveRules {
    store: Store,
    path: PathBuf,
    stamp: Option<Stamp>,
    /// The file was read so soon after a change that the next could have the same stamp.
    was_fresh: bool,
    loaded: Result<Rules, Error>,
}

fn stamp(path: &Path) -> Option<Stamp> {
    let found = fs::metadata(path).or_else(|_| fs::symlink_metadata(path)).ok()?;
    Some(Stamp::from(&found))
}

impl LiveRules {
    pub fn load(store: &Store) -> Result<Self, Error> {
        let read = Self::read(store);
        Ok(Self { loaded: Ok(read.loaded?), ..read })
    }

    fn read(store: &Store) -> Self {
        let path = store.rules_file();
        let stamp = stamp(&path);
        let was_fresh = stamp.is_some_and(|stamp| stamp.is_fresh());
        Self { stamp, was_fresh, loaded: store.load_rules(), store: store.clone(), path }
    }

    /// Reads the file again if it may have changed or was unreadable, and tells whether it did.
    pub fn refresh(&mut self) -> bool {
        let was_sound = self.loaded.is_ok();
        if was_sound && !self.was_fresh && stamp(&self.path) == self.stamp {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stamp_that_was_fresh_hides_no_rewrite() {
        let home = tempfile::tempdir().unwrap();
        let store = Store::locate(home.path(), &Default::default());
        crate::create_private_folder(&store.config).unwrap();
        for (was_fresh, expected) in [(false, "Read"), (true, "Edit")] {
            fs::write(store.rules_file(), r#"{"deny": ["Read"]}"#).unwrap();
            let mut rules = LiveRules::load(&store).unwrap();
            fs::write(store.rules_file(), r#"{"deny": ["Edit"]}"#).unwrap();
            // As if the clock had not ticked between the two.
            (rules.stamp, rules.was_fresh) = (stamp(&rules.path), was_fresh);
            assert_eq!(rules.refresh(), was_fresh);
            assert_eq!(rules.get().unwrap().deny[0].text(), expected);
        }
    }
}
