//! The captured payloads, and each agent's reading of an answer.

use std::fs::File;
use std::process::Command;

use pinfold_gate::Agent;
use serde_json::Value;

use crate::support::{Outcome, World};

/// The agents whose hook is a command in a settings file.
pub const WITH_SETTINGS: [Agent; 3] = [Agent::Claude, Agent::Codex, Agent::Gemini];

macro_rules! captured {
    ($world:expr, $agent:expr, $kind:literal) => {{
        let text = match $agent {
            Agent::Claude => include_str!(concat!("payloads/claude-", $kind, ".json")),
            Agent::Codex => include_str!(concat!("payloads/codex-", $kind, ".json")),
            Agent::Gemini => include_str!(concat!("payloads/gemini-", $kind, ".json")),
            Agent::Opencode => include_str!(concat!("payloads/opencode-", $kind, ".json")),
        };
        text.replace("/srv/app", $world.project.to_str().unwrap())
    }};
}

/// It runs `echo hi > out.txt && git add -A && git commit -m x`.
pub fn commit(world: &World, agent: Agent) -> String {
    captured!(world, agent, "shell")
}

pub fn shell(world: &World, agent: Agent, line: &str) -> String {
    commit(world, agent).replace("echo hi > out.txt && git add -A && git commit -m x", line)
}

/// It writes `path`, which is taken from the project.
pub fn write(world: &World, agent: Agent, path: &str) -> String {
    captured!(world, agent, "write").replace("out.txt", path)
}

pub fn fed(world: &World, command: &mut Command, payload: impl AsRef<[u8]>) -> Outcome {
    let file = tempfile::NamedTempFile::new_in(&world.root).unwrap();
    std::fs::write(&file, payload).unwrap();
    Outcome::of(command.stdin(File::open(&file).unwrap()))
}

pub fn hook(world: &World, agent: Agent, payload: impl AsRef<[u8]>) -> Outcome {
    fed(world, &mut world.pinfold_command(&["hook", agent.name()]), payload)
}

pub fn hook_file(agent: Agent) -> &'static str {
    match agent {
        Agent::Claude => "~/.claude/settings.json",
        Agent::Codex => "~/.codex/hooks.json",
        Agent::Gemini => "~/.gemini/settings.json",
        Agent::Opencode => "~/.config/opencode/plugins/pinfold.js",
    }
}

pub fn event(agent: Agent) -> &'static str {
    if agent == Agent::Gemini { "BeforeTool" } else { "PreToolUse" }
}

/// The last group of hooks in the agent's settings.
pub fn last_group(world: &World, agent: Agent) -> Value {
    let settings: Value = serde_json::from_str(&world.read(hook_file(agent))).unwrap();
    settings["hooks"][event(agent)].as_array().unwrap().last().unwrap().clone()
}

impl Outcome {
    #[track_caller]
    pub fn has_no_opinion(&self) {
        assert_eq!(self.succeeds().is_quiet().stdout, "", "{self:#?}");
    }

    #[track_caller]
    pub fn answers(&self, agent: Agent, verdict: &str, naming: &str) {
        let answer = self.succeeds().is_quiet().json();
        let (found, reason) = match (agent, &answer["hookSpecificOutput"]) {
            (Agent::Claude | Agent::Codex, inner) => {
                assert_eq!(inner["hookEventName"], "PreToolUse", "{self:#?}");
                (&inner["permissionDecision"], &inner["permissionDecisionReason"])
            }
            _ => (&answer["decision"], &answer["reason"]),
        };
        assert!(found == verdict && reason.as_str().unwrap().contains(naming), "{self:#?}");
    }

    /// In the way that every agent heeds.
    #[track_caller]
    pub fn blocks(&self, naming: &str) {
        assert_eq!(self.exits(2).says("pinfold: ").says(naming).stdout, "", "{self:#?}");
    }
}
