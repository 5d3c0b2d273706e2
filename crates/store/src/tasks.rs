//! Tasks' records. Whoever works on a task holds its lock, so one that is said to run, and is not locked, was killed.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use pinfold_policy::RealPath;
use pinfold_policy::task::{Base, Checkout, Name};
use pinfold_policy::text::Word;
use serde::{Deserialize, Serialize};

use crate::project::list;
use crate::{Error, Store, create_private_folder, file, versioned};

/// No branch has this in its name.
const SLASH: &str = "~";
/// Enough for a look at the task to let go of its lock.
const GLANCE: Duration = Duration::from_millis(100);
/// Enough for a git to end whose pinfold was killed.
const LAST_STEP: Duration = Duration::from_secs(5);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Task {
    pub branch: Name,
    /// Its worktree.
    pub path: RealPath,
    pub common_dir: RealPath,
    /// The main worktree, or else the bare repository.
    pub main: RealPath,
    /// The checkout that it was started from.
    pub checkout: RealPath,
    /// That of its base.
    pub remote: Option<String>,
    pub base: Base,
    /// Run flags, in which each path is absolute.
    pub flags: Vec<Word>,
    /// The last that it ran, and that one's profile.
    pub command: Vec<Word>,
    pub profile: Option<String>,
    pub stage: Stage,
    /// In milliseconds since 1970, as is `ended`.
    pub started: i64,
    pub ended: Option<i64>,
    /// The commit that was last pushed.
    pub pushed: Option<String>,
    /// The last commit of the remote's branch that pinfold did not push. No push may take it away.
    pub built_on: Option<String>,
    pub pull_request: Option<String>,
}

impl Task {
    /// One that starts now, and has no command yet.
    pub fn new(branch: Name, path: RealPath, checkout: &Checkout, base: Base) -> Self {
        Self {
            branch,
            path,
            common_dir: checkout.common_dir.clone(),
            main: checkout.main.clone(),
            checkout: checkout.root.clone(),
            remote: None,
            base,
            flags: Vec::new(),
            command: Vec::new(),
            profile: None,
            stage: Stage::Starting,
            started: crate::log::now(),
            ended: None,
            pushed: None,
            built_on: None,
            pull_request: None,
        }
    }

    /// Whether its base is the remote's branch of its own name.
    pub fn goes_on_with_its_base(&self) -> bool {
        self.remote.as_deref().and_then(|remote| self.base.branch_on(remote)) == Some(self.branch.as_str())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// No command has run, and the branch and the worktree may be missing or half made.
    Starting,
    /// The user had deleted the worktree, and it may be half made again.
    Rebuilding,
    Running,
    Exited(i32),
    /// By a signal, with the status as a shell sees it, or else with its pinfold.
    Killed(Option<i32>),
    /// The branch goes too, if it is still at this commit.
    Removing(Option<String>),
}

impl Stage {
    /// The worktree holds nothing yet that a command has made.
    pub fn is_half_made(&self) -> bool {
        matches!(self, Self::Starting | Self::Rebuilding)
    }
}

/// Where one task's record lies, or would.
#[derive(Clone, Debug)]
pub struct TaskFile {
    folder: PathBuf,
    pub name: Name,
}

/// The right to run, change or remove a task.
#[derive(Debug)]
pub struct Claim {
    pub file: TaskFile,
    /// A child that has this open keeps the claim, should pinfold be killed.
    pub lock: File,
}

impl Store {
    fn tasks_folder(&self, common_dir: &RealPath) -> PathBuf {
        self.state.join("tasks").join(common_dir.key())
    }

    /// Holds every task's worktree.
    pub fn worktrees_folder(&self) -> PathBuf {
        self.data.join("worktrees")
    }

    pub fn task(&self, common_dir: &RealPath, name: &Name) -> TaskFile {
        TaskFile { folder: self.tasks_folder(common_dir), name: name.clone() }
    }

    /// Those of one repository, or of all.
    pub fn tasks(&self, common_dir: Option<&RealPath>) -> Result<Vec<TaskFile>, Error> {
        let folders = match common_dir {
            Some(common_dir) => vec![self.tasks_folder(common_dir)],
            None => list(&self.state.join("tasks"))?,
        };
        let mut tasks = Vec::new();
        for folder in folders.into_iter().filter(|folder| folder.is_dir()) {
            tasks.extend(tasks_with(".json", &folder)?);
        }
        Ok(tasks)
    }
}

/// Those that have a file with this ending in `folder`.
fn tasks_with(ending: &str, folder: &Path) -> Result<Vec<TaskFile>, Error> {
    let task = |path: PathBuf| {
        let stem = path.file_name()?.to_str()?.strip_suffix(ending)?;
        Some(TaskFile { folder: folder.into(), name: Name::try_from(stem.replace(SLASH, "/")).ok()? })
    };
    Ok(list(folder)?.into_iter().filter_map(task).collect())
}

fn open_lock(path: &Path) -> Result<File, Error> {
    let opened = OpenOptions::new().append(true).create(true).mode(0o600).open(path);
    opened.map_err(Error::io("open", path))
}

impl TaskFile {
    fn path(&self, ending: &str) -> PathBuf {
        self.folder.join(format!("{}.{ending}", self.name.as_str().replace('/', SLASH)))
    }

