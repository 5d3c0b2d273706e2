//! The one dispatcher: a thread that takes each call from the seccomp listener to its handler.

mod attributes;
mod blanks;
mod broker;
mod caller;
mod connect;
mod crowd;
mod devices;
mod exec;
mod held;
mod locate;
mod loopback;
mod pair;
mod program;
mod reach;
mod restarts;
mod trace;

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::sync::Arc;

use pinfold_policy::RealPath;
use rustix::event::{PollFlags, Timespec};
use rustix::io::Errno;
use rustix::process::Pid;

use self::broker::Broker;
use self::caller::Caller;
use self::crowd::Crowd;
use self::devices::Devices;
use self::exec::ExecCheck;
use self::loopback::Loopback;
use self::trace::Tracer;
use super::channel::{Channel, wait_for};
use super::fault::{Fault, Result};
use super::git::executor::Executor;
use super::refusals::Sink;
use super::run_files::Viewpoint;
use super::seccomp::{Call, Guards, Identified};
use super::supervisor::ServiceThread;
use super::{Setup, drop_capabilities};
use crate::Launch;
use crate::passages::Passages;
use crate::sys::notify::{Listener, Reply};

#[must_use]
enum Outcome {
    /// The caller can change its arguments after the look at them. So this suits only a guardrail, a call that the
    /// kernel refuses anyway, and one that was judged by its numbers alone.
    Continue,
    /// The supervisor has made the call, and this is its result.
    Done(i64),
    /// The result is a descriptor for this file, with this number or else the lowest free one.
    Opened { file: OwnedFd, number: Option<i32>, flags: u32 },
    /// It may block, and so gets a thread.
    Later(Box<dyn FnOnce() -> io::Result<()> + Send>),
}

const DONE: Outcome = Outcome::Done(0);

struct Dispatcher {
    guards: Guards,
    init: Pid,
    viewpoint: Viewpoint,
    sink: Arc<Sink>,
    execs: ExecCheck,
    broker: Broker,
    devices: Option<Devices>,
    blanks: Vec<RealPath>,
    loopback: Option<Loopback>,
}

/// Serves the listener that comes on `line`. If the thread fails the listener closes, and each watched call fails.
pub(crate) fn serve(
    launch: &Launch<'_>,
    setup: &Setup,
    init: Pid,
    line: Channel<(), ()>,
    (executors, passages): (Vec<Executor>, &Passages),
    sink: &Arc<Sink>,
) -> io::Result<ServiceThread> {
    let guards = setup.guards;
    let mut dispatcher = Dispatcher {
        blanks: setup.blanks.clone(),
        loopback: guards.shares_network().then(|| Loopback::new(launch, setup, init, passages, sink.clone())),
        guards,
        init,
        viewpoint: Viewpoint::new(launch, init).keeping_root(),
        sink: sink.clone(),
        execs: ExecCheck::new(launch),
        broker: Broker::new(launch.policy, executors, sink.clone(), init),
        devices: launch
            .plan
            .redirect
            .as_ref()
            .map(|redirect| Devices::new(redirect.scratch.shared_memory(), &redirect.policy.grants)),
    };
    let tracer = guards.traces.then(|| Tracer::new(launch, guards, init, sink.witness.clone()));
    std::thread::Builder::new().spawn(move || {
        drop_capabilities()?;
        let Some(((), listener)) = line.receive_with()? else { return Ok(()) };
        let listener = Arc::new(Listener::new(listener));
        let mut crowd = guards.traces.then(Crowd::default);
        while let Some(waiting) = next(&listener)? {
            if let Some(is_alone) = crowd.as_mut().and_then(|crowd| crowd.change_at(waiting.pid)) {
                listener.share_processor(is_alone);
            }
            let Identified { call, traced, pointer_size } = guards.identify(&waiting.data);
            let caller = Caller::new(&listener, waiting.id, waiting.pid, pointer_size);
            // The kernel has yet to act, so the files are as the call will find them.
            let observe = || {
                tracer
                    .as_ref()
                    .zip(traced)
                    .map(|(tracer, call)| tracer.observe(call, &caller, &dispatcher.viewpoint))
            };
            let outcome = match (call, observe()) {
                (Some(call), _) => dispatcher.handle(call, &caller),
                (None, Some(_)) => Ok(Outcome::Continue),
                (None, None) => Err(Errno::NOSYS.into()),
            };
            match dispatcher.answer(&listener, &caller, outcome) {
                // The caller was killed meanwhile.
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                other => other?,
            }
        }
        Ok(())
    })
}

