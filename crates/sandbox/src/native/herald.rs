//! Writes an explanation to the standard error of a process of the run, on the supervisor's behalf.

use std::io::{self, Write};
use std::os::fd::OwnedFd;

use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags, Signal, pidfd_getfd, pidfd_open, pidfd_send_signal};

use crate::channel::Channel;
use crate::refusals::{Answer, Tell};
use crate::sys::process::{exit, fork_into};

#[derive(Default)]
pub struct Herald {
    /// The last child that was sent.
    child: Option<OwnedFd>,
}

impl Herald {
    /// A child does it, since the command can make the write block, and init must stay free to end the run.
    pub fn announce(&mut self, tell: &Tell, line: &Channel<Answer, Tell>) {
        if let Some(child) = self.child.take() {
            // It has nearly always ended.
            let _ = pidfd_send_signal(child, Signal::KILL);
        }
        // With no answer, the supervisor says it at the end.
        let answer = |is_done| drop(line.send(&Answer::Told { number: tell.number, is_done }));
        match fork_into(0) {
            Ok(Some(child)) => self.child = pidfd_open(child, PidfdFlags::empty()).ok(),
            Ok(None) => {
                answer(write(tell).is_ok());
                exit(0)
            }
            Err(_) => answer(false),
        }
    }
}

fn write(tell: &Tell) -> io::Result<()> {
    let status = std::fs::read(format!("/proc/{}/status", tell.thread))?;
    let status = String::from_utf8_lossy(&status);
    let process =
        status.lines().find_map(|line| Pid::from_raw(line.strip_prefix("Tgid:")?.trim().parse().ok()?));
    // Opening it again through /proc could write to a file that the process may only read.
    let stream = pidfd_getfd(
        pidfd_open(process.ok_or(io::ErrorKind::NotFound)?, PidfdFlags::empty())?,
        2,
        PidfdGetfdFlags::empty(),
    )?;
    std::fs::File::from(stream).write_all(tell.text.as_bytes())
}
