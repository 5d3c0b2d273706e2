//! Logins that a run may use and never sees. It gets a placeholder, for which the proxy puts in the secret.

mod credential;
mod finder;
mod forges;
mod formats;
mod helpers;
mod login;
mod sources;
mod swap;

use std::io;
use std::path::PathBuf;
use std::time::Duration;

pub use self::credential::{BadCredential, Credential};
pub use self::finder::Finder;
pub(crate) use self::forges::Forge;
pub use self::login::{Hidden, Login, origins};
pub(crate) use self::sources::{HELPER_FILES, advice_on};
pub use self::swap::{Asked, Cover, Swap};
use crate::Variables;
use crate::network::Destination;

/// How long gh or git may take to give a login.
pub const HELPER_PATIENCE: Duration = Duration::from_secs(10);
/// The user's name beside a placeholder. Forges take any, and GitHub's apps want this one.
pub(crate) const STAND_IN_USER: &str = "x-access-token";
/// Holds the placeholder, for a tool that pinfold does not know.
pub(crate) const PLACEHOLDER_VARIABLE: &str = "PINFOLD_PLACEHOLDER";
/// Where the command finds the files that hold the placeholder and the authorities. No grant can lie there.
pub(crate) const FOLDER: &str = "/dev/pinfold-lent";

/// What lending needs of the host, beyond its files.
pub trait Lender {
    /// What the helper prints, or `None` if it fails. After [`HELPER_PATIENCE`] the error is `TimedOut`.
    fn ask(&self, helper: &Helper) -> io::Result<Option<Vec<u8>>>;
    fn certify(&self, hosts: &[Destination]) -> io::Result<Identity>;
}

/// A program of the user's that knows a login. It is to start in `/`, with no terminal.
#[derive(Clone, PartialEq, Eq)]
pub struct Helper {
    pub program: PathBuf,
    pub arguments: Vec<String>,
    pub variables: Variables,
    pub input: String,
}

/// What the proxy poses as the lent hosts with. All three are in DER.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identity {
    /// Its key has signed `certificate`, and is gone.
    pub authority: Vec<u8>,
    pub certificate: Vec<u8>,
    pub key: Hidden<Vec<u8>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lending {
    /// Of two that fit a request equally well, the earlier is taken.
    pub logins: Vec<Login>,
    pub identity: Identity,
    /// Those that the real servers are verified with, in DER.
    pub authorities: Vec<Vec<u8>>,
}

impl Lending {
    pub fn logins_for<'a>(&'a self, to: &Destination) -> impl Iterator<Item = &'a Login> + Clone {
        self.logins.iter().filter(move |login| login.hosts.contains(to))
    }

    pub fn serves(&self, to: &Destination) -> bool {
        self.logins_for(to).next().is_some()
    }

    pub fn hosts(&self) -> impl Iterator<Item = &Destination> {
        self.logins.iter().flat_map(|login| &login.hosts)
    }

    /// Text that differs from run to run, and tells nothing of any secret.
    fn mark(&self, purpose: &str) -> String {
        crate::digest(&[&self.identity.key.0, purpose.as_bytes()].concat())
    }

    /// The one in `variable`, or else the one that stands for any login. Its last 20 characters never change, since by
    /// those Claude Code remembers a key that the user has approved.
    pub(crate) fn placeholder(&self, variable: Option<&str>) -> String {
        format!("pinfold-{}-placeholder-for-login", self.mark(variable.unwrap_or_default()))
    }
}

#[cfg(test)]
mod tests;
