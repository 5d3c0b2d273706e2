//! The run's init. It has the backend set up, starts the command, reaps, and ends whatever is left.
//!
//! It stays outside Landlock, which keeps the command from tracing it or reading its memory.

mod command;
mod teller;

use std::ffi::OsString;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::os::fd::{AsFd, OwnedFd};

use pinfold_policy::{Access, RealPath};
use rustix::event::{PollFlags, Timespec};
use rustix::fs::{self, Mode, OFlags};
use rustix::process::{self, Pid, WaitOptions};
use serde::{Deserialize, Serialize};

use self::teller::Teller;
use super::channel::{Answer, Channel, Event, Last, Order, Tell, wait_for};
use super::job_control::{Grouping, is_from_terminal};
use super::processes::{EVERY_CHILD, end_descendants};
use super::seccomp::Guards;
use super::{own_network, streams};
use crate::error::Phase;
use crate::sys::process::exit;
use crate::sys::signal::{self, SignalQueue, SignalSet, Target};
use crate::{Failure, Inherited, Launch};

/// How often covers are looked at, for the saves that the kernel does not announce.
const COVER_INTERVAL: Timespec = Timespec { tv_sec: 0, tv_nsec: 250_000_000 };

/// How the command is to start.
#[derive(Serialize, Deserialize)]
pub struct Brief {
    command: Option<Vec<OsString>>,
    environment: Vec<(OsString, OsString)>,
    working_directory: RealPath,
    writable_project: Option<RealPath>,
    preamble: String,
    guards: Guards,
    /// The supervisor waits for a socket for each.
    doors: Vec<SocketAddr>,
    grouping: Grouping,
    /// The signals that the caller had blocked.
    blocked: Vec<i32>,
    inherited: Inherited,
}

impl Brief {
    pub fn new(launch: &Launch<'_>, guards: Guards, grouping: Grouping, caller_mask: &SignalSet) -> Self {
        let Launch { policy, plan, .. } = launch;
        let project = Some(&policy.project.root);
        Self {
            command: launch.command.map(<[_]>::to_vec),
            environment: plan.environment(policy).clone().into_iter().collect(),
            working_directory: policy.working_directory.clone(),
            writable_project: project
                .filter(|root| policy.grants.governing(root).access == Access::Write)
                .cloned(),
            preamble: launch.preamble.to_owned(),
            guards,
            doors: own_network::doors_inside(launch).map(|(address, _)| address).collect(),
            grouping,
            blocked: caller_mask.members(),
            inherited: launch.inherited,
        }
    }
}

/// Init's ends of the lines to the supervisor.
pub struct Lines {
    pub channel: Channel<Event, Order>,
    pub services: Channel<Answer, Tell>,
    /// The line on which the command's process hands over the listener, if the run has one.
    pub dispatcher: Option<Channel<(), ()>>,
    /// The supervisor asks on it for sockets in the run's own network.
    pub sockets: Option<Channel<(), IpAddr>>,
    /// The supervisor has this socket too, and init gives it its name.
    pub control: OwnedFd,
}

/// What a backend does in init.
pub trait Builder {
    /// Comes first, if the network is not open.
    fn raise_loopback(&self) -> Result<(), Failure> {
        Ok(())
    }

    /// Comes while the supervisor furnishes the private home.
    fn prepare(&mut self, lines: &Lines) -> Result<(), Failure>;

    /// Comes once that is ready, while the run is put on record. Returns the command's Landlock ruleset.
    fn finish(&mut self, lines: &Lines) -> Result<OwnedFd, Failure>;

    fn has_covers(&self) -> bool {
        false
    }

    fn cover_again(&mut self) -> Result<(), Failure> {
        Ok(())
    }

    /// Comes when no other process of the run is left. The command's status matters more than any of it.
    fn end(&self) {}
}

/// `builder` is dropped after the last event, which keeps that off the run's time.
pub fn main(brief: &Brief, lines: &Lines, mut builder: impl Builder) -> ! {
    // A panic must not unwind into the supervisor's code, of which this process may have a copy.
    let status = std::panic::catch_unwind(std::panic::AssertUnwindSafe(move || {
        let last = set_up_and_follow(brief, lines, &mut builder)
            .unwrap_or_else(|failure| Some(Last::Failed(failure)));
        let last = if end_descendants(!brief.guards.shares_host)? { last } else { Some(Last::Outlived) };
        builder.end();
        streams::let_go(&lines.channel)?;
        last.map_or(Ok(()), |last| lines.channel.send(&Event::Ended(last)))
    }));
    exit(i32::from(!matches!(status, Ok(Ok(())))))
}

