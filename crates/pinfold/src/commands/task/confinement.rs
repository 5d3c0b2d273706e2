//! Gets from a task's record to the run that it stands for.

use std::ffi::OsString;

use pinfold_policy::git::OwnBranch;
use pinfold_sandbox::Machine;
use pinfold_store::Task;

use super::error::Fault;
use crate::cli::Run;
use crate::run_flags::RunFlags;

/// The task's run flags, and then `more`.
pub fn flags_of(task: &Task, more: Vec<OsString>) -> Result<RunFlags, Fault> {
    let words: Vec<_> = task.flags.iter().cloned().map(OsString::from).chain(more).collect();
    RunFlags::parse(&words).map_err(|error| Fault::BadFlags(error.kind().to_string()))
}

/// The machine as it looks from the task's worktree, the run there, and the one branch that it may move.
pub fn of(
    task: &Task,
    machine: &Machine,
    command: Vec<OsString>,
) -> Result<(Machine, Run, OwnBranch), Fault> {
    let mut flags = flags_of(task, Vec::new())?;
    flags.move_to(&task.path, [&task.checkout, &task.main]);
    flags.profile.clone_from(&task.profile);
    let mut machine = machine.clone();
    machine.facts.working_directory = task.path.clone();
    let branch = OwnBranch { git_dir: task.common_dir.clone(), name: task.branch.as_str().into() };
    Ok((machine, Run { flags, command, ..Run::default() }, branch))
}
