//! What the hook tells an agent. It never says "allow", which would lift the agent's own questions.

use serde_json::{Value, json};

use crate::{Agent, Decision, Verdict};

#[derive(Debug, PartialEq, Eq)]
#[must_use]
pub enum Answer {
    NoOpinion,
    /// For standard output, on one line.
    Reply(Value),
    /// The reason, for standard error. With exit status 2, that stops a call in every agent.
    Block(String),
}

impl Answer {
    /// `agent` is the one whose hook this is, and `sender` the one whose payload came.
    pub fn new(agent: Agent, sender: Option<Agent>, decision: &Decision) -> Self {
        if !decision.is_binding || decision.verdict == Verdict::Safe {
            return Self::NoOpinion;
        }
        let is_own = sender == Some(agent);
        // Codex runs a call that a hook asks about, and in Gemini CLI an ask can soften a deny of its own.
        let (verdict, reason) = match decision.verdict {
            Verdict::Confirm if is_own && agent == Agent::Claude => ("ask", decision.reason.clone()),
            Verdict::Confirm => {
                ("deny", format!("{}; this agent's hook cannot ask, so the call is blocked", decision.reason))
            }
            _ => ("deny", decision.reason.clone()),
        };
        if !is_own {
            return Self::Block(reason);
        }
        let reason = format!("pinfold: {reason}");
        Self::Reply(match agent {
            Agent::Claude | Agent::Codex => json!({ "hookSpecificOutput": {
                "hookEventName": "PreToolUse",
                "permissionDecision": verdict,
                "permissionDecisionReason": reason,
            } }),
            Agent::Gemini | Agent::Opencode => json!({ "decision": verdict, "reason": reason }),
        })
    }
}
