//! What a task has committed, read from the repository's objects.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::ffi::OsStrExt;

use pinfold_policy::Flagged;
use pinfold_policy::task::{Baseline, CommitFiles, USUAL_DEFAULTS};
use pinfold_sandbox::Machine;
use pinfold_store::Task;

use super::error::Fault;
use super::outside::Outside;
use crate::error::Error;

pub struct Commit {
    pub id: String,
    pub subject: String,
    pub body: String,
}

pub struct FileChange {
    pub path: OsString,
    /// Those added and those removed. `None` for a binary file.
    pub lines: Option<(u64, u64)>,
}

pub struct Work<'a> {
    machine: &'a Machine,
    outside: &'a Outside<'a>,
    task: &'a Task,
    /// The branch's commit. All else here is about that one, should the branch move meanwhile.
    pub tip: String,
    /// The base as it was and as it is now, and the remote's default branch. What a rebase or a merge has taken from
    /// there is not the task's.
    upstream: Vec<String>,
}

impl<'a> Work<'a> {
    pub fn of(task: &'a Task, outside: &'a Outside<'a>, machine: &'a Machine) -> Result<Self, Fault> {
        let tip = outside
            .commit(&task.branch.as_ref_name())?
            .ok_or_else(|| Fault::NoBranch(task.branch.clone()))?;
        let own = task.base.branch.clone().filter(|_| !task.goes_on_with_its_base());
        let mut upstream = vec![task.base.commit.clone()];
        upstream.extend(own.map(|branch| outside.commit(&branch)).transpose()?.flatten());
        if let Some(remote) = task.remote.as_ref().filter(|_| task.base.is_given) {
            let mut defaults = ["HEAD"]
                .into_iter()
                .chain(USUAL_DEFAULTS)
                .map(|it| outside.commit(&format!("refs/remotes/{remote}/{it}")));
            upstream.extend(defaults.find_map(Result::transpose).transpose()?);
        }
        Ok(Self { machine, outside, task, tip, upstream })
    }

    /// The oldest first.
    pub fn commits(&self) -> Result<Vec<Commit>, Fault> {
        let format = ["--reverse", "--encoding=UTF-8", "--format=%x00%H%x00%s%x00%b%x00"];
        let listing = self.outside.git(&["rev-list"]).arguments(format).arguments([&self.tip, "--not"]);
        let text = listing.arguments(&self.upstream).arguments(["--"]).text()?;
        let fields: Vec<_> = text.split('\0').collect();
        let commit = |[_, id, subject, body]: &[&str; 4]| Commit {
            id: (*id).into(),
            subject: (*subject).into(),
            body: body.trim_end().into(),
        };
        Ok(fields.as_chunks().0.iter().map(commit).collect())
    }

    /// The commit that a pull request would compare the branch with.
    fn fork_point(&self) -> Result<String, Fault> {
        let found = self.outside.git(&["merge-base", &self.tip]).arguments(&self.upstream).answer()?;
        Ok(found.unwrap_or_else(|| self.task.base.commit.clone()))
    }

    pub fn changes(&self) -> Result<Vec<FileChange>, Fault> {
        let options =
            ["diff-tree", "-r", "-z", "--numstat", "--no-renames", "--no-ext-diff", "--no-textconv"];
        let listing = self.outside.git(&options).arguments([&self.fork_point()?, &self.tip, "--"]).bytes()?;
        let change = |line: &[u8]| {
            let mut fields = line.splitn(3, |byte| *byte == b'\t');
            let mut number = || str::from_utf8(fields.next()?).ok()?.parse().ok();
            let lines = number().zip(number());
            Some(FileChange { lines, path: OsStr::from_bytes(fields.next()?).into() })
        };
        Ok(listing.split(|byte| *byte == 0).filter_map(change).collect())
    }

    /// What an audit finds in the branch or the worktree, and would not have found before.
    pub fn flagged(&self) -> Result<Vec<Flagged>, Error> {
        let (Machine { facts, files, .. }, Task { path: root, started, common_dir, main, .. }) =
            (self.machine, self.task);
        let read_blob =
            |name: &str| self.outside.git(&["cat-file", "blob", name]).bytes().map_err(io::Error::other);
        let files_of = |commit: &str| {
            let listing =
                self.outside.git(&["ls-tree", "-r", "-t", "-l", "-z", "--full-tree", commit]).bytes()?;
            CommitFiles::new(root, &listing, &read_blob, files)
                .map_err(|source| Fault::Unaudited { commit: commit.into(), source })
        };
        let base = &files_of(&self.fork_point()?)?;
        let baseline = Baseline { root, base, started: *started, common_dir, users_checkout: main, facts };
        Ok(baseline.flagged_since(&files_of(&self.tip)?, files))
    }
}
