//! `pinfold task pr`

use pinfold_policy::text::shown;
use pinfold_sandbox::Machine;
use pinfold_store::{Stage, Task};

use super::arguments::Pr;
use super::error::Fault;
use super::forge::{Forge, Proposal};
use super::outside::Outside;
use super::work::{Commit, Work, stray_commits};
use super::{counted, main_checkout, uncommitted};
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
    let outside = &Outside::new(machine, &task.common_dir, &task.main)?;
    let work = Work::of(task, outside, machine)?;
    let commits = &work.commits()?;
    if !arguments.force {
        objection(task, &work, commits)?.map_or(Ok(()), |why| Err(not_ready(why)))?;
    }
    let checkout = main_checkout(task, machine)?;
    let usual = checkout.push_remote().filter(|_| !task.goes_on_with_its_base());
    let remote = &usual.or_else(|| task.remote.clone()).ok_or(Fault::NoRemote)?;
    mention_what_stays(task, outside, machine)?;
    push(task, &work.tip, remote, outside)?;
    file.change(|task| task.pushed = Some(work.tip.clone()))?;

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
            "is empty: it has no commits".into()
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

fn mention_what_stays(task: &Task, outside: &Outside<'_>, machine: &Machine) -> Result<(), Error> {
    match uncommitted::list(task, outside) {
        Ok(files) if files.is_empty() => {}
        Ok(files) => {
            say(format_args!("left out, as not committed: {} in {}", counted(files.len(), "file"), task.path))
        }
        Err(error) => say(error),
    }
    match stray_commits(task, outside, machine)? {
        0 => {}
        count => {
            say(format_args!("left out, as not on the branch: {} in {}", counted(count, "commit"), task.path))
        }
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

fn push(task: &Task, tip: &str, remote: &str, outside: &Outside<'_>) -> Result<(), Fault> {
    let (branch, failed) =
        (task.branch.as_ref_name(), || Fault::NoPush { name: task.branch.clone(), remote: remote.into() });
    // Git LFS would do this in a hook.
    let has_large_files =
        task.common_dir.child("lfs/objects").read_dir().is_ok_and(|mut list| list.next().is_some());
    if has_large_files
        && outside.find("git-lfs").is_some()
        && !outside.git(&["lfs", "push", remote, tip]).aloud()?
    {
        return Err(failed());
    }
    // After an amend or a rebase, it replaces what it has pushed itself, and nothing else.
    let known = outside.commit(&format!("refs/remotes/{remote}/{}", task.branch.as_str()))?;
    let is_contained = |known: &String| outside.git(&["merge-base", "--is-ancestor", known, tip]).answer();
    let lease = match known.as_ref().map(is_contained).transpose()?.flatten() {
        Some(_) => None,
        None => Some(format!("--force-with-lease={branch}:{}", task.pushed.as_deref().unwrap_or_default())),
    };
    let options = ["-c".into(), format!("remote.{remote}.mirror=false").into()];
    let push = ["push", "--quiet", "--no-verify", "--no-follow-tags", "--recurse-submodules=no"];
    let push = outside.git_with(&options, &push).arguments(lease).arguments([
        "--",
        remote,
        &format!("{tip}:{branch}"),
    ]);
    push.aloud()?.then_some(()).ok_or_else(failed)
}
