//! The agents that can be given a hook, and where they keep things.

use std::ffi::OsStr;
use std::fmt;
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

/// A folder that a variable can move.
struct Movable {
    variable: &'static str,
    /// Where it lies in the variable's folder.
    moved: &'static str,
    /// Where it lies in home.
    default: &'static str,
}

const OPENCODE_FOLDERS: &[Movable] = &[
    Movable { variable: "XDG_CONFIG_HOME", moved: "opencode", default: ".config/opencode" },
    Movable { variable: "XDG_DATA_HOME", moved: "opencode", default: ".local/share/opencode" },
    Movable { variable: "XDG_STATE_HOME", moved: "opencode", default: ".local/state/opencode" },
    Movable { variable: "XDG_CACHE_HOME", moved: "opencode", default: ".cache/opencode" },
];

impl Movable {
    fn by_variable(&self, variables: &Variables) -> Option<PathBuf> {
        let base = variables.get(OsStr::new(self.variable)).filter(|base| !base.is_empty())?;
        Some(Path::new(base).join(self.moved))
    }

    fn find(&self, home: &Path, variables: &Variables) -> PathBuf {
        self.by_variable(variables).unwrap_or_else(|| home.join(self.default))
    }
}

impl Agent {
    pub const ALL: [Self; 4] = [Self::Claude, Self::Codex, Self::Gemini, Self::Opencode];

    /// As the command line spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Opencode => "opencode",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|agent| agent.name() == name)
    }

    /// The first holds its settings.
    fn folders(self) -> &'static [Movable] {
        match self {
            Self::Claude => &[Movable { variable: "CLAUDE_CONFIG_DIR", moved: "", default: ".claude" }],
            Self::Codex => &[Movable { variable: "CODEX_HOME", moved: "", default: ".codex" }],
            Self::Gemini => &[Movable { variable: "GEMINI_CLI_HOME", moved: ".gemini", default: ".gemini" }],
            Self::Opencode => OPENCODE_FOLDERS,
        }
    }

    /// Each names one more folder of its state, if it is set.
    fn folder_variables(self) -> &'static [&'static str] {
        match self {
            Self::Claude => &["CLAUDE_CODE_TMPDIR"],
            Self::Codex => &["CODEX_SQLITE_HOME"],
            Self::Gemini | Self::Opencode => &[],
        }
    }

    /// The first holds the hook. A `.env` sets variables for the shell that starts it.
    fn hook_file_names(self) -> &'static [&'static str] {
        match self {
            Self::Claude => &["settings.json"],
            Self::Codex => &["hooks.json", "config.toml", ".env"],
            Self::Gemini => &["settings.json", ".env"],
            Self::Opencode => &["plugins/pinfold.js"],
        }
    }

    /// The variable that moves its settings.
    pub fn settings_variable(self) -> &'static str {
        self.folders()[0].variable
    }

    /// The file that its hook is installed in. The path is relative if the variable's is.
    pub fn hook_file(self, home: &Path, variables: &Variables) -> PathBuf {
        self.folders()[0].find(home, variables).join(self.hook_file_names()[0])
    }

    /// The folders of its own state, which its tools may write.
    pub fn state_folders(self, home: &Path, variables: &Variables) -> Vec<PathBuf> {
        let named = self.folder_variables().iter().filter_map(|name| variables.get(OsStr::new(name)));
        // One that holds home would open all of that.
        let named = named.map(PathBuf::from).filter(|folder| !home.starts_with(folder));
        self.folders().iter().map(|folder| folder.find(home, variables)).chain(named).collect()
    }

    /// The user's files that hold its hook, or decide whether that runs. No tool may change them.
    ///
    /// The default place counts too: the agent may next be started without the variable.
    pub fn hook_files(self, home: &Path, variables: &Variables) -> Vec<PathBuf> {
        let settings = &self.folders()[0];
        let default = home.join(settings.default);
        let moved = settings.by_variable(variables).filter(|moved| moved.is_absolute() && *moved != default);
        let folders = moved.iter().chain([&default]);
        folders.flat_map(|folder| self.hook_file_names().iter().map(|name| folder.join(name))).collect()
    }
}

impl fmt::Display for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[cfg(test)]
mod tests {
    use pinfold_policy::Config;
    use pinfold_policy::profile::Profile;

    use super::*;

    #[test]
    fn each_variable_that_moves_a_folder_of_an_agents_profile_moves_it_here_too() {
        for agent in Agent::ALL {
            let profile = Profile::select(&Config::default(), None, agent.name().as_ref()).unwrap();
            let folders = profile.agent.unwrap().folders;
            assert_eq!(folders[0].variable(), Some(agent.settings_variable()));
            for name in folders.iter().map(|folder| folder.variable().unwrap()) {
                let found = agent.state_folders("/home".as_ref(), &[(name.into(), "/moved".into())].into());
                assert!(found.iter().any(|folder| folder.starts_with("/moved")), "{name}");
            }
        }
    }
}
