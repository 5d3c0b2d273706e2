//! The process that the user started. It stays outside, stands for the command, and settles the run.

use std::ffi::OsString;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use pinfold_policy::{Access, Facts, Origin, Policy, Refusals};
use pinfold_store::{LiveRules, Store, create_private_folder};
use rustix::event::{PollFlags, Timespec};
use rustix::process::{DumpableBehavior, WaitOptions, set_dumpable_behavior, waitpid};

use crate::channel::{Channel, Event, Last, Order, wait_for};
use crate::error::Stage;
use crate::job_control::{Job, handled_signals, raise_by_default};
use crate::native::{self, Lines, Plan};
use crate::refusals::{Answer, Sink, Tell};
use crate::settle::{Settled, baseline, settle};
use crate::sys::signal::SignalQueue;
use crate::{Error, Inherited, control, dispatch, git};

/// A run that takes longer than this has time for what a short one puts off.
const MOMENT: Duration = Duration::from_millis(50);

pub struct Launch<'a> {
    pub policy: &'a Policy,
    pub plan: &'a Plan,
    pub facts: &'a Facts,
    pub store: &'a Store,
    pub rules: &'a Arc<Mutex<LiveRules>>,
    /// `None` tries the whole set-up, and starts nothing.
    pub command: Option<&'a [OsString]>,
    pub inherited: Inherited,
}

#[derive(Debug)]
pub enum Ending {
    Exited(i32),
    /// `tell_caller` is set if the calling script would have had the same signal from the terminal.
    Killed {
        signal: i32,
        tell_caller: bool,
    },
    /// The sandbox was set up, but the program could not be executed in it.
    NotStarted(io::Error),
}

pub struct Report {
    pub ending: Result<Ending, Error>,
    /// Where things went that lay in the set-up's way in the private home.
    pub moved_aside: Vec<PathBuf>,
    /// What was refused while the command ran, and could not be said to it.
    pub refusals: Refusals,
    pub settled: Settled,
}

impl Ending {
    /// Ends this process as the command ended, if a signal did that.
    pub fn imitate(&self) -> io::Result<()> {
        let Self::Killed { signal, tell_caller } = *self else { return Ok(()) };
        // The command has dumped its own core.
        set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
        raise_by_default(signal, tell_caller)
    }
}

