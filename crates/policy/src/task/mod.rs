//! What `pinfold task` decides: names, the base, and what a task has changed that would run a program.

mod audit;
mod base;
mod checkout;
mod commit_files;
mod name;

pub use audit::Baseline;
pub use base::{Base, FETCHED_HEAD, Refs, USUAL_DEFAULTS};
pub use checkout::{Checkout, Unfit, admin_dirs_of};
pub use commit_files::CommitFiles;
pub use name::{BadName, Name};
