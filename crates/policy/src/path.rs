//! Paths that can be compared as bytes.

use std::borrow::Borrow;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::ops::Deref;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::text::{Word, hex, shown};

/// An absolute path with no `.`, `..` or doubled slash, and no symlink above its last name.
///
/// A folder sorts before everything in it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "Word", from = "Word")]
pub struct RealPath(OsString);

impl RealPath {
    pub fn root() -> Self {
        Self("/".into())
    }

    /// Takes the caller's word that `path` passes through no symlink.
    pub fn assume(path: impl AsRef<Path>) -> Self {
        Self::root().child(path)
    }

    /// Appends names by their spelling alone.
    pub fn child(&self, names: impl AsRef<Path>) -> Self {
        let names = names.as_ref().as_os_str().as_bytes();
        let mut path = Vec::with_capacity(self.0.len() + 1 + names.len());
        path.extend_from_slice(if self.is_root() { b"" } else { self.0.as_bytes() });
        for name in names.split(|byte| *byte == b'/') {
            match name {
                b"" | b"." => {}
                b".." => path.truncate(path.iter().rposition(|byte| *byte == b'/').unwrap_or(0)),
                _ => {
                    path.push(b'/');
                    path.extend_from_slice(name);
                }
            }
        }
        if path.is_empty() { Self::root() } else { Self(OsString::from_vec(path)) }
    }

    pub fn is_root(&self) -> bool {
        self.0.len() == 1
    }

    /// The folder that holds this path, or `None` for `/`.
    pub fn folder(&self) -> Option<Self> {
        (!self.is_root()).then(|| self.child(".."))
    }

    /// This path and each folder above it, deepest first.
    pub fn lineage(&self) -> impl Iterator<Item = Self> + use<> {
        std::iter::successors(Some(self.clone()), Self::folder)
    }

    /// The names that lead here from `base`, if this is `base` or lies below it.
    pub fn below(&self, base: &Self) -> Option<&Path> {
        let names = match self.0.as_bytes().strip_prefix(base.0.as_bytes())? {
            rest if rest.is_empty() || base.is_root() => rest,
            rest => rest.strip_prefix(b"/")?,
        };
        Some(Path::new(OsStr::from_bytes(names)))
    }

    /// Whether this is `base` or lies below it.
    pub fn within(&self, base: &Self) -> bool {
        self.below(base).is_some()
    }

    /// The deepest of `trees` that holds it.
    pub(crate) fn deepest_of<'a>(&self, trees: impl IntoIterator<Item = &'a Self>) -> Option<&'a Self> {
        trees.into_iter().filter(|tree| self.within(tree)).max()
    }

    /// Whether it lies in one of the `open` trees, and in none of the `closed` ones that is as deep.
    pub(crate) fn is_open_among<'a>(
        &self,
        open: impl IntoIterator<Item = &'a Self>,
        closed: &[Self],
    ) -> bool {
        self.deepest_of(open) > self.deepest_of(closed)
    }

    /// A short name that is the same in every version, for state that is kept by path.
    ///
    /// It is a cryptographic hash, since a run can choose the name of a folder that the user later works in.
    pub fn key(&self) -> String {
        digest(self.0.as_bytes())
    }
}

/// The first 32 hex digits of the SHA-256.
pub fn digest(bytes: &[u8]) -> String {
    use sha2::{Digest, Sha256};
    hex(&Sha256::digest(bytes)[..16])
}

impl Deref for RealPath {
    type Target = Path;
    fn deref(&self) -> &Path {
        Path::new(&self.0)
    }
}

impl AsRef<Path> for RealPath {
    fn as_ref(&self) -> &Path {
        self
    }
}

impl AsRef<OsStr> for RealPath {
    fn as_ref(&self) -> &OsStr {
        &self.0
    }
}

impl Borrow<OsStr> for RealPath {
    fn borrow(&self) -> &OsStr {
        &self.0
    }
}

impl fmt::Display for RealPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        shown(&self.0).fmt(f)
    }
}

impl From<RealPath> for Word {
    fn from(path: RealPath) -> Self {
        path.0.into()
    }
}

impl From<Word> for RealPath {
    fn from(stored: Word) -> Self {
        Self::assume(OsString::from(stored))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn containment_goes_by_whole_names() {
        let base = RealPath::assume("/a/b");
        assert!(RealPath::assume("/a/b/c").within(&base));
        assert!(base.within(&base) && base.within(&RealPath::root()));
        assert!(!RealPath::assume("/a/bc").within(&base));
        assert!(!RealPath::assume("/a/b/../c").within(&base));
    }

    #[test]
    fn the_key_of_a_path_never_changes() {
        // The first half of `printf / | sha256sum`.
        assert_eq!(RealPath::root().key(), "8a5edab282632443219e051e4ade2d1d");
    }
}
