//! A project's start-up files: what an agent, an editor or direnv obeys when it next starts there, outside the
//! sandbox. They are source, which `git switch` rewrites, so their changes are reported and not prevented.
//!
//! A [`Snapshot`] holds them unparsed. Only a file that differs between two snapshots is judged.

mod document;
mod judge;
mod keys;
mod pattern;
mod prompt;
mod report;
mod script;
mod snapshot;
mod table;
mod trigger;
mod yaml;

pub use judge::{audit, audit_since, changes};
pub use report::{Notice, Report, notices};
pub use snapshot::{Reach, Snapshot};
