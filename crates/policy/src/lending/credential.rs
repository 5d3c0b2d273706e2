//! One `--credential` value.

use std::fmt;
use std::str::FromStr;

use serde::de::Error;
use serde::{Deserialize, Deserializer};

use super::login::SHORTEST_TOKEN;
use crate::network::{Destination, HostRule, Malformed};

#[derive(Clone, Debug, PartialEq, Eq)]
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
    #[error(
        "this looks like a token, and no host; write HOST, or HOST=VARIABLE with the token in that variable"
    )]
    Token,
}

fn looks_like_a_token(word: &str) -> bool {
    let has = |kind: fn(&u8) -> bool| word.as_bytes().iter().any(kind);
    word.len() >= SHORTEST_TOKEN && has(u8::is_ascii_lowercase) && has(u8::is_ascii_digit)
}

impl FromStr for Credential {
    type Err = BadCredential;

    fn from_str(text: &str) -> Result<Self, BadCredential> {
        let (host, variable) =
            text.split_once('=').map_or((text, None), |(host, name)| (host, Some(name.trim())));
        let is_name = |name: &str| {
            name.starts_with(|first: char| !first.is_ascii_digit())
                && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
                && !looks_like_a_token(name)
        };
        let is_plain_label =
            host.len() < 32 && !host.contains(|it: char| it == '_' || it.is_ascii_uppercase());
        match host.parse::<HostRule>() {
            Ok(rule) if rule.is_wildcard() => Err(BadCredential::Wildcard),
            Err(Malformed::Wildcard) => Err(BadCredential::Wildcard),
            _ if host.contains('@') => Err(BadCredential::User),
            _ if !host.contains(['.', ':']) && looks_like_a_token(host) && !is_plain_label => {
                Err(BadCredential::Token)
            }
            Err(Malformed::OnlyPort) => Err(BadCredential::OnlyPort),
            _ if !variable.is_none_or(is_name) => Err(BadCredential::Variable),
            _ => Ok(Self {
                to: Destination::as_typed(host).map_err(BadCredential::Host)?,
                variable: variable.map(String::from),
            }),
        }
    }
}

impl Credential {
    /// serde's own message would repeat a text that stands in the list's place.
    pub(crate) fn read_list<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Self>, D::Error> {
        let no_list = |_| D::Error::custom("expected a list of texts, such as [\"example.com\"]");
        let texts = Vec::<String>::deserialize(deserializer).map_err(no_list)?;
        texts.iter().map(|text| text.parse().map_err(D::Error::custom)).collect()
    }
}

impl fmt::Display for Credential {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.to.authority())?;
        self.variable.iter().try_for_each(|name| write!(f, "={name}"))
    }
}
