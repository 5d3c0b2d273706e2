//! Pushes a task's branch, and replaces nothing there but what it has pushed itself.

use pinfold_policy::task::Checkout;
use pinfold_store::Task;

use super::error::Fault;
use super::outside::Outside;
use super::work::Commit;

pub struct Push<'a> {
    pub outside: &'a Outside<'a>,
    pub task: &'a Task,
    pub remote: &'a str,
    pub tip: &'a str,
    pub commits: &'a [Commit],
}

impl Push<'_> {
    /// Returns the task's new [`Task::built_on`].
    pub fn carry_out(&self, checkout: &Checkout) -> Result<Option<String>, Fault> {
        let Self { outside, task, remote, tip, .. } = *self;
        let contains = |commit: &str| {
            let is_there = outside.commit(commit)?.is_some();
            Ok(is_there && outside.git(&["merge-base", "--is-ancestor", commit, tip]).answer()?.is_some())
        };
        let fetched = outside.commit(&format!("refs/remotes/{remote}/{}", task.branch.as_str()))?;
        let is_tasks = |commit: &String| {
            task.pushed.is_some()
                || task.goes_on_with_its_base()
                || self.commits.iter().any(|it| it.id == *commit)
        };
        let mut built_on = task.built_on.clone();
        // What the remote's branch has to be, where nothing stands for no branch. With no lease, it only moves forward.
        let leases = match (&fetched, &task.pushed) {
            (Some(fetched), _) if is_tasks(fetched) && contains(fetched)? => {
                built_on =
                    Some(fetched.clone()).filter(|_| task.pushed.as_ref() != Some(fetched)).or(built_on);
                vec![None]
            }
            (None, Some(pushed)) if contains(pushed)? => vec![None],
            (_, Some(pushed)) if built_on.as_deref().map_or(Ok(true), contains)? => {
                // A clone of one branch does not know whether the remote still has this one.
                [Some(pushed.as_str())].into_iter().chain(fetched.is_none().then_some(Some(""))).collect()
            }
            _ => vec![Some("")],
        };
        self.upload_large_files(checkout)?;
        for lease in leases {
            if self.attempt(lease)? {
                return Ok(built_on);
            }
        }
        Err(self.failure())
    }

    fn attempt(&self, lease: Option<&str>) -> Result<bool, Fault> {
        let (branch, options) =
            (self.task.branch.as_ref_name(), ["-c", &format!("remote.{}.mirror=false", self.remote)]);
        let push = ["push", "--quiet", "--no-verify", "--no-follow-tags", "--recurse-submodules=no"];
        let push = self.outside.git_with(options, &push);
        let push = push.arguments(lease.map(|commit| format!("--force-with-lease={branch}:{commit}")));
        push.arguments(["--", self.remote, &format!("{}:{branch}", self.tip)]).aloud()
    }

    /// Git LFS would do this in a hook.
    fn upload_large_files(&self, checkout: &Checkout) -> Result<(), Fault> {
        let store = self.task.common_dir.child("lfs/objects").read_dir();
        let is_empty = store
            .map_or_else(|error| error.kind() == std::io::ErrorKind::NotFound, |mut it| it.next().is_none());
        if is_empty && !checkout.sets("lfs", "storage") {
            return Ok(());
        }
        self.outside.find("git-lfs").ok_or(Fault::NoProgram("git-lfs"))?;
        self.outside
            .git(&["lfs", "push", self.remote, self.tip])
            .aloud()?
            .then_some(())
            .ok_or_else(|| self.failure())
    }

    fn failure(&self) -> Fault {
        Fault::NoPush { name: self.task.branch.clone(), remote: self.remote.into() }
    }
}
