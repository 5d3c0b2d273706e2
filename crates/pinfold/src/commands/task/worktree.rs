//! Makes and removes a task's branch and worktree. Each step can be taken again after a kill.

use std::ffi::OsString;
use std::fs::File;
use std::io;

use pinfold_policy::RealPath;
use pinfold_policy::task::{Checkout, admin_dirs_of};
use pinfold_sandbox::Machine;
use pinfold_store::{
    Claim, Error as StoreError, Folder, Stage, Task, create_private_folder, remove_if_there,
};

use super::outside::Outside;
use crate::error::Error;
use crate::output::say;

/// What `git lfs install` sets. It is the one filter that runs at the checkout.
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
        Ok(add.arguments([path]).arguments([start]).holding(turn)?.apart().beside(|| ())?)
    }

    /// Does `work` meanwhile.
    pub fn check_out<T>(&self, checkout: &Checkout, work: impl FnOnce() -> T) -> Result<T, Error> {
        let path = &self.task.path;
        let mut options: Vec<OsString> = ["-C".as_ref(), path.as_os_str()].map(Into::into).into();
        options.extend(["--git-dir=.git", "--work-tree=."].map(Into::into));
        if !checkout.chooses_workers() {
            options.extend(PARALLEL.map(Into::into));
        }
        // The base may be another task's work, and a filter may be a script that is kept in the tree.
        for filter in
            checkout.filters(&self.machine.facts, &self.machine.files)?.iter().filter(|filter| *filter != LFS)
        {
            let settings = ["clean=", "smudge=", "process=", "required=false"];
            options
                .extend(settings.iter().flat_map(|it| ["-c".into(), format!("filter.{filter}.{it}").into()]));
        }
        let reset =
            self.outside.git_with(&options, &["reset", "--quiet", "--hard", "--no-recurse-submodules"]);
        Ok(reset.holding(&self.claim.lock)?.beside(work)?)
    }

    /// Deletes the worktree with all that is in it. It takes the repository's lock, and returns that.
    pub fn delete(&self) -> Result<File, Error> {
        let path = &self.task.path;
        // A git that has outlived its pinfold may be about to make it.
        drop(self.claim.file.lock_repository()?);
        remove_tree(path)?;
        self.machine.store.forget_writable(path)?;
        let turn = self.claim.file.lock_repository()?;
        for admin_dir in admin_dirs(self.task, self.machine)? {
            // Git passes over an admin dir that lacks this, and fails on one that lacks other files.
            remove_tree(&admin_dir.child("gitdir"))?;
            remove_tree(&admin_dir)?;
        }
        Ok(turn)
    }

    /// Deletes all of a task that is half made, or being removed.
    pub fn clear(&self) -> Result<(), Error> {
        let Task { branch, base, stage, common_dir, .. } = self.task;
        let turn = self.delete()?;
        let doomed = match stage {
            Stage::Removing(tip) => tip.as_ref(),
            _ => Some(&base.commit),
        };
        if common_dir.exists() {
            self.unlock_branch()?;
            match self.outside.git(&["rev-parse", "--quiet", "--verify", &branch.as_ref_name()]).answer()? {
                Some(tip) if Some(&tip) == doomed => self.delete_branch(&turn)?,
                Some(_) => say(format_args!("the branch {branch} stays, since it has been moved")),
                None => {}
            }
        }
        Ok(self.claim.remove()?)
    }

    /// With the claim and the repository's lock held, no git of the task's is left that could need it.
    pub fn unlock_branch(&self) -> Result<(), StoreError> {
        let lock = self.task.common_dir.child(self.task.branch.as_ref_name() + ".lock");
        remove_if_there(&lock).map_err(StoreError::io("remove", &lock))
    }

    fn delete_branch(&self, turn: &File) -> Result<(), Error> {
        let branch = &self.task.branch;
        let checked_out = format!("branch {}", branch.as_ref_name());
        if self
            .outside
            .git(&["worktree", "list", "--porcelain"])
            .text()?
            .lines()
            .any(|line| line == checked_out)
        {
            say(format_args!("the branch {branch} stays, since another worktree has it checked out"));
            return Ok(());
        }
        Ok(self
            .outside
            .git(&["branch", "--quiet", "-D", branch.as_str()])
            .holding(turn)?
            .apart()
            .beside(|| ())?)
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
