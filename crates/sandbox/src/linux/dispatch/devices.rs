//! Gives the run its own shared memory and terminals, where `/dev/shm` and `/dev/pts` are the host's and so closed.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use pinfold_policy::{Grants, RealPath};
use rustix::fs::{self, AtFlags, CWD, Mode, OFlags};
use rustix::io::Errno;

use super::caller::{Caller, descriptor_in};
use super::{DONE, Outcome};
use crate::linux::fault::Result;
use crate::linux::places::{is_same_file, name_of, open_exact};
use crate::linux::seccomp::{At, Call};

const SHARED: &str = "/dev/shm";
const PASSED: OFlags =
    OFlags::RWMODE.union(OFlags::CREATE).union(OFlags::EXCL).union(OFlags::TRUNC).union(OFlags::NONBLOCK);
const ALWAYS: OFlags = OFlags::CLOEXEC.union(OFlags::NOCTTY);

pub struct Devices {
    /// It is made when it is first needed.
    shared_memory: RealPath,
    /// What the user has granted of the host's.
    granted: Vec<RealPath>,
    /// Each node dies with its terminal, so it never leads to a later one of the same number.
    terminals: BTreeMap<PathBuf, OwnedFd>,
}

impl Devices {
    pub fn new(shared_memory: RealPath, grants: &Grants) -> Self {
        let granted = grants.iter().filter(|grant| grant.access.shows_real_files());
        let granted =
            granted.map(|grant| grant.path.clone()).filter(|path| path.starts_with(SHARED)).collect();
        Self { shared_memory, granted, terminals: BTreeMap::new() }
    }

    fn shared_name<'p>(&self, path: &'p Path) -> Option<&'p OsStr> {
        let is_granted = || self.granted.iter().any(|granted| path.starts_with(&**granted));
        path.file_name().filter(|_| path.parent() == Some(SHARED.as_ref()) && !is_granted())
    }

    /// Programs spell these paths in full. Any other way there is left to Landlock, which refuses it.
    pub(super) fn handle(&mut self, call: Call, caller: &Caller<'_>) -> Result<Outcome> {
        let given = |at: At| caller.given(at, AtFlags::empty()).unwrap_or_default();
        match call {
            Call::Open { at, flags, mode } => {
                let file =
                    self.open(&given(at), caller, OFlags::from_bits_retain(flags) & PASSED | ALWAYS, mode)?;
                Ok(file.map_or(Outcome::Continue, |file| Outcome::Opened { file, number: None, flags }))
            }
            Call::Remove { at, is_folder: false } => {
                self.shared_name(&given(at)).map_or(Ok(Outcome::Continue), |name| {
                    Ok(fs::unlinkat(self.folder()?, name, AtFlags::empty()).map(|()| DONE)?)
                })
            }
            // As `sem_open` does.
            Call::Link { from, to } => match (self.shared_name(&given(from)), self.shared_name(&given(to))) {
                (Some(from), Some(to)) => {
                    let folder = self.folder()?;
                    Ok(fs::linkat(&folder, from, &folder, to, AtFlags::empty()).map(|()| DONE)?)
                }
                _ => Ok(Outcome::Continue),
            },
            _ => Ok(Outcome::Continue),
        }
    }

    fn folder(&self) -> rustix::io::Result<OwnedFd> {
        open_exact(CWD, &self.shared_memory).or_else(|_| {
            let above = open_exact(CWD, &self.shared_memory.child(".."))?;
            fs::mkdirat(above, self.shared_memory.file_name().unwrap_or_default(), Mode::RWXU)?;
            open_exact(CWD, &self.shared_memory)
        })
    }

    fn open(
        &mut self,
        path: &Path,
        caller: &Caller<'_>,
        flags: OFlags,
        mode: u32,
    ) -> Result<Option<OwnedFd>> {
        // `shm_open` never opens for writing alone. A program that does could not read the file back.
        if let Some(name) = self.shared_name(path).filter(|_| !flags.contains(OFlags::WRONLY)) {
            let mode = Mode::from_raw_mode(mode & 0o700);
            return Ok(Some(fs::openat(self.folder()?, name, flags | OFlags::NOFOLLOW, mode)?));
        }
        let flags = flags - OFlags::CREATE - OFlags::EXCL;
        if path == Path::new("/dev/ptmx") {
            let master = fs::open(path, flags, Mode::empty())?;
            let name =
                PathBuf::from(OsString::from_vec(rustix::pty::ptsname(&master, Vec::new())?.into_bytes()));
            self.terminals.retain(|_, node| fs::fstat(&*node).is_ok_and(|stat| stat.st_nlink > 0));
            self.terminals.insert(name.clone(), open_exact(CWD, &name)?);
            return Ok(Some(master));
        }
        let by_descriptor = || {
            let open = self
                .terminals
                .values()
                .next()
                .and(descriptor_in(path))
                .and_then(|fd| caller.describe(fd).ok())?;
            self.terminals.values().find(|node| fs::fstat(node).is_ok_and(|stat| is_same_file(&stat, &open)))
        };
        match self
            .terminals
            .get(path)
            .or_else(by_descriptor)
            .map(|node| fs::open(name_of(node), flags, Mode::empty()))
        {
            Some(Err(Errno::IO)) => Ok(None),
            opened => Ok(opened.transpose()?),
        }
    }
}
