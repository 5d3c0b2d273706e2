//! Signals for pinfold, or for its command, part of the way through a step.

use std::fs;
use std::process::Child;
use std::time::{Duration, Instant};

use fastrand::Rng;
use rustix::process::{Pid, Signal, kill_process};

use crate::steps::SCRIPT_START;

const GLANCE: Duration = Duration::from_millis(2);

#[derive(Clone, Copy, Debug)]
pub struct Kill {
    pub signal: Signal,
    pub is_for_command: bool,
    /// As a share of the time that such a step takes, which depends on the load.
    moment: f64,
}

impl Kill {
    pub fn choose(random: &mut Rng, has_command: bool) -> Self {
        let signal = if random.bool() { Signal::KILL } else { Signal::TERM };
        Self { signal, is_for_command: random.u8(..3) == 0 && has_command, moment: random.f64() }
    }

    pub fn name(&self) -> String {
        let signal = if self.signal == Signal::KILL { "SIGKILL" } else { "SIGTERM" };
        format!("{signal} of {}", if self.is_for_command { "the command" } else { "pinfold" })
    }

    /// A command that has not started by the moment gets the signal when it has.
    pub fn deliver(&self, pinfold: &mut Child, usual_time: Duration) {
        let (own, start) = (Pid::from_child(pinfold), Instant::now());
        std::thread::sleep(usual_time.mul_f64(self.moment));
        while pinfold.try_wait().unwrap().is_none() && start.elapsed() < crate::worker::PATIENCE {
            if let Some(target) = if self.is_for_command { command_below(own) } else { Some(own) } {
                // It may just have ended.
                let _ = kill_process(target, self.signal);
                return;
            }
            std::thread::sleep(GLANCE);
        }
    }
}

fn command_below(parent: Pid) -> Option<Pid> {
    let id = parent.as_raw_pid();
    let children = fs::read_to_string(format!("/proc/{id}/task/{id}/children")).ok()?;
    children.split_whitespace().find_map(|child| {
        let words = fs::read_to_string(format!("/proc/{child}/cmdline")).ok()?;
        let child = Pid::from_raw(child.parse().ok()?)?;
        if words.starts_with(&format!("sh\0-c\0{SCRIPT_START}")) { Some(child) } else { command_below(child) }
    })
}
