//! The one stream of things that a run was not given.

use std::fmt;

use crate::git::Objection;
use crate::network::{Bar, Destination, Range};
use crate::text::{quoted, shown};
use crate::{Origin, RealPath, Suspect};

/// Something that was refused, why, and what would allow it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    pub subject: Subject,
    pub origin: Cause,
    /// A flag or a command, ready to paste.
    pub mend: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Subject {
    Path(RealPath),
    Host(Destination),
    Variable(String),
}

impl From<RealPath> for Subject {
    fn from(path: RealPath) -> Self {
        Self::Path(path)
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Path(path) => path.fmt(f),
            Self::Host(destination) => destination.fmt(f),
            Self::Variable(name) => write!(f, "the variable {}", shown(name)),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The grant that governs the subject.
    Policy(Origin),
    /// Only this link or file leads to the subject.
    Planted(Suspect),
    /// The subject is the project, which root may write only by a privilege that the command does not get.
    NotOwned,
    /// The subject was granted, but belongs to pinfold.
    OwnFiles,
    /// The subject is a settings file that could not be cleared of logins.
    Unfiltered(String),
    /// The subject is an agent's settings file, for this reason.
    NotUnderstood(String),
    /// The user's settings of the agent name the subject.
    NamedByAgent,
    /// The subject was to be hidden or protected, but does not exist.
    Absent,
    /// The repository takes settings from the subject, which earns it nothing.
    Included,
    /// The subject lies in a git dir, and was to be changed.
    Git(Objection),
    /// The subject was to be started, and this deny rule forbids that.
    Rule(String),
    /// The subject was to be started, and could not be checked against the deny rules.
    Unchecked,
    /// The subject was to be connected to.
    Network(Bar),
}

impl Refusal {
    pub fn of_git(subject: RealPath, objection: Objection) -> Self {
        Self { subject: subject.into(), mend: objection.mend().to_owned(), origin: Cause::Git(objection) }
    }

    /// A refusal that a read grant for the subject mends.
    pub fn unreadable(subject: RealPath, origin: Cause) -> Self {
        Self { mend: format!("-r {}", quoted(&subject)), subject: subject.into(), origin }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { subject, mend, .. } = self;
        match &self.origin {
            Cause::Policy(origin) => write!(f, "{subject} is out of reach ({origin}); allow it with {mend}"),
            Cause::Planted(suspect) => write!(
                f,
                "{subject} stays hidden, since it is named by {suspect}; add {mend}, or check that and run {}",
                suspect.trust_command()
            ),
            Cause::NotOwned => {
                write!(f, "{subject} belongs to another user, and root has no privilege inside; {mend}")
            }
            Cause::OwnFiles => write!(f, "{subject} belongs to pinfold, and no grant changes that; {mend}"),
            Cause::Unfiltered(why) => {
                write!(f, "the settings in {subject} do not carry over: {why}; mend the file, or add {mend}")
            }
            Cause::NotUnderstood(why) => {
                write!(
                    f,
                    "{subject} cannot be read ({}), so the agent may go without some of it; {mend}",
                    shown(why)
                )
            }
            Cause::NamedByAgent => {
                write!(f, "the agent's settings need {subject}, which is out of reach; allow it with {mend}")
            }
            Cause::Absent => write!(f, "{subject} does not exist, so nothing covers it; {mend}"),
            Cause::Included => write!(
                f,
                "git goes without the repository's settings in {subject}, which is hidden; add {mend}"
            ),
            Cause::Git(objection) => write!(f, "refused a change to {subject}: {objection}; {mend}"),
            Cause::Rule(rule) => write!(
                f,
                "refused to run {subject}: the user's deny rule {rule} forbids this use of it; only the user can \
                 lift that, outside, with {mend}"
            ),
            Cause::Unchecked => {
                write!(f, "refused to run {subject}, since the deny rules cannot be applied: {mend}")
            }
            Cause::Network(Bar::Unlisted) => {
                write!(
                    f,
                    "refused a connection to {subject}, which is not allowed; to allow it, run with {mend}"
                )
            }
            Cause::Network(Bar::Address(address, range)) => write!(
                f,
                "refused a connection to {subject}, which leads to the {range} address {address}{}; to allow that, \
                 run with {mend}",
                if *range == Range::Private { " and is allowed only by a wildcard" } else { "" }
            ),
        }
    }
}

/// Holds each refusal once, and a bounded number of them: the confined command decides how many there are.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Refusals {
    kept: Vec<Refusal>,
    /// How many did not fit.
    pub dropped: u64,
}

impl Refusals {
    const CAPACITY: usize = 64;

    pub fn push(&mut self, refusal: Refusal) {
        if self.kept.contains(&refusal) {
        } else if self.kept.len() < Self::CAPACITY {
            self.kept.push(refusal);
        } else {
            self.dropped += 1;
        }
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Refusal> {
        self.kept.iter()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_of_refusals_stays_bounded() {
        let mut refusals = Refusals::default();
        for number in (0..10).chain(0..1000) {
            refusals.push(Refusal::unreadable(RealPath::assume(number.to_string()), Cause::Absent));
        }
        assert_eq!((refusals.iter().count(), refusals.dropped), (64, 1000 - 64));
    }
}
