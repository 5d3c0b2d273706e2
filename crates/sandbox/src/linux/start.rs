//! Starts the run's init, as its backend needs that done.

use std::io;
use std::net::IpAddr;
use std::os::fd::{AsFd, OwnedFd};

use rustix::io::Errno;
use rustix::net::{AddressFamily, SocketFlags, SocketType, socket_with};
use rustix::process::{Pid, WaitOptions, waitpid};
use rustix::thread::{sched_getaffinity, sched_getcpu, sched_setaffinity};

use super::bubblewrap::Bwrap;
use super::channel::{self, Answer, Channel, Event, Order, Tell};
use super::init::{self, Brief, Lines};
use super::native::{self, Leases};
use super::processes::{adopt_orphans, end_descendants, is_proc_our_own};
use super::setup::Viewing;
use super::{Setup, landlock, own_network};
use crate::error::Phase;
use crate::run_state::RunState;
use crate::sys::process::fork_into;
use crate::{Error, Launch};

/// The supervisor's ends of the lines to init.
pub struct Ends {
    pub channel: Channel<Order, Event>,
    pub services: Channel<Tell, Answer>,
    /// The listener comes on it, if the run has one.
    pub dispatcher: Option<Channel<(), ()>>,
    /// Init makes sockets in the run's own network, if that has passages.
    pub sockets: Option<Channel<IpAddr, ()>>,
    pub control: OwnedFd,
}

/// The process that the supervisor has started.
pub enum Child<'a> {
    /// With the leases, until they are handed over.
    Native(Pid, Option<Leases>),
    Bubblewrap(Bwrap<'a>),
    /// The supervisor adopts the run's processes, should init be killed.
    Landlock {
        init: Pid,
        adopts: bool,
    },
}

impl Child<'_> {
    pub fn init(&self) -> Option<Pid> {
        match self {
            Self::Native(init, _) | Self::Landlock { init, .. } => Some(*init),
            Self::Bubblewrap(bwrap) => bwrap.init,
        }
    }

    /// Returns the tidying up after earlier runs, the first time.
    pub fn hand_over_leases(&mut self) -> Option<impl FnOnce() + use<>> {
        let Self::Native(_, leases) = self else { return None };
        leases.take().map(Leases::hand_over)
    }

    pub fn reap(&self) -> Result<(), Error> {
        let process = match self {
            Self::Native(init, _) | Self::Landlock { init, .. } => *init,
            Self::Bubblewrap(bwrap) => bwrap.process,
        };
        rustix::io::retry_on_intr(|| waitpid(Some(process), WaitOptions::empty()))
            .map_err(Phase::Supervise.failed())?;
        let adopts = matches!(self, Self::Landlock { adopts: true, .. });
        let is_outlived = adopts && !end_descendants(false).map_err(Phase::Supervise.failed())?;
        if is_outlived { Err(Error::Outlived) } else { Ok(()) }
    }
}

fn connect(listens: bool, makes_sockets: bool) -> io::Result<(Ends, Lines)> {
    let ((ours, channel), (our_services, services)) = (channel::pair()?, channel::pair()?);
    let (our_dispatcher, dispatcher) = listens.then(channel::pair).transpose()?.unzip();
    let (our_sockets, sockets) = makes_sockets.then(channel::pair).transpose()?.unzip();
    let control = socket_with(AddressFamily::UNIX, SocketType::STREAM, SocketFlags::CLOEXEC, None)?;
    let ends = Ends {
        channel: ours,
        services: our_services,
        dispatcher: our_dispatcher,
        sockets: our_sockets,
        control: control.try_clone()?,
    };
    Ok((ends, Lines { channel, services, dispatcher, sockets, control }))
}

/// The scheduler may queue a new process behind its parent, and the two would then set up in turn.
fn move_to_another_core(init: Pid) -> io::Result<()> {
    let Ok(allowed) = sched_getaffinity(None) else { return Ok(()) };
    let mut others = allowed;
    others.unset(sched_getcpu());
    // With one core, or under a filter that forbids this, it stays where it is.
    match sched_setaffinity(Some(init), &others).map(|()| sched_setaffinity(Some(init), &allowed)) {
        Ok(Err(errno)) if errno != Errno::SRCH => Err(errno.into()),
        _ => Ok(()),
    }
}

/// Returns in the supervisor only.
pub fn start<'a>(
    launch: &Launch<'a>,
    setup: &'a Setup,
    brief: Brief,
    run_state: &mut RunState<'_>,
) -> Result<(Child<'a>, Ends), Error> {
    let (ends, lines) = connect(setup.guards.listens, own_network::has_passages(launch))
        .map_err(Phase::Supervise.failed())?;
    let child = match (&setup.view, &launch.plan.redirect) {
        (Viewing::Native(mounts), _) => {
            let mut leases = Leases::take(mounts)?;
            let builder = native::Builder::new(launch.policy, setup, mounts, &mut leases);
            let Some(init) =
                fork_into(native::namespaces(launch.policy)).map_err(Phase::Namespaces.failed())?
            else {
                drop(ends);
                init::main(&brief, &lines, builder)
            };
            move_to_another_core(init).map_err(Phase::Supervise.failed())?;
            drop(builder);
            Child::Native(init, Some(leases))
        }
        (Viewing::Bubblewrap { program, mounts }, _) => {
            // bwrap would make what is missing, through whatever link lies in the way.
            run_state.furnish()?;
            let record = run_state.file.as_fd();
            Child::Bubblewrap(Bwrap::start(
                (program, mounts),
                (launch.policy, setup),
                (brief, lines),
                record,
            )?)
        }
        (Viewing::Host, Some(redirect)) if is_proc_our_own() => {
            let adopts = adopt_orphans().map_err(Phase::Supervise.failed())?;
            let Some(init) = fork_into(0).map_err(Phase::Supervise.failed())? else {
                drop(ends);
                init::main(&brief, &lines, landlock::Builder::new(launch.policy, setup, redirect))
            };
            move_to_another_core(init).map_err(Phase::Supervise.failed())?;
            Child::Landlock { init, adopts }
        }
        (Viewing::Host, _) => return Err(Error::ForeignProc),
    };
    Ok((child, ends))
}
