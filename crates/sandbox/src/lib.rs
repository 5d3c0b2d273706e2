//! Carries out a policy, and supervises the command. Internal to pinfold: nothing here is a stable API.
//!
//! [`run`] forks, so the calling process must have no other thread.

#[cfg(target_os = "linux")]
mod account;
mod control;
mod error;
pub mod inside;
mod launch;
mod ledger;
#[cfg(target_os = "linux")]
mod linux;
mod logins;
mod machine;
#[cfg(target_os = "macos")]
mod macos;
mod passages;
mod plan;
mod scratch;
pub mod seatbelt;
mod settle;
#[allow(unsafe_code)]
mod sys;

pub use error::{Error, Failure};
pub use launch::{Ending, Launch, Report, Traffic, run};
pub use machine::{Machine, home_directory, working_directory};
pub use plan::Plan;
pub use settle::{Finding, Settled, settle_abandoned};
pub use sys::inherited::Inherited;
pub use system::{AUTOMATIC, Abilities, INNER_STAGE, inner_stage};

#[cfg(target_os = "linux")]
use self::linux as system;
#[cfg(target_os = "macos")]
use self::macos as system;
