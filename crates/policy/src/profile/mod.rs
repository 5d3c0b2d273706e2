//! Profiles: the built-in ones, the user's, and how they extend one another.

mod agent;
mod flags;
pub(crate) mod mentions;
pub(crate) mod place;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

pub use self::agent::{Agent, Flag, Granted, Hook, Index, Pattern, Plugin, SettingsFiles, Transcripts};
pub use self::mentions::Mentions;
pub use self::place::Place;
use crate::text::quoted;
use crate::{Config, Error, Settings, Source};

/// Each is the body of a `[profile.NAME]` table.
const BUILT_IN: [(&str, &str); 6] = [
    ("aider", include_str!("built_in/aider.toml")),
    ("claude", include_str!("built_in/claude.toml")),
    ("codex", include_str!("built_in/codex.toml")),
    ("gemini", include_str!("built_in/gemini.toml")),
    ("none", ""),
    ("opencode", include_str!("built_in/opencode.toml")),
];

/// One profile, with all that it extends.
#[derive(Clone, Debug, Default)]
pub struct Profile {
    pub name: Option<String>,
    /// Weakest first.
    pub(crate) tables: Vec<(Source, Settings)>,
    /// With one, the run has a private home of the profile's own.
    pub agent: Option<Agent>,
    /// The command is named as the profile or one that it extends, and so understands the agent's flags.
    pub starts_the_agent: bool,
}

impl Profile {
    /// The profile `asked` for, or else the one that is named as `program` is.
    pub fn select(config: &Config, asked: Option<&str>, program: &OsStr) -> Result<Self, Error> {
        let program = Path::new(program).file_name().and_then(OsStr::to_str);
        let Some(name) = asked.or(program.filter(|name| names(config).any(|known| known == *name))) else {
            return Ok(Self::default());
        };
        let mut profile = Self { name: Some(name.to_owned()), ..Self::default() };
        let lineage = lineage(config, name)?;
        profile.starts_the_agent = program.is_some_and(|program| lineage.contains(&program));
        for name in lineage.into_iter().rev() {
            if let Some((name, text)) = BUILT_IN.iter().find(|(known, _)| *known == name) {
                let settings = toml::from_str(text).expect("a test reads each built-in profile");
                profile.add(Source::BuiltIn(name), settings);
            }
            if let Some(settings) = config.profile.get(name) {
                profile.add(Source::Profile(name.to_owned()), settings.clone());
            }
        }
        Ok(profile)
    }

    fn add(&mut self, source: Source, mut settings: Settings) {
        match (&mut self.agent, settings.agent.take()) {
            (Some(agent), Some(more)) => agent.extend(&more),
            (None, first) => self.agent = first.map(|first| *first),
            (Some(_), None) => {}
        }
        self.tables.push((source, settings));
    }

    /// Whether `command` starts the agent in a way that takes its usual flags.
    pub fn takes_flags(&self, command: &[OsString]) -> bool {
        let is_plain = |agent: &Agent| {
            command.get(1).is_some_and(|first| agent.plain_commands.iter().any(|name| *first == **name))
        };
        self.starts_the_agent && !self.agent.as_ref().is_none_or(is_plain)
    }

    /// The name of the agent's program, as far as the profile tells.
    pub fn program(&self) -> Option<&str> {
        match self.tables.first()? {
            (Source::BuiltIn(name), _) => Some(name),
            (Source::Profile(name), _) => Some(name),
            _ => None,
        }
    }

    /// What makes the agent go on where it left off.
    pub fn resume_arguments(&self) -> Option<&[String]> {
        self.agent.as_ref().filter(|_| self.starts_the_agent)?.resume.as_deref()
    }

    /// The shell line that starts the agent again where it left off, with these run flags.
    pub fn resume_line(&self, flags: &[OsString], program: &OsStr) -> Option<String> {
        let arguments = self.resume_arguments()?;
        let words =
            flags.iter().map(OsString::as_os_str).chain([program]).chain(arguments.iter().map(OsStr::new));
        Some(words.fold("pinfold run".into(), |line, word| format!("{line} {}", quoted(word))))
    }

    /// The run flags that the agent's own flags stand for.
    pub(crate) fn implied_by(&self, command: &[OsString], is_read_only: bool) -> Settings {
        let mut implied = Settings::default();
        for flag in self.agent.iter().filter(|_| self.takes_flags(command)).flat_map(|agent| &agent.flags) {
            let values = flag.values(&command[1..]);
            if flag
                .read_only_with
                .as_ref()
                .is_some_and(|word| values.last().is_some_and(|last| *last == **word))
            {
                implied.read_only = Some(true);
            }
            // Some flags take JSON where they take a path.
            let paths = values
                .into_iter()
                .filter(|value| !value.as_encoded_bytes().starts_with(b"{"))
                .map(PathBuf::from);
            match flag.grants {
                Some(Granted::Write) => implied.write.extend(paths),
                Some(Granted::Read) => implied.read.extend(paths),
                None => {}
            }
        }
        if is_read_only || implied.read_only.is_some() {
            implied.read.append(&mut implied.write);
        }
        implied
    }
}

fn names(config: &Config) -> impl Iterator<Item = &str> + Clone {
    config.profile.keys().map(String::as_str).chain(BUILT_IN.iter().map(|(name, _)| *name))
}

/// `name`, and then each profile that the one before it extends.
pub(crate) fn lineage<'c>(config: &'c Config, name: &'c str) -> Result<Vec<&'c str>, Error> {
    let (mut lineage, mut next) = (Vec::new(), Some(name));
    while let Some(name) = next {
        if lineage.contains(&name) {
            return Err(Error::ProfileLoop(name.to_owned()));
        } else if !names(config).any(|known| known == name) {
            let distance = |known: &&str| strsim::damerau_levenshtein(&name.to_lowercase(), known);
            let nearest = names(config).min_by_key(distance).unwrap_or_default().to_owned();
            return Err(Error::UnknownProfile { name: name.to_owned(), nearest });
        }
        lineage.push(name);
        // A table that is named as a built-in profile extends that one anyway.
        let is_own_built_in = |base: &&str| *base == name && BUILT_IN.iter().any(|(known, _)| known == base);
        let base = config.profile.get(name).and_then(|settings| settings.extends.as_deref());
        next = base.filter(|base| !is_own_built_in(base));
    }
    Ok(lineage)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_built_in_profile_could_stand_in_config_toml() {
        for (name, text) in BUILT_IN {
            let profile = Profile::select(&Config::default(), None, name.as_ref()).unwrap();
            assert_eq!(profile.agent.is_some(), name != "none");
            let tables = text.replace("[agent", "[profile.copy.agent");
            let config: Config = toml::from_str(&format!("[profile.copy]\n{tables}")).unwrap();
            assert_eq!(Profile::select(&config, Some("copy"), "sh".as_ref()).unwrap().agent, profile.agent);
        }
    }
}
