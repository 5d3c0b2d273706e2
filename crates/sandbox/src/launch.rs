//! What a backend is given to run a command, and what it hands back.

use std::ffi::OsString;
use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use pinfold_policy::{Facts, Policy, Refusals};
use pinfold_store::{LiveRules, Store};

use crate::passages::require_published_ports_free;
use crate::{Error, Inherited, Plan, Settled, system};

pub struct Launch<'a> {
    pub policy: &'a Policy,
    pub plan: &'a Plan,
    pub facts: &'a Facts,
    pub store: &'a Store,
    pub rules: &'a Arc<Mutex<LiveRules>>,
    /// `None` tries the whole set-up, and starts nothing.
    pub command: Option<&'a [OsString]>,
    /// Goes to standard error just before the command starts, once no other backend can take this one's place.
    pub preamble: &'a str,
    pub inherited: Inherited,
}

#[derive(Debug)]
pub enum Ending {
    Exited(i32),
    /// `tell_caller` is set if the calling script would have had the same signal from the terminal.
    Killed {
        signal: i32,
        tell_caller: bool,
    },
    /// The sandbox was set up, but the program could not be executed in it.
    NotStarted(io::Error),
}

pub struct Report {
    pub ending: Result<Ending, Error>,
    /// What was refused while the command ran, and could not be said to it.
    pub refusals: Refusals,
    pub traffic: Traffic,
    pub settled: Settled,
}

#[derive(Default)]
pub struct Traffic {
    /// The connections that the network's mode kept from being made.
    pub refused: Refusals,
    /// Why the proxy and the ports closed before the run's end.
    pub failure: Option<io::Error>,
}

impl Launch<'_> {
    pub(crate) fn say_preamble(&self) {
        // With standard error gone there is nobody to tell.
        let _ = io::stderr().write_all(self.preamble.as_bytes());
    }
}

/// When this returns the run is over, and settled. A plan for another system can be printed, and not tried.
pub fn run(launch: &Launch<'_>) -> Result<Report, Error> {
    match launch.command {
        _ if system::AUTOMATIC.contains(&launch.policy.backend) => {
            require_published_ports_free(launch.policy)?;
            system::run(launch)
        }
        Some(_) => Err(Error::OtherSystem(launch.policy.backend)),
        None => {
            launch.say_preamble();
            let (refusals, traffic, settled) = Default::default();
            Ok(Report { ending: Ok(Ending::Exited(0)), refusals, traffic, settled })
        }
    }
}
