//! The promises that a run makes, and how far each one holds.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Guarantee {
    Home,
    Writes,
    Environment,
    Git,
    Sockets,
    Processes,
    Network,
    CarveOuts,
    Commands,
}

impl Guarantee {
    pub const ALL: [Self; 9] = [
        Self::Home,
        Self::Writes,
        Self::Environment,
        Self::Git,
        Self::Sockets,
        Self::Processes,
        Self::Network,
        Self::CarveOuts,
        Self::Commands,
    ];
}

impl fmt::Display for Guarantee {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    None,
    Partial,
    #[default]
    Enforced,
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Status {
    pub level: Level,
    /// Why the guarantee falls short. Empty when it is enforced.
    pub reasons: Vec<String>,
    /// Those of them that do not matter to this run.
    idle_reasons: Vec<String>,
}

/// Starts with every guarantee enforced, and only ever falls.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Guarantees([Status; Guarantee::ALL.len()]);

impl Guarantees {
    pub fn lower(&mut self, guarantee: Guarantee, level: Level, reason: impl Into<String>) {
        let status = &mut self.0[guarantee as usize];
        status.level = status.level.min(level);
        let reason = reason.into();
        if !status.reasons.contains(&reason) {
            status.reasons.push(reason);
        }
    }

    /// For a shortfall that the plan shows, but that needs no line at launch.
    pub(crate) fn lower_quietly(&mut self, guarantee: Guarantee, level: Level, reason: &str) {
        self.lower(guarantee, level, reason);
        self.0[guarantee as usize].idle_reasons.push(reason.into());
    }

    pub fn is_worth_a_line(&self, reason: &str) -> bool {
        !self.0.iter().flat_map(|status| &status.idle_reasons).any(|idle| idle == reason)
    }

    pub fn level(&self, guarantee: Guarantee) -> Level {
        self.0[guarantee as usize].level
    }

    pub fn iter(&self) -> impl Iterator<Item = (Guarantee, &Status)> {
        Guarantee::ALL.into_iter().zip(&self.0)
    }

    /// Each reason once, with the guarantees that it lowers.
    pub fn shortfalls(&self) -> Vec<(&str, Vec<(Guarantee, Level)>)> {
        let mut shortfalls: Vec<(&str, Vec<_>)> = Vec::new();
        for (guarantee, status) in self.iter() {
            for reason in &status.reasons {
                match shortfalls.iter_mut().find(|(known, _)| known == reason) {
                    Some((_, lowered)) => lowered.push((guarantee, status.level)),
                    None => shortfalls.push((reason, vec![(guarantee, status.level)])),
                }
            }
        }
        shortfalls
    }
}
