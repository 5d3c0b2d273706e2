//! The guarantees as a launch, a plan and doctor show them.

use pinfold_policy::{Guarantee, Guarantees, Level, Status};
use serde_json::Value;

pub fn levels(guarantees: &Guarantees) -> Value {
    guarantees.iter().map(|(name, status)| (name.to_string(), status.level.to_string())).collect()
}

pub fn shortfalls(guarantees: &Guarantees) -> Value {
    let short = guarantees.iter().filter(|(_, status)| !status.reasons.is_empty());
    short.map(|(name, status)| (name.to_string(), status.reasons.clone())).collect()
}

pub fn table(guarantees: &Guarantees) -> String {
    let line = |(name, Status { level, reasons, .. }): (Guarantee, &Status)| {
        let line = format!("  {:12} {:9} {}", name.to_string(), level.to_string(), reasons.join("; "));
        line.trim_end().to_owned()
    };
    guarantees.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// One of [`Guarantees::shortfalls`], for a message.
pub fn shortfall(reason: &str, lowered: &[(Guarantee, Level)]) -> String {
    match lowered {
        [(guarantee, level)] => format!("the `{guarantee}` guarantee is {level}: {reason}"),
        _ => reason.to_owned(),
    }
}
