//! The run flags, as given on the command line or in a table of `config.toml`.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use serde::de::value::MapAccessDeserializer;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use toml::de::{DeTable, DeValue};

use crate::lending::Credential;
use crate::network::{HostRule, Mode, Port};
use crate::profile::{Agent, lineage};
use crate::text::{BadText, line_at, shown};
use crate::{BackendChoice, Error, Guarantee};

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields, remote = "Self")]
pub struct Settings {
    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
    pub hide: Vec<PathBuf>,
    pub protect: Vec<PathBuf>,
    pub env: Vec<VariableRule>,
    /// Guarantees whose shortfall needs no line at launch.
    pub acknowledge: Vec<Guarantee>,
    pub read_only: Option<bool>,
    pub read_confine: Option<bool>,
    pub strict: Option<bool>,
    pub trace: Option<bool>,
    /// Opens the macOS keychain. Elsewhere there is none, so one config serves every host.
    pub keychain: Option<bool>,
    pub net: Option<Mode>,
    /// Even an empty list implies an allowlist, unless `net` stands beside it.
    pub allow_hosts: Option<Vec<HostRule>>,
    pub allow_ports: Vec<Port>,
    pub publish: Vec<Port>,
    pub ssh_agent: Option<bool>,
    #[serde(deserialize_with = "Credential::read_list")]
    pub credentials: Vec<Credential>,
    pub backend: Option<BackendChoice>,
    /// These two stand only in a profile.
    pub extends: Option<String>,
    pub agent: Option<Box<Agent>>,
}

/// The derived code alone would also read a list as a table, by position, and `run = []` as no settings.
impl<'de> Deserialize<'de> for Settings {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Table;
        impl<'de> Visitor<'de> for Table {
            type Value = Settings;
            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a table of run settings")
            }
            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Settings, A::Error> {
                Settings::deserialize(MapAccessDeserializer::new(map))
            }
        }
        deserializer.deserialize_map(Table)
    }
}

impl Settings {
    pub(crate) fn network_mode(&self) -> Option<Mode> {
        self.net.or(self.allow_hosts.as_ref().map(|_| Mode::Allowlist))
    }
}

/// One `--env` value.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub enum VariableRule {
    Pass(OsString),
    PassPrefix(OsString),
    Set(OsString, OsString),
}

impl VariableRule {
    pub fn parse(text: &OsStr) -> Result<Self, &'static str> {
        let owned = |bytes| OsStr::from_bytes(bytes).to_owned();
        let mut halves = text.as_bytes().splitn(2, |byte| *byte == b'=');
        let (name, value) = (halves.next().unwrap_or(b""), halves.next());
        let prefix = name.strip_suffix(b"*").filter(|_| value.is_none());
        let misspelt = |byte: &u8| *byte == b'*' || byte.is_ascii_whitespace();
        if name.is_empty() || text.as_bytes().contains(&0) || prefix.unwrap_or(name).iter().any(misspelt) {
            return Err("expected NAME, PREFIX* or NAME=VALUE, with no space in the name");
        }
        Ok(match (prefix, value) {
            (Some(prefix), _) => Self::PassPrefix(owned(prefix)),
            (None, Some(value)) => Self::Set(owned(name), owned(value)),
            (None, None) => Self::Pass(owned(name)),
        })
    }

    pub(crate) fn names(&self, name: &OsStr) -> bool {
        match self {
            Self::Pass(own) | Self::Set(own, _) => own == name,
            Self::PassPrefix(prefix) => name.as_bytes().starts_with(prefix.as_bytes()),
        }
    }

    /// The name and the value, if it gives one.
    pub fn assignment(&self) -> Option<(OsString, OsString)> {
        if let Self::Set(name, value) = self { Some((name.clone(), value.clone())) } else { None }
    }

    /// As the user writes it.
    pub fn text(&self) -> OsString {
        match self {
            Self::Pass(name) => name.clone(),
            Self::PassPrefix(prefix) => [&**prefix, "*".as_ref()].into_iter().collect(),
            Self::Set(name, value) => [&**name, "=".as_ref(), value].into_iter().collect(),
        }
    }
}

