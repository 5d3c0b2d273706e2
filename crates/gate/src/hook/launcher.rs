//! What an agent runs to reach pinfold. The agents let a call through when a hook fails, so this blocks it.

use serde_json::{Value, json};

use crate::Agent;

/// Longer than pinfold waits for a run's supervisor, and well short of [`AGENT_SECONDS`].
const SECONDS: u32 = 15;
/// When the agent is told to give up on the hook.
pub(super) const AGENT_SECONDS: u32 = 60;
/// The script's `$0`, by which an installed command is known.
const NAME: &str = "pinfold-hook";
const PLUGIN: &str = include_str!("opencode.js");

pub struct Launcher {
    pub agent: Agent,
    /// pinfold's absolute path.
    pub program: String,
    /// `XDG_CONFIG_HOME` as it is now. With another, which a project's `.env` can give the agent, no rules are found.
    pub config_home: String,
}

/// One word for sh and fish alike, in which no agent finds a variable to fill in.
pub(super) fn word(text: &str) -> String {
    let escaped = text.chars().map(|c| match c {
        '\'' | '\\' | '$' => format!("'\\{c}'"),
        _ => c.to_string(),
    });
    format!("'{}'", escaped.collect::<String>())
}

impl Launcher {
    fn mend(&self) -> String {
        format!("the user can mend that with: pinfold hook install {}", self.agent)
    }

    pub(super) fn command(&self) -> String {
        let lines = include_str!("launcher.sh").lines().map(str::trim);
        let lines: Vec<_> = lines.filter(|line| !line.is_empty() && !line.starts_with('#')).collect();
        let script = lines.join(" ").replace("@AGENT@", self.agent.name());
        let script = script.replace("@SECONDS@", &SECONDS.to_string()).replace("@MEND@", &self.mend());
        let (config_home, program) = (word(&self.config_home), word(&self.program));
        format!("XDG_CONFIG_HOME={config_home} /bin/sh -c '{script}' {NAME} {program} || exit 2")
    }

    pub(super) fn plugin(&self) -> String {
        let launcher = json!({ "program": self.program, "configHome": self.config_home, "seconds": SECONDS, "mend": self.mend() });
        PLUGIN.replace("\"@LAUNCHER@\"", &Value::from(launcher.to_string()).to_string())
    }
}

pub(super) fn is_own_command(command: &str) -> bool {
    command.contains(&format!("' {NAME} '"))
}

pub(super) fn is_own_plugin(text: &str) -> bool {
    text.contains("// Written by `pinfold hook install opencode`")
}
