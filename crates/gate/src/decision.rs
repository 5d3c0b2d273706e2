//! What the gate is asked, and what it answers. Both cross the supervisor's socket.

use std::fmt;

use pinfold_policy::RealPath;
use serde::{Deserialize, Serialize};

use crate::{Agent, Call};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Question {
    pub call: Call,
    /// As the agent spells it, which may be through a symlink.
    pub working_directory: RealPath,
    /// The folder that the agent was started in, if it tells. The project is looked for from there.
    pub start: Option<RealPath>,
    /// `None` for `pinfold check`.
    pub agent: Option<Agent>,
    pub auto_approve: bool,
    pub plan_mode: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Safe,
    Confirm,
    Deny,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[must_use]
pub struct Decision {
    pub verdict: Verdict,
    /// One line, with nothing in it that a terminal would act on.
    pub reason: String,
    /// The rule that decided, as the user wrote it.
    pub rule: Option<String>,
    pub danger: Option<String>,
    /// A hook must act on it. Otherwise the agent's own settings decide.
    pub is_binding: bool,
}

impl Decision {
    /// The answer to every call while something keeps the gate from deciding.
    pub fn failure(cause: impl fmt::Display) -> Self {
        let reason = pinfold_policy::text::shown(&cause.to_string()).to_string();
        Self { verdict: Verdict::Deny, reason, rule: None, danger: None, is_binding: true }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
