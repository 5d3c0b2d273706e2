//! A dry run of one backend in a subprocess, whose failure comes back as data.

use std::ffi::OsString;
use std::process::Output;

use pinfold_policy::text::shown;
use pinfold_policy::{Backend, Guarantee, Guarantees, Level};
use pinfold_sandbox::{Error as SandboxError, Inherited};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::ground::Ground;
use crate::cli::{Cli, Command};
use crate::error::Error;
use crate::output;

pub const ERRAND: &str = "--as-set-up-for-doctor";

pub struct Working {
    pub git_filter: String,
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

/// Prints the plan, or a [`Broken`].
pub fn carry_out(words: &[OsString]) -> Result<i32, Error> {
    let inherited = Inherited::take_over().map_err(Error::Start)?;
    let run = ["pinfold", "run", "--dry-run", "--json", "--backend"].map(OsString::from);
    let Ok(Command::Run(arguments)) = Cli::parse_words([&run, words].concat()) else {
        return Err(Error::BadErrand);
    };
    crate::commands::run::run(*arguments, inherited).or_else(|error| {
        let cause = match &error {
            Error::Sandbox(SandboxError::NoLandlock { .. }) => Cause::NoLandlock,
            Error::Sandbox(SandboxError::NoBubblewrap) => Cause::NoBubblewrap,
            Error::Sandbox(error) if error.is_for_masked_proc() => Cause::MaskedProc,
            Error::Sandbox(error) if error.is_host_refusal() => Cause::NoNamespaces,
            _ => Cause::Other,
        };
        output::print_json(&json!(Broken { cause, problem: error.to_string() })).map(|()| 1)
    })
}

pub fn try_backend(backend: Backend, ground: &Ground) -> Result<Result<Working, Broken>, Error> {
    let mut command = ground.command(&ground.program);
    let output = command.args([ERRAND, &backend.to_string()]).output().map_err(Error::NoTrial)?;
    let printed: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    Ok(Working::from_plan(&printed)
        .ok_or_else(|| Broken::deserialize(printed).unwrap_or_else(|_| Broken::of(&output))))
}

impl Working {
    fn from_plan(plan: &Value) -> Option<Self> {
        let mut guarantees = Guarantees::default();
        for guarantee in Guarantee::ALL {
            let name = guarantee.to_string();
            let levels = [Level::Enforced, Level::Partial, Level::None];
            let level = levels.into_iter().find(|level| plan["guarantees"][&name] == json!(level))?;
            for reason in plan["shortfalls"][&name].as_array().into_iter().flatten() {
                guarantees.lower(guarantee, level, reason.as_str()?);
            }
        }
        Some(Self { git_filter: plan["git_filter"].as_str()?.to_owned(), guarantees })
    }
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
