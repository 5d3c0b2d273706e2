//! All in a checkout that would make git, an agent or an editor run a program.

use crate::git::Hazard;
use crate::start_up::Report;
use crate::{Facts, RealPath, Resolver, git, start_up};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Flagged {
    /// A name for programs to rely on.
    pub kind: &'static str,
    pub path: RealPath,
    pub reason: String,
}

pub fn audit(root: &RealPath, facts: &Facts, resolver: &Resolver<'_>) -> Vec<Flagged> {
    joined(git::audit(root, facts, resolver), start_up::audit(root, resolver))
}

pub(crate) fn joined(hazards: Vec<Hazard>, reports: Vec<Report>) -> Vec<Flagged> {
    let flagged =
        |Hazard { path, danger, .. }| Flagged { kind: danger.name(), path, reason: danger.to_string() };
    let mut all: Vec<_> = hazards.into_iter().map(flagged).collect();
    for report in reports {
        // Both audits meet a folder that cannot be listed.
        if !all.iter().any(|item| item.kind == report.kind() && item.path == report.path) {
            all.push(Flagged { kind: report.kind(), path: report.path, reason: report.reason });
        }
    }
    all
}
