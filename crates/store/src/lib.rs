//! pinfold's files: config, run records and each project's private state. Internal to pinfold: nothing here
//! is a stable API, but the formats on disk are. `docs/architecture.md` describes them.
#![forbid(unsafe_code)]

mod cache;
mod config;
mod error;
mod exchange;
mod file;
mod folder;
#[cfg_attr(target_os = "linux", path = "handle/linux.rs")]
#[cfg_attr(target_os = "macos", path = "handle/macos.rs")]
mod handle;
mod history;
mod hooks;
mod index_cache;
mod journal;
mod keep;
mod leftovers;
mod live_rules;
pub mod log;
mod mentions_cache;
mod placeholders;
mod project;
mod project_flags;
mod records;
mod replacement;
mod rules;
mod stamp;
mod tasks;
mod versioned;

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

pub use error::Error;
pub use exchange::{ChangedSetting, News, Occasion, Unshared};
pub use file::{open_regular, read_regular, remove_if_there};
pub use folder::Folder;
pub use hooks::{hook_caveats, install_hook, uninstall_hook};
pub use journal::{Journal, Note};
pub use leftovers::Leftover;
pub use live_rules::LiveRules;
pub use log::Log;
use pinfold_policy::{OwnFolders, Variables, locate_from};
pub use placeholders::{Placeholder, Shape};
pub use project::{ProjectLock, ProjectState, SetAside};
pub use records::{Identity, OpenRecord, Original, Record, Watched};
pub use rules::{Repair, read_import};
pub use stamp::Stamp;
pub use tasks::{Claim, Stage, Task, TaskFile};

/// Where pinfold keeps its config, its state, and tasks' worktrees.
#[derive(Clone, Debug)]
pub struct Store {
    config: PathBuf,
    state: PathBuf,
    data: PathBuf,
    /// Where the first two would be with no XDG variable set.
    defaults: [PathBuf; 2],
}

impl Store {
    pub fn locate(home: &Path, variables: &Variables) -> Self {
        let places = ["$CONFIG/pinfold", "$STATE/pinfold"];
        let [config, state] = places.map(|place| locate_from(place, home, variables));
        let defaults = places.map(|place| locate_from(place, home, &Variables::new()));
        Self { config, state, data: locate_from("$DATA/pinfold", home, variables), defaults }
    }

    /// The default places count too: the next run may be started without the variables.
    pub fn own_folders(&self) -> OwnFolders {
        let both = |chosen: &PathBuf, default: &PathBuf| {
            std::iter::once(chosen).chain((default != chosen).then_some(default)).cloned().collect::<Vec<_>>()
        };
        let config = both(&self.config, &self.defaults[0]);
        let files = |folder: &PathBuf| [folder.join(config::FILE), folder.join(rules::FILE)];
        OwnFolders {
            config_files: config.iter().flat_map(files).collect(),
            config,
            state: both(&self.state, &self.defaults[1]),
            program: std::env::current_exe().ok(),
        }
    }

    pub fn state_folder(&self) -> &Path {
        &self.state
    }

    /// Whether a run could keep its state. It makes nothing.
    pub fn check_state(&self) -> Result<(), Error> {
        let nearest = self.state.ancestors().find(|folder| folder.exists()).unwrap_or(&self.state);
        let wanted = rustix::fs::Access::WRITE_OK | rustix::fs::Access::EXEC_OK;
        rustix::fs::access(nearest.join("."), wanted).map_err(Error::io("write to", nearest))
    }

    /// Makes the state folder, so that a policy can cover it.
    ///
    /// A `home` that does not exist is left for the policy to refuse, and is not made on the way.
    pub fn create_state(&self, home: &Path) -> Result<(), Error> {
        let is_pointless = self.state.is_dir() || !home.is_absolute() || !home.is_dir();
        if is_pointless { Ok(()) } else { create_private_folder(&self.state) }
    }
}

/// Makes a folder, and those above it, for the user alone.
pub fn create_private_folder(path: &Path) -> Result<(), Error> {
    DirBuilder::new().recursive(true).mode(0o700).create(path).map_err(Error::io("create", path))
}