/// `None` if the supervisor has gone.
fn set_up_and_follow(
    brief: &Brief,
    lines: &Lines,
    builder: &mut dyn Builder,
) -> Result<Option<Last>, Failure> {
    let callers = command::Callers::set_aside().map_err(Phase::Supervise.failed())?;
    if brief.guards.network {
        builder.raise_loopback()?;
    }
    if let Some(line) = &lines.sockets {
        let supply = |door: &SocketAddr| own_network::supply(line, door.ip());
        brief.doors.iter().try_for_each(supply).map_err(Phase::Supervise.failed())?;
    }
    builder.prepare(lines)?;
    let next_order = || lines.channel.receive().map_err(Phase::Supervise.failed());
    let Some(Order::Build) = next_order()? else { return Ok(None) };
    let ruleset = builder.finish(lines)?;
    let Some(Order::Go) = next_order()? else { return Ok(None) };
    let command = command::spawn(brief, lines, ruleset, &callers)?;
    lines.channel.send(&Event::Started).map_err(Phase::Supervise.failed())?;
    follow(lines, brief.grouping, command, builder)
}

fn follow(
    lines: &Lines,
    grouping: Grouping,
    command: Pid,
    builder: &mut dyn Builder,
) -> Result<Option<Last>, Failure> {
    let failed = || Phase::Supervise.failed::<io::Error>();
    let (children, mount_table) = take_post(grouping, builder.has_covers()).map_err(failed())?;
    let timeout = mount_table.is_some().then_some(&COVER_INTERVAL);
    let (mut teller, mut changes) = (Teller::default(), 0);
    let mut sockets = lines.sockets.as_ref();
    loop {
        let mount_changes = mount_table.as_ref().map_or(children.as_fd(), AsFd::as_fd);
        let sources = [
            (children.as_fd(), PollFlags::IN),
            (lines.channel.as_fd(), PollFlags::IN),
            (mount_changes, PollFlags::PRI),
            (lines.services.as_fd(), PollFlags::IN),
            (sockets.map_or(children.as_fd(), AsFd::as_fd), PollFlags::IN),
        ];
        let [has_child, has_order, mounts_changed, has_tell, wants_socket] =
            wait_for(sources, timeout).map_err(failed())?;
        // SIGCHLD for a continuation comes only once the command has run, and an order may depend on it.
        if (has_child || has_order)
            && let Some(last) = reap(&children, command, &mut changes, &lines.channel).map_err(failed())?
        {
            return Ok(Some(last));
        }
        if has_order {
            match lines.channel.receive().map_err(failed())? {
                Some(order) => obey(&order, command, changes, grouping),
                None => return Ok(None),
            }
        }
        if has_tell {
            match lines.services.receive().map_err(failed())? {
                Some(tell) => teller.tell(&tell, &lines.services),
                None => return Ok(None),
            }
        }
        if let Some(line) = sockets.filter(|_| wants_socket) {
            match line.receive().map_err(failed())? {
                Some(address) => own_network::supply(line, address).map_err(failed())?,
                None => sockets = None,
            }
        }
        if mounts_changed || !(has_child || has_order) {
            builder.cover_again()?;
        }
    }
}

fn take_post(grouping: Grouping, has_covers: bool) -> io::Result<(SignalQueue, Option<OwnedFd>)> {
    // Init leaves the caller's group, so that SIGKILL to that group leaves it to end the rest in order. It stays
    // in the session only if it has to hand the terminal on.
    if grouping.own_group { process::setpgid(None, None) } else { process::setsid().map(drop) }?;
    let open_table = || fs::open("/proc/self/mountinfo", OFlags::CLOEXEC, Mode::empty());
    Ok((SignalQueue::new(&SignalSet::of([libc::SIGCHLD]))?, has_covers.then(open_table).transpose()?))
}

fn reap(
    children: &SignalQueue,
    command: Pid,
    changes: &mut u64,
    channel: &Channel<Event, Order>,
) -> io::Result<Option<Last>> {
    children.next()?;
    let options = WaitOptions::NOHANG | WaitOptions::UNTRACED | WaitOptions::CONTINUED | EVERY_CHILD;
    while let Some((pid, status)) = process::wait(options)? {
        if pid != command {
        } else if let Some(last) =
            status.exit_status().map(Last::Exited).or(status.terminating_signal().map(Last::Killed))
        {
            return Ok(Some(last));
        } else {
            *changes += 1;
            let stopped = |signal| Event::Stopped { signal, number: *changes };
            channel.send(&status.stopping_signal().map_or(Event::Continued, stopped))?;
        }
    }
    Ok(None)
}

/// An order fails only when the command or the terminal has just gone, and then there is nothing left to do.
fn obey(order: &Order, command: Pid, changes: u64, grouping: Grouping) {
    let send = |signal, to_group: bool| {
        let reached = to_group && grouping.own_group && signal::send(Target::Group(command), signal).is_ok();
        if !reached {
            drop(signal::send(Target::Process(command), signal));
        }
    };
    match *order {
        Order::Build | Order::Go => {}
        Order::Signal(signal) => send(signal, is_from_terminal(signal)),
        Order::Resume { with_terminal, stop } => {
            if with_terminal {
                let _ = rustix::termios::tcsetpgrp(rustix::stdio::stdin(), command);
            }
            if stop.is_none_or(|stop| stop == changes) {
                send(libc::SIGCONT, true);
            }
        }
    }
}
