//! What no profile can promise. The policy itself says what falls short for git.

use pinfold_policy::{Guarantee, Guarantees, Level, Policy};

pub fn lower_guarantees(policy: &Policy, guarantees: &mut Guarantees) {
    let reason = "on macOS the names of outside processes can be read, their semaphores are shared, and a process \
                  that keeps forking can outlive the run";
    guarantees.lower(Guarantee::Processes, Level::Partial, reason);
    if policy.denies_programs {
        let reason =
            "Seatbelt cannot see a program's arguments, so only an agent's hook applies the deny rules";
        guarantees.lower(Guarantee::Commands, Level::None, reason);
    }
}
