//! A file that only saves time, so one that is damaged or cannot be saved is done without.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use pinfold_policy::RealPath;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Store, create_private_folder, versioned};

pub(crate) struct Cache<'a> {
    store: &'a Store,
    folder: PathBuf,
    path: PathBuf,
}

impl Store {
    pub(crate) fn cache(&self, kind: &str, subject: &RealPath) -> Cache<'_> {
        let folder = self.state.join(kind);
        Cache { store: self, path: folder.join(subject.key()), folder }
    }
}

impl Cache<'_> {
    pub fn load<T: DeserializeOwned>(&self) -> Option<T> {
        versioned::load(&self.path).ok().flatten()
    }

    pub fn save(&self, data: &impl Serialize) {
        if self.store.state.is_dir()
            && let Ok(bytes) = versioned::encode(&self.path, data)
        {
            // Emptying the old file would make ext4 flush the new one.
            drop(std::fs::remove_file(&self.path).or_else(|_| create_private_folder(&self.folder)));
            drop(File::create_new(&self.path).and_then(|mut file| file.write_all(&bytes)));
        }
    }
}
