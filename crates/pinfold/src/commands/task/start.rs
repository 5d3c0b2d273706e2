//! `pinfold task start` and `pinfold task resume`

use std::ffi::{OsStr, OsString};

use pinfold_policy::profile::Profile;
use pinfold_policy::task::{Checkout, Name};
use pinfold_policy::text::Word;
use pinfold_policy::{Project, Resolver};
use pinfold_sandbox::{Ending, Inherited, Machine};
use pinfold_store::log::now;
use pinfold_store::{Claim, Stage, Task};

use super::arguments::{Resume, Start};
use super::error::Fault;
use super::outside::Outside;
use super::unsaved::Unsaved;
use super::worktree::{Worktree, admin_dirs};
use super::{base, checkout_at, confinement, find, main_checkout, require_repository};
use crate::commands::run;
use crate::error::Error;
use crate::launcher::Launcher;
use crate::output::say;
use crate::run_flags::RunFlags;

fn stored(words: impl IntoIterator<Item = OsString>) -> Vec<Word> {
    words.into_iter().map(Word::from).collect()
}

pub fn start(machine: Machine, arguments: Start, inherited: Inherited) -> Result<i32, Error> {
    let Start { name, base, command, flags } = arguments;
    let name = Name::parse(&name)?;
    let checkout = checkout_at(&machine, flags.project.folder.as_deref())?;
    // A config that cannot be read stops everything before anything is made.
    let profile = Launcher::new(&machine, &flags, &command)?.profile.name;
    let path =
        checkout.worktree_for(&name, &machine.store.worktrees_folder(), &Resolver::new(&machine.files))?;
    let outside = &Outside::new(&machine, &checkout.own_dir, &checkout.main)?;
    let file = machine.store.task(&checkout.common_dir, &name);
    let claim = &file.claim()?.ok_or_else(|| Fault::Exists(name.clone()))?;
    let turn = file.lock_repository()?;
    match &file.load()? {
        Some(task @ Task { stage: Stage::Starting | Stage::Removing(_), .. }) => {
            Worktree { machine: &machine, outside, claim, task }.clear(&turn)?
        }
        Some(_) => return Err(Fault::Exists(name).into()),
        None if path.symlink_metadata().is_ok() => return Err(Fault::InTheWay(path).into()),
        None => {}
    }

    let (base, remote) = base::choose(outside, &checkout, &name, base.as_deref(), &turn)?;
    let typed = &flags.anchored(&machine.facts);
    let blank = Task::new(name, path, &checkout, base);
    let task =
        &Task { remote, flags: stored(typed.words()), command: stored(command.clone()), profile, ..blank };
    claim.save(task)?;
    let worktree = Worktree { machine: &machine, outside, claim, task };
    let added = worktree.add(true, &turn);
    drop(turn);
    let task = match added.and_then(|()| furnish(&worktree, &checkout)) {
        Ok(task) => task,
        Err(error) => return worktree.clear(&file.lock_repository()?).and(Err(error)),
    };
    match carry_out(&machine, claim, &task, command, typed, inherited) {
        // A flag that is mended must not find the name taken.
        Err(error) if error.is_before_any_command() => {
            let task = &claim.file.change(|task| task.stage = Stage::Starting)?;
            Worktree { task, ..worktree }.clear(&file.lock_repository()?).and(Err(error))
        }
        ended => Ok(ended?.pass_on()),
    }
}

/// Checks the files out, and returns the task as it is then recorded.
fn furnish(worktree: &Worktree<'_>, checkout: &Checkout) -> Result<Task, Error> {
    let Worktree { machine, claim, task, .. } = worktree;
    // Each of the saves waits for the disk, and the run would otherwise make the first.
    let prepare = || {
        machine.store.note_writable(&task.path, Some(&Project::of_worktrees(&task.common_dir)), (0, 0))?;
        let next = Task { stage: Stage::Running, ..Task::clone(task) };
        claim.prepare(&next).map(|save| (save, next))
    };
    let (save, next) = worktree.check_out(checkout, prepare)??;
    save()?;
    Ok(next)
}

