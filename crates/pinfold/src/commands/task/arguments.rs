//! The command line of `pinfold task`.

use std::ffi::OsString;

use clap::{Args, Subcommand, ValueHint};

use crate::run_flags::{ProjectFlag, RunFlags};

#[derive(Subcommand)]
pub enum Action {
    /// Fetch, make a branch with a worktree of its own, and run a command there that can move only that branch
    Start(Box<Start>),
    /// Run a command again in a task's worktree
    Resume(Box<Resume>),
    /// List this repository's tasks, or outside one every task
    List(List),
    /// Show a task's commits, its uncommitted work, what it was refused, and what an audit finds
    Show(Show),
    /// Push a task's branch, and open a pull request with gh or glab
    Pr(Pr),
    /// Delete a task with its worktree and its branch
    Remove(Remove),
}

#[derive(Args)]
pub struct Start {
    /// The name of the task, and of its branch
    pub name: OsString,
    /// Start from this commit [default: the remote's default branch, as just fetched]
    #[arg(long, value_name = "REF")]
    pub base: Option<String>,
    /// The command and its arguments, which pinfold passes on unchanged
    #[arg(value_name = "CMD", trailing_var_arg = true, required = true, value_hint = ValueHint::CommandWithArguments)]
    pub command: Vec<OsString>,
    #[command(flatten, next_help_heading = "Run flags")]
    pub flags: RunFlags,
}

#[derive(Args)]
pub struct Resume {
    /// The task's name
    pub name: OsString,
    /// The command and its arguments [default: the task's last]
    #[arg(value_name = "CMD", trailing_var_arg = true, value_hint = ValueHint::CommandWithArguments)]
    pub command: Vec<OsString>,
    #[command(flatten, next_help_heading = "Run flags, which are added to the task's")]
    pub flags: RunFlags,
}

#[derive(Args)]
pub struct List {
    /// Print the list as JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub project: ProjectFlag,
}

#[derive(Args)]
pub struct Show {
    /// The task's name
    pub name: OsString,
    /// Print the task as JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub project: ProjectFlag,
}

#[derive(Args)]
pub struct Pr {
    /// The task's name
    pub name: OsString,
    /// Push even a task that is running, has failed, is empty, or changed what an audit flags
    #[arg(short, long)]
    pub force: bool,
    #[command(flatten)]
    pub project: ProjectFlag,
}

#[derive(Args)]
pub struct Remove {
    /// The task's name
    pub name: OsString,
    /// Drop unpushed commits and uncommitted files too
    #[arg(short, long)]
    pub force: bool,
    #[command(flatten)]
    pub project: ProjectFlag,
}
