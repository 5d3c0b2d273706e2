use serde_json::{Value, json};

use crate::support::{Outcome, World};

pub const CLAUDE: [&str; 2] = ["--profile", "claude"];
pub const CODEX: [&str; 2] = ["--profile", "codex"];
pub const SETTINGS: &str = "~/.claude/settings.json";
pub const LOGIN: &str = "~/.claude/.credentials.json";

impl World {
    pub fn as_claude(&self, script: &str) -> Outcome {
        self.inside_with(&CLAUDE, script)
    }

    pub fn json(&self, path: &str) -> Value {
        serde_json::from_str(&self.read(path)).unwrap()
    }

    /// Where Claude Code keeps the project's conversations.
    pub fn transcripts(&self) -> String {
        let name = self.cwd.to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        format!("~/.claude/projects/{name}")
    }

    /// A line of a conversation that was started in the project, as both Claude Code and Codex would have it.
    pub fn said(&self, text: &str) -> String {
        json!({ "cwd": self.cwd, "payload": { "cwd": self.cwd }, "text": text }).to_string()
    }
}

pub fn login(token: &str) -> String {
    json!({ "claudeAiOauth": { "accessToken": token, "refreshToken": token } }).to_string()
}

/// Saves a file as the agents do, by way of another beside it.
pub fn save(path: &str, text: &str) -> String {
    format!("mkdir -p $(dirname {path}) && echo '{text}' > {path}.tmp && mv {path}.tmp {path}")
}
