//! What the policy needs to know about the machine.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};

use crate::git::index::{HashKind, Nested};
use crate::profile::Mentions;
use crate::{History, MountEntry, RealPath, Time};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Folder,
    File,
    Link,
    Socket,
    Device,
    Pipe,
}

/// What lies at a path, with a final symlink not followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    pub kind: Kind,
    pub executable: bool,
    /// The user owns it.
    pub owned: bool,
    /// Its group is the user's primary group.
    pub own_group: bool,
    /// When its contents, its name or its rights last changed.
    pub changed: Time,
    /// In bytes.
    pub size: u64,
}

/// Whether the error says that nothing lies at a path.
pub fn is_missing(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

/// Read access to the machine's files.
pub trait Disk {
    /// `None` if nothing lies at `path`.
    fn entry(&self, path: &Path) -> io::Result<Option<Entry>>;
    fn link_text(&self, path: &Path) -> io::Result<PathBuf>;
    /// Fails on anything but a regular file of bounded size.
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;
    fn list(&self, folder: &Path) -> io::Result<Vec<(OsString, Kind)>>;
    /// The system's own name for what lies at `path`, which is no symlink. On macOS one file has many: in each
    /// letter case, and through the data volume.
    fn spelling(&self, path: RealPath) -> io::Result<RealPath> {
        Ok(path)
    }
}

impl<D: Disk + ?Sized> Disk for &D {
    fn entry(&self, path: &Path) -> io::Result<Option<Entry>> {
        (**self).entry(path)
    }

    fn link_text(&self, path: &Path) -> io::Result<PathBuf> {
        (**self).link_text(path)
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        (**self).read(path)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<(OsString, Kind)>> {
        (**self).list(folder)
    }

    fn spelling(&self, path: RealPath) -> io::Result<RealPath> {
        (**self).spelling(path)
    }
}

/// The files, and what pinfold remembers of them.
pub trait Host: Disk {
    /// The repositories that a git index names. An index may be larger than [`Disk::read`] allows.
    fn nested(&self, index: &RealPath, hash: HashKind) -> io::Result<Nested>;
    /// `None` unless `path` was ever a project or a writable grant.
    fn history(&self, path: &RealPath) -> io::Result<Option<History>>;
    /// What `search` finds in an agent's settings, which may be larger than [`Disk::read`] allows. The answer may be
    /// one that was given to the same `question` about the same file.
    fn mentions(
        &self,
        file: &RealPath,
        _question: &dyn Fn() -> String,
        search: &Search<'_>,
    ) -> Result<Mentions, String> {
        search(&self.read(file).map_err(|error| error.to_string())?)
    }
}

pub type Search<'a> = dyn Fn(&[u8]) -> Result<Mentions, String> + 'a;

pub type Variables = BTreeMap<OsString, OsString>;

/// The user's entry in the password database.
#[derive(Clone, Debug)]
pub struct Account {
    pub home: PathBuf,
    /// The entry's line, if it came from a directory service that a confined command cannot ask.
    pub remote_line: Option<Vec<u8>>,
}

/// pinfold's own folders, which no grant opens for writing.
#[derive(Clone, Debug, Default)]
pub struct OwnFolders {
    pub config: Vec<PathBuf>,
    /// Each may be a symlink to somewhere else.
    pub config_files: Vec<PathBuf>,
    pub state: Vec<PathBuf>,
    /// pinfold itself, unless its file is gone.
    pub program: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum System {
    Linux,
    MacOs,
}

impl System {
    pub const THIS: Self = if cfg!(target_os = "macos") { Self::MacOs } else { Self::Linux };
}

#[derive(Clone, Debug)]
pub struct Facts {
    pub system: System,
    pub home: PathBuf,
    pub account: Option<Account>,
    pub is_root: bool,
    pub process_id: u32,
    pub working_directory: RealPath,
    pub variables: Variables,
    pub mounts: Vec<MountEntry>,
    pub own: OwnFolders,
}

impl Facts {
    /// A variable's value. An empty one counts as unset, as it does for most tools.
    pub fn variable(&self, name: &str) -> Option<&OsStr> {
        self.variables.get(OsStr::new(name)).map(OsString::as_os_str).filter(|value| !value.is_empty())
    }

    /// Reads a leading `~` as home, and any other relative path as lying in `base`.
    pub fn expand(&self, path: &Path, base: &Path) -> PathBuf {
        expand(path, &self.home, base)
    }
}

pub fn expand(path: &Path, home: &Path, base: &Path) -> PathBuf {
    path.strip_prefix("~").map_or_else(|_| base.join(path), |rest| home.join(rest))
}
