//! The files as the profile shows them, for the gate's answers to the command.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use pinfold_policy::git::index::{HashKind, Nested};
use pinfold_policy::{Disk, Entry, Grants, History, Host, Kind, RealPath};

use crate::machine::Files;
use crate::{Launch, control, seatbelt};

pub(super) struct Viewpoint {
    grants: Grants,
    on_the_way: BTreeSet<RealPath>,
    real: Files,
}

impl Viewpoint {
    pub fn new(launch: &Launch<'_>) -> Self {
        let grants = launch.plan.grants(launch.policy).clone();
        let on_the_way = seatbelt::on_the_way(launch.policy, &grants, []);
        Self { grants, on_the_way, real: Files::new(launch.store) }
    }

    fn spelt(&self, path: &Path) -> RealPath {
        self.real.spelling(RealPath::assume(path)).unwrap_or_else(|_| RealPath::assume(path))
    }

    fn is_visible(&self, path: &Path) -> bool {
        let path = self.spelt(path);
        self.grants.governing(&path).access.shows_real_files() || self.on_the_way.contains(&path)
    }

    fn readable<'p>(&self, path: &'p Path) -> io::Result<&'p Path> {
        let is_open = self.grants.governing(&self.spelt(path)).access.shows_real_files();
        if is_open { Ok(path) } else { Err(io::ErrorKind::PermissionDenied.into()) }
    }
}

impl control::Viewpoint for Viewpoint {
    fn look<T>(&self, act: impl FnOnce(&dyn Host) -> T) -> io::Result<T> {
        Ok(act(self))
    }
}

impl Disk for Viewpoint {
    fn entry(&self, path: &Path) -> io::Result<Option<Entry>> {
        if self.is_visible(path) { self.real.entry(path) } else { Ok(None) }
    }

    fn link_text(&self, path: &Path) -> io::Result<PathBuf> {
        if self.is_visible(path) { self.real.link_text(path) } else { Err(io::ErrorKind::NotFound.into()) }
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.real.read(self.readable(path)?)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<(OsString, Kind)>> {
        self.real.list(self.readable(folder)?)
    }

    fn spelling(&self, path: RealPath) -> io::Result<RealPath> {
        self.real.spelling(path)
    }
}

/// The run's project is known, so nothing asks for these.
impl Host for Viewpoint {
    fn nested(&self, _: &RealPath, _: HashKind) -> io::Result<Nested> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn history(&self, _: &RealPath) -> io::Result<Option<History>> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
