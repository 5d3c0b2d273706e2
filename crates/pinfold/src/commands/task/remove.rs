//! `pinfold task remove`

use pinfold_policy::Resolver;
use pinfold_policy::task::{Base, Name};
use pinfold_sandbox::Machine;
use pinfold_store::{Stage, Task};

use super::arguments::Remove;
use super::error::Fault;
use super::outside::Outside;
use super::work::stray_commits;
use super::worktree::Worktree;
use super::{checkout_at, counted, uncommitted};
use crate::error::Error;

pub fn run(machine: &Machine, arguments: &Remove) -> Result<i32, Error> {
    let file = super::find(machine, &arguments.name, &arguments.project)?;
    let claim = &super::claim(machine, &file)?;
    let mut task = match file.load() {
        Err(pinfold_store::Error::DamagedTask { .. }) if arguments.force => {
            assumed(machine, &file.name, arguments)?
        }
        loaded => loaded?.ok_or_else(|| Fault::NoSuchTask(file.name.clone()))?,
    };
    let outside = &Outside::new(machine, &task.common_dir, &task.main)?;
    if !matches!(task.stage, Stage::Removing(_)) {
        // A git that has outlived its pinfold may be about to make the branch.
        drop(file.lock_repository()?);
        let branch = outside.git(&["rev-parse", "--quiet", "--verify", &task.branch.as_ref_name()]);
        let tip = if task.common_dir.exists() { branch.answer()? } else { None };
        let why = match arguments.force {
            true => None,
            false => loss(&task, tip.as_deref(), outside, machine)
                .unwrap_or_else(|error| Some(format!("pinfold {error}"))),
        };
        why.map_or(Ok(()), |why| Err(Fault::WouldLose { name: file.name.clone(), why }))?;
        task.stage = Stage::Removing(tip);
        claim.save(&task)?;
    }
    Worktree { machine, outside, claim, task: &task }.clear().map(|()| 0)
}

/// What exists nowhere but in the task.
fn loss(
    task: &Task,
    tip: Option<&str>,
    outside: &Outside<'_>,
    machine: &Machine,
) -> Result<Option<String>, Error> {
    let mut commits = stray_commits(task, outside, machine)?;
    if let Some(tip) = tip {
        let own = format!("--exclude={}", task.branch.as_str());
        // The remote's branch may be gone again, after a merge that squashed it.
        let pushed = task.pushed.as_ref().map(|pushed| outside.commit(pushed)).transpose()?.flatten();
        let unpushed = outside.git(&["rev-list", tip, "--not", &own, "--branches", "--remotes", "--tags"]);
        commits += unpushed.arguments(pushed).arguments(["--"]).text()?.lines().count();
    }
    let files = uncommitted::list(task, outside)?.len();
    let counts = [(commits, "unpushed commit"), (files, "uncommitted file")];
    let lost: Vec<_> =
        counts.iter().filter(|(count, _)| *count > 0).map(|(count, what)| counted(*count, what)).collect();
    Ok((!lost.is_empty()).then(|| format!("the task has {}", lost.join(" and "))))
}

/// All that a removal needs follows from the name and the repository.
fn assumed(machine: &Machine, name: &Name, arguments: &Remove) -> Result<Task, Error> {
    let checkout = checkout_at(machine, arguments.project.folder.as_deref())?;
    let path =
        checkout.worktree_for(name, &machine.store.worktrees_folder(), &Resolver::new(&machine.files))?;
    Ok(Task::new(name.clone(), path, &checkout, Base::default()))
}