    /// `None` if there is no such task.
    pub fn load(&self) -> Result<Option<Task>, Error> {
        let damaged =
            |problem| Error::DamagedTask { path: self.path("json"), name: self.name.clone(), problem };
        match versioned::load::<Task>(&self.path("json")) {
            Ok(Some(task)) if task.branch != self.name || !task.path.ends_with(self.name.folder()) => {
                Err(damaged("it describes another task".into()))
            }
            Err(Error::NotUnderstood { problem, .. }) => Err(damaged(problem)),
            loaded => loaded,
        }
    }

    /// The task, and whether it is claimed.
    pub fn look(&self) -> Result<Option<(Task, bool)>, Error> {
        let path = self.path("lock");
        // The lock is kept over the read, so that a task that ends just now does not seem killed.
        let (_lock, is_claimed) = match File::open(&path).map(|lock| (lock.try_lock_shared(), lock)) {
            Ok((Ok(()), lock)) => (Some(lock), false),
            Ok((Err(TryLockError::WouldBlock), _)) => (None, true),
            Err(error) if error.kind() == io::ErrorKind::NotFound => (None, false),
            Ok((Err(TryLockError::Error(error)), _)) | Err(error) => {
                return Err(Error::io("lock", path)(error));
            }
        };
        Ok(self.load()?.map(|task| (task, is_claimed)))
    }

    /// `None` if another process has the task.
    pub fn claim(&self) -> Result<Option<Claim>, Error> {
        create_private_folder(&self.folder)?;
        // A kill before a task's first save, or at the end of its removal, leaves files that no record leads to.
        for stray in tasks_with(".lock", &self.folder)?.iter().filter(|task| !task.path("json").exists()) {
            drop(stray.try_claim());
        }
        let start = Instant::now();
        let patience = || match self.load() {
            Ok(Some(Task { stage: Stage::Running, .. })) => GLANCE,
            _ => LAST_STEP,
        };
        loop {
            match self.try_claim()? {
                None if start.elapsed() <= patience() => std::thread::sleep(Duration::from_millis(5)),
                claim => return Ok(claim),
            }
        }
    }

    fn try_claim(&self) -> Result<Option<Claim>, Error> {
        let path = self.path("lock");
        let lock = open_lock(&path)?;
        match lock.try_lock() {
            Ok(()) if lock.metadata().map_err(Error::io("lock", &path))?.nlink() > 0 => {
                Ok(Some(Claim { file: self.clone(), lock }))
            }
            Err(TryLockError::Error(error)) => Err(Error::io("lock", path)(error)),
            _ => Ok(None),
        }
    }

    /// A forced push changes the record of a task that it has no claim to, so each change starts from the file.
    pub fn change(&self, change: impl FnOnce(&mut Task)) -> Result<Task, Error> {
        let _lock = file::lock_folder(&self.folder)?;
        let mut task =
            self.load()?.ok_or_else(|| Error::io("read", self.path("json"))(io::ErrorKind::NotFound))?;
        change(&mut task);
        versioned::save(&self.path("json"), &task).map(|()| task)
    }

    /// Waits for the turn to fetch, or to add or remove a worktree. Git fails if two do that in one repository.
    pub fn lock_repository(&self) -> Result<File, Error> {
        let path = self.folder.join(".lock");
        let lock = open_lock(&path)?;
        lock.lock().map(|()| lock).map_err(Error::io("lock", path))
    }
}

impl Claim {
    pub fn save(&self, task: &Task) -> Result<(), Error> {
        versioned::save(&self.file.path("json"), task)
    }

    /// Does the slow part of a save. The rest is not flushed: a journal keeps it ahead of whatever is written later.
    pub fn prepare(&self, task: &Task) -> Result<impl FnOnce() -> Result<(), Error> + use<>, Error> {
        let path = self.file.path("json");
        let staged = file::Staged::new(&path, &versioned::encode(&path, task)?)?;
        Ok(|| staged.rename().map(drop))
    }

    pub fn remove(&self) -> Result<(), Error> {
        let path = self.file.path("json");
        fs::remove_file(&path).map_err(Error::io("remove", &path))
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if !self.file.path("json").exists() {
            // What stays is in nobody's way.
            drop(file::remove_staged(&self.file.path("json")));
            drop(fs::remove_file(self.file.path("lock")));
        }
    }
}
