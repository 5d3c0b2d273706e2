//! Carries out a policy, and supervises the command. Internal to pinfold: nothing here is a stable API.
//!
//! [`run`] forks, so the calling process must have no other thread.

#[cfg(target_os = "linux")]
mod account;
mod control;
mod error;
mod explainer;
pub mod inside;
mod launch;
mod lender;
#[cfg(target_os = "linux")]
mod linux;
mod login_follower;
mod machine;
#[cfg(target_os = "macos")]
mod macos;
mod passages;
mod plan;
mod run_state;
mod scratch;
pub mod seatbelt;
mod settle;
#[allow(unsafe_code)]
mod sys;
mod witness;

pub use error::{Error, Failure};
pub use explainer::Explainer;
pub use launch::{Ending, Launch, Report, Service, run};
pub use lender::HostLender;
pub use machine::{Machine, home_directory, working_directory};
pub use plan::Plan;
pub use settle::{Finding, Settled, settle_abandoned};
pub use sys::inherited::Inherited;
pub use system::{AUTOMATIC, Abilities, INNER_STAGE, inner_stage};
pub use witness::Refused;

#[cfg(target_os = "linux")]
use self::linux as system;
#[cfg(target_os = "macos")]
use self::macos as system;
