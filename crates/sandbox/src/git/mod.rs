//! The git filter: a FUSE file system over each git dir, served by a thread of the supervisor.
//!
//! `fuse` and `filter` only translate. `executor` asks the policy, and makes the changes that it allows.

mod executor;
mod filter;
mod fuse;
mod handles;
mod nodes;

use std::io;
use std::os::fd::OwnedFd;
use std::sync::{Arc, Mutex};

use fuser::{Config, Session, SessionACL};
use pinfold_policy::git::Guard;
use pinfold_store::Journal;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use rustix::thread::{CapabilitySet, CapabilitySets, sched_getaffinity, set_capabilities};

use self::executor::Executor;
use self::filter::Filter;
use self::fuse::Server;
use crate::Launch;
use crate::machine::Files;
use crate::refusals::Sink;

/// Left for the supervisor's own work, however many files the command opens.
const SPARE_DESCRIPTORS: u64 = 64;

/// Serves each of the policy's scopes on its device, until the run's mounts go.
pub(crate) fn serve(
    launch: &Launch<'_>,
    devices: Vec<OwnedFd>,
    journal: Journal,
    sink: &Arc<Sink>,
) -> io::Result<()> {
    let Launch { policy, store, .. } = launch;
    let most = getrlimit(Resource::Nofile).maximum;
    setrlimit(Resource::Nofile, Rlimit { current: most, maximum: most })?;
    let most = most.unwrap_or(u64::MAX);
    let most_open = (most - SPARE_DESCRIPTORS.min(most / 2)) / devices.len().max(1) as u64;
    let has_spare_processor = sched_getaffinity(None).is_ok_and(|processors| processors.count() > 1);
    let journal = Arc::new(Mutex::new(journal));
    for (scope, device) in policy.git_scopes.iter().zip(devices) {
        let guard = Guard::new(scope.clone(), policy.grants.clone(), Files::new(store));
        let executor = Executor::new(&scope.folder, guard, journal.clone())?;
        let filter = Mutex::new(Filter::new(executor, most_open as usize));
        let watched_device = has_spare_processor.then(|| device.try_clone()).transpose()?;
        let server = Server { filter, sink: sink.clone(), watched_device };
        // If it fails the device closes, and git then fails too, on every file.
        std::thread::Builder::new().spawn(move || {
            // Root has no privilege inside, and must not get it back through here.
            let none = CapabilitySet::empty();
            set_capabilities(None, CapabilitySets { effective: none, permitted: none, inheritable: none })?;
            Session::from_fd(server, device, SessionACL::All, Config::default())?.run()
        })?;
    }
    Ok(())
}
