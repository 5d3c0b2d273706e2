//! The work in a task's worktree that its branch does not hold.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use pinfold_policy::RealPath;
use pinfold_sandbox::Machine;
use pinfold_store::{Stage, Task};

use super::errand::STATUS;
use super::error::Fault;
use super::outside::Outside;
use super::worktree::{admin_dirs, holder_of_branch};
use super::{counted, main_checkout};
use crate::error::Error;

/// The name in an admin dir that shows each. Any of them may hold an autostash.
const OPERATIONS: [(&str, &str); 7] = [
    ("rebase-merge", "rebase"),
    ("rebase-apply", "rebase"),
    ("MERGE_HEAD", "merge"),
    ("MERGE_AUTOSTASH", "merge"),
    ("CHERRY_PICK_HEAD", "cherry-pick"),
    ("REVERT_HEAD", "revert"),
    ("sequencer", "cherry-pick"),
];

pub struct Change {
    /// The two letters of `git status --short`.
    pub status: String,
    pub path: OsString,
}

#[derive(Default)]
pub struct Unsaved {
    pub files: Vec<Change>,
    /// Those with commits or a stash that none of their remotes has.
    pub submodules: Vec<OsString>,
    /// How many only the worktree's `HEAD` holds.
    pub commits: usize,
    pub stopped: Option<&'static str>,
}

impl Unsaved {
    pub fn of(task: &Task, outside: &Outside<'_>, machine: &Machine) -> Result<Self, Error> {
        let mut unsaved = Self::default();
        if task.stage.is_half_made() || matches!(task.stage, Stage::Removing(_)) {
            return Ok(unsaved);
        }
        let (has_files, admin_dir) =
            (task.path.try_exists().unwrap_or(true), admin_dirs(task, machine)?.into_iter().next());
        let Some(admin_dir) = admin_dir else {
            return match holder_of_branch(task, outside)? {
                _ if has_files => {
                    Err(Fault::Pruned { name: task.branch.clone(), tree: task.path.clone() }.into())
                }
                Some(holder) => Err(Fault::Moved { tree: task.path.clone(), holder }.into()),
                None => Ok(unsaved),
            };
        };
        unsaved.stopped =
            OPERATIONS.iter().find(|(name, _)| admin_dir.child(name).exists()).map(|(_, what)| *what);
        let head = format!("worktrees/{}/HEAD", admin_dir.file_name().unwrap_or_default().display());
        if let Some(head) = outside.commit(&head)? {
            unsaved.commits = outside.count(&[&head, "--not", "--branches", "--remotes", "--tags"])?;
        }
        if has_files {
            unsaved.look_at_files(task, &admin_dir, outside, machine)?;
        } else if admin_dir.child("modules").exists() {
            // With no worktree to confine git to, nothing can look into them.
            unsaved.submodules.push("modules".into());
        }
        Ok(unsaved)
    }

    fn look_at_files(
        &mut self,
        task: &Task,
        admin_dir: &RealPath,
        outside: &Outside<'_>,
        machine: &Machine,
    ) -> Result<(), Error> {
        let mut hidden = Vec::new();
        for change in changes(&STATUS.run(task, outside, &[])?) {
            match change.status.as_str() {
                "HH" => hidden.push(change.path),
                "SS" => self.submodules.push(change.path),
                _ if hidden.iter().any(|hidden| Path::new(&change.path).starts_with(hidden)) => {}
                _ => self.files.push(change),
            }
        }
        if !hidden.is_empty() {
            // The sandbox cannot read these. With no filter and no submodule, this git has nothing to run.
            let filters = main_checkout(task, machine)?.filters(admin_dir, &machine.facts, &machine.files)?;
            let status = [
                "status",
                "--porcelain",
                "-z",
                "--no-renames",
                "--untracked-files=normal",
                "--ignore-submodules=all",
            ];
            let status = outside.git_in(
                &task.path,
                admin_dir,
                &filters,
                &["--no-optional-locks", "--literal-pathspecs"],
                &status,
            );
            self.files.extend(changes(&status.offline().arguments(["--"]).arguments(hidden).bytes()?));
        }
        Ok(())
    }

    /// Each kind that there is, as it goes after "the task has".
    pub fn summary(&self) -> Vec<String> {
        let counts = [
            (self.commits, "commit", " on no branch"),
            (self.files.len(), "uncommitted file", ""),
            (self.submodules.len(), "submodule", " with unpushed work"),
        ];
        let counted =
            counts.iter().filter(|it| it.0 > 0).map(|(count, what, how)| counted(*count, what) + how);
        counted.chain(self.stopped.map(|what| format!("a {what} that has stopped"))).collect()
    }
}

fn changes(listing: &[u8]) -> Vec<Change> {
    let change = |line: &[u8]| {
        let (status, path) = (String::from_utf8_lossy(line.get(..2)?), OsStr::from_bytes(line.get(3..)?));
        Some(Change { status: status.into(), path: path.into() })
    };
    listing.split(|byte| *byte == 0).filter_map(change).collect()
}
