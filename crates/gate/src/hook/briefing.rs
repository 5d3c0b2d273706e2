//! What an agent is told about its sandbox.

use std::ffi::OsStr;
use std::path::Path;

use pinfold_policy::text::quoted;
use serde_json::{Value, json};

use super::Launcher;
use super::launcher::{AGENT_SECONDS, word};

const TASK: &str = "\nCommit your work to the branch that is checked out; the user will push it. Git can change \
                    no other ref here, so do not stash, fetch, tag or make branches.";

/// `search_path` is the agent's.
pub fn briefing(launcher: &Launcher, search_path: Option<&OsStr>, is_task: bool) -> String {
    let program = Path::new(&launcher.program);
    let mut folders = search_path.into_iter().flat_map(std::env::split_paths);
    let name = match folders.any(|folder| folder.join("pinfold") == program) {
        true => "pinfold".into(),
        false => quoted(program).to_string(),
    };
    let task = if is_task { TASK } else { "" };
    format!(
        "You are running confined in the pinfold sandbox. You can work on the project. Most of the home directory is \
         hidden and looks absent, most other places are read-only, and some hosts and variables may be withheld.\n\
         When something seems missing or is denied, run `{name} why PATH` (or `why --host HOST`, `why --variable \
         NAME`). It tells whether the sandbox is the cause, and which line would allow it.\n\
         You cannot grant anything yourself, and sudo does not work. Do not work around a refusal: show the user that \
         line and ask them to run it, and ask them for whatever needs sudo.{task}"
    )
}

/// A hook's handler that adds `text` to the conversation at `event`.
pub(super) fn handler(event: &str, text: &str) -> Value {
    let reply = json!({ "hookSpecificOutput": { "hookEventName": event, "additionalContext": text } });
    let command = format!("printf %s {}", word(&reply.to_string()));
    json!({ "command": command, "timeout": AGENT_SECONDS, "type": "command" })
}
