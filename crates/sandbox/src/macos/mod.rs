//! The seatbelt backend. `sandbox-exec` applies the profile to an inner stage of pinfold, which becomes the command.
//!
//! ```text
//! supervisor   outside; passes signals on, serves the gate, ends the run's processes, and settles
//!  ├ keeper    outside; ends them if the supervisor is killed
//!  └ sandbox-exec, then the inner stage, then CMD
//! ```

mod inner;
mod job;
mod processes;
mod spelling;
pub(crate) mod streams;
mod supervisor;
mod trace;
mod viewpoint;

use pinfold_policy::{Backend, Facts, GitFilter};

pub use self::inner::{INNER_STAGE, inner_stage};
pub(crate) use self::processes::own_run;
pub(crate) use self::spelling::spelling;
pub use self::supervisor::run;
use crate::Error;

pub const AUTOMATIC: &[Backend] = &[Backend::Seatbelt];

/// Every Mac allows the same, so there is nothing to find out.
pub struct Abilities;

impl Abilities {
    pub fn new(_: &Facts) -> Self {
        Self
    }

    pub fn git_filter(&self, backend: Backend) -> GitFilter {
        if backend == Backend::Seatbelt { GitFilter::Seatbelt } else { GitFilter::None }
    }

    pub fn learn_from(&self, _: &Error) -> bool {
        false
    }
}