impl Dispatcher {
    fn handle(&mut self, call: Call, caller: &Caller<'_>) -> Result<Outcome> {
        let viewpoint = &self.viewpoint;
        if let Some(outcome) = self.broker.handle(call, caller, viewpoint)? {
            return Ok(outcome);
        }
        if let Some(outcome) = blanks::open(&self.blanks, call, caller)? {
            return Ok(outcome);
        }
        match call {
            Call::Exec { program, arguments } => self.execs.judge(caller, viewpoint, program, arguments),
            Call::Change { at, flags, change } if self.guards.attributes => {
                attributes::change(caller, viewpoint, at, flags, change)
            }
            Call::Socket { family, kind, protocol } => match &mut self.loopback {
                Some(loopback) => loopback.make(family, kind, protocol),
                None => Err(Errno::AFNOSUPPORT.into()),
            },
            Call::DatagramPair { kind, numbers } => pair::make(caller, kind, numbers),
            Call::Bind(to) | Call::Connect(to) => {
                // It is read once, so that no second look can find another family.
                let (address, is_bind) = (caller.socket_address(to)?, matches!(call, Call::Bind(_)));
                match (&mut self.loopback, loopback::ip_address(&address)) {
                    (Some(loopback), Some(address)) if is_bind => loopback.bind(caller, to.fd, address?),
                    (Some(loopback), Some(address)) => loopback.connect(caller, to.fd, address?),
                    _ if is_bind || !self.guards.sockets => Ok(Outcome::Continue),
                    _ => connect::connect(caller, viewpoint, self.init, to.fd, address),
                }
            }
            Call::ChildHandler { action } => {
                // If that fails, the shell is as it would be without.
                drop(restarts::spare_dash(caller, action));
                Ok(Outcome::Continue)
            }
            Call::Signal { target, signal } => reach::signal(caller, self.init, target, signal),
            Call::Reach { target } => reach::one_process(self.init, target),
            _ => self.devices.as_mut().map_or(Ok(Outcome::Continue), |devices| devices.handle(call, caller)),
        }
    }

    fn answer(
        &self,
        listener: &Arc<Listener>,
        caller: &Caller<'_>,
        outcome: Result<Outcome>,
    ) -> io::Result<()> {
        let id = caller.id;
        let reply = match outcome {
            Ok(Outcome::Continue) => Reply::Continue,
            Ok(Outcome::Done(value)) => Reply::Return(value),
            Ok(Outcome::Opened { file, number, flags }) => {
                let Err(error) = listener.hand_over(id, file.as_fd(), number, flags) else { return Ok(()) };
                Reply::failure(&error)
            }
            Ok(Outcome::Later(work)) => {
                let listener = listener.clone();
                let reply = move || {
                    listener
                        .answer(id, work().map_or_else(|error| Reply::failure(&error), |()| Reply::Return(0)))
                };
                let Err(error) = std::thread::Builder::new().spawn(reply) else { return Ok(()) };
                Reply::failure(&error)
            }
            Err(Fault::Os(errno)) => Reply::Fail(errno),
            Err(Fault::Refused(refusal)) => {
                // Init is suspended until the command's first exec has worked.
                let thread =
                    caller.number_inside(self.init).filter(|_| self.execs.has_started || !self.guards.execs);
                if caller.confirm().is_ok() {
                    self.sink.refuse(refusal, thread);
                }
                Reply::Fail(Errno::ACCESS)
            }
        };
        listener.answer(id, reply)
    }
}

/// `None` once the run has no process left.
fn next(listener: &Listener) -> io::Result<Option<libc::seccomp_notif>> {
    loop {
        match listener.receive() {
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::Interrupted) => {
                if wait_for([(listener.as_fd(), PollFlags::HUP)], Some(&Timespec::default()))? == [true] {
                    return Ok(None);
                }
            }
            other => return other.map(Some),
        }
    }
}
