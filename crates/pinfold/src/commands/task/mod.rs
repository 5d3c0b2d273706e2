//! `pinfold task`

mod arguments;
mod base;
mod confinement;
pub mod errand;
mod error;
mod forge;
mod list;
mod outside;
mod pr;
mod push;
mod remove;
mod show;
mod start;
mod unsaved;
mod work;
mod worktree;

use std::ffi::OsStr;
use std::path::Path;

use pinfold_policy::task::{Checkout, Name, Unfit};
use pinfold_policy::{RealPath, Resolver, find_project};
use pinfold_sandbox::{Inherited, Machine, settle_abandoned};
use pinfold_store::{Claim, Stage, Task, TaskFile};

pub use self::arguments::Action;
pub use self::error::Fault;
use crate::error::Error;
use crate::output;
use crate::run_flags::ProjectFlag;

pub fn run(action: Action, inherited: Inherited) -> Result<i32, Error> {
    let machine = super::begin()?;
    match action {
        Action::Start(arguments) => start::start(machine, *arguments, inherited),
        Action::Resume(arguments) => start::resume(machine, *arguments, inherited),
        Action::List(arguments) => list::run(&machine, &arguments),
        Action::Show(arguments) => show::run(&machine, &arguments),
        Action::Pr(arguments) => pr::run(&machine, &arguments),
        Action::Remove(arguments) => remove::run(&machine, &arguments),
    }
}

/// The task whose worktree is `folder`.
pub fn name_at(folder: &RealPath, machine: &Machine) -> Option<Name> {
    let mut tasks = machine.store.tasks(None).ok()?.into_iter().filter_map(|file| file.load().ok()?);
    tasks.find(|task| task.path == *folder).map(|task| task.branch)
}

fn checkout_at(machine: &Machine, folder: Option<&Path>) -> Result<Checkout, Unfit> {
    let resolver = Resolver::new(&machine.files);
    match find_project(folder, &machine.facts, &resolver) {
        Err(pinfold_policy::Error::UnusableProject { path, .. }) if !path.child(".git").exists() => {
            Err(Unfit::NoRepository(path))
        }
        project => Checkout::of(&project?, &machine.facts, &resolver),
    }
}

fn main_checkout(task: &Task, machine: &Machine) -> Result<Checkout, Unfit> {
    Checkout::main_of(&task.common_dir, &task.main, &machine.facts, &Resolver::new(&machine.files))
}

/// The common dir of the repository that the user is in, or names. `None` outside any.
fn repository(machine: &Machine, flag: &ProjectFlag) -> Result<Option<RealPath>, Error> {
    match checkout_at(machine, flag.folder.as_deref()) {
        Err(Unfit::NoRepository(_)) if flag.folder.is_none() => Ok(None),
        checkout => Ok(Some(checkout?.common_dir)),
    }
}

fn find(machine: &Machine, name: &OsStr, flag: &ProjectFlag) -> Result<TaskFile, Error> {
    let name = Name::parse(name)?;
    let mut files = machine.store.tasks(repository(machine, flag)?.as_ref())?;
    files.retain(|file| file.name == name);
    match (files.pop(), files.is_empty()) {
        (Some(file), true) => Ok(file),
        (Some(_), false) => Err(Fault::Ambiguous(name).into()),
        (None, _) => Err(Fault::NoSuchTask(name).into()),
    }
}

/// Claims a task that exists. If its pinfold was killed, the run is settled and the record says so.
fn claim(machine: &Machine, file: &TaskFile) -> Result<Claim, Error> {
    let claim = file.claim()?.ok_or_else(|| Fault::Busy(file.name.clone()))?;
    if let Ok(Some(Task { stage: Stage::Running, .. })) = file.load() {
        output::report(&settle_abandoned(&machine.store)?);
        file.change(|task| task.stage = Stage::Killed(None))?;
    }
    Ok(claim)
}

fn require_repository(Task { branch, common_dir, .. }: &Task) -> Result<(), Fault> {
    let gone = || Fault::NoRepository { name: branch.clone(), common_dir: common_dir.clone() };
    common_dir.exists().then_some(()).ok_or_else(gone)
}

fn counted(count: usize, what: &str) -> String {
    format!("{count} {what}{}", if count == 1 { "" } else { "s" })
}
