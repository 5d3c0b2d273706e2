//! One file for each subcommand.

pub mod allow;
pub mod audit;
pub mod check;
pub mod clean;
pub mod completions;
pub mod config;
pub mod doctor;
pub mod guarantees;
pub mod hook;
pub mod log;
mod plan;
pub mod review;
pub mod rules;
pub mod run;
pub mod task;
pub mod why;

use std::path::{Path, PathBuf};

use pinfold_policy::{RealPath, Resolver, find_project};
use pinfold_sandbox::{Machine, home_directory, settle_abandoned};
use pinfold_store::{ProjectState, Store};

use crate::error::Error;
use crate::output;
use crate::run_flags::ProjectFlag;

/// Looks at the machine, and settles any run whose pinfold was killed.
fn begin() -> Result<Machine, Error> {
    let machine = Machine::observe()?;
    output::report(&settle_abandoned(&machine.store)?);
    Ok(machine)
}

/// The same for a command that needs only the store and home.
fn begin_with_store() -> Result<(Store, PathBuf), Error> {
    let variables = std::env::vars_os().collect();
    let home = home_directory(&variables)?;
    let store = Store::locate(&home, &variables);
    output::report(&settle_abandoned(&store)?);
    Ok((store, home))
}

fn project_state(machine: &Machine, flag: &ProjectFlag) -> Result<ProjectState, Error> {
    let project = find_project(flag.folder.as_deref(), &machine.facts, &Resolver::new(&machine.files))?;
    Ok(machine.store.project(project.identity()))
}

fn real_path(machine: &Machine, path: &Path) -> Result<RealPath, Error> {
    let unreachable = |source| pinfold_policy::Error::Unreachable { path: path.to_owned(), source };
    Ok(Resolver::new(&machine.files)
        .resolve(&machine.facts.working_directory.join(path))
        .map_err(unreachable)?
        .path)
}
