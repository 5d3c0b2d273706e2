//! One file for each subcommand.

pub mod audit;
pub mod clean;
pub mod completions;
pub mod config;
mod plan;
pub mod review;
pub mod run;

use std::path::Path;

use pinfold_policy::{RealPath, Resolver, find_project};
use pinfold_sandbox::{Machine, settle_abandoned};
use pinfold_store::ProjectState;

use crate::cli::ProjectFlag;
use crate::error::Error;
use crate::output;

/// Looks at the machine, and settles any run whose pinfold was killed.
fn begin() -> Result<Machine, Error> {
    let machine = Machine::observe()?;
    output::report(&settle_abandoned(&machine.store)?);
    Ok(machine)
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
