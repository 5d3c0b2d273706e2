//! Decides a tool call by the saved rules. Internal to pinfold: nothing here is a stable API.
//!
//! It looks at files only through a [`pinfold_policy::Resolver`], and knows nothing of the sandbox.
#![forbid(unsafe_code)]

mod agent;
mod call;
mod decision;
pub mod shell;
mod tool;

pub use agent::Agent;
pub use call::{BadCall, Call};
pub use decision::{Decision, Question, Verdict};
pub use tool::Tool;
