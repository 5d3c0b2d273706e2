//! Each message names the file and the way out.

use std::io;
use std::path::{Path, PathBuf};

use pinfold_policy::text::{BadText, quoted, shown};
use pinfold_policy::{RealPath, shortage};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {action} {}: {source}; {}", shown(.path), way_out(.source))]
    Io { action: &'static str, path: PathBuf, source: io::Error },
    #[error(
        "{}{}: {}; mend the file, or move it away to start with none",
        shown(.path), .line.map_or(String::new(), |line| format!(", line {line}")), shown(.problem)
    )]
    NotUnderstood { path: PathBuf, line: Option<usize>, problem: String },
    #[error(
        "{}{}: {}; mend the file, or run `pinfold rules repair` to go back to the last good save",
        shown(.path), .line.map_or(String::new(), |line| format!(", line {line}")), shown(.problem)
    )]
    DamagedRules { path: PathBuf, line: Option<usize>, problem: String },
    #[error(
        "cannot repair {}: {}; mend the file by hand, or move it away to start with no rules",
        shown(.path), shown(.why)
    )]
    NoGoodCopy { path: PathBuf, why: String },
    #[error("cannot import {}{}: {}; nothing was changed", shown(.path), .line.map_or(String::new(), |line| format!(", line {line}")), shown(.problem))]
    BadImport { path: PathBuf, line: Option<usize>, problem: String },
    #[error("{} is in format {version}, which only a newer pinfold reads; upgrade pinfold", shown(.path))]
    NewerFormat { path: PathBuf, version: u32 },
    #[error(
        "the record of the task {name} is damaged ({}: {}); mend it, or save the work on its branch and in its worktree \
         and run `pinfold task remove --force {name}`",
        shown(.path), shown(.problem)
    )]
    DamagedTask { path: PathBuf, name: pinfold_policy::task::Name, problem: String },
    #[error("{} is no key of config.toml: {}; keys look like run.read_only", quoted(.key), shown(.problem))]
    BadKey { key: String, problem: String },
    #[error("cannot set {}: {}; nothing was changed", quoted(.key), shown(.problem))]
    BadValue { key: String, problem: String },
    #[error("{} is not UTF-8, so config.toml cannot hold it; give it as a flag each time. Nothing was changed", shown(.0))]
    NotText(std::ffi::OsString),
    #[error("a run of {0} is still going; try again when it has ended")]
    InUse(RealPath),
    #[error("no run of this project left {0}; `pinfold review` lists what can be kept")]
    NothingToKeep(RealPath),
    #[error(
        "several private homes have changed {0}; `pinfold review` shows where each lies, so name that path instead"
    )]
    SeveralCopies(RealPath),
    #[error("cannot keep {path}: {why}")]
    CannotKeep { path: RealPath, why: &'static str },
}

fn way_out(cause: &io::Error) -> &'static str {
    match cause.kind() {
        io::ErrorKind::ReadOnlyFilesystem | io::ErrorKind::PermissionDenied => {
            "check its permissions and its mount; XDG_STATE_HOME, XDG_CONFIG_HOME and XDG_DATA_HOME move pinfold's \
             own folders"
        }
        _ => shortage::way_out(cause, "check it, and the folders above it"),
    }
}

impl Error {
    pub fn io<E: Into<io::Error>>(action: &'static str, path: impl AsRef<Path>) -> impl FnOnce(E) -> Self {
        move |source| Self::Io { action, path: path.as_ref().to_owned(), source: source.into() }
    }

    pub(crate) fn not_understood(path: &Path) -> impl FnOnce(BadText) -> Self {
        move |BadText { line, problem }| Self::NotUnderstood { path: path.to_owned(), line, problem }
    }

    pub(crate) fn already_there(path: &RealPath) -> Self {
        Self::CannotKeep { path: path.clone(), why: "a real file has that name; move it away first" }
    }
}
