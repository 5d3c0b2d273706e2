//! The agents that can be given a hook, and where they keep things.

use std::path::{Path, PathBuf};

use pinfold_policy::Variables;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Agent {
    Claude,
    Codex,
    Gemini,
    Opencode,
}

impl Agent {
    pub const ALL: [Self; 4] = [Self::Claude, Self::Codex, Self::Gemini, Self::Opencode];

    /// The folders of its own state, which its tools may write.
    pub fn state_folders(self, home: &Path, _variables: &Variables) -> Vec<PathBuf> {
        vec![home.join(format!(".{self:?}").to_lowercase())]
    }

    /// The user's files that hold its hook, or decide whether that runs. No tool may change them.
    pub fn hook_files(self, home: &Path, variables: &Variables) -> Vec<PathBuf> {
        self.state_folders(home, variables).iter().map(|folder| folder.join("settings.json")).collect()
    }
}
