//! Turns a policy into a profile for macOS's Seatbelt. It makes no system call, and so works on any system.
//!
//! Of the rules that name an operation, the last that matches decides. Only if none does are the rules for its
//! wildcard asked, wherever they stand. So a rule that a deeper grant must be able to undo uses that grant's names
//! for its operations.

mod baseline;
pub mod denials;
mod files;
mod guarantees;
mod network;
mod render;
mod rule;
pub mod sign;

use std::ffi::OsString;

use pinfold_policy::{Grants, Policy, RealPath};

#[cfg(target_os = "macos")]
pub(crate) use self::files::on_the_way;
pub use self::guarantees::lower_guarantees;
pub use self::network::steer_java;

/// What a profile depends on, other than the policy.
pub struct Run<'a> {
    pub id: u32,
    /// Those of the redirected policy.
    pub grants: &'a Grants,
    pub control_socket: &'a RealPath,
    pub streams: &'a Streams,
    pub proxy_port: Option<u16>,
}

/// What the standard streams lead to.
#[derive(Clone, Debug, Default)]
pub struct Streams {
    pub terminals: Vec<RealPath>,
    pub files: Vec<RealPath>,
}

#[derive(Clone, Debug)]
pub struct Profile {
    /// It holds no path that a user or a run could choose, so no name can become code.
    pub text: String,
    pub parameters: Vec<(String, RealPath)>,
}

impl Profile {
    pub fn new(policy: &Policy, run: &Run<'_>) -> Self {
        let is_open = policy.network.is_open();
        let mut sections = vec![baseline::processes(), baseline::system()];
        sections.extend(is_open.then(network::open));
        sections.extend(policy.has_keychain.then(baseline::keychain));
        sections.push(sign::section(run.id));
        sections.extend(files::sections(policy, run));
        sections.extend((!is_open).then(|| network::closed(policy, run.proxy_port)));
        sections.push(baseline::ways_out());
        render::render(&sections, policy.traces.then(|| denials::tag(run.id)))
    }

    /// What `sandbox-exec` takes before the command.
    pub fn arguments(&self) -> Vec<OsString> {
        let mut arguments = vec!["-p".into(), self.text.clone().into()];
        for (name, path) in &self.parameters {
            let mut definition = OsString::from(format!("{name}="));
            definition.push(path);
            arguments.extend(["-D".into(), definition]);
        }
        arguments
    }
}
