//! Gets from a task's record to the run that it stands for.

use std::ffi::OsString;

use pinfold_policy::git::OwnBranch;
use pinfold_policy::text::Word;
use pinfold_sandbox::Machine;
use pinfold_store::Task;

use super::error::Fault;
use crate::cli::Run;
use crate::run_flags::RunFlags;

/// The task's run flags, and then `more`.
pub fn flags_of(task: &Task, more: &RunFlags) -> Result<RunFlags, Fault> {
    let parse = |words: Vec<_>| RunFlags::parse(&words).map_err(|error| Fault::BadFlags(error.kind()));
    let own = parse(Word::restored(&task.flags))?;
    parse([own.giving_way_to(more).words(), more.words()].concat())
}

/// The machine as it looks from the task's worktree, the run there, and the one branch that it may move.
/// `typed` are the flags that have just been added to the task.
pub fn of(
    task: &Task,
    machine: &Machine,
    command: Vec<OsString>,
    typed: &RunFlags,
) -> Result<(Machine, Run, OwnBranch), Fault> {
    let mut flags = flags_of(task, &RunFlags::default())?;
    flags.move_to(&task.path, [&task.checkout, &task.main]);
    flags.drop_missing(typed);
    flags.profile.clone_from(&task.profile);
    let mut machine = machine.clone();
    machine.facts.working_directory = task.path.clone();
    let branch = OwnBranch { git_dir: task.common_dir.clone(), name: task.branch.as_str().into() };
    Ok((machine, Run { flags, command, ..Run::default() }, branch))
}
