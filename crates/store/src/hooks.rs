//! The agents' files that hold pinfold's hook.

use std::fs;
use std::path::{Path, PathBuf};

use pinfold_gate::Agent;
use pinfold_gate::hook::{self, BadSettings, Caveat, Launcher};

use crate::{Error, create_private_folder, file};

/// Returns whether the file had to be changed.
pub fn install_hook(path: &Path, launcher: &Launcher) -> Result<bool, Error> {
    change(path, |text| hook::installed(launcher, text).map(Some))
}

/// Returns whether there was one.
pub fn uninstall_hook(path: &Path, agent: Agent) -> Result<bool, Error> {
    change(path, |text| text.map_or(Ok(None), |text| hook::uninstalled(agent, text)))
}

/// What in the user's settings would keep the hook in `path` from running, and in which file.
pub fn hook_caveats(path: &Path, agent: Agent) -> Result<Vec<(PathBuf, Caveat)>, Error> {
    let text = file::read_policy(path)?.unwrap_or_default();
    let mut found =
        Vec::from_iter(hook::caveats(agent, &text).into_iter().map(|caveat| (path.into(), caveat)));
    let config = path.with_file_name("config.toml");
    // Codex reads an empty file as no settings.
    let has_settings = agent == Agent::Codex && fs::metadata(&config).is_ok_and(|found| found.len() > 0);
    if has_settings && let Some(text) = file::read_policy(&config)? {
        let settings: toml::Table = text.parse().map_err(|error: toml::de::Error| Error::NotUnderstood {
            path: config.clone(),
            line: None,
            problem: error.message().into(),
        })?;
        for (key, name) in [("hooks", "features.hooks"), ("codex_hooks", "features.codex_hooks")] {
            if settings.get("features").and_then(|features| features.get(key)?.as_bool()) == Some(false) {
                found.push((config.clone(), Caveat::SwitchedOff(name)));
            }
        }
    }
    Ok(found)
}

/// `edit` maps the file's text to its next, where `None` is no file.
fn change(
    path: &Path,
    edit: impl Fn(Option<&str>) -> Result<Option<String>, BadSettings>,
) -> Result<bool, Error> {
    let draft = || {
        let old = file::read_policy(path)?;
        let new = edit(old.as_deref()).map_err(|BadSettings { line, problem }| Error::NotUnderstood {
            path: path.into(),
            line,
            problem,
        })?;
        Ok::<_, Error>((new != old).then_some(new))
    };
    // Where there is nothing to do, no folder is made, and a read-only one is no error.
    if draft()?.is_none() {
        return Ok(false);
    }
    path.parent().map_or(Ok(()), create_private_folder)?;
    let _lock = file::lock_file(path)?;
    match draft()? {
        None => return Ok(false),
        Some(Some(text)) => file::save(path, text.as_bytes())?,
        Some(None) => fs::remove_file(path).map_err(Error::io("remove", path))?,
    }
    Ok(true)
}
