//! What the log holds. Each text has been masked.

use pinfold_gate::Verdict;
use pinfold_policy::{Backend, RealPath};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    /// In milliseconds since 1970.
    pub time: i64,
    /// The run that it is, or that it happened in.
    pub run: Option<String>,
    /// By the path that a repository's worktrees share. Only a run knows it.
    pub project: Option<RealPath>,
    /// The working directory.
    pub folder: RealPath,
    #[serde(flatten)]
    pub event: Event,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Event {
    /// It is written as the command starts, and again when the run is over. The later counts.
    Run(RunEvent),
    Verdict {
        verdict: Verdict,
        /// `None` for `pinfold check`.
        agent: Option<String>,
        tool: String,
        /// The shell line, or else the paths and hosts.
        call: String,
        reason: String,
        rule: Option<String>,
    },
    Refusal {
        topic: String,
        subject: String,
        reason: String,
    },
    /// A request that was given a lent login.
    Login {
        host: String,
        method: String,
        /// Without its query.
        path: String,
    },
}

impl Event {
    /// As `pinfold log` names them.
    pub const KINDS: [&str; 4] = ["run", "verdict", "refusal", "credential"];

    pub fn kind(&self) -> &'static str {
        Self::KINDS[match self {
            Self::Run(_) => 0,
            Self::Verdict { .. } => 1,
            Self::Refusal { .. } => 2,
            Self::Login { .. } => 3,
        }]
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunEvent {
    pub flags: Vec<String>,
    pub command: Vec<String>,
    pub profile: Option<String>,
    pub backend: Option<Backend>,
    /// As a shell sees it. `None` while it runs, and if pinfold was killed.
    pub status: Option<i32>,
    pub milliseconds: Option<i64>,
    /// Why pinfold refused, or failed.
    pub error: Option<String>,
    /// How many of its entries were over its share of the log.
    pub unlogged: u64,
}
