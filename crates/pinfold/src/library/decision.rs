//! Reads what `pinfold check --json` answers.

use std::process::Output;

use serde_json::Value;

/// What the gate says of a call. Treat any verdict that you do not know as [`Verdict::Deny`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[must_use]
pub enum Verdict {
    /// It may run.
    Safe,
    /// It may run once a person has said yes.
    Confirm,
    /// It must not run.
    Deny,
}

/// A verdict, and what led to it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[must_use]
pub struct Decision {
    /// Whether the call may run.
    pub verdict: Verdict,
    /// Why, for a person or a model. The wording may change.
    pub reason: String,
    /// The saved rule that decided, such as `Bash(git push)`.
    pub rule: Option<String>,
    /// What makes the call destructive, such as `force-push`, whatever the verdict.
    pub danger: Option<String>,
}

/// `None` unless the answer is whole, and the exit status agrees with it.
pub fn read(output: &Output) -> Option<Decision> {
    let answer: Value = serde_json::from_slice(&output.stdout).ok()?;
    let verdict = match (answer.get("verdict")?.as_str()?, output.status.code()?) {
        ("safe", 0) => Verdict::Safe,
        ("confirm", 1) => Verdict::Confirm,
        ("deny", 2) => Verdict::Deny,
        _ => return None,
    };
    let text_or_null = |name| match answer.get(name)? {
        Value::String(text) => Some(Some(text.clone())),
        Value::Null => Some(None),
        _ => None,
    };
    let reason = text_or_null("reason")??;
    Some(Decision { verdict, reason, rule: text_or_null("rule")?, danger: text_or_null("danger")? })
}
