//! The agents' files that hold pinfold's hook.

use std::fs;
use std::path::{Path, PathBuf};

use pinfold_gate::Agent;
use pinfold_gate::hook::{self, Caveat, Launcher};
use pinfold_policy::text::BadText;

use crate::{Error, Store, create_private_folder, file};

impl Store {
    /// The value of `XDG_CONFIG_HOME` that leads to these rules.
    pub fn config_home(&self) -> &Path {
        self.config.parent().unwrap_or(&self.config)
    }
}

enum Change {
    Save(String),
    Remove,
}

/// Returns whether the file had to be changed.
pub fn install_hook(path: &Path, launcher: &Launcher) -> Result<bool, Error> {
    change(path, |text| {
        let new = hook::installed(launcher, text)?;
        // By its bytes, since Codex and Gemini CLI cannot read a file that has a byte order mark.
        let is_there = file::read_regular(path).is_ok_and(|old| old == new.as_bytes());
        Ok((!is_there).then_some(Change::Save(new)))
    })
}

/// Returns whether there was one.
pub fn uninstall_hook(path: &Path, agent: Agent) -> Result<bool, Error> {
    change(path, |text| {
        let Some(old) = text else { return Ok(None) };
        Ok(match hook::uninstalled(agent, old)? {
            Some(new) => (new != old).then_some(Change::Save(new)),
            None => Some(Change::Remove),
        })
    })
}

/// What in the user's settings would keep the hook in `path` from running, and in which file.
pub fn hook_caveats(path: &Path, agent: Agent) -> Result<Vec<(PathBuf, Caveat)>, Error> {
    let text = file::read_policy(path)?.unwrap_or_default();
    let mut found =
        Vec::from_iter(hook::caveats(agent, &text).into_iter().map(|caveat| (path.into(), caveat)));
    // An empty file is no settings there.
    let other = hook::other_settings(agent).map(|name| path.with_file_name(name));
    if let Some(other) = other.filter(|other| fs::metadata(other).is_ok_and(|found| found.len() > 0))
        && let Some(text) = file::read_policy(&other)?
    {
        let caveats = hook::other_caveats(&text).map_err(Error::not_understood(&other))?;
        found.extend(caveats.into_iter().map(|caveat| (other.clone(), caveat)));
    }
    Ok(found)
}

/// `edit` gets the file's text, if there is a file.
fn change(
    path: &Path,
    edit: impl Fn(Option<&str>) -> Result<Option<Change>, BadText>,
) -> Result<bool, Error> {
    let draft = || {
        let old = file::read_policy(path)?;
        edit(old.as_deref()).map_err(Error::not_understood(path))
    };
    // Where there is nothing to do, no folder is made, and a read-only one is no error.
    if draft()?.is_none() {
        return Ok(false);
    }
    path.parent().map_or(Ok(()), create_private_folder)?;
    let _lock = file::lock_file(path)?;
    match draft()? {
        None => return Ok(false),
        Some(Change::Save(text)) => file::save(path, text.as_bytes())?,
        Some(Change::Remove) => fs::remove_file(path).map_err(Error::io("remove", path))?,
    }
    Ok(true)
}
