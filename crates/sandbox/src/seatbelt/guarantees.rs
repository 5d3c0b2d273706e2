//! What no profile can promise. The policy itself says what falls short for git.

use pinfold_policy::{Guarantee, Guarantees, Level, Policy};

use super::network::has_verifier;

pub fn lower_guarantees(policy: &Policy, guarantees: &mut Guarantees) {
    let reason = "on macOS the names of outside processes can be read, their semaphores are shared, and a process \
                  that keeps forking can outlive the run";
    guarantees.lower(Guarantee::Processes, Level::Partial, reason);
    if policy.denies_programs {
        let reason =
            "Seatbelt cannot see a program's arguments, so only an agent's hook applies the deny rules";
        guarantees.lower(Guarantee::Commands, Level::None, reason);
    }
    if !policy.network.is_open() {
        lower_for_network(policy, guarantees);
    }
}

fn lower_for_network(policy: &Policy, guarantees: &mut Guarantees) {
    let mut partial = |reason| guarantees.lower(Guarantee::Network, Level::Partial, reason);
    partial("on macOS the command's own servers work only on ports named with --publish");
    if !policy.network.published.is_empty() {
        partial("other machines can reach a published port, unless its server listens on loopback alone");
    }
    if has_verifier(policy) {
        partial(
            "the system's certificate check fetches URLs that a certificate names, which can carry data out",
        );
    }
}
