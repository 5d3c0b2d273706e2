//! Finds a run's processes by their profile, which neither a new session nor a new parent changes, and ends them.

use std::io::{self, PipeWriter};
use std::time::Duration;

use rustix::fs::{Mode, OFlags};
use rustix::io::retry_on_intr;
use rustix::process::{Pid, Signal, WaitOptions, getpid, kill_process, setsid, waitpid};
use rustix::stdio::{dup2_stderr, dup2_stdin, dup2_stdout};

use crate::Error;
use crate::error::Phase;
use crate::seatbelt::sign;
use crate::sys::macos::{all_processes, fork, may_look_up};

const MOST_SEARCHES: usize = 1000;
const TIME_TO_DIE: Duration = Duration::from_millis(2);

fn run_of(process: Pid) -> Option<u32> {
    sign::read(|service| may_look_up(process, service))
}

/// The id of the run that this process is inside.
pub(crate) fn own_run() -> Option<u32> {
    run_of(getpid())
}

pub(super) fn end_all(id: u32) -> Result<(), Error> {
    for _ in 0..MOST_SEARCHES {
        let mut has_found = false;
        for process in all_processes().map_err(Phase::Supervise.failed())? {
            if run_of(process) == Some(id) {
                // If it is not gone, the next search finds it again.
                let _ = kill_process(process, Signal::KILL);
                has_found = true;
            }
        }
        if !has_found {
            return Ok(());
        }
        std::thread::sleep(TIME_TO_DIE);
    }
    Err(Error::Outlived)
}

/// A process that ends the run when the supervisor has gone. It shares the lock on the run's record until then, so
/// that no other pinfold settles too early.
pub(super) struct Keeper {
    process: Pid,
    _line: PipeWriter,
}

impl Keeper {
    pub fn start(id: u32) -> io::Result<Self> {
        let (mut reader, writer) = io::pipe()?;
        let null = rustix::fs::open("/dev/null", OFlags::RDWR | OFlags::CLOEXEC, Mode::empty())?;
        let mut line = Some(writer);
        let process = fork(|| {
            line = None;
            // A signal to the caller's group must not reach it, and no reader of the streams wait for it. Whatever
            // fails here, there is nobody to tell, and the run must still end.
            let _ = (setsid(), dup2_stdin(&null), dup2_stdout(&null), dup2_stderr(&null));
            let _ = io::copy(&mut reader, &mut io::sink());
            let _ = end_all(id);
        })?;
        Ok(Self { process, _line: line.ok_or(io::ErrorKind::BrokenPipe)? })
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        // It is our child, and not yet reaped, so neither call can fail.
        let _ = kill_process(self.process, Signal::KILL);
        let _ = retry_on_intr(|| waitpid(Some(self.process), WaitOptions::empty()));
    }
}
