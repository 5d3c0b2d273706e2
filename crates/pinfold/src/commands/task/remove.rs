//! `pinfold task remove`

use pinfold_policy::Resolver;
use pinfold_policy::task::{Base, Name};
use pinfold_sandbox::Machine;
use pinfold_store::{Stage, Task};

use super::arguments::Remove;
use super::error::Fault;
use super::outside::Outside;
use super::unsaved::Unsaved;
use super::worktree::{Worktree, admin_dirs};
use super::{checkout_at, counted, require_repository};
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
    let is_begun = matches!(task.stage, Stage::Removing(_));
    let is_guarded = !is_begun && !arguments.force;
    let refusal = |why| Fault::WouldLose { name: file.name.clone(), why };
    let unknown = |error: Error| refusal(error.to_string());
    let mut losses = Vec::new();
    if is_guarded {
        require_repository(&task)?;
        losses = in_worktree(&task, outside, machine).map_err(unknown)?;
    }
    // Two tasks at one commit must not each count on the other's branch.
    let turn = file.lock_repository()?;
    if !is_begun {
        let tip = outside.tip_of(&task.branch)?;
        if let Some(tip) = tip.as_deref().filter(|_| is_guarded) {
            let commits = unpushed(&task, tip, outside).map_err(|error| unknown(error.into()))?;
            losses.splice(..0, (commits > 0).then(|| counted(commits, "unpushed commit")));
        }
        if !losses.is_empty() {
            return Err(refusal(format!("the task has {}", losses.join(" and "))).into());
        }
        task.stage = Stage::Removing(tip);
        claim.save(&task)?;
    }
    Worktree { machine, outside, claim, task: &task }.clear(&turn).map(|()| 0)
}

fn in_worktree(task: &Task, outside: &Outside<'_>, machine: &Machine) -> Result<Vec<String>, Error> {
    let mut losses = Unsaved::of(task, outside, machine)?.summary();
    // Git locks a worktree while it makes it.
    let is_made = !task.stage.is_half_made();
    if is_made && admin_dirs(task, machine)?.iter().any(|admin_dir| admin_dir.child("locked").exists()) {
        losses.push("a worktree that `git worktree lock` keeps".into());
    }
    Ok(losses)
}

fn unpushed(task: &Task, tip: &str, outside: &Outside<'_>) -> Result<usize, Fault> {
    let own = format!("--exclude={}", task.branch.as_str());
    // The remote's branch may be gone again, after a merge that squashed it.
    let pushed = task.pushed.as_ref().map(|pushed| outside.commit(pushed)).transpose()?.flatten();
    let range = [tip, "--not", &own, "--branches", "--remotes", "--tags"];
    outside.count(&Vec::from_iter(range.into_iter().chain(pushed.as_deref())))
}

/// All that a removal needs follows from the name and the repository.
fn assumed(machine: &Machine, name: &Name, arguments: &Remove) -> Result<Task, Error> {
    let checkout = checkout_at(machine, arguments.project.folder.as_deref())?;
    let path =
        checkout.worktree_for(name, &machine.store.worktrees_folder(), &Resolver::new(&machine.files))?;
    Ok(Task::new(name.clone(), path, &checkout, Base::default()))
}
