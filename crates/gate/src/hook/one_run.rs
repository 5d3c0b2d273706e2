//! Gives an agent the hook and its briefing for one run, each in the way that it offers.

use std::ffi::OsString;

use pinfold_policy::document::merge;
use pinfold_policy::profile::{self, Flag, Hook, Plugin};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::Launcher;
use super::briefing::handler;
use super::launcher::AGENT_SECONDS;
use super::settings::{as_value, event, group};
use crate::Agent;

const START: &str = "SessionStart";
const GEMINI_TURN: &str = "BeforeAgent";
const CLAUDE_PROMPT: &str = "--append-system-prompt";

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
    briefing: Option<String>,
    profile: &mut profile::Agent,
    command: Option<&mut Vec<OsString>>,
) -> Result<(), &'static str> {
    let mut hooks = json!({ event(launcher.agent): [as_value(group(launcher))] });
    let (settings, switch) = match (launcher.agent, command) {
        (Agent::Claude, Some(command)) => {
            let has_own =
                command.iter().any(|word| word.as_encoded_bytes().starts_with(CLAUDE_PROMPT.as_bytes()));
            match briefing {
                // A hook's text stays in the conversation, so it serves only where the flag is taken.
                Some(text) if has_own => hooks[START] = json!([{ "hooks": [handler(START, &text)] }]),
                None => {}
                value => profile
                    .flags
                    .insert(0, Flag { names: vec![CLAUDE_PROMPT.into()], value, ..Flag::default() }),
            }
            let json = profile.flags.iter_mut().find_map(|flag| flag.json.as_mut());
            // A project's settings could switch every hook off, and these beat them.
            (json.ok_or("one of `flags` with `json`")?, ("disableAllHooks", false.into()))
        }
        (Agent::Gemini, _) => {
            // What a hook adds at the start would stand before the prompt, and so break a slash command.
            if let Some(mut handler) = briefing.map(|text| handler(GEMINI_TURN, &text)) {
                (handler["name"], handler["timeout"]) =
                    ("pinfold-briefing".into(), (AGENT_SECONDS * 1000).into());
                hooks[GEMINI_TURN] = json!([{ "hooks": [handler] }]);
            }
            let first = profile.settings.first_mut().ok_or("an entry in `settings`")?;
            (&mut first.forced, ("hooksConfig", json!({ "enabled": true })))
        }
        (Agent::Codex, Some(command)) => {
            let gate = json!({ "command": launcher.command(), "timeout": AGENT_SECONDS, "type": "command" });
            let told = briefing.map(|text| (START, "session_start", handler(START, &text)));
            let hooks = [(event(Agent::Codex), "pre_tool_use", gate)].into_iter().chain(told);
            profile.arguments.extend(codex_arguments(hooks, command));
            return Ok(());
        }
        (Agent::Opencode, _) => {
            let variable = "OPENCODE_CONFIG_CONTENT";
            profile.plugin = Some(Plugin { variable, code: launcher.plugin(), instructions: briefing });
            return Ok(());
        }
        (Agent::Claude | Agent::Codex, None) => return Ok(()),
    };
    merge(
        settings,
        &[("hooks", hooks), switch].into_iter().map(|(key, value)| (key.to_owned(), value)).collect(),
    );
    Ok(())
}

/// Codex runs a hook only if its settings hold the hook's hash, so the arguments carry that too. Each hook has the two
/// spellings of its event, and its handler.
fn codex_arguments(
    hooks: impl Iterator<Item = (&'static str, &'static str, Value)>,
    command: &mut Vec<OsString>,
) -> Vec<String> {
    let setting = |key: &str, value| {
        ["-c".into(), format!("{key}={}", toml::Value::try_from(value).expect("it holds no null"))]
    };
    let (mut arguments, mut trust) = (vec!["--enable".into(), "hooks".into()], json!({}));
    for (event, event_name, handler) in hooks {
        let key = format!("hooks.{event}");
        let mut groups = take_codex_hooks(&key, command);
        let mut hashed = json!({ "event_name": event_name, "hooks": [handler], "matcher": "*" });
        hashed["hooks"][0]["async"] = false.into();
        hashed.sort_all_objects();
        let place = format!("/<session-flags>/config.toml:{event_name}:{}:0", groups.len());
        trust[place] = json!({ "trusted_hash": format!("sha256:{:x}", Sha256::digest(hashed.to_string())) });
        groups.push(json!({ "matcher": "*", "hooks": [handler] }));
        arguments.extend(setting(&key, Value::from(groups)));
    }
    arguments.extend(setting("hooks.state", trust));
    arguments
}

/// Of two lists for one key Codex keeps only the last, so the user's own is taken out, to be added to.
fn take_codex_hooks(wanted: &str, command: &mut Vec<OsString>) -> Vec<Value> {
    let groups_in = |setting: &OsString| {
        let (key, list) = setting.to_str()?.split_once('=')?;
        let list: toml::Value = (key.trim() == wanted).then(|| list.trim().parse().ok())??;
        list.try_into::<Vec<Value>>().ok()
    };
    let flag = Flag { names: vec!["-c".into(), "--config".into()], ..Flag::default() };
    let last = flag.values(command).iter().rev().find_map(groups_in);
    flag.take_out(command, |values| values.first().and_then(groups_in).is_some());
    last.unwrap_or_default()
}
