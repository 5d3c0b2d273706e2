//! How the steps went, and what those that succeeded have promised.

use std::collections::BTreeMap;
use std::os::unix::process::ExitStatusExt;
use std::process::Output;
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use crate::kills::Kill;
use crate::steps::{Promise, Step};

#[derive(Default)]
pub struct Tally(Mutex<Counts>);

#[derive(Default)]
pub struct Counts {
    pub promises: Vec<Promise>,
    pub faults: Vec<String>,
    steps: BTreeMap<&'static str, usize>,
    /// Those that came in time to end their step.
    kills: BTreeMap<String, usize>,
    /// Of the last step of each kind that no kill was meant for.
    times: BTreeMap<&'static str, Duration>,
}

impl Tally {
    pub fn counts(&self) -> MutexGuard<'_, Counts> {
        self.0.lock().unwrap()
    }

    pub fn usual_time(&self, kind: &str) -> Duration {
        self.counts().times.get(kind).copied().unwrap_or_default()
    }

    pub fn fault(&self, fault: String) {
        self.counts().faults.push(fault);
    }

    pub fn judge(&self, step: &Step, kill: Option<Kill>, output: &Output, time: Duration) {
        let counts = &mut *self.counts();
        *counts.steps.entry(step.kind).or_default() += 1;
        let said = String::from_utf8_lossy(&output.stderr);
        let has_ended_well = output.status.code().is_some_and(|code| step.statuses.contains(&code));
        let fatal = kill.filter(|kill| output.status.signal() == Some(kill.signal.as_raw()));
        // What pinfold fails to do after the command has ended does not change the status.
        if !has_ended_well && fatal.is_none() || said.contains("pinfold: cannot") {
            let Step { words, statuses, .. } = step;
            counts.faults.push(format!("{words:?}, {kill:?}: {} for {statuses:?}: {said}", output.status));
        } else if let Some(kill) = fatal {
            *counts.kills.entry(kill.name()).or_default() += 1;
        } else {
            counts.promises.extend_from_slice(&step.promises);
        }
        if kill.is_none() {
            counts.times.insert(step.kind, time);
        }
    }

    pub fn print(&self) {
        let counts = self.counts();
        counts.steps.iter().for_each(|(kind, count)| println!("{count:6} {kind}"));
        counts.kills.iter().for_each(|(kind, count)| println!("{count:6} ended by {kind}"));
    }
}
