//! The `pinfold` command.
// `sys` has the entry point, and the reason.
#![cfg_attr(not(test), no_main)]

mod agent_hook;
mod cli;
mod commands;
mod errands;
mod error;
mod gate;
mod launcher;
mod output;
mod run_flags;
#[allow(unsafe_code)]
mod sys;

use pinfold_sandbox::{Inherited, inside};

use crate::cli::{Cli, Command, Config, Hook, Rules};
use crate::error::Error;

/// pinfold itself refused or failed, where the status would otherwise be the command's own.
const RUN_FAILED: i32 = 125;
/// For a command whose 1 is an answer: `audit` has found something, or a key of the config is not set.
const NO_ANSWER: i32 = 2;
/// 1 would say that a person's yes is enough, and from a hook it would let the call run.
const DENIED: i32 = 2;
const FAILED: i32 = 1;
const BAD_USAGE: i32 = 2;

fn start() -> i32 {
    let words: Vec<_> = std::env::args_os().collect();
    let first = words.get(1).and_then(|word| word.to_str());
    if let Some(errand) = first.and_then(errands::named) {
        return errand(&words[2..]).map_err(output::say).unwrap_or(RUN_FAILED);
    }
    let on_failure = match first {
        Some("run") => Some(RUN_FAILED),
        Some("task") if words.get(2).is_some_and(|word| word == "start" || word == "resume") => {
            Some(RUN_FAILED)
        }
        Some("audit" | "config") => Some(NO_ANSWER),
        Some("check") => Some(DENIED),
        Some("hook") if !words.get(2).is_some_and(|word| word == "install" || word == "uninstall") => {
            Some(DENIED)
        }
        _ => None,
    };
    let dispatch = || {
        let inherited = Inherited::take_over().map_err(Error::Start)?;
        let command = match Cli::parse_words(words) {
            Ok(command) => command,
            Err(usage) if usage.use_stderr() => {
                output::usage(&usage);
                return Ok(on_failure.unwrap_or(BAD_USAGE));
            }
            Err(help) => return output::print(help.render()).map(|()| 0),
        };
        refuse_inside(&command)?;
        match command {
            Command::Run(arguments) => commands::run::run(*arguments, inherited),
            Command::Why(arguments) => commands::why::run(&arguments, inherited),
            Command::Allow(flags) => commands::allow::run(&flags, inherited),
            Command::Log(arguments) => commands::log::run(&arguments),
            Command::Review(arguments) => commands::review::run(&arguments),
            Command::Doctor(arguments) => commands::doctor::run(&arguments),
            Command::Audit(arguments) => commands::audit::run(&arguments),
            Command::Clean(arguments) => commands::clean::run(&arguments),
            Command::Check(arguments) => commands::check::run(&arguments),
            Command::Rules(action) => commands::rules::run(&action),
            Command::Hook(arguments) => commands::hook::run(&arguments),
            Command::Config(action) => commands::config::run(&action),
            Command::Task(action) => commands::task::run(action, inherited),
            Command::Completions(arguments) => commands::completions::run(&arguments),
        }
    };
    dispatch().unwrap_or_else(|error| {
        output::say(error);
        on_failure.unwrap_or(FAILED)
    })
}

/// Inside a run pinfold's files would be sought in the private home, and these commands would only seem to work.
fn refuse_inside(command: &Command) -> Result<(), Error> {
    let what = match command {
        Command::Run(_)
        | Command::Why(_)
        | Command::Audit(_)
        | Command::Check(_)
        | Command::Rules(Rules::List { .. })
        | Command::Hook(Hook { action: None, .. })
        | Command::Config(Config::Path)
        | Command::Completions(_) => return Ok(()),
        Command::Allow(_) => "allow anything",
        Command::Log(_) => "read the log",
        Command::Review(_) => "review what runs have left",
        Command::Doctor(_) => "examine the host",
        Command::Clean(_) => "clean",
        Command::Rules(_) => "change the rules",
        Command::Hook(_) => "change an agent's hook",
        Command::Config(Config::Get { .. }) => "read the config",
        Command::Config(Config::Set { .. }) => "change the config",
        Command::Task(_) => "use tasks",
    };
    if inside::is_inside() { Err(Error::Inside(what)) } else { Ok(()) }
}
