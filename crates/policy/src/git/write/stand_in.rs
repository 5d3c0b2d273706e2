//! The few files that the command sees otherwise than they are, so that git does the right thing.

use std::path::{Path, PathBuf};

use super::place::Role;
use super::{Guard, Scope};
use crate::git::{config, syntax};
use crate::{Disk, RealPath};

const POINTER_PREFIX: &str = ".pinfold-pointer-";
/// What makes a stopped rebase sign.
pub const SIGNING_FILE: &str = "gpg_sign_opt";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StandIn {
    Absent,
    Text(Vec<u8>),
    /// A submodule's `.git` file, for the backend to show at its real place.
    Pointer(RealPath),
}

/// The name, which no listing shows, under which the filter serves this one of its scope's pointers.
pub fn pointer_name(number: usize) -> PathBuf {
    format!("{POINTER_PREFIX}{number}").into()
}

impl Scope {
    /// Whether git has to be shown a stand-in from the start, to go on with what was stopped outside.
    pub fn hides_signing(&self, disk: &dyn Disk) -> bool {
        let states = ["rebase-merge/gpg_sign_opt", "rebase-apply/gpg_sign_opt", "sequencer/opts"];
        let git_dirs = self.admin_dirs.iter().chain(&self.fixed_admin_dirs).chain([&self.git_dir]);
        let mut files = git_dirs.flat_map(|git_dir| states.map(|state| git_dir.child(state)));
        self.is_unsigned && files.any(|file| matches!(disk.entry(&file), Ok(Some(_))))
    }
}

impl<D: Disk> Guard<D> {
    /// The `.git` file that `path` stands for, and the git dir that it names.
    pub(super) fn pointer(&self, path: &Path) -> Option<&(RealPath, RealPath)> {
        self.scope.pointers.get(path.to_str()?.strip_prefix(POINTER_PREFIX)?.parse::<usize>().ok()?)
    }

    pub fn stand_in(&self, path: &Path) -> Option<StandIn> {
        if let Some((pointer, _)) = self.pointer(path) {
            return Some(StandIn::Pointer(pointer.clone()));
        }
        let place = ["locked", SIGNING_FILE, "opts"]
            .iter()
            .any(|name| path.ends_with(name))
            .then(|| self.place(path))?;
        let real = self.scope.folder.child(path);
        match place.names[..] {
            [b"locked"] if place.role == Role::Admin && self.kind_at(&real).is_none() => {
                // Git would prune one that is out of sight, and remove half of one that it cannot remove whole.
                let reason = match place.is_foreign {
                    true => "it lies outside this sandbox\n",
                    false => Some("its .git is read-only in this sandbox; move or remove it outside\n")
                        .filter(|_| self.scope.fixed_admin_dirs.contains(&place.git_dir))?,
                };
                Some(StandIn::Text(reason.into()))
            }
            // What was started outside would insist on signing.
            [b"rebase-merge" | b"rebase-apply", b"gpg_sign_opt"] if self.scope.is_unsigned => {
                Some(StandIn::Absent)
            }
            [b"sequencer", b"opts"] if self.scope.is_unsigned => {
                let settings = config::read(&self.disk, &real).ok()?;
                let (signing, rest): (Vec<_>, Vec<_>) =
                    settings.into_iter().partition(|setting| setting.is("options", "gpg-sign"));
                (!signing.is_empty()).then(|| StandIn::Text(syntax::print(&rest)))
            }
            _ => None,
        }
    }
}
