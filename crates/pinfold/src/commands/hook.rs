//! `pinfold hook`

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use pinfold_gate::hook::{self, Answer, Payload};
use pinfold_gate::{Agent, Question};
use pinfold_policy::RealPath;
use pinfold_policy::text::shown;
use pinfold_sandbox::working_directory;
use pinfold_store::{Store, hook_caveats, install_hook, uninstall_hook};

use crate::agent_hook::launcher;
use crate::cli::{Hook, HookAction};
use crate::error::Error;
use crate::gate;
use crate::output::{self, say};

pub fn run(arguments: &Hook) -> Result<i32, Error> {
    match (&arguments.action, arguments.agent) {
        (Some(HookAction::Install { agent }), _) => install(*agent).map(|()| 0),
        (Some(HookAction::Uninstall { agent }), _) => uninstall(*agent).map(|()| 0),
        (None, Some(agent)) => answer(agent),
        (None, None) => unreachable!("the parser asks for an agent or an action"),
    }
}

fn answer(agent: Agent) -> Result<i32, Error> {
    let mut bytes = Vec::with_capacity(1 << 12);
    io::stdin().take(hook::MOST_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(Error::NoPayload)?;
    let Payload { call, working_directory: named, start, sender } = Payload::parse(agent, &bytes)?;
    // The payload's folder follows Claude Code's `cd` and Codex's `workdir`, and the project must not.
    let start = match sender {
        Some(Agent::Claude) => std::env::var_os("CLAUDE_PROJECT_DIR")
            .filter(|start| Path::new(start).is_absolute())
            .map(RealPath::assume),
        Some(Agent::Codex) if start.is_none() && call.line.is_some() => Some(working_directory()?),
        _ => start,
    };
    let question = Question {
        call,
        working_directory: named.map_or_else(working_directory, Ok)?,
        start,
        agent: sender.or(Some(agent)),
        auto_approve: false,
        plan_mode: false,
    };
    // An agent takes whatever is on standard error for a part of the answer.
    let (decision, _unlogged) = gate::consult(&question);
    match Answer::new(agent, sender, &decision) {
        Answer::NoOpinion => Ok(0),
        Answer::Reply(reply) => output::print(format_args!("{reply}\n")).map(|()| 0),
        Answer::Block(reason) => {
            say(reason);
            Ok(crate::DENIED)
        }
    }
}

fn install(agent: Agent) -> Result<(), Error> {
    let (path, store) = locate(agent)?;
    let state = if install_hook(&path, &launcher(agent, &store)?)? { "now" } else { "already" };
    output::print(format_args!("the hook is {state} in {}\n", shown(&path)))?;
    say(match agent {
        Agent::Codex => {
            "Codex skips the hook until you trust it: start codex, enter /hooks, and trust it there"
        }
        _ => "restart the agent if it is running, so that it loads the hook",
    });
    match hook_caveats(&path, agent) {
        Ok(caveats) => {
            caveats.iter().for_each(|(file, caveat)| say(format_args!("{} {caveat}", shown(file))))
        }
        Err(error) => say(format_args!("cannot tell whether hooks are switched off: {error}")),
    }
    Ok(())
}

fn uninstall(agent: Agent) -> Result<(), Error> {
    let (path, _) = locate(agent)?;
    let state = if uninstall_hook(&path, agent)? { "is no longer" } else { "was not" };
    output::print(format_args!("the hook {state} in {}\n", shown(&path)))
}

/// The file for the agent's hook.
fn locate(agent: Agent) -> Result<(PathBuf, Store), Error> {
    let (store, home) = super::begin_with_store()?;
    let path = agent.hook_file(&home, &std::env::vars_os().collect());
    if path.is_relative() {
        return Err(Error::RelativeSettings { path, variable: agent.settings_variable() });
    }
    Ok((path, store))
}
