//! Gives an agent the hook for one run, each in the way that it offers.

use std::ffi::OsString;

use pinfold_policy::document::merge;
use pinfold_policy::profile::{self, Flag, Hook};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::Launcher;
use super::launcher::AGENT_SECONDS;
use super::settings::{as_value, event, group};
use crate::Agent;

const CODEX_HOOKS: &str = "hooks.PreToolUse";

/// The agent whose protocol the profile names.
pub fn asked_as(profile: &profile::Agent) -> Option<Agent> {
    match profile.hook? {
        Hook::Claude => Some(Agent::Claude),
        Hook::Codex => Some(Agent::Codex),
        Hook::Gemini => Some(Agent::Gemini),
        Hook::Opencode => Some(Agent::Opencode),
        Hook::None => None,
    }
}

/// `command` is there if it takes the agent's flags. It fails with what the profile lacks.
pub fn add_for_one_run(
    launcher: &Launcher,
    profile: &mut profile::Agent,
    command: Option<&mut Vec<OsString>>,
) -> Result<(), &'static str> {
    let (settings, switch) = match (launcher.agent, command) {
        (Agent::Claude, Some(_)) => {
            let json = profile.flags.iter_mut().find_map(|flag| flag.json.as_mut());
            // A project's settings could switch every hook off, and these beat them.
            (json.ok_or("one of `flags` with `json`")?, ("disableAllHooks", false.into()))
        }
        (Agent::Gemini, _) => {
            let first = profile.settings.first_mut().ok_or("an entry in `settings`")?;
            (&mut first.forced, ("hooksConfig", json!({ "enabled": true })))
        }
        (Agent::Codex, Some(command)) => {
            profile.arguments.extend(codex_arguments(launcher, command));
            return Ok(());
        }
        (Agent::Opencode, _) => {
            profile.plugin = Some(("OPENCODE_CONFIG_CONTENT", launcher.plugin()));
            return Ok(());
        }
        (Agent::Claude | Agent::Codex, None) => return Ok(()),
    };
    let hooks = ("hooks", json!({ event(launcher.agent): [as_value(group(launcher))] }));
    merge(settings, &[hooks, switch].into_iter().map(|(key, value)| (key.to_owned(), value)).collect());
    Ok(())
}

/// Codex runs a hook only if its settings hold the hook's hash, so the arguments carry that too.
fn codex_arguments(launcher: &Launcher, command: &mut Vec<OsString>) -> Vec<String> {
    let mut groups = take_codex_hooks(command);
    let handler = json!({ "command": launcher.command(), "timeout": AGENT_SECONDS, "type": "command" });
    let mut hashed = json!({ "event_name": "pre_tool_use", "hooks": [handler], "matcher": "*" });
    hashed["hooks"][0]["async"] = false.into();
    hashed.sort_all_objects();
    let place = format!("/<session-flags>/config.toml:pre_tool_use:{}:0", groups.len());
    let trust =
        json!({ place: { "trusted_hash": format!("sha256:{:x}", Sha256::digest(hashed.to_string())) } });
    groups.push(json!({ "matcher": "*", "hooks": [handler] }));
    let setting = |key, value| format!("{key}={}", toml::Value::try_from(value).expect("it holds no null"));
    let (hooks, trust) = (setting(CODEX_HOOKS, Value::from(groups)), setting("hooks.state", trust));
    ["--enable", "hooks", "-c", &hooks, "-c", &trust].map(String::from).into()
}

/// Of two lists for one key Codex keeps only the last, so the user's own is taken out, to be added to.
fn take_codex_hooks(command: &mut Vec<OsString>) -> Vec<Value> {
    let groups_in = |setting: &OsString| {
        let (key, list) = setting.to_str()?.split_once('=')?;
        let list: toml::Value = (key.trim() == CODEX_HOOKS).then(|| list.trim().parse().ok())??;
        list.try_into::<Vec<Value>>().ok()
    };
    let flag = Flag { names: vec!["-c".into(), "--config".into()], ..Flag::default() };
    let last = flag.values(command).iter().rev().find_map(groups_in);
    flag.take_out(command, |values| values.first().and_then(groups_in).is_some());
    last.unwrap_or_default()
}
