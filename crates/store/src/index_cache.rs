//! Remembers which submodules a large git index names, so that a launch takes no longer in a large repository.

use std::fs::File;
use std::io::{self, Write};
use std::ops::Deref;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use pinfold_policy::git::index::{self, HashKind, Nested};
use pinfold_policy::{RealPath, Time};
use serde::{Deserialize, Serialize};

use crate::{Identity, Store, create_private_folder, open_regular, versioned};

/// A smaller index is read as quickly as its cache.
const LEAST_CACHED_BYTES: u64 = 1 << 16;

#[derive(Serialize, Deserialize)]
struct Cached {
    version_of_index: (Identity, u64, Time, bool),
    /// From the work tree as their root.
    gitlinks: Vec<RealPath>,
    sparse_folders: Vec<RealPath>,
}

impl Store {
    pub fn nested_in_index<B: Deref<Target = [u8]>>(
        &self,
        path: &RealPath,
        hash: HashKind,
        load: fn(&File) -> io::Result<B>,
    ) -> io::Result<Nested> {
        let (file, metadata) = open_regular(path)?;
        let changed = (metadata.ctime(), metadata.ctime_nsec());
        let version = (Identity::from(&metadata), metadata.len(), changed, hash == HashKind::Sha1);
        let mut cache =
            (metadata.len() >= LEAST_CACHED_BYTES).then(|| self.state.join("indexes").join(path.key()));
        // It only saves time, so one that is damaged or cannot be saved is done without.
        let cached = cache.as_ref().and_then(|cache| versioned::load::<Cached>(cache).ok().flatten());
        if let Some(cached) = cached.filter(|cached| cached.version_of_index == version) {
            let relative = |paths: Vec<RealPath>| {
                let names = paths.iter().filter_map(|path| path.below(&RealPath::root()));
                names.map(PathBuf::from).collect()
            };
            return Ok(Nested {
                gitlinks: relative(cached.gitlinks),
                sparse_folders: relative(cached.sparse_folders),
            });
        }

        let nested = index::nested(&load(&file)?, hash, |shared| {
            cache = None;
            // The index is there, so this must not pass for a missing one.
            let (file, _) = open_regular(&path.with_file_name(shared)).map_err(io::Error::other)?;
            load(&file)
        })?;
        if let Some(cache) = cache.filter(|_| self.state.is_dir()) {
            let rooted = |paths: &[PathBuf]| paths.iter().map(RealPath::assume).collect();
            let (gitlinks, sparse_folders) = (rooted(&nested.gitlinks), rooted(&nested.sparse_folders));
            let bytes =
                versioned::encode(&cache, &Cached { version_of_index: version, gitlinks, sparse_folders });
            // Emptying the old file would make ext4 flush the new one.
            drop(
                std::fs::remove_file(&cache).or_else(|_| create_private_folder(&self.state.join("indexes"))),
            );
            drop(bytes.map(|bytes| File::create_new(&cache).and_then(|mut file| file.write_all(&bytes))));
        }
        Ok(nested)
    }
}
