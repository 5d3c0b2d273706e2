//! What is said about a start-up file, by the audit and at exit.

use std::collections::BTreeSet;
use std::fmt;

use crate::RealPath;
use crate::text::{quoted, shown};

const MOST_REASONS: usize = 3;
/// Leaves room at exit for the run's other findings.
const MOST_NOTICES: usize = 12;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Report {
    pub path: RealPath,
    /// One line, with nothing that a terminal would act on.
    pub reason: String,
    concern: Concern,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Concern {
    Runs,
    Unchecked,
    Crowded,
}

impl Report {
    /// `None` if there is no reason.
    pub(super) fn runs(path: &RealPath, reasons: impl Iterator<Item = String>) -> Option<Self> {
        let mut said = BTreeSet::new();
        let mut reasons: Vec<_> = reasons.filter(|reason| said.insert(reason.clone())).collect();
        if reasons.len() > MOST_REASONS {
            reasons.truncate(MOST_REASONS);
            reasons.push(format!("and {} more", said.len() - MOST_REASONS));
        }
        (!reasons.is_empty()).then(|| Self::new(path, Concern::Runs, reasons.join(", ")))
    }

    pub(super) fn link(path: &RealPath, target: &RealPath) -> Self {
        Self::new(path, Concern::Runs, format!("it is a link to {target}"))
    }

    pub(super) fn unchecked(path: &RealPath, why: &str) -> Self {
        Self::new(path, Concern::Unchecked, format!("it cannot be checked: {}", shown(why)))
    }

    pub(super) fn crowded(path: &RealPath) -> Self {
        Self::new(path, Concern::Crowded, "it holds too many files or levels to be checked".into())
    }

    fn new(path: &RealPath, concern: Concern, reason: String) -> Self {
        Self { path: path.clone(), reason, concern }
    }

    /// A name for programs to rely on.
    pub fn kind(&self) -> &'static str {
        if self.concern == Concern::Runs { "start-up" } else { "unreadable" }
    }
}

/// One line at exit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Notice {
    Changed(Report),
    More(usize),
}

/// The shallowest come first, so that a folder of scripts cannot crowd out a settings file.
pub fn notices(mut reports: Vec<Report>) -> impl Iterator<Item = Notice> {
    reports.sort_by_key(|report| report.path.components().count());
    let more = reports.len().checked_sub(MOST_NOTICES).filter(|more| *more > 0);
    reports.into_iter().take(MOST_NOTICES).map(Notice::Changed).chain(more.map(Notice::More))
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Changed(Report { path, reason, concern: Concern::Crowded }) => write!(
                f,
                "{path} may have changed during the run, and takes effect outside the sandbox ({reason}); thin \
                 it out, or add --protect {}",
                quoted(path)
            ),
            Self::Changed(Report { path, reason, .. }) => write!(
                f,
                "{path} changed during the run, and takes effect outside the sandbox ({reason}); read it \
                 before you next start a tool there"
            ),
            Self::More(count) => write!(f, "and {count} more start-up files; `pinfold audit` lists them"),
        }
    }
}
