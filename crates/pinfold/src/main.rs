//! The `pinfold` command.
// `sys` has the entry point, and the reason.
#![cfg_attr(not(test), no_main)]

mod cli;
mod commands;
mod error;
mod output;
#[allow(unsafe_code)]
mod sys;

use pinfold_sandbox::Inherited;

use crate::cli::{Cli, Command};
use crate::error::Error;

/// pinfold itself refused or failed, where the status would otherwise be the command's own.
const RUN_FAILED: i32 = 125;
/// 1 says that it found something.
const AUDIT_FAILED: i32 = 2;
const FAILED: i32 = 1;
const BAD_USAGE: i32 = 2;

fn start() -> i32 {
    let words: Vec<_> = std::env::args_os().collect();
    let is_run = words.get(1).is_some_and(|word| word == "run");
    let is_audit = words.get(1).is_some_and(|word| word == "audit");
    let dispatch = || {
        let inherited = Inherited::take_over().map_err(Error::Start)?;
        let command = match Cli::parse_words(words) {
            Ok(command) => command,
            Err(usage) if usage.use_stderr() => {
                output::usage(&usage);
                return Ok(if is_run { RUN_FAILED } else { BAD_USAGE });
            }
            Err(help) => return output::print(help.render()).map(|()| 0),
        };
        match command {
            Command::Run(arguments) => commands::run::run(*arguments, inherited),
            Command::Review(arguments) => commands::review::run(&arguments),
            Command::Audit(arguments) => commands::audit::run(&arguments),
            Command::Clean(arguments) => commands::clean::run(&arguments),
            Command::Config(action) => commands::config::run(&action),
            Command::Completions(arguments) => commands::completions::run(&arguments),
        }
    };
    dispatch().unwrap_or_else(|error| {
        output::say(error);
        match (is_run, is_audit) {
            (true, _) => RUN_FAILED,
            (_, true) => AUDIT_FAILED,
            _ => FAILED,
        }
    })
}
