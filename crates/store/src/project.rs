//! One project's private state: its home, its caches, and what was set aside.

use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use pinfold_policy::{RealPath, StandIns};
use serde::{Deserialize, Serialize};

use crate::{Error, Folder, Identity, Store, create_private_folder, file, versioned};

pub(crate) const HOME: &str = "home";
pub(crate) const FOLDERS: &str = "folders";
pub(crate) const LAYERS: &str = "layers";
pub(crate) const COPIES: &str = "copies";
const PROFILES: &str = "profiles";
const REDIRECTED: &str = "redirected";
pub(crate) const INDEX: &str = "index";

#[derive(Clone, Debug)]
pub struct ProjectState {
    pub(crate) path: PathBuf,
    pub identity: RealPath,
    pub is_redirected: bool,
}

/// Something that a run made where git, or pinfold's set-up, would obey it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SetAside {
    pub path: RealPath,
    pub moved_to: RealPath,
    /// The harmless copy that took its place.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stand_in: Option<Identity>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Index {
    pub project: RealPath,
    /// The names that pinfold made in the private folders, from the project's state folder as their root.
    pub placeholders: Vec<RealPath>,
    pub set_aside: Vec<SetAside>,
}

/// Held while a run uses the project's state.
#[derive(Debug)]
pub struct ProjectLock {
    pub(crate) file: File,
    /// No other run is going, and none starts until the private home is furnished.
    pub is_sole: bool,
}

impl Drop for ProjectLock {
    fn drop(&mut self) {
        // Closing would not do, since the run's init has a copy. If this fails, that copy closes a moment later.
        drop(self.file.unlock());
    }
}

impl Store {
    pub fn project(&self, identity: &RealPath) -> ProjectState {
        let path = self.state.join("projects").join(identity.key());
        ProjectState { path, identity: identity.clone(), is_redirected: false }
    }

    /// The same store, by a path with no symlink in it.
    pub fn canonical(&self) -> Result<Self, Error> {
        let state = std::fs::canonicalize(&self.state).map_err(Error::io("look at", &self.state))?;
        Ok(Self { state, ..self.clone() })
    }

    /// Every project that has state.
    pub fn projects(&self) -> Result<Vec<ProjectState>, Error> {
        let mut projects = Vec::new();
        for path in list(&self.state.join("projects"))? {
            let unnamed = ProjectState { path, identity: RealPath::root(), is_redirected: false };
            let index =
                unnamed.family()?.iter().find_map(|state| state.load_index().transpose()).transpose()?;
            projects.extend(index.map(|index| ProjectState { identity: index.project, ..unnamed }));
        }
        Ok(projects)
    }
}

