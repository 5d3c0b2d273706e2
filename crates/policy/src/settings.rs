//! The run flags, as given on the command line or in a table of `config.toml`.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use serde::de::value::MapAccessDeserializer;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::text::shown;
use crate::{Error, Facts, Guarantee, Project, Resolver};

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
    pub net: Option<Network>,
    pub backend: Option<Backend>,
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Network {
    Open,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Backend {
    Auto,
    Native,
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
}

/// The path in `[project."PATH"]`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct ProjectKey(String);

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
    Profile(String),
    Project(String),
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Flag => f.write_str("a flag"),
            Self::Run => f.write_str("[run] in config.toml"),
            Self::Profile(name) => write!(f, "[profile.{}] in config.toml", shown(name)),
            Self::Project(path) => write!(f, "[project.\"{}\"] in config.toml", shown(path)),
        }
    }
}

/// Settings from one source, with the folder that their relative paths start from.
pub(crate) struct Layer {
    pub source: Source,
    pub base: PathBuf,
    pub settings: Settings,
}

/// The layers that apply to a run, weakest first.
pub(crate) struct Layers(pub Vec<Layer>);

impl Layers {
    pub fn select(
        request: &crate::Request<'_>,
        project: &Project,
        facts: &Facts,
        resolver: &Resolver<'_>,
    ) -> Result<Self, Error> {
        let config = request.config;
        let layer = |source, base: &Path, settings| Layer { source, base: base.to_owned(), settings };
        let mut layers = vec![layer(Source::Run, &project.root, config.run.clone())];

        let by_command = Path::new(request.program).file_name().and_then(OsStr::to_str);
        match (
            request.profile.or(by_command).and_then(|name| config.profile.get_key_value(name)),
            request.profile,
        ) {
            (Some((name, settings)), _) => {
                layers.push(layer(Source::Profile(name.clone()), &project.root, settings.clone()));
            }
            (None, Some(name)) => return Err(Error::UnknownProfile(name.to_owned())),
            (None, None) => {}
        }

        let writable = [project.root.clone()];
        for (ProjectKey(key), settings) in &config.project {
            let path = facts.expand(key.as_ref(), &project.root);
            // A path that the user cannot follow is neither this project nor a folder above it.
            let Ok(table) = resolver.resolve(&path) else { continue };
            let source = Source::Project(key.clone());
            if table.path == project.root || table.path == *project.identity() {
                if let Some(link) =
                    resolver.planted_link(&table, &writable).map_err(Error::unreachable(&path))?
                {
                    return Err(Error::PlantedLink {
                        link: link.clone(),
                        target: table.path.clone(),
                        by: source,
                    });
                }
                layers.push(layer(source, &project.root, settings.clone()));
            } else if project.root.within(&table.path) {
                // A run can make a subfolder look like a project of its own, which must not shed these.
                let Settings { hide, protect, .. } = settings.clone();
                layers.push(layer(source, &table.path, Settings { hide, protect, ..Settings::default() }));
            }
        }

        layers.push(layer(Source::Flag, &facts.working_directory, request.flags.clone()));
        Ok(Self(layers))
    }

    /// The strongest layer's word on a switch.
    pub fn switch(&self, pick: impl Fn(&Settings) -> Option<bool>) -> bool {
        self.0.iter().rev().find_map(|layer| pick(&layer.settings)) == Some(true)
    }

    /// Every layer's items of a list.
    pub fn list<'a, T: 'a>(
        &'a self,
        pick: impl Fn(&'a Settings) -> &'a Vec<T>,
    ) -> impl Iterator<Item = (&'a Layer, &'a T)> {
        self.0.iter().flat_map(move |layer| pick(&layer.settings).iter().map(move |item| (layer, item)))
    }
}
