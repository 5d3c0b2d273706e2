//! The landlock backend: no namespace, so the rules alone keep the command from the host's files.

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;

use landlock::AccessFs;
use pinfold_policy::explain::DEVICES;
use pinfold_policy::{Access, Grant, Grants, Kind, Policy, RealPath, Seed};
use rustix::fs::{self, CWD, FileType};
use rustix::io::Errno;
use rustix::net::{self, SocketAddrUnix};
use rustix::process::{getpid, set_child_subreaper};

use super::Setup;
use super::init::{self, Lines};
use super::places::open_exact;
use super::ruleset::{self, CONNECT, READ, Rights, Rules, USE_DEVICE, WRITE_PRIVATE};
use super::seccomp::Sign;
use crate::error::Phase;
use crate::plan::Redirect;
use crate::{Failure, inside};

pub struct Builder<'a> {
    policy: &'a Policy,
    setup: &'a Setup,
    redirect: &'a Redirect,
    rules: Option<Rules>,
}

impl<'a> Builder<'a> {
    pub fn new(policy: &'a Policy, setup: &'a Setup, redirect: &'a Redirect) -> Self {
        Self { policy, setup, redirect, rules: None }
    }

    /// The supervisor makes the stand-ins while init sees to the rest.
    fn allow_grants(&self, rules: &mut Rules, stand_ins: bool) -> Result<(), Failure> {
        let grants = &self.redirect.policy.grants;
        grants.iter().filter(|grant| grant.is_stand_in() == stand_ins).try_for_each(|grant| {
            allow(rules, grant, grants, self.policy).map_err(Phase::Path.failed_at(&grant.path))
        })
    }

    fn allow_devices(&self, rules: &mut Rules) -> Result<(), Failure> {
        // With a listener, the run has its own of each of these.
        let shared = [("ptmx", USE_DEVICE), ("pts", USE_DEVICE), ("shm", WRITE_PRIVATE)];
        let shared = shared.into_iter().filter(|_| !self.setup.guards.listens);
        for (name, rights) in DEVICES.map(|name| (name, USE_DEVICE)).into_iter().chain(shared) {
            allow_if_there(rules, &Path::new("/dev").join(name), rights)?;
        }
        Ok(())
    }
}

impl init::Builder for Builder<'_> {
    fn prepare(&mut self, _: &Lines) -> Result<(), Failure> {
        set_child_subreaper(Some(getpid())).map_err(Phase::Supervise.failed())?;
        let mut rules = Rules::closing(self.setup.landlock_abi, self.setup.guards.network)
            .map_err(Phase::Landlock.failed())?;
        self.allow_grants(&mut rules, false)?;
        self.allow_devices(&mut rules)?;
        self.rules = Some(rules);
        Ok(())
    }

    fn finish(&mut self, lines: &Lines) -> Result<OwnedFd, Failure> {
        let mut rules =
            self.rules.take().ok_or(io::ErrorKind::NotFound).map_err(Phase::Supervise.failed())?;
        self.allow_grants(&mut rules, true)?;
        let own = self.redirect.scratch.socket();
        SocketAddrUnix::new(&*own)
            .and_then(|address| net::bind(&lines.control, &address))
            .and_then(|()| net::listen(&lines.control, libc::SOMAXCONN))
            .map_err(Phase::Supervise.failed_at(&own))?;
        let is_nested = self.setup.guards.sign == Sign::Inherited;
        allow_if_there(&mut rules, &if is_nested { inside::socket() } else { own.to_path_buf() }, CONNECT)?;
        rules.finish().map_err(Phase::Landlock.failed())
    }
}

fn rights(grant: &Grant, policy: &Policy) -> Rights {
    match grant.access {
        // The broker does the writing.
        Access::Write if policy.scope_at(&grant.path).is_some() => READ,
        Access::Write if grant.kind == Kind::Device => USE_DEVICE,
        Access::Write if grant.is_stand_in() => WRITE_PRIVATE,
        Access::Write => ruleset::write(),
        Access::Read | Access::Private(Seed::Processes) => READ,
        _ => Rights::EMPTY,
    }
}

fn allow(rules: &mut Rules, grant: &Grant, grants: &Grants, policy: &Policy) -> io::Result<()> {
    let rights_of = |grant| rights(grant, policy);
    if rights_of(grant).is_empty() {
        return Ok(());
    }
    let place = open_exact(CWD, &grant.path)?;
    // The policy has refused each hole in a writable tree.
    let below = grants.iter().filter(|inner| inner.path.within(&grant.path) && rights_of(grant) == READ);
    let holes: Vec<_> = below.filter(|inner| rights_of(inner).is_empty()).collect();
    if holes.is_empty() {
        return rules.allow(place, grant.kind == Kind::Folder, rights_of(grant));
    }
    if holes.iter().all(|hole| hole.kind != Kind::Folder) {
        rules.allow(&place, true, AccessFs::ReadDir.into())?;
    }
    let holes: Vec<&RealPath> = holes.iter().map(|hole| &hole.path).collect();
    rules.allow_around(place.as_fd(), &grant.path, &holes)
}

/// A container may lack a device, or have a link in its place.
fn allow_if_there(rules: &mut Rules, path: &Path, rights: Rights) -> Result<(), Failure> {
    let mut allow = || match fs::open(path, fs::OFlags::PATH | fs::OFlags::CLOEXEC, fs::Mode::empty()) {
        Err(Errno::NOENT) => Ok(()),
        place => {
            let place = place?;
            rules.allow(&place, FileType::from_raw_mode(fs::fstat(&place)?.st_mode).is_dir(), rights)
        }
    };
    allow().map_err(Phase::Path.failed_at(path))
}
