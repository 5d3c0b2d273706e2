//! The three Linux backends. They differ in what the command sees, and share the supervisor, init, the Landlock
//! rules and the seccomp filter.

mod abilities;
mod bubblewrap;
mod channel;
mod control;
mod dispatch;
mod fault;
mod git;
mod init;
mod job_control;
mod landlock;
mod mount_table;
mod mounts;
mod native;
mod own_network;
mod places;
mod processes;
mod refusals;
mod ruleset;
mod run_files;
mod seccomp;
mod setup;
mod sockets;
mod start;
mod streams;
mod supervisor;

use pinfold_policy::Backend;
use rustix::thread::{CapabilitySet, CapabilitySets, set_capabilities};

pub use self::abilities::Abilities;
pub use self::bubblewrap::{INNER_STAGE, inner_stage};
pub(crate) use self::mount_table::parse_mount_table;
pub(crate) use self::setup::Setup;
pub use self::supervisor::run;

/// What `auto` tries, strongest first.
pub const AUTOMATIC: &[Backend] = &[Backend::Native, Backend::Bubblewrap, Backend::Landlock];

/// Root has no privilege inside, and must not get it back through a thread that acts for the command.
fn drop_capabilities() -> std::io::Result<()> {
    let none = CapabilitySet::empty();
    Ok(set_capabilities(None, CapabilitySets { effective: none, permitted: none, inheritable: none })?)
}
