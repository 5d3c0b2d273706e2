//! What ends a task's command early.

use std::io;

use pinfold_policy::RealPath;
use pinfold_policy::task::Name;
use pinfold_policy::text::{quoted, shown};

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("there is no task {0} here; `pinfold task list` shows what there is")]
    NoSuchTask(Name),
    #[error("several repositories have a task {0}; run this in the one that you mean")]
    Ambiguous(Name),
    #[error(
        "there is a task {0} already; choose another name, go on with `pinfold task resume {0}`, or delete it with \
         `pinfold task remove {0}`"
    )]
    Exists(Name),
    #[error(
        "the name {name} is taken, as {} exists already; choose another{}",
        shown(.by),
        if .by.starts_with("refs/remotes/") { ", or go on with that branch by naming it with --base" } else { "" }
    )]
    Taken { name: Name, by: String },
    #[error("the task {0} is running; try again when it has ended")]
    Busy(Name),
    #[error(
        "the task in {0} is running with no git filter, and could make git run a program; try again when it has \
         ended, and see `pinfold doctor`"
    )]
    Unguarded(RealPath),
    #[error("the task {0} is half removed; finish that with `pinfold task remove {0}`")]
    HalfRemoved(Name),
    #[error("{0} is in the way, and no task's record names it; move it away, or choose another name")]
    InTheWay(RealPath),
    #[error("cannot fetch from {}; to start without a fetch, name a commit with --base, as in --base HEAD", shown(.0))]
    NoFetch(String),
    #[error("cannot tell which branch of {} is its default; name one with --base", shown(.0))]
    NoDefault(String),
    #[error(
        "the repository has several remotes, and none is origin; name a branch with --base REMOTE/BRANCH"
    )]
    SeveralRemotes,
    #[error("{} names no commit; name one with --base, or in a new repository make one first", quoted(.0))]
    NoBase(String),
    #[error(
        "the branch {0} is gone, or names no commit; put it back with git, or run `pinfold task remove --force {0}`"
    )]
    NoBranch(Name),
    #[error(
        "there is no {0} in PATH, but where a run could have written it; install it, or if that one is yours, run \
         `pinfold review --trust` on its folder"
    )]
    NoProgram(&'static str),
    #[error("cannot start {program} in {folder}: {source}; check that both are still there")]
    NotStarted { program: String, folder: RealPath, source: io::Error },
    #[error("`git {action}` failed: {said}")]
    Git { action: String, said: String },
    #[error("cannot audit the commit {commit}: {source}")]
    Unaudited { commit: String, source: io::Error },
    #[error("cannot {purpose} in {tree}: {said}")]
    Errand { purpose: &'static str, tree: RealPath, said: String },
    #[error(
        "the repository of the task {name} was at {common_dir}; move it back, or run `pinfold task remove \
         --force {name}`"
    )]
    NoRepository { name: Name, common_dir: RealPath },
    #[error(
        "the task's worktree is gone from {tree}, and its branch is checked out in {holder}; move that worktree \
         back with `git worktree move`, or switch it to another branch"
    )]
    Moved { tree: RealPath, holder: RealPath },
    #[error(
        "git no longer knows the worktree {tree}; move that folder away, and `pinfold task resume {name}` makes \
         it again from the branch"
    )]
    Pruned { name: Name, tree: RealPath },
    #[error(
        "the worktree {tree} is gone, and git still holds {held} for it; put the folder back, or drop that with `git \
         worktree prune`"
    )]
    Remains { tree: RealPath, held: String },
    #[error("the flags in the task's record are not understood: {0}; mend the record, or remove the task")]
    BadFlags(clap::error::ErrorKind),
    #[error(
        "nothing was pushed, since the task {name} {why}; see `pinfold task show {name}`, and to push it anyway add \
         --force"
    )]
    NotReady { name: Name, why: String },
    #[error(
        "the repository has no remote to push to, or several and no origin; add one with `git remote add origin URL`"
    )]
    NoRemote,
    #[error(
        "cannot push {name} to {}; if the branch there has commits of others, run `git fetch`, and merge them \
         in `pinfold task resume {name}`",
        shown(.remote)
    )]
    NoPush { name: Name, remote: String },
    #[error(
        "{name} is pushed, but {tool} opened no pull request: {said}; mend that and run this again, or {by_hand}"
    )]
    NoPullRequest { name: Name, tool: &'static str, said: String, by_hand: String },
    #[error(
        "nothing was removed, since {why}; see `pinfold task show {name}`, and to drop the task anyway add --force"
    )]
    WouldLose { name: Name, why: String },
}
