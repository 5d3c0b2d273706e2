//! How an agent is made to ask this pinfold, for good or for one run.

use std::ffi::OsString;
use std::path::Path;

use pinfold_gate::Agent;
use pinfold_gate::hook::{self, Launcher};
use pinfold_policy::profile::Profile;
use pinfold_sandbox::Machine;
use pinfold_store::Store;

use crate::error::Error;

pub fn launcher(agent: Agent, store: &Store) -> Result<Launcher, Error> {
    let text = |path: &Path| path.to_str().map(String::from).ok_or_else(|| Error::NotText(path.into()));
    let program = text(&std::env::current_exe().map_err(Error::NoProgram)?)?;
    Ok(Launcher { agent, program, config_home: text(store.config_home())? })
}

/// Has the profile's agent ask the gate in this run, with nothing installed, and tells it that it is confined.
pub fn add_for_run(
    profile: &mut Profile,
    command: &mut Vec<OsString>,
    is_task: bool,
    machine: &Machine,
) -> Result<(), Error> {
    let command = profile.takes_flags(command).then_some(command);
    let Some(agent) = &mut profile.agent else { return Ok(()) };
    let Some(kind) = hook::asked_as(agent) else { return Ok(()) };
    let launcher = launcher(kind, &machine.store)?;
    let briefing = (agent.told != Some(false))
        .then(|| hook::briefing(&launcher, machine.facts.variable("PATH"), is_task));
    hook::add_for_one_run(&launcher, briefing, agent, command).map_err(Error::NoPlaceForHook)
}
