//! What a command does, as far as its words tell.

mod danger;
mod files;
mod git;
mod read_only;
mod sed;

pub use danger::{changes_pinfold, danger, formats_a_disk, is_disk, may_be_dangerous};
pub use files::{Effect, touches};
pub use read_only::{is_harmless_assignment, is_harmless_redirect, is_read_only};