impl TryFrom<String> for VariableRule {
    type Error = &'static str;
    fn try_from(text: String) -> Result<Self, Self::Error> {
        Self::parse(text.as_ref())
    }
}

/// `config.toml`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub plan_mode: bool,
    pub auto_approve: bool,
    pub run: Settings,
    pub profile: BTreeMap<String, Settings>,
    pub project: BTreeMap<ProjectKey, Settings>,
    /// The file itself, in which `pinfold why` finds a setting's line.
    #[serde(skip)]
    pub text: String,
}

impl Config {
    /// What is wrong with keys that are each well formed. `text` is what it was read from.
    pub fn fault(&self, text: &str) -> Option<BadText> {
        let misplaced = |settings: &Settings| {
            settings.extends.as_ref().map(|_| "extends").or(settings.agent.as_ref().map(|_| "agent"))
        };
        let in_project = |(path, settings): (&ProjectKey, _)| {
            misplaced(settings).map(|key| (Source::Project(path.0.clone()), key))
        };
        let in_run = misplaced(&self.run).map(|key| (Source::Run, key));
        if let Some((table, key)) = in_run.or_else(|| self.project.iter().find_map(in_project)) {
            let problem = "`extends` and `agent` stand only in a [profile.NAME] table".into();
            return Some(BadText { line: table.line_of(text, &[key], None), problem });
        }
        self.profile.iter().find_map(|(name, settings)| {
            let (keys, index, problem) = match lineage(self, name) {
                // The fault lies further up, and is told of there.
                Err(Error::UnknownProfile { name: base, .. }) if settings.extends.as_ref() != Some(&base) => {
                    return None;
                }
                Err(Error::ProfileLoop(first)) if first != *name => return None,
                Err(error) => (vec!["extends"], None, error.to_string()),
                Ok(_) => {
                    let (key, index, problem) = settings.agent.as_ref()?.fault()?;
                    (vec!["agent", key], Some(index), problem.into())
                }
            };
            let line = Source::Profile(name.clone()).line_of(text, &keys, index);
            Some(BadText { line, problem: format!("in [profile.{name}], {problem}") })
        })
    }
}

/// The path in `[project."PATH"]`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct ProjectKey(pub String);

impl TryFrom<String> for ProjectKey {
    type Error = &'static str;
    fn try_from(path: String) -> Result<Self, Self::Error> {
        match path.starts_with('/') || path.starts_with("~/") {
            true => Ok(Self(path)),
            false => Err("a project's path must start with / or ~/"),
        }
    }
}

/// Where a setting was given.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    Flag,
    Run,
    BuiltIn(&'static str),
    Profile(String),
    Project(String),
}

impl Source {
    /// Its heading in `config.toml`, if that is where it is.
    pub fn table(&self) -> Option<String> {
        match self {
            Self::Flag | Self::BuiltIn(_) => None,
            Self::Run => Some("[run]".into()),
            Self::Profile(name) => Some(format!("[profile.{}]", shown(name))),
            Self::Project(path) => Some(format!("[project.\"{}\"]", shown(path))),
        }
    }

    /// Where in the config's `text` its table has the value at `keys`, or the item `index` of that.
    pub(crate) fn line_of(&self, text: &str, keys: &[&str], index: Option<usize>) -> Option<usize> {
        let table = match self {
            Self::Flag | Self::BuiltIn(_) => return None,
            Self::Run => vec!["run"],
            Self::Profile(name) => vec!["profile", name],
            Self::Project(path) => vec!["project", path],
        };
        let (document, (key, above)) = (DeTable::parse(text).ok()?, keys.split_last()?);
        let mut names = table.iter().chain(above);
        let value = names
            .try_fold(document.get_ref(), |table, name| table.get(*name)?.get_ref().as_table())?
            .get(*key)?;
        let span = match (value.get_ref(), index) {
            (DeValue::Array(items), Some(index)) => items.get(index)?.span(),
            _ => value.span(),
        };
        Some(line_at(text, span.start))
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self, self.table()) {
            (_, Some(table)) => write!(f, "{table} in config.toml"),
            (Self::BuiltIn(name), _) => write!(f, "the built-in profile {name}"),
            _ => f.write_str("a flag"),
        }
    }
}
