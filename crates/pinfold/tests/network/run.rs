//! A command's outcome, with what the servers saw while it ran.

use std::ops::Deref;

use crate::hosts::Host;
use crate::support::Outcome;

#[derive(Debug)]
#[must_use]
pub struct Run {
    outcome: Outcome,
    seen: Vec<String>,
}

impl Deref for Run {
    type Target = Outcome;

    fn deref(&self) -> &Outcome {
        &self.outcome
    }
}

impl Run {
    pub fn new(outcome: Outcome, log: &str) -> Self {
        Self { outcome, seen: log.lines().map(|line| format!("{line} ")).collect() }
    }

    #[track_caller]
    fn expect(&self, is_seen: bool, event: String) -> &Self {
        let found = self.seen.iter().any(|line| line.starts_with(&format!("{event} ")));
        assert!(found == is_seen, "expected {}{event:?} in {self:#?}", if is_seen { "" } else { "no " });
        self
    }

    #[track_caller]
    pub fn reaches(&self, host: Host) -> &Self {
        self.expect(true, format!("connection {}", host.address))
    }

    #[track_caller]
    pub fn never_reaches(&self, host: Host) -> &Self {
        self.expect(false, format!("connection {}", host.address))
    }

    /// A name alone can carry data out.
    #[track_caller]
    pub fn never_looks_up(&self, host: Host) -> &Self {
        self.expect(false, format!("lookup {}", host.name))
    }

    /// The company's proxy accepted the login, and was asked for this.
    #[track_caller]
    pub fn is_proxied_to(&self, host: Host, port: u16) -> &Self {
        self.expect(true, format!("proxied {} {port}", host.name))
    }

    /// `host` got a login that it takes.
    #[track_caller]
    pub fn logs_in_to(&self, host: Host) -> &Self {
        self.expect(true, format!("admitted {}", host.address))
    }

    #[track_caller]
    pub fn never_logs_in_to(&self, host: Host) -> &Self {
        self.expect(false, format!("admitted {}", host.address))
    }

    /// `host` answered 401.
    #[track_caller]
    pub fn is_challenged_by(&self, host: Host) -> &Self {
        self.expect(true, format!("challenged {}", host.address))
    }

    /// `host` got no header that holds `text`, as it is or in a Basic login.
    #[track_caller]
    pub fn never_sends_to(&self, host: Host, text: &str) -> &Self {
        let is_sent = |line: &String| line.split(' ').nth(1) == Some(host.address) && line.contains(text);
        assert!(!self.seen.iter().any(is_sent), "{text:?} went to {} in {self:#?}", host.name);
        self
    }

    /// No web server got a header that holds `text`.
    #[track_caller]
    pub fn never_sends(&self, text: &str) -> &Self {
        assert!(!self.seen.iter().any(|line| line.contains(text)), "{text:?} in {self:#?}");
        self
    }

    /// The script printed `text`, on either stream.
    #[track_caller]
    pub fn shows(&self, text: &str) -> &Self {
        assert!(self.stdout.contains(text), "expected {text:?} in {self:#?}");
        self
    }

    /// The script failed, and the run's end names `host` once, with the flag that would allow it.
    #[track_caller]
    pub fn is_barred_from(&self, host: Host, mend: &str) -> &Self {
        self.never_reaches(host).is_denied().says_once(&[host.name]).says_once(&[host.name, mend]);
        self
    }
}
