//! Toolchains, caches and settings files: the short list of what is readable in home.

pub(crate) mod carry;
mod table;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

pub(crate) use table::{INSTALLATIONS, MACOS_TOOLS, TOOLS};

use crate::{Facts, System, Variables};

/// One folder or file of a tool.
pub(crate) struct Tool {
    pub name: &'static str,
    /// The variables that move it, strongest first.
    pub variables: &'static [&'static str],
    /// Where it lies otherwise, from `~` or from one of [`BASE_FOLDERS`]. Empty if only a variable names it.
    pub default: &'static str,
    /// What is opened, by its path from there. A name `*` stands for each entry of a folder.
    pub parts: &'static [(&'static str, Part)],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    Cache,
    Toolchain,
    Read,
    /// A copy without its logins.
    Settings(carry::Format),
    /// Unreadable, though it lies in an opened folder.
    Secret,
    /// The tool writes here, and may keep logins here, so it is private and empty even where it lies outside home.
    Sealed,
}

/// The XDG base folders: the table's name for each, its variable, and its place in home.
pub(crate) const BASE_FOLDERS: [(&str, &str, &str); 4] = [
    ("$CONFIG", "XDG_CONFIG_HOME", ".config"),
    ("$CACHE", "XDG_CACHE_HOME", ".cache"),
    ("$DATA", "XDG_DATA_HOME", ".local/share"),
    ("$STATE", "XDG_STATE_HOME", ".local/state"),
];

/// Turns a place as the table spells it into a path.
pub(crate) fn locate(place: &str, facts: &Facts) -> PathBuf {
    locate_from(place, &facts.home, &facts.variables)
}

/// The path of a place that starts with `~`, `$CONFIG`, `$CACHE`, `$DATA` or `$STATE`.
pub fn locate_from(place: &str, home: &Path, variables: &Variables) -> PathBuf {
    let (first, rest) = place.split_once('/').unwrap_or((place, ""));
    let mut path = match BASE_FOLDERS.iter().find(|(name, ..)| *name == first) {
        // The XDG specification has a relative path ignored.
        Some((_, variable, default)) => match variables.get(OsStr::new(variable)).map(Path::new) {
            Some(path) if path.is_absolute() => path.to_owned(),
            _ => home.join(default),
        },
        None if first == "~" => home.to_owned(),
        None => return place.into(),
    };
    path.extend((!rest.is_empty()).then_some(rest));
    path
}

pub(crate) fn names_a_tool_folder(variable: &str) -> bool {
    TOOLS.iter().any(|tool| tool.variables.contains(&variable))
}

/// Where tools download to by default, from home, other than in a dotfile. These are not a user's work.
pub fn default_tool_folders() -> Vec<PathBuf> {
    let in_plain_sight = TOOLS.iter().filter_map(|tool| Some((tool.default.strip_prefix("~/")?, tool.parts)));
    in_plain_sight
        .filter(|(place, _)| !place.starts_with('.'))
        .flat_map(|(place, parts)| parts.iter().map(move |(part, _)| Path::new(place).join(part)))
        .chain((System::THIS == System::MacOs).then(|| "Library".into()))
        .collect()
}