pub fn resume(machine: Machine, arguments: Resume, inherited: Inherited) -> Result<i32, Error> {
    let Resume { name, command: given, flags: more } = arguments;
    let file = find(&machine, &name, &more.project)?;
    let claim = &super::claim(&machine, &file)?;
    let task = &file.load()?.ok_or_else(|| Fault::NoSuchTask(file.name.clone()))?;
    if let Stage::Removing(_) = task.stage {
        return Err(Fault::HalfRemoved(file.name).into());
    }
    require_repository(task)?;
    let typed = &more.anchored(&machine.facts);
    let flags = confinement::flags_of(task, typed)?;
    let last = Word::restored(&task.command);
    let is_repeated = given.is_empty();
    let mut command = if is_repeated { last } else { given };
    let program = command.first().map_or(OsStr::new(""), |word| word);
    let profile = Profile::select(&machine.store.load_config()?, flags.profile.as_deref(), program)?;
    let update = |task: &mut Task| {
        (task.flags, task.command) = (stored(flags.words()), stored(command.clone()));
        // Any other command gets the private home that the task has had.
        task.profile = profile.name.clone().or(task.profile.take());
        (task.stage, task.ended) = (Stage::Running, None);
    };

    let has_run = task.stage != Stage::Starting;
    let is_half_made = task.stage.is_half_made();
    if is_half_made || !task.path.exists() || admin_dirs(task, &machine)?.is_empty() {
        rebuild(&machine, claim, task)?;
    }
    let updated = file.change(update)?;
    if is_repeated && has_run && command.len() == 1 {
        command.extend(profile.resume_arguments().into_iter().flatten().map(OsString::from));
    }
    match carry_out(&machine, claim, &updated, command, typed, inherited) {
        Err(error) if error.is_before_any_command() => {
            let stage = if is_half_made { Stage::Killed(None) } else { task.stage.clone() };
            claim.save(&Task { stage, ..task.clone() })?;
            Err(error)
        }
        ended => Ok(ended?.pass_on()),
    }
}

/// Finishes a start that was killed, or makes a worktree again that the user has deleted.
fn rebuild(machine: &Machine, claim: &Claim, task: &Task) -> Result<(), Error> {
    let outside = &Outside::new(machine, &task.common_dir, &task.main)?;
    let held = Unsaved::of(task, outside, machine)?.summary();
    if !held.is_empty() {
        return Err(Fault::Remains { tree: task.path.clone(), held: held.join(" and ") }.into());
    }
    let turn = claim.file.lock_repository()?;
    let has_branch = outside.commit(&task.branch.as_ref_name())?.is_some();
    let task = &match task.stage {
        Stage::Starting => task.clone(),
        _ if has_branch => claim.file.change(|task| task.stage = Stage::Rebuilding)?,
        _ => return Err(Fault::NoBranch(task.branch.clone()).into()),
    };
    let worktree = Worktree { machine, outside, claim, task };
    worktree.delete(&turn, || Ok(worktree.unlock_branch()?))?;
    worktree.add(!has_branch, &turn)?;
    drop(turn);
    furnish(&worktree, &main_checkout(task, machine)?).map(drop)
}

/// Runs `command` as the task, and records how it ended.
fn carry_out(
    machine: &Machine,
    claim: &Claim,
    task: &Task,
    command: Vec<OsString>,
    typed: &RunFlags,
    inherited: Inherited,
) -> Result<run::Ended, Error> {
    let (machine, arguments, branch) = confinement::of(task, machine, command, typed)?;
    let ended = run::carry_out(&machine, &arguments, Some(&branch), inherited);
    let stage = match &ended {
        Ok(run::Ended { status, ending: Ending::Killed { .. } }) => Stage::Killed(Some(*status)),
        Ok(run::Ended { status, .. }) => Stage::Exited(*status),
        Err(_) => Stage::Exited(crate::RUN_FAILED),
    };
    // On a full disk the task will seem interrupted, but the status is still the command's.
    claim.file.change(|task| (task.stage, task.ended) = (stage, Some(now()))).err().into_iter().for_each(say);
    ended
}
