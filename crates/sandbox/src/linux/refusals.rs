//! The one sink for what is refused while the command runs.
//!
//! A refusal is said on the standard error of the process that met it. That is where an agent reads it, and
//! pinfold's own would garble the agent's screen. What cannot be said there is kept for the end of the run.

use std::io;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use pinfold_policy::git::Objection;
use pinfold_policy::{Cause, Refusal, Refusals};
use rustix::io::Errno;
use serde::{Deserialize, Serialize};

use crate::linux::channel::Channel;

/// The process waits this long for its explanation, so that it comes before its own complaint.
const PATIENCE: Duration = Duration::from_millis(500);
/// One write of this much to a pipe is whole.
const MOST_BYTES: usize = 4000;

/// Why a service does not do what a process has asked.
#[derive(Debug)]
pub enum Fault {
    Os(Errno),
    Refused(Refusal),
}

impl From<Errno> for Fault {
    fn from(errno: Errno) -> Self {
        Self::Os(errno)
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::Os(Errno::from_io_error(&error).unwrap_or(Errno::IO))
    }
}

pub type Result<T> = std::result::Result<T, Fault>;

/// Asks init to write `text` for the thread with this number in the run's namespace.
#[derive(Debug, Serialize, Deserialize)]
pub struct Tell {
    pub number: u64,
    pub thread: u32,
    pub text: String,
}

/// What init sends on the services' own line.
#[derive(Debug, Serialize, Deserialize)]
pub enum Answer {
    /// Comes with the FUSE device of this scope.
    Device(usize),
    Told {
        number: u64,
        is_done: bool,
    },
}

pub struct Sink(Mutex<Inner>);

struct Inner {
    line: Channel<Tell, Answer>,
    count: u64,
    last: Option<(u32, Refusal)>,
    hooks: Refusals,
    untold: Refusals,
}

impl Sink {
    pub fn new(line: Channel<Tell, Answer>) -> Self {
        Self(Mutex::new(Inner {
            line,
            count: 0,
            last: None,
            hooks: Refusals::default(),
            untold: Refusals::default(),
        }))
    }

    pub fn refuse(&self, refusal: Refusal, thread: u32) {
        let mut inner = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        // One line does for a program that goes through a folder.
        if inner.last.as_ref().is_some_and(|last| last.0 == thread && last.1.origin == refusal.origin) {
            return;
        }
        // Git LFS tries to install its hooks each time that it starts.
        if refusal.origin == Cause::Git(Objection::Hook) {
            if inner.hooks.iter().any(|told| *told == refusal) {
                return;
            }
            inner.hooks.push(refusal.clone());
        }
        if !inner.tell(&refusal, thread) {
            inner.untold.push(refusal.clone());
        }
        inner.last = Some((thread, refusal));
    }

    /// For the end of the run, where init is in no state to pass it on.
    pub fn keep(&self, refusal: Refusal) {
        let untold = &mut self.0.lock().unwrap_or_else(PoisonError::into_inner).untold;
        // A search of PATH can meet one rule in several folders.
        if !untold.iter().any(|kept| kept.origin == refusal.origin) {
            untold.push(refusal);
        }
    }

    pub fn take_untold(&self) -> Refusals {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner).untold)
    }
}

impl Inner {
    fn tell(&mut self, refusal: &Refusal, thread: u32) -> bool {
        self.count += 1;
        let mut text = format!("pinfold: {refusal}");
        while text.len() > MOST_BYTES {
            text.pop();
        }
        if self.line.send(&Tell { number: self.count, thread, text: text + "\n" }).is_err() {
            return false;
        }
        while self.line.has_news_within(PATIENCE) {
            match self.line.receive() {
                Ok(Some(Answer::Told { number, is_done })) if number == self.count => return is_done,
                // An earlier one, that came late.
                Ok(Some(_)) => {}
                _ => break,
            }
        }
        false
    }
}
