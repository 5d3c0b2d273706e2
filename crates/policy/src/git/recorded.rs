//! Control files that a backend cannot protect. Each is recorded before a run, and put back after a harmful change.

use serde::{Deserialize, Serialize};

use super::config_change::{self, Context};
use super::{config, content};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Control {
    /// It must stay as it is.
    Fixed,
    /// Likewise, and its folder must stay too.
    Hook,
    /// It goes with its submodule or worktree.
    Removable,
    Head,
    Config,
}

impl Control {
    /// What is wrong with the change from `old` to `new`, which is `None` if the file is gone.
    pub fn fault(self, old: &[u8], new: Option<&[u8]>) -> Option<String> {
        let Some(new) = new else { return (self != Self::Removable).then(|| "it was removed".into()) };
        match self {
            _ if new == old => None,
            Self::Fixed | Self::Hook | Self::Removable => Some("it steers git, and was changed".into()),
            Self::Head => (!content::is_head(new)).then(|| "it names neither a branch nor a commit".into()),
            Self::Config => {
                let context = Context {
                    is_per_worktree: false,
                    is_new: false,
                    is_unused: false,
                    related: &[],
                    // `git submodule` sets and unsets it. The survey looks at where it leads.
                    may_move_work_tree: &|_, _| true,
                };
                match config::parse(new) {
                    Ok(new) => config_change::check(&config::parse(old).unwrap_or_default(), &new, &context)
                        .err()
                        .map(|objection| objection.to_string()),
                    Err(error) => Some(error.to_string()),
                }
            }
        }
    }
}
