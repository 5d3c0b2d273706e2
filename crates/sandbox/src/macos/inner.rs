//! The first program under the profile. Through it the supervisor tells a failure of `sandbox-exec` from the
//! command's own, and passes the variables that macOS would take from a system program.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::process::Command;

use pinfold_policy::RealPath;
use serde::{Deserialize, Serialize};

use super::own_run;
use crate::error::Phase;
use crate::sys::inherited::inherit;
use crate::sys::macos::{close_at_exec, execute};
use crate::{Failure, Inherited, Launch};

pub const INNER_STAGE: &str = "--as-stage-under-seatbelt";

#[derive(Serialize, Deserialize)]
pub(super) struct Brief {
    id: u32,
    command: Option<Vec<OsString>>,
    environment: Vec<(OsString, OsString)>,
    working_directory: RealPath,
    inherited: Inherited,
}

/// `Ok` is sent just before the exec, so only the last counts.
type Reply = Result<(), Failure>;

impl Brief {
    pub fn new(launch: &Launch<'_>, id: u32) -> Self {
        Self {
            id,
            command: launch.command.map(Vec::from),
            environment: launch.plan.environment(launch.policy).clone().into_iter().collect(),
            working_directory: launch.policy.working_directory.clone(),
            inherited: launch.inherited,
        }
    }

    /// Returns once the command has started, or cannot. `None` if the inner stage never answered.
    pub fn hand_over(&self, mut line: UnixStream) -> Option<Reply> {
        line.write_all(&serde_json::to_vec(self).ok()?).ok()?;
        line.shutdown(Shutdown::Write).ok()?;
        serde_json::Deserializer::from_reader(line).into_iter().map_while(Result::ok).last()
    }

    fn prepare(&self) -> Reply {
        std::env::set_current_dir(&self.working_directory)
            .map_err(Phase::Enter.failed_at(&self.working_directory))?;
        close_the_rest_at_exec().map_err(Phase::Supervise.failed())
    }
}

/// `argument` is the number of the line to the supervisor.
pub fn inner_stage(argument: Option<&OsString>) -> io::Result<()> {
    let number =
        argument.and_then(|number| number.to_str()?.parse().ok()).ok_or(io::ErrorKind::InvalidInput)?;
    let (mut line, mut text) = (UnixStream::from(inherit(number)?), Vec::new());
    line.read_to_end(&mut text)?;
    let brief: Brief = serde_json::from_slice(&text)?;
    // Without the sign, the gate inside would read no rules, and the run's processes could not be found.
    if own_run() != Some(brief.id) {
        return Err(io::Error::other("this process does not show the run's profile, so nothing was started"));
    }
    let mut reply = |reply: &Reply| line.write_all(&serde_json::to_vec(reply)?);
    let prepared = brief.prepare();
    reply(&prepared)?;
    let (Ok(()), Some([program, arguments @ ..])) = (prepared, brief.command.as_deref()) else {
        return Ok(());
    };
    let mut command = Command::new(program);
    let error = execute(command.args(arguments).env_clear().envs(brief.environment), brief.inherited);
    reply(&Err(Phase::Execute.failed()(error)))
}

/// The profile is asked when a file is opened, and not when a descriptor is used.
fn close_the_rest_at_exec() -> io::Result<()> {
    for entry in std::fs::read_dir("/dev/fd")? {
        let number = entry?.file_name().to_str().and_then(|name| name.parse().ok());
        number.filter(|number| *number > 2).map_or(Ok(()), close_at_exec)?;
    }
    Ok(())
}
