//! One thing in a file that makes it execute something.

use crate::secrets::{is_secret_name, without_url_logins};
use crate::text::shown;

const MOST_CHARACTERS: usize = 100;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Trigger {
    /// Whatever makes it another trigger when it changes. It may hold a login, and is never shown.
    pub identity: String,
    /// What to say if it is new, and if it is gone. Most are harmless once gone.
    pub if_new: Option<String>,
    pub if_gone: Option<String>,
}

impl Trigger {
    pub fn new(identity: impl Into<String>, reason: impl Into<String>) -> Self {
        Self { identity: identity.into(), if_new: Some(reason.into()), if_gone: None }
    }

    pub fn runs(command: &str) -> Self {
        Self::new(command, format!("it runs `{}`", command_excerpt(command)))
    }
}

/// The start of some text that a run chose.
pub fn excerpt(text: &str) -> String {
    let start: String = text.chars().take(MOST_CHARACTERS).collect();
    format!("{}{}", shown(&start), if start.len() < text.len() { "..." } else { "" })
}

/// The same for a command, which is cut off where a login is likely to follow.
pub fn command_excerpt(command: &str) -> String {
    let command = without_url_logins(command.trim());
    let mut end = 0;
    for word in command.split_inclusive([' ', '=', ':']) {
        end += word.len();
        let is_name = word.starts_with('-') || word.ends_with(['=', ':']);
        let is_secret = is_name && is_secret_name(word.trim_end_matches([' ', '=', ':']))
            || word.trim().eq_ignore_ascii_case("bearer")
            || word.ends_with("Authorization:");
        if is_secret && end < command.len() {
            return excerpt(&format!("{}...", &command[..end]));
        }
    }
    excerpt(&command)
}
