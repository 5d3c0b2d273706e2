//! What to compare before and after a run.

use serde::{Deserialize, Serialize};

use crate::RealPath;
use crate::exchange::Exchange;
use crate::git::{Bounds, Control};
use crate::start_up::Reach;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Watch {
    pub path: RealPath,
    pub response: Response,
}

/// What a change at a watched path calls for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Response {
    /// The path was absent, and git would obey it.
    SetAside,
    /// The path is hidden or protected, so another file in its place was saved from outside.
    ReportReplaced,
    /// The path was absent, and would make the project a repository.
    ReportRepository,
    /// The path is a private home. Files left there are reported, but for dotfiles and the tools' folders.
    ReportLeftovers,
    /// The path is the project. New links from it into these private folders are reported.
    ReportLinksInto(Vec<RealPath>),
    /// The path is a work tree. Changes to the hooks kept there, and to these further ones, are reported.
    ReportHooks(Vec<RealPath>),
    /// The path is the project. Start-up files that would execute something new are reported.
    ReportStartUp(Reach),
    /// Whatever is new within these bounds, and would make git run a program, is made harmless.
    Disarm(Bounds),
    /// The path is a file that steers git. After a harmful change it is set aside, and the old one put back.
    Restore(Control),
    /// The path is home. The agent's login and history reach it, and its changed settings are reported.
    Exchange(Box<Exchange>),
    /// The path is the run's temporary folder.
    Remove,
}
