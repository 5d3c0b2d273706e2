//! A Mac's disk knows one file by many names, and Seatbelt goes by the disk's own.

use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use pinfold_policy::{DATA_VOLUME, RealPath};
use unicode_normalization::UnicodeNormalization;

/// `path` exists, and leads through no symlink.
pub(crate) fn spelling(path: RealPath) -> io::Result<RealPath> {
    let folded = |path: &Path| path.to_string_lossy().to_uppercase().to_lowercase().nfd().collect::<String>();
    // Any other difference comes from a link that has just been planted, and must not be followed.
    let path = match std::fs::canonicalize(&path)? {
        own if folded(&own) == folded(&path) => RealPath::assume(own),
        _ => path,
    };
    let identity = |path: &RealPath| path.symlink_metadata().ok().map(|found| (found.dev(), found.ino()));
    let short = path.below(&RealPath::assume(DATA_VOLUME)).map(RealPath::assume);
    let is_same = |short: &RealPath| {
        !short.is_root() && identity(short).is_some_and(|one| Some(one) == identity(&path))
    };
    Ok(short.filter(is_same).unwrap_or(path))
}