/// When this returns no process of the command's is left, and the run is settled.
pub fn run(launch: &Launch<'_>) -> Result<Report, Error> {
    let Launch { policy, plan, store, .. } = launch;
    let project = store.project(policy.project.identity());
    let mut project_lock = project.lock_for_run()?;
    policy.folders_to_claim.iter().try_for_each(|folder| create_private_folder(folder))?;
    let mut prepared = native::prepare(launch)?;
    let mut record_file = store.begin_record()?;
    let mut job = Job::observe();

    let signals = handled_signals();
    let caller_mask = signals.mask(libc::SIG_BLOCK).map_err(Stage::Supervise.failed())?;
    let (init, Lines { channel, services, dispatcher, control }) =
        match native::fork_init(&mut prepared, job.grouping, caller_mask) {
            Ok(started) => started,
            Err(failure) => {
                record_file.remove()?;
                return Err(failure.into());
            }
        };

    // Init makes its mounts meanwhile, and waits for the word before it needs any of this.
    let started = Instant::now();
    let mut moved_aside = Vec::new();
    let (mut record, mut sink) = (None, None);
    let supervised = (|| {
        moved_aside = project.furnish(&mut project_lock, &plan.placeholders)?;
        if launch.command.is_some() {
            let baseline = record.insert(baseline(policy, None, store, &record_file)?);
            // No link or pointer can be planted through the filter.
            let is_filtered = |origin: &Origin| *origin == Origin::GitDir && !policy.git_scopes.is_empty();
            for grant in policy
                .grants
                .iter()
                .filter(|grant| grant.access == Access::Write && !is_filtered(&grant.origin))
            {
                let identity = (grant.path == policy.project.root).then(|| policy.project.identity());
                store.note_writable(&grant.path, identity, baseline.started)?;
            }
            record_file.write(baseline)?;
        }
        channel.send(&Order::Go).map_err(Stage::Supervise.failed())?;
        let devices =
            receive_devices(&services, policy.git_scopes.len()).map_err(Stage::Supervise.failed())?;
        let sink = sink.insert(Arc::new(Sink::new(services)));
        if !devices.is_empty() {
            git::serve(launch, devices, record_file.journal()?, sink).map_err(Stage::Supervise.failed())?;
        }
        if let Some(line) = dispatcher {
            dispatch::serve(launch, init, line, sink).map_err(Stage::Supervise.failed())?;
        }
        let chores = prepared.hand_over();
        let serve = || control::serve(launch, init, &control);
        let last = SignalQueue::new(&signals)
            .and_then(|signals| follow(&channel, &signals, &mut job, chores, (control.as_fd(), serve)));
        last.map_err(Stage::Supervise.failed())?.ok_or(Error::InitKilled)
    })();

    drop(channel);
    let reap = || {
        rustix::io::retry_on_intr(|| waitpid(Some(init), WaitOptions::empty()))
            .map_err(Stage::Supervise.failed())
    };
    let has_failed = matches!(supervised, Err(_) | Ok(Last::Failed(_)));
    if has_failed {
        reap()?;
    }
    let is_long = started.elapsed() > MOMENT;
    job.on_end();
    let ending = supervised.and_then(|last| match last {
        Last::Exited(status) => Ok(Ending::Exited(status)),
        Last::Killed(signal) => Ok(Ending::Killed { signal, tell_caller: job.caller_missed(signal) }),
        Last::Failed(failure) if failure.stage == Stage::Execute => Ok(Ending::NotStarted(failure.cause())),
        Last::Failed(failure) => Err(failure.into()),
    });
    if ending.as_ref().is_err_and(Error::is_for_lack_of_fuse) {
        caller_mask.mask(libc::SIG_SETMASK).map_err(Stage::Supervise.failed())?;
    }
    let refusals = sink.map(|sink| sink.take_untold()).unwrap_or_default();
    let settled = settle(store, record_file, record.as_ref());
    // After init's last event, waiting for it is only waiting for the kernel to take the namespaces apart. That
    // would be a fifth of a short run, whose init is left for the system to reap.
    let ending = if is_long && !has_failed { reap().map_err(Error::from).and(ending) } else { ending };
    Ok(Report { ending, moved_aside, refusals, settled })
}

/// The FUSE devices in the order of their scopes, or none if init has failed.
fn receive_devices(services: &Channel<Tell, Answer>, count: usize) -> io::Result<Vec<OwnedFd>> {
    let mut devices = Vec::new();
    while devices.len() < count {
        let Some((Answer::Device(scope), device)) = services.receive_with()? else { return Ok(Vec::new()) };
        devices.push((scope, device));
    }
    devices.sort_by_key(|(scope, _)| *scope);
    Ok(devices.into_iter().map(|(_, device)| device).collect())
}

/// Passes signals down and stops up, until the run ends. `None` if init went without a word.
///
/// `chores` are done once the run has been quiet for a moment. Most runs never ask anything on the control socket,
/// so its service is started by the first question.
fn follow(
    channel: &Channel<Order, Event>,
    signals: &SignalQueue,
    job: &mut Job,
    chores: impl FnOnce(),
    (control, serve): (BorrowedFd<'_>, impl Fn() -> io::Result<()>),
) -> io::Result<Option<Last>> {
    let moment = Timespec { tv_sec: 0, tv_nsec: MOMENT.subsec_nanos().into() };
    let (mut chores, mut unserved) = (Some(chores), None);
    loop {
        let sources = [channel.as_fd(), signals.as_fd(), unserved.unwrap_or(channel.as_fd())];
        let [has_event, has_signal, has_question] =
            wait_for(sources.map(|fd| (fd, PollFlags::IN)), chores.is_some().then_some(&moment))?;
        if unserved.take_if(|_| has_question).is_some() {
            serve()?;
        }
        if let Some(chores) = chores.take_if(|_| !has_event && !has_signal) {
            chores();
        }
        while has_signal && let Some(received) = signals.next()? {
            job.on_signal(&received).map_or(Ok(()), |order| channel.send(&order))?;
        }
        if has_event {
            match channel.receive()? {
                None => return Ok(None),
                Some(Event::Started) => unserved = Some(control),
                Some(Event::Stopped { signal, number }) => job.on_stop(signal, number, channel)?,
                Some(Event::Continued) => job.on_continue(),
                Some(Event::Ended(last)) => return Ok(Some(last)),
            }
        }
    }
}
