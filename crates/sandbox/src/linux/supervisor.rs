//! The process that the user started. It stays outside, stands for the command, and settles the run.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use pinfold_policy::{GitFilter, mount_of};
use pinfold_store::Journal;
use rustix::event::{PollFlags, Timespec};
use rustix::process::{Pid, Resource, getrlimit, setrlimit};

use super::channel::{Answer, Channel, Event, Last, Order, Tell, wait_for};
use super::init::Brief;
use super::job_control::{Job, handled_signals};
use super::refusals::Sink;
use super::start::{Child, Ends, start};
use super::{Setup, control, dispatch, git, own_network, streams};
use crate::error::Phase;
use crate::passages::Passages;
use crate::plan::Means;
use crate::run_state::RunState;
use crate::sys::signal::SignalQueue;
use crate::witness::Witness;
use crate::{Ending, Error, Failure, Launch, Report, Service};

/// A run that takes longer than this has time for what a short one puts off.
const MOMENT: Duration = Duration::from_millis(50);

pub type ServiceThread = JoinHandle<io::Result<()>>;

struct Supervisor<'a> {
    launch: &'a Launch<'a>,
    setup: &'a Setup,
    run_state: RunState<'a>,
    job: Job,
    witness: Witness,
    /// Each ends when init has.
    services: Vec<(Service, ServiceThread)>,
    passages: Passages,
    /// Init has got as far as the command.
    has_started: bool,
}

/// When this returns no process of the command's is left, and the run is settled.
pub fn run(launch: &Launch<'_>) -> Result<Report, Error> {
    let Means::Linux(setup) = &launch.plan.means else {
        return Err(Error::OtherSystem(launch.policy.backend));
    };
    streams::refuse_folders()?;
    #[cfg(target_env = "gnu")]
    crate::sys::heap::tune_for_short_runs();
    let (run_state, job) = (RunState::open(launch)?, Job::observe());
    let caller_mask = handled_signals().mask(libc::SIG_BLOCK).map_err(Phase::Supervise.failed())?;
    let brief = Brief::new(launch, setup.guards, job.grouping, &caller_mask);
    let (services, passages) = Default::default();
    let mut supervisor = Supervisor {
        launch,
        setup,
        run_state,
        job,
        witness: Witness::new(launch),
        services,
        passages,
        has_started: false,
    };

    let (started, caller_limit) = (Instant::now(), getrlimit(Resource::Nofile));
    let (ending, unreaped) = match start(launch, setup, brief, &mut supervisor.run_state) {
        Ok((child, ends)) => supervisor.see_out(child, ends),
        Err(error) => (Err(error), None),
    };
    let is_long = started.elapsed() > MOMENT;
    if ending.as_ref().is_err_and(|error| error.is_host_refusal() || error.is_for_lack_of_fuse()) {
        // The next try forks, and so needs this process as it was.
        supervisor.services.drain(..).for_each(|(_, thread)| drop(thread.join()));
        setrlimit(Resource::Nofile, caller_limit).map_err(Phase::Supervise.failed())?;
        caller_mask.mask(libc::SIG_SETMASK).map_err(Phase::Supervise.failed())?;
    }
    let ended = supervisor.services.into_iter().filter(|(_, it)| supervisor.has_started && it.is_finished());
    let failed = ended.filter_map(|(service, thread)| Some((service, thread.join().ok()?.err()?)));
    let outages = failed.chain(supervisor.passages.close()).collect();
    let refused = supervisor.witness.close();
    let settled = supervisor.run_state.close();
    // After init's last event, waiting for it is only waiting for the kernel to take the namespaces apart. That
    // would be a fifth of a short run, whose init is left for the system to reap.
    let reaped = unreaped.filter(|_| is_long).map_or(Ok(()), |child| child.reap());
    let ending = reaped.and(ending);
    Ok(Report { ending, refused, outages, untraced: setup.untraced.map(String::from), settled })
}

