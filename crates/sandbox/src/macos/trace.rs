//! `--trace`, from the system log.

use std::io::{self, BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::machine::Files;
use crate::seatbelt::denials;
use crate::witness::Witness;
use crate::{Explainer, Launch};

/// Never by PATH: a run could have written there.
const LOG: &str = "/usr/bin/log";
/// The log learns of a denial a moment after the command.
const DELAY: Duration = Duration::from_millis(500);

/// Comes when the run has no process left.
pub(super) fn read_denials(
    launch: &Launch<'_>,
    id: u32,
    elapsed: Duration,
    witness: &Witness,
) -> io::Result<()> {
    let explainer = Explainer::new(launch.policy, launch.plan, Some(Files::new(launch.store)));
    std::thread::sleep(DELAY);
    let mut log = Command::new(LOG);
    log.args(denials::arguments(id, elapsed)).env_clear().current_dir("/");
    let mut log = log.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    for line in log.stdout.take().into_iter().flat_map(|output| BufReader::new(output).split(b'\n')) {
        if let Some((path, attempt)) = denials::parse(&line?, id) {
            witness.observe(&explainer.sight(None), &path, attempt, false);
        }
    }
    let status = log.wait()?;
    if status.success() { Ok(()) } else { Err(io::Error::other(format!("{LOG} ended with {status}"))) }
}
