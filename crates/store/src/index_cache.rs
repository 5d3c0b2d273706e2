//! Remembers which submodules a large git index names, so that a launch takes no longer in a large repository.

use std::fs::File;
use std::io;
use std::ops::Deref;
use std::path::PathBuf;

use pinfold_policy::RealPath;
use pinfold_policy::git::index::{self, HashKind, Nested};
use serde::{Deserialize, Serialize};

use crate::stamp::Stamp;
use crate::{Store, open_regular};

/// A smaller index is read as quickly as its cache.
const LEAST_CACHED_BYTES: u64 = 1 << 16;

#[derive(Serialize, Deserialize)]
struct Cached {
    version_of_index: (Stamp, bool),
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
        let stamp = Stamp::from(&metadata);
        let version = (stamp, hash == HashKind::Sha1);
        let mut cache =
            (stamp.size >= LEAST_CACHED_BYTES && !stamp.is_fresh()).then(|| self.cache("indexes", path));
        let cached = cache.as_ref().and_then(|cache| cache.load::<Cached>());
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
        if let Some(cache) = cache {
            let rooted = |paths: &[PathBuf]| paths.iter().map(RealPath::assume).collect();
            let (gitlinks, sparse_folders) = (rooted(&nested.gitlinks), rooted(&nested.sparse_folders));
            cache.save(&Cached { version_of_index: version, gitlinks, sparse_folders });
        }
        Ok(nested)
    }
}
