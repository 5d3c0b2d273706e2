//! What a confined command may reach, as plain data. Internal to pinfold: nothing here is a stable API.
//!
//! [`decide`] turns [`Settings`] and [`Facts`] into a [`Policy`]. It looks at files only through a
//! [`Host`], and knows nothing of mounts or system calls.
#![forbid(unsafe_code)]

mod audit;
mod backend;
pub mod document;
mod draft;
mod environment;
mod error;
pub mod exchange;
pub mod explain;
pub mod git;
mod grant;
mod guarantee;
mod host;
mod layers;
pub mod lending;
mod mask;
mod mount_table;
pub mod network;
mod path;
mod policy;
pub mod profile;
mod project;
mod redirect;
mod refusal;
mod refusals;
mod resolve;
mod secrets;
mod settings;
pub mod shortage;
mod ssh_config;
pub mod start_up;
pub mod task;
pub mod text;
mod tools;
mod trust;
mod watch;

pub use audit::{Flagged, audit};
pub use backend::{Backend, BackendChoice, GitFilter};
pub use draft::{DATA_VOLUME, Purpose, Request, TEMPORARY_FOLDERS, decide};
pub use error::Error;
pub use grant::{Access, Grant, Grants, Origin, Seed};
pub use guarantee::{Guarantee, Guarantees, Level, Status};
pub use host::{
    Account, Disk, Entry, Facts, Host, Kind, OwnFolders, Search, System, Variables, expand, is_missing,
};
pub use mask::{Mask, is_masked};
pub use mount_table::{MountEntry, mount_of};
pub use path::{RealPath, digest};
pub use policy::Policy;
pub use project::{Project, Repository, enclosing_checkout, find_project};
pub use redirect::{Redirected, StandIns};
pub use refusal::{Cause, Mend, Refusal, Subject, Topic};
pub use refusals::Refusals;
pub use resolve::{Link, Resolved, Resolver};
pub use settings::{Config, Settings, Source, VariableRule};
pub use tools::{default_tool_folders, locate_from};
pub use trust::{History, Suspect, Time};
pub use watch::{Response, Watch};

#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Config::default() }
}
