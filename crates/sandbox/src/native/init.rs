//! Process 1 of the run. It carries out the plan, starts the command, reaps, and ends whatever is left.
//!
//! It keeps its capabilities in the user namespace and stays outside Landlock, and each of those alone keeps
//! the command from tracing it or reading its memory.

use std::io;
use std::os::fd::{AsFd, OwnedFd};

use rustix::event::{PollFlags, Timespec};
use rustix::fs::{self, Mode, OFlags};
use rustix::io::Errno;
use rustix::process::{self, Gid, Pid, Uid, WaitOptions};

use super::herald::Herald;
use super::layers::Lease;
use super::stage::Stage;
use super::streams::{self, Twin};
use super::view::View;
use super::{command, landlock};
use crate::channel::{Channel, Event, Last, Order, wait_for};
use crate::error::Stage as At;
use crate::job_control::Grouping;
use crate::refusals::{Answer, Tell};
use crate::sys::process::exit;
use crate::sys::signal::{self, SignalQueue, SignalSet, Target};
use crate::{Failure, Launch};

/// How often covers are looked at, for the saves that the kernel does not announce.
const COVER_INTERVAL: Timespec = Timespec { tv_sec: 0, tv_nsec: 250_000_000 };
/// Also reaps a child that was made to send no SIGCHLD.
const EVERY_CHILD: WaitOptions = WaitOptions::from_bits_retain(libc::__WALL as u32);

pub struct Start<'a> {
    pub launch: &'a Launch<'a>,
    pub channel: Channel<Event, Order>,
    pub services: Channel<Answer, Tell>,
    /// The line on which the command's process hands over the listener, if the run has one.
    pub dispatcher: Option<Channel<(), ()>>,
    /// The supervisor has this socket too, and init gives it its name.
    pub control: OwnedFd,
    pub ids: (Uid, Gid),
    pub grouping: Grouping,
    pub caller_mask: SignalSet,
}

pub fn main(start: &Start<'_>, leases: &mut [Option<Lease>]) -> ! {
    // A panic must not unwind into the supervisor's code, of which this process has a copy.
    let status = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        // The view is closed after the last event, which keeps that off the run's time, and before init ends,
        // so that the namespace takes its mounts down before the layers' locks go.
        let (mut twins, mut view) = (Vec::new(), None);
        let last = set_up_and_follow(start, leases, &mut twins, &mut view)
            .unwrap_or_else(|failure| Some(Last::Failed(failure)));
        end_the_rest()?;
        // The command's status matters more than either of these.
        twins.iter().for_each(|twin| drop(twin.hand_position_back()));
        leases.iter().flatten().for_each(|lease| drop(lease.withdraw()));
        streams::let_go(&start.channel)?;
        last.map_or(Ok(()), |last| start.channel.send(&Event::Ended(last)))
    }));
    exit(i32::from(!matches!(status, Ok(Ok(())))))
}

/// `None` if the supervisor has gone.
fn set_up_and_follow<'a>(
    start: &Start<'a>,
    leases: &mut [Option<Lease>],
    twins: &mut Vec<Twin>,
    view: &mut Option<View<'a>>,
) -> Result<Option<Last>, Failure> {
    let Launch { plan, policy, .. } = start.launch;
    map_ids(start.ids).map_err(At::Namespaces.failed())?;
    let callers = command::Callers::set_aside().map_err(At::Supervise.failed())?;
    *twins = streams::reopen_read_only()?;
    // A layer that cannot be mounted, as on NFS, leaves each of its folders to its fallback.
    let overlays = leases.iter_mut().map(|lease| lease.as_mut()?.overlay().ok()).collect();
    let stage = Stage::new(&plan.layers, overlays).map_err(At::Mounts.failed())?;
    let view = view.insert(View::gather(plan, stage)?);
    for (scope, device) in std::mem::take(&mut view.stage.devices) {
        start.services.send_with(&Answer::Device(scope), device.as_fd()).map_err(At::Supervise.failed())?;
    }

    if start.channel.receive().map_err(At::Supervise.failed())?.is_none() {
        return Ok(None);
    }
    view.assemble(policy, start.control.as_fd())?;
    for (layer, lease) in leases.iter().enumerate() {
        lease
            .iter()
            .try_for_each(|lease| lease.publish(view.stage.has_layer(layer)))
            .map_err(At::Supervise.failed())?;
    }
    let ruleset = landlock::ruleset(plan, view, &policy.homes).map_err(At::Landlock.failed())?;
    let command = command::spawn(start, ruleset, &callers)?;
    start.channel.send(&Event::Started).map_err(At::Supervise.failed())?;
    follow(start, command, view)
}

