//! Why no policy could be made. Each message names the way out.

use std::io;
use std::path::PathBuf;

use crate::lending::HELPER_PATIENCE;
use crate::network::Mode;
use crate::shortage::way_out;
use crate::text::{quoted, shown};
use crate::{Backend, Origin, RealPath, Source, Suspect};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot look at {}: {source}; {}", shown(.path), way_out(.source, "mend the path or its permissions"))]
    Unreachable { path: PathBuf, source: io::Error },
    #[error("{} cannot serve as home: {why}; set HOME to a folder of your own", shown(.path))]
    UnusableHome { path: PathBuf, why: &'static str },
    #[error(
        "{path} cannot be the project: {why}; change to a project's folder, or name one with --project DIR"
    )]
    UnusableProject { path: RealPath, why: &'static str },
    #[error("{} does not exist, but {by} names it; create it, or take it out", shown(.path))]
    Missing { path: PathBuf, by: String },
    #[error("{by} names an empty path; name a file or a folder")]
    EmptyPath { by: Source },
    #[error(
        "{by} leads through {link}; if you mean where it points, name {} instead, or check it and run {}",
        quoted(.target), .link.trust_command()
    )]
    PlantedLink { link: Box<Suspect>, target: RealPath, by: Source },
    #[error("you came here through {link}; if you mean where it points, run `cd -P {}` first", quoted(.target))]
    PlantedWorkingDirectory { link: Suspect, target: RealPath },
    #[error(
        "{root} would be the project only because of {pointer}; if you mean that, add --project {}",
        quoted(.root)
    )]
    PlantedRepository { pointer: Suspect, root: RealPath },
    #[error("{by} names {path}, which no grant opens: {why}; take it out")]
    Ungrantable { path: RealPath, by: Source, why: &'static str },
    #[error("{by} hides {path}, where the command would start; start elsewhere, or hide less")]
    HiddenStart { path: RealPath, by: Source },
    #[error(
        "the {backend} backend cannot guard {path} ({origin}) inside {tree}, which is writable; take out the \
         flag or the setting for one of those paths, or see `pinfold doctor` for a stronger backend"
    )]
    Unhonoured { backend: Backend, path: RealPath, origin: Origin, tree: RealPath },
    #[error("no profile is named {} (the nearest is {})", quoted(.name), quoted(.nearest))]
    UnknownProfile { name: String, nearest: String },
    #[error("the profile {} extends itself", quoted(.0))]
    ProfileLoop(String),
    #[error("cannot add pinfold's settings to those in the agent's {by}: {}; mend them", shown(.problem))]
    AgentSettings { by: String, problem: String },
    #[error("--allow-host needs an allowlist, and --net is {0}; leave one of the two out")]
    HostsWithoutAllowlist(Mode),
    #[error(
        "port {0} is both published and allowed on the host's loopback, which would lead each connection in a \
         circle; keep --publish for a server inside, or --allow-port for one outside"
    )]
    PortBothWays(u16),
    #[error(
        "--ssh-agent finds no agent's socket, at SSH_AUTH_SOCK or as an IdentityAgent in ~/.ssh/config; start one \
         with `eval \"$(ssh-agent)\" && ssh-add`"
    )]
    NoSshAgent,
    #[error("--credential needs a network, and it is off; leave the flag out, or add --net allowlist")]
    CredentialWithoutNetwork,
    #[error(
        "found no login to lend for {host}; log in to it outside, or name a variable that holds the secret, as in \
         --credential {host}=VARIABLE. Looked in: {looked}; and in those tools' variables"
    )]
    NoLogin { host: String, looked: String },
    #[error(
        "the variable {name} is unset or empty, and the login for {host} is to come from it; export it, and write \
         its name after the `=`, with no `$`"
    )]
    UnsetCredential { host: String, name: String },
    #[error(
        "the login for {host} in {place} cannot stand in a header; it must be one line of UTF-8 text, of at most \
         16 KiB"
    )]
    UnusableLogin { host: String, place: String },
    #[error(
        "{helper} gave no login for {host} within {} s, and may be waiting for you; use it once outside, or name a \
         variable that holds the secret, as in --credential {host}=VARIABLE", HELPER_PATIENCE.as_secs()
    )]
    HelperHangs { host: String, helper: String },
    #[error(
        "cannot ask {helper} for the login for {host}: {source}; mend it, or name a variable that holds the secret, \
         as in --credential {host}=VARIABLE"
    )]
    HelperFails { host: String, helper: String, source: io::Error },
    #[error("for `credentials` under {by}: {error}")]
    ConfiguredCredential { by: Source, error: Box<Error> },
    #[error("cannot make the certificates that --credential needs: {0}; please report this")]
    NoAuthority(io::Error),
}

impl Error {
    pub(crate) fn unreachable(path: impl AsRef<std::path::Path>) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Unreachable { path: path.as_ref().to_owned(), source }
    }
}
