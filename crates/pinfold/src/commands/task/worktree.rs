//! Makes and removes a task's branch and worktree. Each step can be taken again after a kill.

use std::fs::File;
use std::io;
use std::path::Path;

use pinfold_policy::RealPath;
use pinfold_policy::task::{Checkout, admin_dirs_of};
use pinfold_sandbox::Machine;
use pinfold_store::{
    Claim, Error as StoreError, Folder, Stage, Task, create_private_folder, remove_if_there,
};

use super::errand::SMUDGE;
use super::error::Fault;
use super::outside::Outside;
use crate::error::Error;
use crate::output::say;

/// The one filter that runs outside, since it needs the user's login.
const LFS: &str = "lfs";
/// With fewer files, starting the workers takes longer than they save.
const PARALLEL: [&str; 4] = ["-c", "checkout.workers=0", "-c", "checkout.thresholdForParallelism=1000"];

pub struct Worktree<'a> {
    pub machine: &'a Machine,
    pub outside: &'a Outside<'a>,
    pub claim: &'a Claim,
    pub task: &'a Task,
}

pub fn admin_dirs(task: &Task, machine: &Machine) -> Result<Vec<RealPath>, StoreError> {
    let listed = admin_dirs_of(&task.path, &task.common_dir, &machine.files);
    listed.map_err(StoreError::io("look at", task.common_dir.child("worktrees")))
}

impl Worktree<'_> {
    /// Leaves the files for [`Self::check_out`], which need not wait for its `turn`.
    pub fn add(&self, is_new_branch: bool, turn: &File) -> Result<(), Error> {
        let Task { path, branch, base, .. } = self.task;
        path.parent().map_or(Ok(()), create_private_folder)?;
        let (options, start) = match is_new_branch {
            true => (vec!["--no-track", "-b", branch.as_str()], base.commit.as_str()),
            false => (Vec::new(), branch.as_str()),
        };
        let add = self.outside.git(&["worktree", "add", "--quiet", "--no-checkout"]).arguments(options);
        Ok(add.arguments([path]).arguments([start]).holding(turn)?.apart().run()?)
    }

    /// Does `work` meanwhile.
    pub fn check_out<T>(&self, checkout: &Checkout, work: impl FnOnce() -> T) -> Result<T, Error> {
        let Self { machine, outside, claim, task } = *self;
        // The base may be another task's work, and a filter may be a script that is kept in the tree.
        let mut filters = checkout.filters(&checkout.own_dir, &machine.facts, &machine.files)?;
        filters.remove(LFS);
        let git =
            |options, arguments| outside.git_in(&task.path, Path::new(".git"), &filters, options, arguments);
        let options = if checkout.sets("checkout", "workers") { &[][..] } else { &PARALLEL };
        let reset = git(options, &["reset", "--quiet", "--hard", "--no-recurse-submodules"]);
        let done = reset.holding(&claim.lock)?.beside(work)?;
        // Git would otherwise clean at the first commit what it has never smudged.
        let filtered: Vec<_> = filters.iter().map(|filter| attribute_pathspec(filter)).collect();
        if !filtered.is_empty() && !git(&[], &["ls-files", "--"]).arguments(&filtered).bytes()?.is_empty() {
            SMUDGE.run(task, outside, &filtered)?;
        }
        Ok(done)
    }

    /// Deletes the worktree with all that is in it, and does `work` once git no longer counts it as one.
    pub fn delete(&self, _turn: &File, work: impl FnOnce() -> Result<(), Error>) -> Result<(), Error> {
        let admin_dirs = admin_dirs(self.task, self.machine)?;
        // Git passes over an admin dir that lacks this. One that has just read it fails if the rest is gone too.
        admin_dirs.iter().try_for_each(|admin_dir| remove_tree(&admin_dir.child("gitdir")))?;
        remove_tree(&self.task.path)?;
        self.machine.store.forget_writable(&self.task.path)?;
        work()?;
        Ok(admin_dirs.iter().try_for_each(remove_tree)?)
    }

    /// Deletes all of a task that is half made, or being removed.
    pub fn clear(&self, turn: &File) -> Result<(), Error> {
        self.delete(turn, || self.delete_branch(turn))?;
        Ok(self.claim.remove()?)
    }

    /// With the claim and the repository's lock held, no git of the task's is left that could need it.
    pub fn unlock_branch(&self) -> Result<(), StoreError> {
        let lock = self.task.common_dir.child(self.task.branch.as_ref_name() + ".lock");
        remove_if_there(&lock).map_err(StoreError::io("remove", &lock))
    }

    fn delete_branch(&self, turn: &File) -> Result<(), Error> {
        let Task { branch, base, stage, .. } = self.task;
        let doomed = match stage {
            Stage::Removing(tip) => tip.as_ref(),
            _ => Some(&base.commit),
        };
        self.unlock_branch()?;
        let Some(tip) = self.outside.tip_of(branch)? else { return Ok(()) };
        if Some(&tip) != doomed {
            say(format_args!("the branch {branch} stays, since it has been moved"));
        } else if let Some(holder) = holder_of_branch(self.task, self.outside)? {
            say(format_args!("the branch {branch} stays, since it is checked out in {holder}"));
        } else {
            self.outside.git(&["branch", "--quiet", "-D", branch.as_str()]).holding(turn)?.apart().run()?;
        }
        Ok(())
    }
}

/// The worktree that has the task's branch checked out.
pub fn holder_of_branch(task: &Task, outside: &Outside<'_>) -> Result<Option<RealPath>, Fault> {
    let (listing, line) = (
        outside.git(&["worktree", "list", "--porcelain"]).text()?,
        format!("branch {}", task.branch.as_ref_name()),
    );
    let holder = listing.split("\n\n").find(|worktree| worktree.lines().any(|one| one == line));
    Ok(holder.and_then(|holder| holder.lines().next()?.strip_prefix("worktree ")).map(RealPath::assume))
}

/// Git takes no other character in such a pathspec, so for such a name all files are checked out again.
fn attribute_pathspec(filter: &str) -> String {
    match filter.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c)) {
        true => format!(":(attr:filter={filter})"),
        false => ".".into(),
    }
}

/// It follows no link, and gets past folders whose rights the command took away.
fn remove_tree(path: &RealPath) -> Result<(), StoreError> {
    let Some((above, name)) = path.folder().zip(path.file_name()) else { return Ok(()) };
    match Folder::reach(&above).and_then(|above| above.remove(name)) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(StoreError::io("remove", path)(error)),
        _ => Ok(()),
    }
}
