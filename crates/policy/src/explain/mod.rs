//! Reads a [`Policy`](crate::Policy) back: what it does with a path, a host or a variable, where that comes from, and
//! what would change it. `pinfold why` and `--trace` rest on this.

mod attempt;
mod caution;
mod host;
mod path;
mod remedy;
mod sight;
mod sources;
mod summary;
mod variable;
mod wholes;

use std::ffi::OsString;
use std::fmt;

use serde::{Deserialize, Serialize};

pub use self::attempt::{Attempt, Judgement};
pub use self::caution::{Caution, Landmarks};
pub use self::sight::{DEVICES, Sight};
pub(crate) use self::sources::{Citation, Sources};
pub use self::summary::Summary;
use crate::Mend;
use crate::network::{Destination, Malformed};

/// It crosses the supervisor's socket, as does the answer.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Query {
    /// Absolute.
    Path(OsString),
    Host(String),
    Variable(OsString),
}

/// Each text is fit for a terminal.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Answer {
    pub access: Extent,
    pub reason: String,
    /// The narrowest first.
    pub offers: Vec<Offer>,
    /// What else there is to do, or to know.
    pub advice: Vec<String>,
    /// For a host: where each login that it is lent comes from.
    #[serde(default)]
    pub logins: Vec<String>,
}

/// How much the command gets of what was asked about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Extent {
    #[default]
    None,
    Read,
    Write,
    Private,
    /// For a host or a variable.
    Allowed,
}

impl fmt::Display for Extent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Offer {
    /// As in "to read it".
    pub purpose: String,
    /// Ready to paste.
    pub flag: String,
    pub caution: Option<Caution>,
}

impl Answer {
    fn new(access: Extent, reason: String) -> Self {
        Self { access, reason, ..Self::default() }
    }

    fn offer(&mut self, purpose: &str, (mend, caution): (Mend, Option<Caution>)) {
        match mend {
            Mend::Advice(advice) if self.advice.iter().any(|given| *given == *advice) => {}
            Mend::Advice(advice) => self.advice.push(advice.into()),
            flag => self.offers.push(Offer { purpose: purpose.into(), flag: flag.to_string(), caution }),
        }
    }
}

impl Sight<'_> {
    /// `environment` is what the command gets.
    pub fn answer(&self, query: &Query, environment: &crate::Variables) -> Result<Answer, Malformed> {
        Ok(match query {
            Query::Path(path) => self.explain_path(path.as_ref()),
            Query::Host(text) => self.policy.explain_host(&Destination::as_typed(text)?),
            Query::Variable(name) => self.policy.explain_variable(name, environment),
        })
    }
}
