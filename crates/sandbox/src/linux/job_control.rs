//! Makes pinfold and the command look like one job to the shell.
//!
//! The command gets a process group of its own, and the terminal, only when standard input and output are both
//! that terminal. Always sharing the caller's group would let a nested shell keep the terminal, and never
//! sharing it would break a pager after a pipe, and Ctrl-C in a calling loop.

use std::io;
use std::os::fd::OwnedFd;

use libc::c_int;
use rustix::fs::{Mode, OFlags};
use rustix::io::{Errno, retry_on_intr};
use rustix::process::{
    DumpableBehavior, Pid, WaitOptions, getpid, set_dumpable_behavior, test_kill_process_group, waitpid,
};
use rustix::stdio::{stdin, stdout};
use rustix::termios::{isatty, tcgetpgrp, tcsetpgrp};
use serde::{Deserialize, Serialize};

use crate::Ending;
use crate::linux::channel::{Channel, Event, Order};
use crate::sys::process::{leads_session, own_group, spawn_sharing_memory};
use crate::sys::signal::{self, Received, SignalSet, Target};

const FROM_TERMINAL: [c_int; 7] =
    [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTSTP, libc::SIGTTIN, libc::SIGTTOU, libc::SIGWINCH];

/// How the command is to start.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Grouping {
    pub own_group: bool,
    pub with_terminal: bool,
}

pub struct Job {
    /// The controlling terminal, if there is one.
    terminal: Option<OwnedFd>,
    pub grouping: Grouping,
    /// The signals that came to pinfold itself. If the terminal sent one, the caller has had it too.
    received: Vec<c_int>,
    /// The number of the command's stop, until it is over or has been answered.
    stop: Option<u64>,
}

/// Every signal that can be passed on. Faults are pinfold's own.
pub fn handled_signals() -> SignalSet {
    let own = [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE];
    SignalSet::of((1..=libc::SIGRTMAX()).filter(|signal| !own.contains(signal)))
}

impl Job {
    pub fn observe() -> Self {
        // This fails just when there is no controlling terminal.
        let terminal = rustix::fs::open("/dev/tty", OFlags::CLOEXEC | OFlags::NONBLOCK, Mode::empty()).ok();
        let own_group = terminal.is_some() && isatty(stdout()) && tcgetpgrp(stdin()).is_ok();
        let grouping = Grouping { own_group, with_terminal: false };
        let mut job = Self { terminal, grouping, received: Vec::new(), stop: None };
        job.grouping.with_terminal = own_group && job.is_in_foreground();
        job
    }

    fn is_in_foreground(&self) -> bool {
        self.terminal
            .as_ref()
            .is_some_and(|terminal| tcgetpgrp(terminal).is_ok_and(|group| Some(group) == own_group()))
    }

    fn resume(&mut self) -> Order {
        self.grouping.with_terminal = self.grouping.own_group && self.is_in_foreground();
        // In the caller's group the shell continues the command itself, and a second SIGCONT could undo a later stop.
        let stop = self.stop.take().filter(|_| !self.grouping.own_group);
        Order::Resume { with_terminal: self.grouping.with_terminal, stop }
    }

    /// Gives init what the terminal sent to the group before init was in it. A pending signal counts once.
    pub fn catch_up(&self, init: Pid) -> io::Result<()> {
        missed_signals(self.grouping)
            .into_iter()
            .try_for_each(|missed| signal::send(Target::Process(init), missed))
    }

    pub fn on_signal(&mut self, received: &Received) -> Option<Order> {
        let signal = received.signal;
        match signal {
            libc::SIGCHLD => return None,
            libc::SIGCONT => return Some(self.resume()),
            _ if !self.received.contains(&signal) => self.received.push(signal),
            _ => {}
        }
        // A hang-up goes to the session's leader alone.
        let is_for_leader = signal == libc::SIGHUP && leads_session();
        let reached_group = received.from_kernel && is_from_terminal(signal) && !is_for_leader;
        (self.grouping.own_group || !reached_group).then_some(Order::Signal(signal))
    }

