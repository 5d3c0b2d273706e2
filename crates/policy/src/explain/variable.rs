//! `pinfold why --variable`. The answer holds no value, and is the same whether or not a dropped variable is set.

use std::ffi::OsStr;

use super::{Answer, Caution, Extent};
use crate::environment::is_listed;
use crate::lending::Credential;
use crate::secrets::is_secret_name;
use crate::text::{quoted, shown};
use crate::{Mend, Policy, VariableRule, Variables};

pub(super) fn is_credential(name: &OsStr) -> bool {
    name == "SSH_AUTH_SOCK" || name != "PWD" && is_secret_name(&name.to_string_lossy())
}

impl Policy {
    pub(super) fn explain_variable(&self, name: &OsStr, environment: &Variables) -> Answer {
        let (subject, arrives) = (shown(name), environment.contains_key(name));
        let state = if arrives { "is passed" } else { "is not set, and would be passed" };
        let allowed = |state: &str, grounds: String| {
            Answer::new(Extent::Allowed, format!("{subject} {state} ({grounds})"))
        };
        let is_overridden = self.network.overrides(&name.to_string_lossy());
        let is_lent = |credential: &Credential| credential.variable.as_ref().is_some_and(|it| name == &**it);
        if let Some((_, by)) = self.sources.of_item("credentials", |set| &set.credentials, is_lent) {
            let state = if arrives { "holds only a placeholder" } else { "is dropped" };
            return Answer::new(
                Extent::None,
                format!("{subject} {state} (its secret stays outside, by {by})"),
            );
        }
        match self.sources.of_item("env", |set| &set.env, |rule| rule.names(name)) {
            _ if is_overridden && !arrives => Answer::new(
                Extent::None,
                format!("{subject} is dropped (built in: it would lead past the run's proxy)"),
            ),
            _ if is_overridden => {
                allowed("is set by pinfold", "built in: it leads to the run's proxy".into())
            }
            Some((VariableRule::Set(..), by)) => allowed("is set", format!("by {by}")),
            Some((_, by)) => allowed(state, format!("by {by}")),
            None if name.to_str().is_some_and(is_listed) => {
                let mut answer = allowed(state, "built in: the list of variables".into());
                let upper = name.to_string_lossy().to_ascii_uppercase();
                if ["INDEX", "MIRROR", "PROXY", "REGISTR", "URL"].iter().any(|word| upper.contains(word)) {
                    answer.advice.push(format!(
                        "a URL in it loses its login, unless it is named with -e {}",
                        quoted(name)
                    ));
                }
                answer
            }
            None if arrives => {
                allowed("arrives", "built in: pinfold sets it, or the agent's settings name it".into())
            }
            None => {
                let mut answer = Answer::new(
                    Extent::None,
                    format!("{subject} is dropped (built in: it is not on the list)"),
                );
                let flag = if name == "SSH_AUTH_SOCK" {
                    "--ssh-agent".to_owned()
                } else {
                    format!("-e {}", quoted(name))
                };
                answer.offer(
                    "pass it",
                    (Mend::Flag(flag.into()), is_credential(name).then_some(Caution::Credential)),
                );
                answer
            }
        }
    }
}
