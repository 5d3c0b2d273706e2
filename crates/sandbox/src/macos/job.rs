//! Makes pinfold and the command look like one job to the shell. They share a process group and the terminal.

use std::io;
use std::os::fd::OwnedFd;

use libc::c_int;
use rustix::fs::{Mode, OFlags};
use rustix::io::{Errno, retry_on_intr};
use rustix::process::{self, Pid, Resource, Rlimit, Signal, WaitOptions, getpgrp, kill_process, waitpid};
use rustix::termios::{tcgetpgrp, tcsetpgrp};
use signal_hook::iterator::Signals;
use signal_hook::low_level::raise;

use crate::Ending;
use crate::sys::inherited::set_ignored;

/// macOS does not tell who sent a signal. In the foreground, these are taken to have reached the whole group.
const FROM_TERMINAL: [Signal; 4] = [Signal::INT, Signal::QUIT, Signal::TSTP, Signal::WINCH];
const OTHERS: [Signal; 6] =
    [Signal::ALARM, Signal::CONT, Signal::HUP, Signal::TERM, Signal::USR1, Signal::USR2];

pub(super) struct Job {
    terminal: Option<OwnedFd>,
    had_terminal: bool,
    signals: Signals,
}

fn is_in_foreground(terminal: Option<&OwnedFd>) -> bool {
    terminal.is_some_and(|terminal| tcgetpgrp(terminal) == Ok(getpgrp()))
}

impl Job {
    /// From now on, signals are kept for the command.
    pub fn begin() -> io::Result<Self> {
        // This fails just when there is no controlling terminal.
        let terminal = rustix::fs::open("/dev/tty", OFlags::CLOEXEC | OFlags::NONBLOCK, Mode::empty()).ok();
        // What the caller ignores stays so, or the command would not inherit that.
        let wanted = FROM_TERMINAL.into_iter().chain(OTHERS).map(Signal::as_raw);
        let signals = Signals::new(wanted.filter(|signal| !set_ignored(*signal, true)))?;
        Ok(Self { had_terminal: is_in_foreground(terminal.as_ref()), terminal, signals })
    }

    /// Passes signals on and stops as the command does, until it ends.
    pub fn follow(&mut self, command: Pid) -> io::Result<Ending> {
        let (terminal, handle) = (self.terminal.as_ref(), self.signals.handle());
        let pass_on = || {
            for signal in self.signals.forever().filter_map(Signal::from_named_raw) {
                if !(FROM_TERMINAL.contains(&signal) && is_in_foreground(terminal)) {
                    // This fails only if the command has just ended.
                    let _ = kill_process(command, signal);
                }
            }
        };
        std::thread::scope(|scope| {
            std::thread::Builder::new().spawn_scoped(scope, pass_on)?;
            let ending = wait_for_end(command);
            handle.close();
            ending
        })
    }

    /// Takes the terminal back from a group that is gone, as that of a shell that was killed.
    pub fn end(self) {
        let Some(terminal) = self.terminal.filter(|_| self.had_terminal) else { return };
        if tcgetpgrp(&terminal).is_ok_and(|group| process::test_kill_process_group(group) == Err(Errno::SRCH))
        {
            set_ignored(libc::SIGTTOU, true);
            // This fails only for a terminal that has hung up, and then there is nothing to take.
            let _ = tcsetpgrp(&terminal, getpgrp());
        }
    }
}

fn wait_for_end(command: Pid) -> io::Result<Ending> {
    loop {
        let Some((_, status)) = retry_on_intr(|| waitpid(Some(command), WaitOptions::UNTRACED))? else {
            continue;
        };
        // The caller is in the same group, and so has had any signal of the terminal's.
        let killed = |signal: c_int| Ending::Killed { signal, tell_caller: false };
        match status.exit_status().map(Ending::Exited).or(status.terminating_signal().map(killed)) {
            Some(ending) => return Ok(ending),
            None => raise(libc::SIGSTOP)?,
        }
    }
}

impl Ending {
    /// Ends this process as the command ended, if a signal did that.
    pub fn imitate(&self) -> io::Result<()> {
        let Self::Killed { signal, .. } = *self else { return Ok(()) };
        // The command has dumped its own core.
        process::setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) })?;
        set_ignored(signal, false);
        raise(signal)
    }
}
