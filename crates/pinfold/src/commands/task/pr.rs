//! `pinfold task pr`

use pinfold_policy::text::shown;
use pinfold_sandbox::Machine;
use pinfold_store::{Stage, Task};

use super::arguments::Pr;
use super::error::Fault;
use super::forge::{Forge, Proposal};
use super::outside::Outside;
use super::push::Push;
use super::unsaved::Unsaved;
use super::work::{Commit, Work};
use super::{counted, main_checkout, require_repository};
use crate::error::Error;
use crate::output::{self, say};

const MOST_FILES_NAMED: usize = 5;

pub fn run(machine: &Machine, arguments: &Pr) -> Result<i32, Error> {
    let file = super::find(machine, &arguments.name, &arguments.project)?;
    let not_ready = |why: String| Fault::NotReady { name: file.name.clone(), why };
    let _claim = match super::claim(machine, &file) {
        Err(Error::Task(Fault::Busy(_))) if arguments.force => None,
        Err(Error::Task(Fault::Busy(_))) => return Err(not_ready("is running".into()).into()),
        claim => Some(claim?),
    };
    let task = &file.load()?.ok_or_else(|| Fault::NoSuchTask(file.name.clone()))?;
    require_repository(task)?;
    let outside = &Outside::new(machine, &task.common_dir, &task.main)?;
    let work = Work::of(task, outside, machine)?;
    let commits = &work.commits()?;
    mention_the_rest(task, outside, machine)?;
    if !arguments.force {
        objection(task, &work, commits)?.map_or(Ok(()), |why| Err(not_ready(why)))?;
    }
    let checkout = main_checkout(task, machine)?;
    let usual = checkout.push_remote().filter(|_| !task.goes_on_with_its_base());
    let remote = &usual.or_else(|| task.remote.clone()).ok_or(Fault::NoRemote)?;
    let built_on = Push { outside, task, remote, tip: &work.tip, commits }.carry_out(&checkout)?;
    file.change(|task| (task.pushed, task.built_on) = (Some(work.tip.clone()), built_on))?;

    let forge = Forge::new(outside, &checkout, remote);
    let url = match &task.pull_request {
        Some(url) => Some(url.clone()),
        None => forge.open(&Proposal::new(&task.branch, target(task, remote, outside)?, commits))?,
    };
    if let Some(url) = url {
        file.change(|task| task.pull_request = Some(url.clone()))?;
        output::print(format_args!("{}\n", shown(&url)))?;
    }
    Ok(0)
}

/// Why the task should not be pushed as it is.
fn objection(task: &Task, work: &Work<'_>, commits: &[Commit]) -> Result<Option<String>, Error> {
    Ok(Some(match task.stage {
        Stage::Exited(0) if commits.is_empty() && task.pushed.as_ref() != Some(&work.tip) => {
            "is empty: its branch has no commits".into()
        }
        Stage::Exited(0) => {
            let mut paths: Vec<_> = work.flagged()?.into_iter().map(|flagged| flagged.path).collect();
            paths.dedup();
            if paths.is_empty() {
                return Ok(None);
            }
            let names = paths.iter().map(|path| shown(path.below(&task.path).unwrap_or(path)).to_string());
            let more = (paths.len() > MOST_FILES_NAMED).then(|| "...".into());
            let names: Vec<_> = names.take(MOST_FILES_NAMED).chain(more).collect();
            format!(
                "changed what the audit flags, and what could run outside the sandbox ({})",
                names.join(", ")
            )
        }
        Stage::Exited(status) => format!("failed with exit status {status}"),
        _ => "was interrupted".into(),
    }))
}

/// What the push leaves out, and what it takes along.
fn mention_the_rest(task: &Task, outside: &Outside<'_>, machine: &Machine) -> Result<(), Error> {
    match Unsaved::of(task, outside, machine).map(|unsaved| unsaved.summary()) {
        Ok(rest) if rest.is_empty() => {}
        Ok(rest) => {
            say(format_args!("{} has {}, which the branch does not hold", task.path, rest.join(" and ")))
        }
        Err(error) => say(error),
    }
    match outside.count(&[&task.base.commit, "--not", "--remotes"])? {
        0 => {}
        count => say(format_args!(
            "the branch also holds {} of {} that no remote has, and that the audit takes for yours",
            counted(count, "commit"),
            shown(&task.base.name)
        )),
    }
    Ok(())
}

/// The remote's branch that the base stands for, if the user chose one. The forge knows its own default.
fn target<'t>(task: &'t Task, remote: &str, outside: &Outside<'_>) -> Result<Option<&'t str>, Fault> {
    let remote = task.remote.as_deref().unwrap_or(remote);
    let branch = task.base.branch_on(remote).filter(|_| task.base.is_given && !task.goes_on_with_its_base());
    let Some(branch) = branch else { return Ok(None) };
    Ok(outside.commit(&format!("refs/remotes/{remote}/{branch}"))?.map(|_| branch))
}
