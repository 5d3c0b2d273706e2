//! One `--credential` value.

use std::fmt;
use std::str::FromStr;

use serde::Deserialize;

use crate::network::{Destination, HostRule, Malformed};

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Credential {
    pub to: Destination,
    /// Holds the secret. Without one, the user's login is looked for.
    pub variable: Option<String>,
}

/// It quotes none of the text, in which the secret itself may stand by mistake.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadCredential {
    #[error("{0}")]
    Host(Malformed),
    #[error("a login is lent to one host, so `*` cannot stand in it; give each host on its own")]
    Wildcard,
    #[error("this takes the host alone, with no user's name; write HOST or HOST=VARIABLE")]
    User,
    #[error("this is a port, and no host; for a server on this machine write localhost:PORT")]
    OnlyPort,
    #[error("after `=` comes the name of a variable, with no `$`, and never the secret; write HOST=API_KEY")]
    Variable,
}

impl FromStr for Credential {
    type Err = BadCredential;

    fn from_str(text: &str) -> Result<Self, BadCredential> {
        let (host, variable) =
            text.split_once('=').map_or((text, None), |(host, name)| (host, Some(name.trim())));
        let is_name = |name: &str| {
            name.starts_with(|first: char| !first.is_ascii_digit())
                && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        };
        match host.parse::<HostRule>() {
            Ok(rule) if rule.is_wildcard() => Err(BadCredential::Wildcard),
            Err(Malformed::Wildcard) => Err(BadCredential::Wildcard),
            Err(Malformed::Login) => Err(BadCredential::User),
            Err(Malformed::OnlyPort) => Err(BadCredential::OnlyPort),
            _ if !variable.is_none_or(is_name) => Err(BadCredential::Variable),
            _ => Ok(Self {
                to: Destination::as_typed(host).map_err(BadCredential::Host)?,
                variable: variable.map(String::from),
            }),
        }
    }
}

impl TryFrom<String> for Credential {
    type Error = BadCredential;
    fn try_from(text: String) -> Result<Self, BadCredential> {
        text.parse()
    }
}

impl fmt::Display for Credential {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.to.authority())?;
        self.variable.iter().try_for_each(|name| write!(f, "={name}"))
    }
}
