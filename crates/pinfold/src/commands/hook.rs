//! `pinfold hook`

use std::ffi::OsStr;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use pinfold_gate::hook::{self, Answer, Launcher, Payload};
use pinfold_gate::{Agent, Question};
use pinfold_policy::text::{quoted, shown};
use pinfold_policy::{Facts, Policy, RealPath, Resolver};
use pinfold_sandbox::{Machine, working_directory};
use pinfold_store::{Store, has_hook, hook_caveats, install_hook, uninstall_hook};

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
    match Answer::new(agent, sender, &gate::consult(&question)) {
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
    let text = |path: &Path| path.to_str().map(String::from).ok_or_else(|| Error::NotText(path.into()));
    let launcher = Launcher {
        agent,
        program: text(&std::env::current_exe().map_err(Error::NoProgram)?)?,
        config_home: text(store.config_home())?,
    };
    let state = if install_hook(&path, &launcher)? { "now" } else { "already" };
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

/// The line for a run that starts an agent, and hides from it the hook that the user installed.
pub fn warning_for_run(program: &OsStr, policy: &Policy, machine: &Machine) -> Option<String> {
    let agent = Agent::named(Path::new(program).file_name()?.to_str()?)?;
    let Facts { home, variables, .. } = &machine.facts;
    let file = agent.hook_file(home, variables);
    if !has_hook(&file) {
        return None;
    }
    let is_hidden = |file: &&PathBuf| {
        let real = Resolver::new(&machine.files).resolve(file);
        file.exists() && !real.is_ok_and(|real| policy.grants.governing(&real.path).access.shows_real_files())
    };
    // Codex keeps there whether the user trusts the hook.
    let trust = (agent == Agent::Codex).then(|| file.with_file_name("config.toml"));
    let mut flags: Vec<_> = [&file]
        .into_iter()
        .chain(&trust)
        .filter(is_hidden)
        .map(|file| format!("-r {}", quoted(file)))
        .collect();
    if agent.hook_file(home, &policy.environment) != file {
        flags.push(format!("-e {}", agent.settings_variable()));
    }
    (!flags.is_empty()).then(|| {
        format!(
            "{agent} cannot see its hook in this run, so only the deny rules that name a program apply; pass {}",
            flags.join(" ")
        )
    })
}

/// The file for the agent's hook.
fn locate(agent: Agent) -> Result<(PathBuf, Store), Error> {
    gate::refuse_inside("change an agent's hook")?;
    let (store, home) = super::begin_with_store()?;
    let path = agent.hook_file(&home, &std::env::vars_os().collect());
    if path.is_relative() {
        return Err(Error::RelativeSettings { path, variable: agent.settings_variable() });
    }
    Ok((path, store))
}
