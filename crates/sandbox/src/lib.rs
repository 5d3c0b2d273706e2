//! Carries out a policy, and supervises the command. Internal to pinfold: nothing here is a stable API.
//!
//! [`run`] forks, so the calling process must have no other thread.

mod account;
mod control;
mod error;
pub mod inside;
mod launch;
mod ledger;
mod linux;
mod machine;
mod plan;
mod scratch;
pub mod seatbelt;
mod settle;
#[allow(unsafe_code)]
mod sys;

pub use error::{Error, Failure};
pub use launch::{Ending, Launch, Report};
pub use linux::{AUTOMATIC, Abilities, INNER_STAGE, inner_stage, run};
pub use machine::{Machine, home_directory, working_directory};
pub use plan::Plan;
pub use settle::{Finding, Settled, settle_abandoned};
pub use sys::inherited::Inherited;
