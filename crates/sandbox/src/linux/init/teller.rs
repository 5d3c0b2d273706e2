//! Writes an explanation to the standard error of a process of the run, on the supervisor's behalf.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::OwnedFd;

use rustix::fs::fstat;
use rustix::process::{PidfdFlags, Signal, pidfd_open, pidfd_send_signal};
use rustix::termios::{LocalModes, tcgetattr};

use crate::linux::channel::{Answer, Channel, Hearer, Tell};
use crate::linux::places::is_same_file;
use crate::linux::processes::take_descriptor;
use crate::sys::process::{exit, fork_into};

#[derive(Default)]
pub struct Teller {
    /// The last child that was sent.
    child: Option<OwnedFd>,
}

impl Teller {
    /// A child does it, since the command can make the write block, and init must stay free to end the run.
    pub fn tell(&mut self, tell: &Tell, line: &Channel<Answer, Tell>) {
        if let Some(child) = self.child.take() {
            // It has nearly always ended.
            let _ = pidfd_send_signal(child, Signal::KILL);
        }
        // With no answer, the supervisor says it at the end.
        let answer = |to| drop(line.send(&Answer::Told { number: tell.number, to }));
        // Where Yama is on, only an ancestor may take it.
        let Ok(mut stream) = standard_error(tell.thread) else { return answer(Hearer::Nobody) };
        // A program that draws on the whole terminal has it so.
        if tcgetattr(&stream).is_ok_and(|modes| !modes.local_modes.contains(LocalModes::ICANON)) {
            return answer(Hearer::Nobody);
        }
        let is_ours = fstat(&stream).and_then(|theirs| Ok(is_same_file(&theirs, &fstat(io::stderr())?)));
        let hearer = if is_ours == Ok(true) { Hearer::User } else { Hearer::Caller };
        if hearer == Hearer::User && tell.is_known_to_user {
            return answer(hearer);
        }
        match fork_into(0) {
            Ok(Some(child)) => self.child = pidfd_open(child, PidfdFlags::empty()).ok(),
            Ok(None) => {
                answer(stream.write_all(tell.text.as_bytes()).map_or(Hearer::Nobody, |()| hearer));
                exit(0)
            }
            Err(_) => answer(Hearer::Nobody),
        }
    }
}

/// Opening it again through `/proc` could write to a file that the process may only read.
fn standard_error(thread: u32) -> io::Result<File> {
    take_descriptor(thread, 2).map(File::from)
}
