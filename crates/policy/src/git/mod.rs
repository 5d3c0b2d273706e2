//! Git's files: where they lie, what may be written to them, and what in them makes git run a program.

pub(crate) mod config;
mod config_change;
pub(crate) mod content;
mod hazard;
pub mod hook_sources;
pub mod index;
mod keys;
pub(crate) mod layout;
pub(crate) mod names;
mod object;
mod objection;
pub(crate) mod patterns;
pub mod rebase;
mod recorded;
mod survey;
pub mod syntax;
mod write;

pub use hazard::{Cure, Danger, Hazard, Mark, cure};
pub use keys::holds_command;
pub use names::{Content, is_temporary};
pub use objection::Objection;
pub use patterns::WritableNames;
pub use recorded::Control;
pub use survey::{Bounds, Survey, audit, orders_in};
pub use write::{
    GitOp, Guard, OwnBranch, Ruling, SIGNING_FILE, Scope, StandIn, permitted_mode, pointer_name,
};
