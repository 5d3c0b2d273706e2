//! A dry run of one backend in a subprocess, whose failure comes back as data.

use std::ffi::OsString;
use std::process::Output;

use pinfold_policy::text::shown;
use pinfold_policy::{Backend, GitFilter, Guarantees};
use pinfold_sandbox::{Error as SandboxError, Inherited, Machine};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::ground::Ground;
use crate::commands::plan::git_filter;
use crate::error::Error;
use crate::launcher::Launcher;
use crate::output;
use crate::run_flags::RunFlags;

pub const ERRAND: &str = "--as-set-up-for-doctor";

#[derive(Serialize, Deserialize)]
pub struct Working {
    pub git_filter: GitFilter,
    pub guarantees: Guarantees,
}

#[derive(Serialize, Deserialize)]
pub struct Broken {
    pub cause: Cause,
    pub problem: String,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Cause {
    NoLandlock,
    NoBubblewrap,
    MaskedProc,
    /// Or the mounts in them.
    NoNamespaces,
    /// Its message has the way out.
    Other,
}

/// `words` are run flags. Prints what [`try_backend`] returns.
pub fn carry_out(words: &[OsString]) -> Result<i32, Error> {
    let inherited = Inherited::take_over().map_err(Error::Start)?;
    let flags = RunFlags::parse(words).map_err(|_| Error::BadErrand)?;
    let outcome = rehearse(&flags, inherited).map_err(|error| {
        let cause = match &error {
            Error::Sandbox(SandboxError::NoLandlock { .. }) => Cause::NoLandlock,
            Error::Sandbox(SandboxError::NoBubblewrap) => Cause::NoBubblewrap,
            Error::Sandbox(error) if error.is_for_masked_proc() => Cause::MaskedProc,
            Error::Sandbox(error) if error.is_host_refusal() => Cause::NoNamespaces,
            _ => Cause::Other,
        };
        Broken { cause, problem: error.to_string() }
    });
    output::print_json(&json!(outcome)).map(|()| 0)
}

fn rehearse(flags: &RunFlags, inherited: Inherited) -> Result<Working, Error> {
    let (policy, plan) = Launcher::new(&Machine::observe()?, flags, &[])?.rehearse(inherited)?;
    Ok(Working { git_filter: git_filter(&policy), guarantees: plan.guarantees })
}

pub fn try_backend(backend: Backend, ground: &Ground) -> Result<Result<Working, Broken>, Error> {
    let mut command = ground.command(&ground.program);
    let output =
        command.args([ERRAND, "--backend", &backend.to_string()]).output().map_err(Error::NoTrial)?;
    Ok(serde_json::from_slice(&output.stdout).unwrap_or_else(|_| Err(Broken::of(&output))))
}

impl Broken {
    /// A subprocess that ended in no way that it is meant to.
    pub fn of(output: &Output) -> Self {
        let said = String::from_utf8_lossy(&output.stderr);
        Self {
            cause: Cause::Other,
            problem: format!("a trial ended with {}: {}", output.status, shown(said.trim())),
        }
    }
}
