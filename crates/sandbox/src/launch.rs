//! What a backend is given to run a command, and what it hands back.

use std::ffi::OsString;
use std::fmt;
use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use pinfold_policy::{Facts, Policy};
use pinfold_store::{LiveRules, Log, Store};

use crate::passages::require_published_ports_free;
use crate::{Error, Inherited, Plan, Refused, Settled, system};

pub struct Launch<'a> {
    pub policy: &'a Policy,
    pub plan: &'a Plan,
    pub facts: &'a Facts,
    pub store: &'a Store,
    pub rules: &'a Arc<Mutex<LiveRules>>,
    pub log: &'a Arc<Log>,
    /// The shell line that starts the run's agent again where it left off, if it has a way to.
    pub resume: &'a dyn Fn() -> Option<String>,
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

/// What the supervisor does for the command while it runs.
#[derive(Clone, Copy, Debug)]
pub enum Service {
    GitFilter,
    Dispatcher,
    Proxy,
}

impl fmt::Display for Service {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::GitFilter => "the git filter",
            Self::Dispatcher => "the check of system calls",
            Self::Proxy => "the proxy and the ports",
        })
    }
}

impl Ending {
    /// As a shell sees it, or why the command did not start.
    pub fn status(&self) -> Result<i32, &io::Error> {
        match self {
            Self::Exited(status) => Ok(*status),
            Self::Killed { signal, .. } => Ok(128 + signal),
            Self::NotStarted(cause) => Err(cause),
        }
    }
}

pub struct Report {
    pub ending: Result<Ending, Error>,
    pub refused: Refused,
    /// What stopped before the run's end, and why. All that it would have served was refused from then on.
    pub outages: Vec<(Service, io::Error)>,
    /// Why `--trace` has seen no file or socket.
    pub untraced: Option<String>,
    pub settled: Settled,
}

impl Launch<'_> {
    /// Comes once the command runs, which keeps it off the launch's time.
    pub(crate) fn log_start(&self) {
        if self.command.is_some() {
            self.log.run_started();
        }
    }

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
            let (refused, outages, untraced, settled) = Default::default();
            Ok(Report { ending: Ok(Ending::Exited(0)), refused, outages, untraced, settled })
        }
    }
}
