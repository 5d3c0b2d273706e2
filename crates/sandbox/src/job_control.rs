//! Makes pinfold and the command look like one job to the shell.
//!
//! The command gets a process group of its own, and the terminal, only when standard input and output are both
//! that terminal. Always sharing the caller's group would let a nested shell keep the terminal, and never
//! sharing it would break a pager after a pipe, and Ctrl-C in a calling loop.

use std::io;
use std::os::fd::OwnedFd;

use libc::c_int;
use rustix::event::{PollFlags, Timespec};
use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use rustix::process::{getpid, test_kill_process_group};
use rustix::stdio::{stdin, stdout};
use rustix::termios::{isatty, tcgetpgrp, tcsetpgrp};

use crate::channel::{Channel, Event, Order, wait_for};
use crate::sys::process::{leads_session, own_group};
use crate::sys::signal::{self, Received, SignalSet, Target};

/// How the command is to start.
#[derive(Clone, Copy, Debug)]
pub struct Grouping {
    pub own_group: bool,
    pub with_terminal: bool,
}

pub struct Job {
    /// The controlling terminal, if there is one.
    terminal: Option<OwnedFd>,
    pub grouping: Grouping,
    /// The signals that were passed on, and so did not come from the terminal.
    forwarded: Vec<c_int>,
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
        let mut job =
            Self { terminal, grouping: Grouping { own_group, with_terminal: false }, forwarded: Vec::new() };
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
        Order::Resume { with_terminal: self.grouping.with_terminal }
    }

    pub fn on_signal(&mut self, received: &Received) -> Option<Order> {
        // A hang-up goes to the session's leader alone.
        let is_for_leader = || received.signal == libc::SIGHUP && leads_session();
        match received.signal {
            libc::SIGCHLD => None,
            libc::SIGCONT => Some(self.resume()),
            _ if received.from_kernel
                && !self.grouping.own_group
                && is_from_terminal(received.signal)
                && !is_for_leader() =>
            {
                None
            }
            signal => {
                if !self.forwarded.contains(&signal) {
                    self.forwarded.push(signal);
                }
                Some(Order::Signal(signal))
            }
        }
    }

    /// Stops as the command has, and returns once continued.
    pub fn on_stop(&mut self, signal: c_int, channel: &Channel<Order, Event>) -> io::Result<()> {
        let wants_terminal = matches!(signal, libc::SIGTTIN | libc::SIGTTOU);
        // A shell says nothing when it brings a running job to the foreground.
        if wants_terminal && self.grouping.own_group && self.is_in_foreground() {
            return channel.send(&self.resume());
        }
        if self.grouping.with_terminal {
            self.take_terminal();
        }
        signal::continue_on_input(channel, true)?;
        let has_news =
            wait_for([(std::os::fd::AsFd::as_fd(channel), PollFlags::IN)], Some(&Timespec::default()))?
                == [true];
        if !has_news {
            // The terminal stops a whole group. SIGSTOP comes from someone who meant one process.
            let is_terminals =
                signal != libc::SIGSTOP && self.terminal.is_some() && !self.forwarded.contains(&signal);
            raise_by_default(signal, is_terminals)?;
        }
        self.forwarded.retain(|other| *other != signal);
        signal::continue_on_input(channel, false)?;
        if has_news && self.grouping.with_terminal {
            channel.send(&self.resume())?;
        } else if !has_news && !signal::is_pending(libc::SIGCONT) {
            // The kernel does not stop a group that no shell could continue. It hangs such a group up instead.
            if wants_terminal {
                channel.send(&Order::Signal(libc::SIGHUP))?;
            }
            channel.send(&self.resume())?;
        }
        Ok(())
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
            && !self.forwarded.contains(&signal)
    }
}

pub fn is_from_terminal(signal: c_int) -> bool {
    use libc::{SIGHUP, SIGINT, SIGQUIT, SIGTSTP, SIGTTIN, SIGTTOU, SIGWINCH};
    matches!(signal, SIGHUP | SIGINT | SIGQUIT | SIGTSTP | SIGTTIN | SIGTTOU | SIGWINCH)
}

/// Has `signal` take its default action on this process, and sends it to the rest of its group if asked.
pub fn raise_by_default(signal: c_int, whole_group: bool) -> io::Result<()> {
    signal::set_ignored(signal, false);
    signal::send(if whole_group { Target::OwnGroup } else { Target::Process(getpid()) }, signal)?;
    SignalSet::of([signal]).mask(libc::SIG_UNBLOCK)?.mask(libc::SIG_SETMASK).map(drop)
}
