//! Explains a refusal at once.
//!
//! A refusal is said on the standard error of the process that met it. That is where an agent reads it, and
//! pinfold's own would garble the agent's screen. What cannot be said there is kept for the end of the run.

use std::net::SocketAddr;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use pinfold_policy::git::Objection;
use pinfold_policy::{Cause, Refusal, Refusals, Topic};
use rustix::process::Pid;

use super::channel::{Answer, Channel, Hearer, Tell};
use super::processes::number_inside;
use super::sockets;
use crate::witness::Witness;

/// The process waits this long for its explanation, so that it comes before its own complaint.
const PATIENCE: Duration = Duration::from_millis(500);
/// One write of this much to a pipe is whole.
const MOST_BYTES: usize = 4000;
/// For the process behind a refused connection.
const MOST_SEARCHES: u64 = 1000;

pub struct Sink {
    pub witness: Witness,
    init: Pid,
    searches: AtomicU64,
    inner: Mutex<Inner>,
}

struct Inner {
    line: Channel<Tell, Answer>,
    count: u64,
    last: Option<(u32, Refusal)>,
    hooks: Refusals,
    /// Those that the user has seen.
    hosts: Refusals,
}

impl Sink {
    pub fn new(line: Channel<Tell, Answer>, init: Pid, witness: Witness) -> Self {
        let inner = Mutex::new(Inner {
            line,
            count: 0,
            last: None,
            hooks: Refusals::default(),
            hosts: Refusals::default(),
        });
        Self { witness, init, searches: AtomicU64::new(0), inner }
    }

    /// `thread` is its number in the run's namespace. Without one, the refusal is kept for the end.
    pub fn refuse(&self, refusal: Refusal, thread: Option<u32>) {
        self.witness.note(&refusal);
        let Some(thread) = thread else { return self.witness.tell_at_exit(refusal) };
        let mut inner = self.inner.lock().unwrap_or_else(PoisonError::into_inner);
        let is_host = refusal.topic() == Topic::Host;
        // One line does for a program that goes through a folder, or tries again.
        let is_like =
            |last: &Refusal| last.origin == refusal.origin && (!is_host || last.mend == refusal.mend);
        if inner.last.as_ref().is_some_and(|last| last.0 == thread && is_like(&last.1)) {
            return;
        }
        // Git LFS tries to install its hooks each time that it starts.
        if refusal.origin == Cause::Git(Objection::Hook) {
            if inner.hooks.holds(&refusal) {
                return;
            }
            inner.hooks.push(refusal.clone());
        }
        match inner.tell(&refusal, thread) {
            Hearer::User if is_host => {
                inner.hosts.push(refusal.clone());
            }
            Hearer::Nobody => self.witness.tell_at_exit(refusal.clone()),
            // Only the user can allow a host, and an agent may not pass that on.
            Hearer::Caller if is_host => self.witness.tell_at_exit(refusal.clone()),
            Hearer::Caller | Hearer::User => {}
        }
        inner.last = Some((thread, refusal));
    }

    /// For the process that has this end of a connection to the proxy.
    pub fn refuse_client(&self, refusal: Refusal, client: SocketAddr) {
        // Finding it takes a look at every process, which a flood must not get.
        let is_flood = self.searches.fetch_add(1, Ordering::Relaxed) >= MOST_SEARCHES;
        let process = if is_flood { None } else { sockets::owner_of_connection(client, self.init) };
        self.refuse(
            refusal,
            process.and_then(|process| number_inside(process.as_raw_pid() as u32, self.init)),
        );
    }
}

impl Inner {
    fn tell(&mut self, refusal: &Refusal, thread: u32) -> Hearer {
        self.count += 1;
        let mut text = format!("pinfold: {refusal}");
        while text.len() > MOST_BYTES {
            text.pop();
        }
        let is_known_to_user = self.hosts.holds(refusal);
        if self.line.send(&Tell { number: self.count, thread, text: text + "\n", is_known_to_user }).is_err()
        {
            return Hearer::Nobody;
        }
        while self.line.has_news_within(PATIENCE) {
            match self.line.receive() {
                Ok(Some(Answer::Told { number, to })) if number == self.count => return to,
                // An earlier one, that came late.
                Ok(Some(_)) => {}
                _ => break,
            }
        }
        Hearer::Nobody
    }
}
