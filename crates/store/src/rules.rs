//! `permissions.json`, and the copy of it that is kept at each good save.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use pinfold_gate::{Import, Rules};
use pinfold_policy::text::decode;
use rustix::fs::{CWD, RenameFlags};

use crate::config::explain;
use crate::file::{self, Staged};
use crate::{Error, Store, create_private_folder};

pub(crate) const FILE: &str = "permissions.json";
const GOOD_COPY: &str = "permissions.json.last-good";

/// What `rules repair` did.
pub struct Repair {
    /// Where the damaged file lies now, unless there was none.
    pub kept: Option<PathBuf>,
    /// As much of it as is text.
    pub damaged: String,
    pub restored: String,
}

/// The rules and their text. `None` only if the file is really missing.
fn read(path: &Path) -> Result<Option<(Rules, String)>, Error> {
    let Some(text) = file::read_policy(path)? else { return Ok(None) };
    match Rules::parse(&text) {
        Ok(rules) => Ok(Some((rules, text))),
        Err(bad) => Err(Error::NotUnderstood {
            path: path.to_owned(),
            line: bad.line,
            problem: explain(&bad.problem),
        }),
    }
}

/// Reads the rules in a file of apodex or Claude Code.
pub fn read_import(path: &Path, home: &Path) -> Result<Import, Error> {
    let refuse = |line, problem| Error::BadImport { path: path.to_owned(), line, problem };
    let text = match file::read_policy(path) {
        Err(Error::NotUnderstood { line, problem, .. }) => return Err(refuse(line, problem)),
        other => other?.ok_or_else(|| refuse(None, "there is no such file".into()))?,
    };
    let absolute = std::path::absolute(path).map_err(Error::io("find", path))?;
    pinfold_gate::import(&text, &absolute, home).map_err(|bad| refuse(bad.line, explain(&bad.problem)))
}

impl Store {
    pub fn rules_file(&self) -> PathBuf {
        self.config.join(FILE)
    }

    pub fn load_rules(&self) -> Result<Rules, Error> {
        match read(&self.rules_file()) {
            Err(Error::NotUnderstood { path, line, problem }) => {
                Err(Error::DamagedRules { path, line, problem })
            }
            other => Ok(other?.map(|(rules, _)| rules).unwrap_or_default()),
        }
    }

    /// The copy from the last save, if the file itself has gone since.
    pub fn orphaned_rules(&self) -> Option<PathBuf> {
        let copy = self.config.join(GOOD_COPY);
        (!self.rules_file().exists() && copy.is_file()).then_some(copy)
    }

    /// Saves the rules as `change` leaves them, unless it fails. Also returns where an orphaned copy was put.
    pub fn change_rules<T, E: From<Error>>(
        &self,
        change: impl FnOnce(&mut Rules) -> Result<T, E>,
    ) -> Result<(T, Option<PathBuf>), E> {
        // A folder that is a dangling link is reported as that, and not as one that cannot be made.
        self.load_rules()?;
        create_private_folder(&self.config)?;
        let _lock = file::lock_file(&self.rules_file())?;
        let mut rules = self.load_rules()?;
        let result = change(&mut rules)?;
        let text = format!("{:#}\n", rules.to_json());
        // Both are on disk before either counts, so a full disk changes nothing.
        let staged =
            [self.rules_file(), self.config.join(GOOD_COPY)].map(|path| Staged::new(&path, text.as_bytes()));
        let staged = staged.into_iter().collect::<Result<Vec<_>, _>>()?;
        let keep = |copy: PathBuf| {
            let kept = unused_name(&self.rules_file(), "earlier");
            fs::rename(&copy, &kept).map(|()| kept).map_err(Error::io("keep", &copy))
        };
        let kept = self.orphaned_rules().map(keep).transpose()?;
        staged.into_iter().try_for_each(Staged::commit)?;
        Ok((result, kept))
    }

    /// `None` if there is nothing to repair. At no moment is the file missing, which would be a first run.
    pub fn repair_rules(&self) -> Result<Option<Repair>, Error> {
        let path = self.rules_file();
        let _lock = self.config.is_dir().then(|| file::lock_file(&path)).transpose()?;
        let is_missing = match read(&path) {
            Ok(Some(_)) => return Ok(None),
            other => other.is_ok(),
        };
        let restored = match read(&self.config.join(GOOD_COPY)) {
            Ok(Some((_, text))) => text,
            Ok(None) if is_missing => return Ok(None),
            Ok(None) => {
                return Err(Error::NoGoodCopy {
                    path,
                    why: "pinfold has never saved it, so it has no copy".into(),
                });
            }
            Err(Error::NotUnderstood { problem, .. }) => {
                return Err(Error::NoGoodCopy { path, why: format!("{GOOD_COPY} is no better: {problem}") });
            }
            Err(error) => return Err(error),
        };
        let bytes = file::read_regular(&path).unwrap_or_default();
        let damaged = decode(&bytes).unwrap_or_else(|| String::from_utf8_lossy(&bytes)).into_owned();

        let staged = Staged::new(&path, restored.as_bytes())?;
        // Its mode may be all that was wrong with it.
        let new = &staged.next.file;
        let mode = new.metadata().map(|found| Permissions::from_mode(found.permissions().mode() | 0o400));
        mode.and_then(|mode| new.set_permissions(mode)).map_err(Error::io("save", &path))?;
        let kept =
            if is_missing { staged.commit().map(|()| None) } else { replace_and_keep(staged).map(Some) }?;
        Ok(Some(Repair { kept, damaged, restored }))
    }
}

/// `PATH.KIND-N`, with the first number that is free.
fn unused_name(path: &Path, kind: &str) -> PathBuf {
    let named = |number: u32| {
        let mut name = path.as_os_str().to_owned();
        name.push(format!(".{kind}-{number}"));
        PathBuf::from(name)
    };
    named((1..u32::MAX).find(|number| fs::symlink_metadata(named(*number)).is_err()).unwrap_or(0))
}

/// Returns the new name of what was replaced.
fn replace_and_keep(mut staged: Staged) -> Result<PathBuf, Error> {
    let target = staged.target.clone();
    let kept = unused_name(&target, "damaged");
    if fs::hard_link(&target, &kept).is_ok() {
        return staged.commit().map(|()| kept);
    }
    // A folder, or another user's file, takes no second name. An exchange would do for all, but NFS has none.
    staged
        .next
        .rename_unless_taken(kept.file_name().unwrap_or_default())
        .map_err(Error::io("save", &kept))?;
    rustix::fs::renameat_with(CWD, &kept, CWD, &target, RenameFlags::EXCHANGE)
        .map_err(Error::io("replace", &target))?;
    file::sync_folder_of(&target).map(|()| kept)
}