    /// Stops as the command has, and returns once continued.
    pub fn on_stop(&mut self, signal: c_int, number: u64, channel: &Channel<Order, Event>) -> io::Result<()> {
        self.stop = Some(number);
        let wants_terminal = matches!(signal, libc::SIGTTIN | libc::SIGTTOU);
        // A shell says nothing when it brings a running job to the foreground.
        if wants_terminal && self.grouping.own_group && self.is_in_foreground() {
            return channel.send(&self.resume());
        }
        // The terminal stops a whole group. SIGSTOP comes from someone who meant one process.
        let whole_group =
            signal != libc::SIGSTOP && self.terminal.is_some() && !self.received.contains(&signal);
        self.received.retain(|other| *other != signal);
        // The stop is over, or is about to be.
        if channel.has_news() || signal::is_pending(libc::SIGCONT) {
            return Ok(());
        }
        // A command that wants the terminal has lost it, as to the shell when the calling script was killed.
        if std::mem::take(&mut self.grouping.with_terminal) && !wants_terminal {
            self.take_terminal();
        }
        stop_until_news(signal, whole_group, channel)?;
        if channel.has_news() {
            // The command went on without pinfold, and may since have stopped again.
            signal::discard(libc::SIGCONT);
        } else if signal != libc::SIGSTOP && !signal::is_pending(libc::SIGCONT) {
            // The kernel does not stop a group that no shell could continue. It hangs such a group up instead.
            if wants_terminal {
                channel.send(&Order::Signal(libc::SIGHUP))?;
            }
            channel.send(&self.resume())?;
        }
        Ok(())
    }

    pub fn on_continue(&mut self) {
        self.stop = None;
    }

    fn take_terminal(&self) {
        if let (Some(terminal), Some(group)) = (&self.terminal, own_group()) {
            // This fails only for a terminal that has hung up, and then there is nothing to take.
            let _ = tcsetpgrp(terminal, group);
        }
    }

    /// Takes the terminal back from a group that is gone.
    pub fn on_end(&self) {
        let holder = self.terminal.as_ref().and_then(|terminal| tcgetpgrp(terminal).ok());
        if holder.is_some_and(|group| test_kill_process_group(group) == Err(Errno::SRCH)) {
            self.take_terminal();
        }
    }

    /// Whether the caller missed a key that killed the command, because the command had the terminal.
    pub fn caller_missed(&self, signal: c_int) -> bool {
        self.grouping.with_terminal
            && matches!(signal, libc::SIGINT | libc::SIGQUIT)
            && !self.received.contains(&signal)
    }
}

pub fn is_from_terminal(signal: c_int) -> bool {
    FROM_TERMINAL.contains(&signal)
}

/// What the terminal has sent to this process in the caller's group, where there was no command yet to get it.
pub fn missed_signals(grouping: Grouping) -> Vec<c_int> {
    // The supervisor passes them on to a command that has a group of its own.
    let is_missed = |signal: &c_int| !grouping.own_group && signal::is_pending(*signal);
    FROM_TERMINAL.into_iter().filter(is_missed).collect()
}

/// Stops this process until it is continued, or init has something to say.
fn stop_until_news(signal: c_int, whole_group: bool, channel: &Channel<Order, Event>) -> io::Result<()> {
    let this = Target::Process(getpid());
    let mut sent = Ok(());
    let mut stop = || {
        sent = signal::send(if whole_group { Target::OwnGroup } else { this }, signal);
        // A stop cancels the SIGCONT for news that came just before it.
        if channel.has_news() {
            drop(signal::send(this, libc::SIGCONT));
        }
    };
    signal::set_ignored(signal, false);
    signal::continue_on_input(channel, true)?;
    // SIGSTOP cannot be blocked, so only another process can look for news after sending it.
    match spawn_sharing_memory(false, &mut stop) {
        Ok(child) => drop(retry_on_intr(|| waitpid(Some(child), WaitOptions::empty()))?),
        Err(_) => stop(),
    }
    sent?;
    let_through(signal)?;
    signal::continue_on_input(channel, false)
}

impl Ending {
    /// Ends this process as the command ended, if a signal did that.
    pub fn imitate(&self) -> io::Result<()> {
        let Self::Killed { signal, tell_caller } = *self else { return Ok(()) };
        // The command has dumped its own core.
        set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
        signal::set_ignored(signal, false);
        signal::send(if tell_caller { Target::OwnGroup } else { Target::Process(getpid()) }, signal)?;
        let_through(signal)
    }
}

fn let_through(signal: c_int) -> io::Result<()> {
    SignalSet::of([signal]).mask(libc::SIG_UNBLOCK)?.mask(libc::SIG_SETMASK).map(drop)
}
