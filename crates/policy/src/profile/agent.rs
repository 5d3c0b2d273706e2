//! `[profile.NAME.agent]`: what an agent keeps in home, and how it is started. `docs/profiles.md` explains each key.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Place;
use super::place::fill_in;
use crate::document::{Keys, Table};
use crate::network::{HostRule, Port};
use crate::{Facts, Project};

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Agent {
    /// Each is private. Relative places start from the first.
    pub folders: Vec<Place>,
    pub shown: Vec<Place>,
    pub settings: Vec<SettingsFiles>,
    pub history: Vec<Transcripts>,
    pub unshared: Vec<Place>,
    pub hosts: Vec<HostRule>,
    pub url_variables: Vec<String>,
    pub login_ports: Vec<Port>,
    pub hook: Option<Hook>,
    pub arguments: Vec<String>,
    /// First arguments that must stay first, and start no conversation.
    pub plain_commands: Vec<String>,
    pub flags: Vec<Flag>,
    /// The arguments with which it goes on with its last conversation.
    pub resume: Option<Vec<String>>,
    /// Whether it is told that it is confined.
    pub told: Option<bool>,
    #[serde(skip)]
    pub plugin: Option<Plugin>,
}

/// What to add to the JSON settings that a variable holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Plugin {
    pub variable: &'static str,
    pub code: String,
    pub instructions: Option<String>,
}

/// The protocol in which the agent asks the gate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Hook {
    Claude,
    Codex,
    Gemini,
    Opencode,
    None,
}

/// Files of which the run gets a copy.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SettingsFiles {
    pub files: Vec<Place>,
    pub login: Keys,
    pub only: Option<Keys>,
    pub except: Keys,
    pub by_project: Option<String>,
    pub by_path: Option<String>,
    pub forced: Table,
    pub scripts: Keys,
    pub needed_variables: Keys,
    pub own_variables: Keys,
    pub base_urls: Keys,
    pub imports: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Transcripts {
    pub folder: Place,
    pub files: Vec<Pattern>,
    pub owner: Option<String>,
    pub marker: Option<String>,
    #[serde(default)]
    pub changes_with: Vec<Pattern>,
    #[serde(default)]
    pub replace: BTreeMap<String, String>,
    pub index: Option<Index>,
}

/// An SQLite database in the agent's first folder that lists its transcripts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Index {
    pub file: Pattern,
    /// Has the agent list them again. `?1` is the first new one, from that folder.
    pub sql: String,
}

/// One of the agent's own flags.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Flag {
    pub names: Vec<String>,
    pub value: Option<String>,
    pub read_only_with: Option<String>,
    pub json: Option<Table>,
    pub becomes: Option<Vec<String>>,
    pub grants: Option<Granted>,
    pub holds_settings: bool,
    pub many: bool,
    pub separator: Option<char>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Granted {
    Read,
    Write,
}

/// A relative path, in whose names `*` stands for any text that does not start with a dot.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern(String);

impl TryFrom<String> for Pattern {
    type Error = &'static str;
    fn try_from(text: String) -> Result<Self, Self::Error> {
        match text.split('/').any(|name| ["", ".", ".."].contains(&name)) {
            true => Err("expected a relative path with no `.` or `..`, such as \"*/*.jsonl\""),
            false => Ok(Self(text)),
        }
    }
}

impl Pattern {
    pub(crate) fn filled_in(&self, facts: &Facts, project: &Project) -> Self {
        Self(fill_in(&self.0, facts, project))
    }

    pub fn names(&self) -> Vec<&str> {
        self.0.split('/').collect()
    }

    /// Whether one name of a pattern covers one name of a path.
    pub fn covers(pattern: &str, name: &str) -> bool {
        let mut parts = pattern.split('*');
        let (Some(first), Some(last)) = (parts.next(), parts.next_back()) else { return pattern == name };
        let middle = name.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
        let middle = middle.filter(|_| !first.is_empty() || !name.starts_with('.'));
        middle.is_some_and(|middle| {
            parts.try_fold(middle, |rest, part| Some(rest.split_once(part)?.1)).is_some()
        })
    }
}

impl Agent {
    /// Lists add up, and of two entries for one file or flag the later counts.
    pub(super) fn extend(&mut self, more: &Self) {
        // With no `..`, a new key cannot be forgotten. No table gives a plugin.
        let Self {
            folders,
            shown,
            settings,
            history,
            unshared,
            hosts,
            url_variables,
            login_ports,
            hook,
            arguments,
            plain_commands,
            flags,
            resume,
            told,
            plugin: _,
        } = more;
        for rule in &mut self.settings {
            rule.files.retain(|file| !settings.iter().any(|later| later.files.contains(file)));
        }
        self.flags.retain(|flag| !flags.iter().any(|later| later.names.first() == flag.names.first()));
        self.folders.extend_from_slice(folders);
        self.shown.extend_from_slice(shown);
        self.settings.extend_from_slice(settings);
        self.history.extend_from_slice(history);
        self.unshared.extend_from_slice(unshared);
        self.hosts.extend_from_slice(hosts);
        self.url_variables.extend_from_slice(url_variables);
        self.login_ports.extend_from_slice(login_ports);
        self.hook = hook.or(self.hook);
        self.resume = resume.clone().or(self.resume.take());
        self.told = told.or(self.told);
        self.arguments.extend_from_slice(arguments);
        self.plain_commands.extend_from_slice(plain_commands);
        self.flags.extend_from_slice(flags);
    }

    /// What the keys cannot say together: the list, the item in it, and why.
    pub(crate) fn fault(&self) -> Option<(&'static str, usize, &'static str)> {
        let actions = |flag: &Flag| {
            [flag.value.is_some(), flag.json.is_some(), flag.becomes.is_some(), flag.grants.is_some()]
        };
        let is_unclear =
            |flag: &Flag| flag.names.is_empty() || actions(flag).iter().filter(|has| **has).count() != 1;
        let grows = |history: &Transcripts| {
            history.replace.iter().any(|(old, new)| old.is_empty() || new.len() > old.len())
        };
        let is_shared = |history: &Transcripts| {
            history.owner.is_none() && history.marker.is_none() && !history.folder.names_the_project()
        };
        let faults = [
            (
                "flags",
                self.flags.iter().position(is_unclear),
                "each of `flags` needs `names`, and one of `value`, `json`, `becomes` and `grants`",
            ),
            (
                "history",
                self.history.iter().position(grows),
                "no text in `replace` may be longer than what it replaces",
            ),
            (
                "history",
                self.history.iter().position(is_shared),
                "each `history` needs an `owner`, a `marker` or a placeholder in its `folder`, to tell projects apart",
            ),
        ];
        faults.into_iter().find_map(|(list, index, why)| Some((list, index?, why)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_covers_any_text_but_a_leading_dot() {
        for (pattern, name) in
            [("a", "a"), ("*", "a.b"), ("*.md", "a.md"), ("s_*.db*", "s_5.db-wal"), (".*", ".a")]
        {
            assert!(Pattern::covers(pattern, name), "{pattern} {name}");
        }
        for (pattern, name) in
            [("a", "ab"), ("*", ".a"), ("*.md", "a.mdx"), ("ab*ba", "aba"), ("a*b*c", "ac")]
        {
            assert!(!Pattern::covers(pattern, name), "{pattern} {name}");
        }
    }
}
