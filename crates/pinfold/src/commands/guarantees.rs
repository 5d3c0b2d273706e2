//! The guarantees as a plan and doctor both show them.

use pinfold_policy::{Guarantee, Guarantees, Status};
use serde_json::Value;

pub fn levels(guarantees: &Guarantees) -> Value {
    guarantees.iter().map(|(name, status)| (name.to_string(), status.level.to_string())).collect()
}

pub fn shortfalls(guarantees: &Guarantees) -> Value {
    let short = guarantees.iter().filter(|(_, status)| !status.reasons.is_empty());
    short.map(|(name, status)| (name.to_string(), status.reasons.clone())).collect()
}

pub fn table(guarantees: &Guarantees) -> String {
    let line = |(name, Status { level, reasons }): (Guarantee, &Status)| {
        let line = format!("  {:12} {:9} {}", name.to_string(), level.to_string(), reasons.join("; "));
        line.trim_end().to_owned()
    };
    guarantees.iter().map(line).collect::<Vec<_>>().join("\n")
}
