//! Asks git what is uncommitted in a task's worktree.
//!
//! There git obeys attributes, submodules and scripts that the task has written. So it runs as the task does, but
//! read-only and with no network, under a pinfold of its own.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use pinfold_policy::RealPath;
use pinfold_policy::task::Name;
use pinfold_sandbox::{Ending, Inherited, Machine};
use pinfold_store::Task;

use super::confinement;
use super::error::Fault;
use super::outside::{Outside, bounded_output, said};
use crate::commands::launcher::Launcher;
use crate::error::Error;

/// The first argument of that pinfold. It is no command of pinfold's, and may change.
pub const STATUS_ERRAND: &str = "--as-status-of-task";
/// Git LFS stores each file that it compares. A submodule's commits lie in the worktree's admin dir, and go with it.
const SCRIPT: &str = r#"
"$0" -c core.fsmonitor= -c "lfs.storage=$TMPDIR/lfs" --no-optional-locks status --porcelain -z --no-renames \
  --untracked-files=normal --ignore-submodules=none || exit
test ! -e .gitmodules || "$0" submodule --quiet foreach --recursive \
  'test -z "$(git rev-list -1 HEAD --branches --not --remotes)" || printf "SS %s\0" "$displaypath"'
"#;

pub struct Change {
    /// The two letters of `git status --short`, or `SS` for a submodule with unpushed commits.
    pub status: String,
    pub path: OsString,
}

pub fn list(task: &Task, outside: &Outside<'_>) -> Result<Vec<Change>, Error> {
    if !super::has_files(task) {
        return Ok(Vec::new());
    }
    let mut command = outside.command(&std::env::current_exe().map_err(Error::NoTrial)?);
    command.arg(STATUS_ERRAND).arg(&task.common_dir).arg(task.branch.as_str()).arg(&outside.git);
    let output = command.spawn().and_then(bounded_output).map_err(outside.not_started(&command))?;
    if !output.status.success() {
        return Err(Fault::NoStatus { tree: task.path.clone(), said: said(&output) }.into());
    }
    let change = |line: &[u8]| {
        let (status, path) = (String::from_utf8_lossy(line.get(..2)?), OsStr::from_bytes(line.get(3..)?));
        Some(Change { status: status.into(), path: path.into() })
    };
    Ok(output.stdout.split(|byte| *byte == 0).filter_map(change).collect())
}

/// `words` are those that [`list`] passes.
pub fn errand(words: &[OsString], inherited: Inherited) -> Result<i32, Error> {
    let [common_dir, name, git] = words else { return Err(Error::NoSuchErrand) };
    let machine = Machine::observe()?;
    let file = machine.store.task(&RealPath::assume(common_dir), &Name::parse(name)?);
    let task = file.load()?.ok_or(Fault::NoSuchTask(file.name))?;
    let command = task.command.iter().cloned().map(OsString::from).collect();
    let (machine, run, branch) = confinement::of(&task, &machine, command)?;
    let launcher = Launcher::for_task(&machine, &run.flags, &run.command, Some(&branch))?;
    match launcher.look(&["/bin/sh".into(), "-c".into(), SCRIPT.into(), git.clone()], inherited)? {
        Ending::Exited(status) => Ok(status),
        Ending::Killed { signal, .. } => Ok(128 + signal),
        Ending::NotStarted(source) => {
            Err(Fault::NotStarted { program: "/bin/sh".into(), folder: task.path, source }.into())
        }
    }
}