impl Supervisor<'_> {
    /// Hands the child back if it has not been reaped.
    fn see_out<'c>(
        &mut self,
        mut child: Child<'c>,
        ends: Ends,
    ) -> (Result<Ending, Error>, Option<Child<'c>>) {
        let last = self.supervise(&mut child, ends);
        // Leases that are still here are those of a launch that has failed.
        child.hand_over_leases().into_iter().for_each(|chores| chores());
        let (ending, unreaped) = match last {
            Ok(Some(Last::Exited(status))) => (Ok(Ending::Exited(status)), Some(child)),
            Ok(Some(Last::Killed(signal))) => {
                (Ok(Ending::Killed { signal, tell_caller: self.job.caller_missed(signal) }), Some(child))
            }
            failed => match (child.reap(), failed, child) {
                (Err(error), ..) | (_, Err(error), _) => (Err(error), None),
                (_, Ok(Some(Last::Outlived)), _) => (Err(Error::Outlived), None),
                (_, Ok(Some(Last::Failed(failure))), _) => (self.explain(failure), None),
                (.., Child::Bubblewrap(bwrap)) if !self.has_started => (Err(bwrap.failure()), None),
                _ => (Err(Error::InitKilled), None),
            },
        };
        self.job.on_end();
        (ending, unreaped)
    }

    fn explain(&self, failure: Failure) -> Result<Ending, Error> {
        match (failure.phase, &failure.path) {
            (Phase::Execute, _) => Ok(Ending::NotStarted(failure.cause())),
            (Phase::Landlock, Some(path)) => {
                let kind = mount_of(&self.launch.facts.mounts, path).map(|mount| &*mount.file_system);
                let file_system = String::from_utf8_lossy(kind.unwrap_or_default()).into_owned();
                Err(Error::FileSystem { path: path.clone(), file_system })
            }
            _ => Err(failure.into()),
        }
    }

    /// `None` if init went without a word. It ends the run when this returns.
    fn supervise(&mut self, child: &mut Child<'_>, ends: Ends) -> Result<Option<Last>, Error> {
        let (Ends { channel, services, dispatcher, sockets, control }, launch) = (ends, self.launch);
        let Some(init) = child.init() else { return Ok(None) };
        // Init gets on meanwhile. The steps come in the order in which it needs them.
        self.run_state.furnish()?;
        channel.send(&Order::Build).map_err(Phase::Supervise.failed())?;
        if let Some(line) = sockets {
            own_network::lay_passages(launch, line, &mut self.passages)?;
        }
        let journal =
            (!launch.policy.git_scopes.is_empty()).then(|| self.run_state.file.journal()).transpose()?;
        let sink =
            &self.start_services(init, journal, services, dispatcher).map_err(Phase::Supervise.failed())?;
        self.run_state.write_record()?;
        let supervised = (|| {
            self.job.catch_up(init)?;
            channel.send(&Order::Go)?;
            let chores = child.hand_over_leases();
            let serve = || control::serve(launch, init, &control, sink.witness.clone());
            self.follow(&channel, sink, chores, (control.as_fd(), serve))
        })();
        Ok(supervised.map_err(Phase::Supervise.failed())?)
    }

    fn start_services(
        &mut self,
        init: Pid,
        journal: Option<Journal>,
        line: Channel<Tell, Answer>,
        dispatcher: Option<Channel<(), ()>>,
    ) -> io::Result<Arc<Sink>> {
        let launch = self.launch;
        let is_fuse = launch.policy.git_filter == GitFilter::Fuse;
        let mut executors = git::executors(launch, journal)?;
        let devices = receive_devices(&line, if is_fuse { executors.len() } else { 0 })?;
        let sink = Arc::new(Sink::new(line, init, self.witness.clone()));
        if is_fuse {
            let filters = git::serve(std::mem::take(&mut executors), devices, &sink)?;
            self.services.extend(filters.into_iter().map(|thread| (Service::GitFilter, thread)));
        }
        if let Some(line) = dispatcher {
            let services = (executors, &self.passages);
            let thread = dispatch::serve(launch, self.setup, init, line, services, &sink)?;
            self.services.push((Service::Dispatcher, thread));
        }
        Ok(sink)
    }

    /// Passes signals down and stops up, until the run ends.
    ///
    /// `chores` are done once the run has been quiet for a moment, or if the launch fails: on a full disk, each try
    /// would else use up the room that the user has made. Most runs never ask anything on the control socket, so its
    /// service is started by the first question.
    fn follow(
        &mut self,
        channel: &Channel<Order, Event>,
        sink: &Arc<Sink>,
        mut chores: Option<impl FnOnce()>,
        (control, serve): (BorrowedFd<'_>, impl Fn() -> io::Result<()>),
    ) -> io::Result<Option<Last>> {
        let (job, signals) = (&mut self.job, SignalQueue::new(&handled_signals())?);
        let (moment, mut unserved) = (Timespec { tv_sec: 0, tv_nsec: MOMENT.subsec_nanos().into() }, None);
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
                    Some(Event::Started) => {
                        (unserved, self.has_started) = (Some(control), true);
                        let sink = sink.clone();
                        let on_refusal = move |refusal, client| sink.refuse_client(refusal, client);
                        self.passages.open(self.launch, Box::new(on_refusal))?;
                        self.launch.log_start();
                        self.run_state.follow_logins()?;
                    }
                    Some(Event::Stopped { signal, number }) => job.on_stop(signal, number, channel)?,
                    Some(Event::Continued) => job.on_continue(),
                    Some(Event::Ended(last)) => {
                        chores.filter(|_| !self.has_started).into_iter().for_each(|chores| chores());
                        return Ok(Some(last));
                    }
                }
            }
        }
    }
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
