//! The one stream of things that a run was not given.

use std::fmt;
use std::path::Path;

use crate::explain::{Attempt, Caution};
use crate::git::Objection;
use crate::network::{Bar, Destination, Range};
use crate::text::{quoted, shown};
use crate::{Origin, RealPath, Suspect};

/// Something that was refused, why, and what would allow it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    pub subject: Subject,
    pub origin: Cause,
    pub mend: Mend,
}

/// It is shown ready to paste.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Mend {
    Read(Box<Path>),
    Write(Box<Path>),
    /// Any other run flag, with its value.
    Flag(Box<str>),
    /// A command, or what else there is to do.
    Advice(Box<str>),
}

impl fmt::Display for Mend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Read(path) => write!(f, "-r {}", quoted(&**path)),
            Self::Write(path) => write!(f, "-w {}", quoted(&**path)),
            Self::Flag(text) | Self::Advice(text) => f.write_str(text),
        }
    }
}

/// What refusals are grouped by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topic {
    Read,
    Write,
    Socket,
    Host,
    Command,
    Git,
    Variable,
}

impl Topic {
    /// As the log has it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Socket => "socket",
            Self::Host => "host",
            Self::Command => "command",
            Self::Git => "git",
            Self::Variable => "variable",
        }
    }

    pub(crate) fn heading(self) -> String {
        match self {
            Self::Read => "files".into(),
            Self::Git => "git changes".into(),
            other => format!("{}s", other.name()),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Subject {
    Path(RealPath),
    Host(Destination),
    Variable(String),
    /// A tool call, or a socket that has no path.
    Other(String),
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
            Self::Other(text) => shown(text).fmt(f),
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
    /// The subject holds a login that is lent, and the command can read it.
    LentAndReadable,
    /// The subject holds certificates, and a run could have written it.
    UntrustedAuthority,
    /// The subject lies in a git dir, and was to be changed.
    Git(Objection),
    /// The subject was to be started, and this deny rule forbids that.
    Rule(String),
    /// The subject was to be started, and could not be checked against the deny rules.
    Unchecked,
    /// The subject was to be connected to.
    Network(Bar),
    /// The same, and not through the proxy.
    Direct,
    /// The subject is an abstract socket of the host's.
    AbstractSocket,
    /// The gate denied the subject, for this reason.
    Gate(String),
    /// A traced call met the grant that governs the subject.
    Denied { attempt: Attempt, origin: Origin, caution: Option<Caution> },
}

impl Refusal {
    pub fn of_git(subject: RealPath, objection: Objection) -> Self {
        Self {
            subject: subject.into(),
            mend: Mend::Advice(objection.mend().into()),
            origin: Cause::Git(objection),
        }
    }

    /// A refusal that a read grant for the subject mends.
    pub fn unreadable(subject: RealPath, origin: Cause) -> Self {
        Self { mend: Mend::Read((*subject).into()), subject: subject.into(), origin }
    }

    /// A refusal that no run flag mends.
    pub fn with_advice(subject: impl Into<Subject>, origin: Cause, advice: impl Into<Box<str>>) -> Self {
        Self { subject: subject.into(), origin, mend: Mend::Advice(advice.into()) }
    }

    pub fn topic(&self) -> Topic {
        match (&self.origin, &self.subject) {
            (Cause::Denied { attempt: Attempt::Connect, .. } | Cause::AbstractSocket, _) => Topic::Socket,
            (Cause::Denied { attempt, .. }, _) if attempt.writes() => Topic::Write,
            (Cause::NotOwned | Cause::OwnFiles, _) => Topic::Write,
            (Cause::Git(_), _) => Topic::Git,
            (Cause::Rule(_) | Cause::Unchecked | Cause::Gate(_), _) => Topic::Command,
            (Cause::Direct, _) | (_, Subject::Host(_)) => Topic::Host,
            (_, Subject::Variable(_)) => Topic::Variable,
            _ => Topic::Read,
        }
    }

    /// One line does for all the hosts that one flag would allow.
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        self == other || matches!(self.origin, Cause::Network(_)) && self.mend == other.mend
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
            Cause::LentAndReadable => {
                write!(f, "the command can read {subject}, and so the secret that it is lent; {mend}")
            }
            Cause::UntrustedAuthority => write!(
                f,
                "no server gets a lent login on the word of {subject}, which a confined command could have \
                 written; {mend}"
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
            Cause::Direct => write!(f, "refused a direct connection to {subject}; {mend}"),
            Cause::AbstractSocket => write!(f, "refused the host's abstract socket {subject}; {mend}"),
            Cause::Gate(reason) => write!(f, "refused the call `{subject}`: {reason}; {mend}"),
            Cause::Denied { attempt, origin, caution } => {
                let verb = match attempt {
                    Attempt::Connect => "connect to",
                    _ if attempt.writes() => "write",
                    _ => "read",
                };
                write!(f, "refused to {verb} {subject} ({origin})")?;
                caution.iter().try_for_each(|caution| write!(f, " [{caution}]"))?;
                write!(f, "; {}{mend}", if matches!(mend, Mend::Advice(_)) { "" } else { "allow it with " })
            }
        }
    }
}
