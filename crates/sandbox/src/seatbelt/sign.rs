//! How a process is known to be inside a run, and inside which.
//!
//! The profile allows looking up some services that do not exist, and their names spell the run's id. Anyone can ask
//! what a process's profile allows, and no process can change its own.

use super::rule::{Filter, Section, allow};

const ALLOWED: &str = "pinfold.inside";
/// A process that may look up every name has no profile, or someone else's.
const DENIED: &str = "pinfold.outside";

pub(super) fn name_of_bit(bit: u32) -> String {
    format!("pinfold.{bit}")
}

pub(super) fn section(id: u32) -> Section {
    let bits = (0..u32::BITS).filter(|bit| id >> bit & 1 == 1).map(Filter::SignBit);
    let names = [Filter::Named("global-name", ALLOWED)].into_iter().chain(bits);
    Section::new("The run's sign. No service has these names", [allow("mach-lookup", names)])
}

/// The id of the run that a process is in. `may_look_up` is `None` where the system gives no answer.
pub fn read(may_look_up: impl Fn(&str) -> Option<bool>) -> Option<u32> {
    if may_look_up(DENIED)? || !may_look_up(ALLOWED)? {
        return None;
    }
    (0..u32::BITS).try_fold(0, |id, bit| Some(id | u32::from(may_look_up(&name_of_bit(bit))?) << bit))
}