/// The command keeps its user and group, and no other exists.
fn map_ids((uid, gid): (Uid, Gid)) -> rustix::io::Result<()> {
    let write = |path: &str, text: &str| {
        rustix::io::write(fs::open(path, OFlags::WRONLY | OFlags::CLOEXEC, Mode::empty())?, text.as_bytes())
            .map(drop)
    };
    write("/proc/self/setgroups", "deny")?;
    write("/proc/self/uid_map", &format!("{0} {0} 1", uid.as_raw()))?;
    write("/proc/self/gid_map", &format!("{0} {0} 1", gid.as_raw()))
}

fn follow(start: &Start<'_>, command: Pid, view: &mut View<'_>) -> Result<Option<Last>, Failure> {
    let failed = || At::Supervise.failed::<io::Error>();
    let (children, mount_table) = take_post(start, view).map_err(failed())?;
    let timeout = mount_table.is_some().then_some(&COVER_INTERVAL);
    let (mut herald, mut changes) = (Herald::default(), 0);
    loop {
        let mount_changes = mount_table.as_ref().map_or(children.as_fd(), AsFd::as_fd);
        let sources = [
            (children.as_fd(), PollFlags::IN),
            (start.channel.as_fd(), PollFlags::IN),
            (mount_changes, PollFlags::PRI),
            (start.services.as_fd(), PollFlags::IN),
        ];
        let [has_child, has_order, mounts_changed, has_tell] = wait_for(sources, timeout).map_err(failed())?;
        // SIGCHLD for a continuation comes only once the command has run, and an order may depend on it.
        if (has_child || has_order)
            && let Some(last) = reap(&children, command, &mut changes, &start.channel).map_err(failed())?
        {
            return Ok(Some(last));
        }
        if has_order {
            match start.channel.receive().map_err(failed())? {
                Some(order) => obey(&order, command, changes, start.grouping),
                None => return Ok(None),
            }
        }
        if has_tell {
            match start.services.receive().map_err(failed())? {
                Some(tell) => herald.announce(&tell, &start.services),
                None => return Ok(None),
            }
        }
        if mounts_changed || !(has_child || has_order) {
            view.cover_again()?;
        }
    }
}

fn take_post(start: &Start<'_>, view: &View<'_>) -> io::Result<(SignalQueue, Option<OwnedFd>)> {
    // Init leaves the caller's group, so that SIGKILL to that group leaves it to end the rest in order. It stays
    // in the session only if it has to hand the terminal on.
    if start.grouping.own_group { process::setpgid(None, None) } else { process::setsid().map(drop) }?;
    let open_table = || fs::open("/proc/self/mountinfo", OFlags::CLOEXEC, Mode::empty());
    Ok((SignalQueue::new(&SignalSet::of([libc::SIGCHLD]))?, view.has_covers().then(open_table).transpose()?))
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
        Order::Go => {}
        Order::Signal(signal) => send(signal, crate::job_control::is_from_terminal(signal)),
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

fn end_the_rest() -> io::Result<()> {
    let mut options = WaitOptions::NOHANG;
    loop {
        match process::wait(options | EVERY_CHILD) {
            Ok(Some(_)) | Err(Errno::INTR) => {}
            Ok(None) => {
                signal::send(Target::Namespace, libc::SIGKILL)?;
                options = WaitOptions::empty();
            }
            Err(Errno::CHILD) => return Ok(()),
            Err(error) => return Err(error.into()),
        }
    }
}
