//! Carries out a policy, and supervises the command. Internal to pinfold: nothing here is a stable API.
//!
//! [`run`] forks, so the calling process must have no other thread.

mod account;
mod channel;
mod control;
mod dispatch;
mod error;
mod git;
pub mod inside;
mod job_control;
mod machine;
pub mod native;
mod refusals;
mod run_files;
mod settle;
mod supervisor;
#[allow(unsafe_code)]
mod sys;

pub use error::{Error, Failure};
pub use machine::{Machine, home_directory, working_directory};
pub use settle::{Finding, Settled, settle_abandoned};
pub use supervisor::{Ending, Launch, Report, run};
pub use sys::process::Inherited;
