//! What judges each write to a git dir: a FUSE file system over it, served by a thread of the supervisor, or the
//! broker, which is one of the dispatcher's handlers.
//!
//! Both only translate. `executor` asks the policy, and makes the changes that it allows.

pub mod executor;
mod filter;
mod fuse;
mod handles;
mod nodes;

use std::io;
use std::os::fd::OwnedFd;
use std::sync::{Arc, Mutex};

use fuser::{Config, Session, SessionACL};
use pinfold_policy::git::{Guard, Scope};
use pinfold_store::Journal;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use rustix::thread::sched_getaffinity;

use self::executor::Executor;
use self::filter::Filter;
use self::fuse::Server;
use super::drop_capabilities;
use super::refusals::Sink;
use super::supervisor::ServiceThread;
use crate::Launch;
use crate::machine::Files;

/// Left for the supervisor's own work, however many files the command opens.
const SPARE_DESCRIPTORS: u64 = 64;

/// One for each of the policy's scopes, of which there is none without a journal.
pub(crate) fn executors(launch: &Launch<'_>, journal: Option<Journal>) -> io::Result<Vec<Executor>> {
    let Launch { policy, store, .. } = launch;
    let Some(journal) = journal.map(|journal| Arc::new(Mutex::new(journal))) else { return Ok(Vec::new()) };
    let guard = |scope: &Scope| Guard::new(scope.clone(), policy.grants.clone(), Files::new(store));
    policy
        .git_scopes
        .iter()
        .map(|scope| Executor::new(&scope.folder, guard(scope), journal.clone()))
        .collect()
}

/// Serves each scope on its FUSE device, until the run's mounts go.
pub(crate) fn serve(
    executors: Vec<Executor>,
    devices: Vec<OwnedFd>,
    sink: &Arc<Sink>,
) -> io::Result<Vec<ServiceThread>> {
    let most = getrlimit(Resource::Nofile).maximum;
    setrlimit(Resource::Nofile, Rlimit { current: most, maximum: most })?;
    let most = most.unwrap_or(u64::MAX);
    let most_open = (most - SPARE_DESCRIPTORS.min(most / 2)) / devices.len().max(1) as u64;
    let has_spare_processor = sched_getaffinity(None).is_ok_and(|processors| processors.count() > 1);
    let start = |(executor, device): (Executor, OwnedFd)| {
        let filter = Mutex::new(Filter::new(executor, most_open as usize));
        let watched_device = has_spare_processor.then(|| device.try_clone()).transpose()?;
        let server = Server { filter, sink: sink.clone(), watched_device };
        // If it fails the device closes, and git then fails too, on every file.
        std::thread::Builder::new().spawn(move || {
            drop_capabilities()?;
            Session::from_fd(server, device, SessionACL::All, Config::default())?.run()
        })
    };
    executors.into_iter().zip(devices).map(start).collect()
}
