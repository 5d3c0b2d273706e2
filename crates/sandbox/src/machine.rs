//! The facts about this machine that a policy is made from.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use pinfold_policy::git::index::{HashKind, Nested};
use pinfold_policy::profile::Mentions;
use pinfold_policy::{Account, Disk, Entry, Facts, History, Host, Kind, RealPath, Search, System, Variables};
use pinfold_store::{Store, read_regular};
use rustix::fs::{self, FileType, Mode, OFlags};
use rustix::io::Errno;
use rustix::process::{getegid, geteuid};

use crate::Error;
use crate::sys::map::map_index;

#[derive(Clone)]
pub struct Machine {
    pub facts: Facts,
    pub store: Store,
    pub files: Files,
}

/// The real files, and what the store remembers of them.
#[derive(Clone)]
pub struct Files {
    store: Store,
    ids: (u32, u32),
}

impl Files {
    pub(crate) fn new(store: &Store) -> Self {
        Self { store: store.clone(), ids: (geteuid().as_raw(), getegid().as_raw()) }
    }

    pub(crate) fn describe(&self, found: rustix::io::Result<fs::Stat>) -> io::Result<Option<Entry>> {
        match found {
            Ok(stat) => Ok(kind(FileType::from_raw_mode(stat.st_mode)).map(|kind| Entry {
                kind,
                executable: stat.st_mode & 0o111 != 0,
                owned: stat.st_uid == self.ids.0,
                changed: (stat.st_ctime, stat.st_ctime_nsec as _),
                size: stat.st_size as _,
                own_group: stat.st_gid == self.ids.1,
            })),
            Err(Errno::NOENT | Errno::NOTDIR) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }
}

/// `HOME`, or else the account's own.
pub fn home_directory(variables: &Variables) -> Result<PathBuf, Error> {
    let by_variable = variables.get(OsStr::new("HOME")).filter(|home| !home.is_empty()).map(PathBuf::from);
    match by_variable {
        Some(home) => Ok(home),
        None => Ok(look_up_account().map_err(Error::NoAccount)?.ok_or(Error::NoHome)?.home),
    }
}

impl Machine {
    pub fn observe() -> Result<Self, Error> {
        let mut machine = Self::glance(working_directory()?)?;
        machine.facts.mounts = read_mount_table().map_err(Error::NoMountTable)?;
        machine.facts.account = look_up_account().map_err(Error::NoAccount)?;
        Ok(machine)
    }

    /// Enough for the gate. It leaves out the mounts and the account, which a run's policy cannot do without.
    pub fn glance(working_directory: RealPath) -> Result<Self, Error> {
        let mut variables: Variables = std::env::vars_os().collect();
        let home = home_directory(&variables)?;
        variables.insert("HOME".into(), home.clone().into());
        let store = Store::locate(&home, &variables);
        let files = Files::new(&store);
        let facts = Facts {
            system: System::THIS,
            home,
            account: None,
            is_root: files.ids.0 == 0,
            process_id: std::process::id(),
            working_directory,
            variables,
            mounts: Vec::new(),
            own: store.own_folders(),
        };
        Ok(Self { facts, store, files })
    }
}

pub fn working_directory() -> Result<RealPath, Error> {
    std::env::current_dir().map(RealPath::assume).map_err(Error::NoWorkingDirectory)
}

#[cfg(target_os = "linux")]
fn look_up_account() -> io::Result<Option<Account>> {
    crate::account::look_up()
}

#[cfg(target_os = "macos")]
fn look_up_account() -> io::Result<Option<Account>> {
    Ok(crate::sys::macos::home_of_account()?.map(|home| Account { home, remote_line: None }))
}

/// macOS has no bind mounts, so none can show a home under a second name.
#[cfg(target_os = "macos")]
fn read_mount_table() -> io::Result<Vec<pinfold_policy::MountEntry>> {
    Ok(Vec::new())
}

#[cfg(target_os = "linux")]
fn read_mount_table() -> io::Result<Vec<pinfold_policy::MountEntry>> {
    use io::Read;
    // The file reports no size, and each small read would make the kernel start over.
    let mut text = Vec::with_capacity(1 << 14);
    std::fs::File::open("/proc/self/mountinfo")?.take(u64::MAX).read_to_end(&mut text)?;
    crate::linux::parse_mount_table(&text).ok_or_else(|| io::ErrorKind::InvalidData.into())
}

fn kind(file_type: FileType) -> Option<Kind> {
    Some(match file_type {
        FileType::Directory => Kind::Folder,
        FileType::RegularFile => Kind::File,
        FileType::Symlink => Kind::Link,
        FileType::Socket => Kind::Socket,
        FileType::CharacterDevice | FileType::BlockDevice => Kind::Device,
        FileType::Fifo => Kind::Pipe,
        FileType::Unknown => return None,
    })
}

impl Disk for Files {
    fn entry(&self, path: &Path) -> io::Result<Option<Entry>> {
        self.describe(fs::lstat(path))
    }

    fn link_text(&self, path: &Path) -> io::Result<PathBuf> {
        std::fs::read_link(path)
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        read_regular(path)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<(OsString, Kind)>> {
        let listing = fs::open(folder, OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())?;
        #[cfg(target_os = "linux")]
        let mut buffer = [std::mem::MaybeUninit::uninit(); 4096];
        #[cfg(target_os = "linux")]
        let mut listing = fs::RawDir::new(listing, &mut buffer);
        #[cfg(target_os = "macos")]
        let mut listing = fs::Dir::new(listing)?;
        let mut entries = Vec::new();
        while let Some(entry) = listing.next().transpose()? {
            let name = OsStr::from_bytes(entry.file_name().to_bytes());
            if name == "." || name == ".." {
                continue;
            }
            // Some file systems leave the type out of a listing.
            let kind = match kind(entry.file_type()) {
                None => self.entry(&folder.join(name))?.map(|entry| entry.kind),
                known => known,
            };
            entries.extend(kind.map(|kind| (name.to_owned(), kind)));
        }
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(entries)
    }

    #[cfg(target_os = "macos")]
    fn spelling(&self, path: RealPath) -> io::Result<RealPath> {
        crate::macos::spelling(path)
    }
}

impl Host for Files {
    fn nested(&self, index: &RealPath, hash: HashKind) -> io::Result<Nested> {
        self.store.nested_in_index(index, hash, map_index)
    }

    fn history(&self, path: &RealPath) -> io::Result<Option<History>> {
        self.store.history(path).map_err(io::Error::other)
    }

    fn mentions(
        &self,
        file: &RealPath,
        question: &dyn Fn() -> String,
        search: &Search<'_>,
    ) -> Result<Mentions, String> {
        self.store.mentions_in(file, question, search)
    }
}