/// The paths in a folder of pinfold's own, in order. One that is missing is empty.
pub(crate) fn list(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let paths =
        std::fs::read_dir(folder).and_then(|listing| listing.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<_> = match paths {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        other => other.map_err(Error::io("list", folder))?,
    };
    paths.sort();
    Ok(paths)
}

fn index_file(project: &Path) -> PathBuf {
    project.join(INDEX).join("project.json")
}

impl ProjectState {
    pub fn private_home(&self) -> PathBuf {
        self.path.join(HOME)
    }

    /// The state for the backends that redirect by variable. It is apart, since they need a link where the others
    /// need a mount point, and one launch may try both kinds.
    pub fn redirected(&self) -> Self {
        Self { path: self.path.join(REDIRECTED), identity: self.identity.clone(), is_redirected: true }
    }

    /// The state of the runs that have an agent's `profile`. It holds the agent's login, so no other run shares it.
    pub fn of_agent(&self, profile: Option<&str>) -> Self {
        let Some(name) = profile else { return self.clone() };
        let is_plain = (1..32).contains(&name.len())
            && name.bytes().all(|it| matches!(it, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_'));
        let name = if is_plain { name.to_owned() } else { pinfold_policy::digest(name.as_bytes()) };
        Self { path: self.path.join(PROFILES).join(name), ..self.clone() }
    }

    /// The project's own state and that of each agent, in both kinds.
    pub fn family(&self) -> Result<Vec<Self>, Error> {
        let agents = list(&self.path.join(PROFILES))?.into_iter().map(|path| Self { path, ..self.clone() });
        Ok([self.clone()].into_iter().chain(agents).flat_map(|state| state.with_redirected()).collect())
    }

    /// Each of these has a private home.
    pub fn with_redirected(&self) -> [Self; 2] {
        [self.clone(), self.redirected()]
    }

    /// The path must have no symlink in it.
    pub fn stand_ins(&self, scratch: RealPath) -> StandIns {
        let [home, folders, copies] =
            [HOME, FOLDERS, COPIES].map(|name| RealPath::assume(self.path.join(name)));
        StandIns { home, folders, copies, scratch }
    }

    /// All of it that a run can write.
    pub fn private_places(&self) -> [PathBuf; 3] {
        [HOME, FOLDERS, LAYERS].map(|name| self.path.join(name))
    }

    /// What stands in for `real`, a folder other than home, where it is private and starts empty.
    pub fn private_folder(&self, real: &RealPath) -> PathBuf {
        self.path.join(FOLDERS).join(real.key())
    }

    /// Where changes to the copy-on-write folder `real` are kept.
    pub fn layer(&self, real: &RealPath) -> PathBuf {
        self.path.join(LAYERS).join(real.key())
    }

    fn try_lock(&self) -> Result<ProjectLock, Error> {
        let file = match File::open(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                create_private_folder(&self.path)?;
                File::open(&self.path)
            }
            other => other,
        };
        let file = file.map_err(Error::io("open", &self.path))?;
        match file.try_lock() {
            Ok(()) => Ok(ProjectLock { file, is_sole: true }),
            Err(TryLockError::WouldBlock) => Ok(ProjectLock { file, is_sole: false }),
            Err(TryLockError::Error(error)) => Err(Error::io("lock", &self.path)(error)),
        }
    }

    pub fn lock_for_run(&self) -> Result<ProjectLock, Error> {
        let lock = self.try_lock()?;
        if !lock.is_sole {
            lock.file.lock_shared().map_err(Error::io("lock", &self.path))?;
        }
        Ok(lock)
    }

    pub(crate) fn lock_against_runs(&self) -> Result<ProjectLock, Error> {
        Some(self.try_lock()?).filter(|lock| lock.is_sole).ok_or_else(|| Error::InUse(self.identity.clone()))
    }

    pub(crate) fn folder(&self) -> Result<Folder, Error> {
        Folder::open(&self.path).map_err(Error::io("open", &self.path))
    }

    pub(crate) fn load_index(&self) -> Result<Option<Index>, Error> {
        versioned::load(&index_file(&self.path))
    }

    pub(crate) fn change_index(&self, change: impl FnOnce(&mut Index)) -> Result<(), Error> {
        let folder = self.path.join(INDEX);
        create_private_folder(&folder)?;
        let _lock = file::lock_folder(&folder)?;
        let before = self.load_index()?;
        let new =
            || Index { project: self.identity.clone(), placeholders: Vec::new(), set_aside: Vec::new() };
        let mut index = before.clone().unwrap_or_else(new);
        change(&mut index);
        if before.as_ref() == Some(&index) {
            Ok(())
        } else {
            versioned::save(&index_file(&self.path), &index)
        }
    }

    pub fn note_set_aside(&self, item: SetAside) -> Result<(), Error> {
        self.change_index(|index| index.set_aside.push(item))
    }

    /// What was set aside in the project, and still lies there.
    pub fn set_aside(&self) -> Result<Vec<SetAside>, Error> {
        let items = self.load_index()?.into_iter().flat_map(|index| index.set_aside);
        Ok(items.filter(|item| item.moved_to.symlink_metadata().is_ok()).collect())
    }

    pub fn restore(&self, item: &SetAside) -> Result<(), Error> {
        let (Some(folder), Some(from), Some(to)) =
            (item.path.folder(), item.moved_to.file_name(), item.path.file_name())
        else {
            return Err(Error::NothingToKeep(item.path.clone()));
        };
        let folder = Folder::reach(&folder).map_err(Error::io("open", &folder))?;
        let now = Identity::of(&item.path).map_err(Error::io("look at", &item.path))?;
        // Git changes a file by replacing it, so one that is still the stand-in holds nothing new.
        let restored = match now.is_some() && now == item.stand_in {
            // A folder cannot be renamed over a file.
            true if item.moved_to.is_dir() => rustix::fs::unlinkat(&folder, to, rustix::fs::AtFlags::empty())
                .and_then(|()| folder.rename_unless_taken(from, to)),
            true => rustix::fs::renameat(&folder, from, &folder, to),
            false => folder.rename_unless_taken(from, to),
        };
        match restored {
            Ok(()) => self.change_index(|index| index.set_aside.retain(|other| other != item)),
            Err(rustix::io::Errno::EXIST) => Err(Error::already_there(&item.path)),
            Err(error) => Err(Error::io("restore", &item.path)(error)),
        }
    }
}
