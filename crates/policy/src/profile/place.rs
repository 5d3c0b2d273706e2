//! A path as a profile spells it.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::{Facts, Project, RealPath, Variables};

/// Claude Code cuts a longer name, and adds a hash of its own.
const MOST_DASHED: usize = 200;
const PLACEHOLDERS: [&str; 2] = ["{start}", "{repository}"];
const ABOVE: &str = "{above}/";

/// It starts with `~`, `/`, `${VARIABLE}`, `${VARIABLE:-DEFAULT}` or `{above}`, or else in the agent's first folder.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Place {
    variable: Option<(String, Option<String>)>,
    rest: String,
}

impl TryFrom<String> for Place {
    type Error = &'static str;
    fn try_from(text: String) -> Result<Self, Self::Error> {
        let place = match text.strip_prefix("${").and_then(|rest| rest.split_once('}')) {
            Some((inner, rest)) if rest.is_empty() || rest.starts_with('/') => {
                let (name, default) =
                    inner.split_once(":-").map_or((inner, None), |(a, b)| (a, Some(b.into())));
                Self { variable: Some((name.into(), default)), rest: rest.trim_matches('/').into() }
            }
            _ if text.is_empty() => return Err("the path is empty"),
            _ => Self { variable: None, rest: text.strip_suffix('/').unwrap_or(&text).into() },
        };
        let rest = place.rest.strip_prefix(ABOVE).unwrap_or(&place.rest);
        let plain = PLACEHOLDERS.iter().fold(rest.to_owned(), |rest, name| rest.replace(name, ""));
        if plain.contains(['$', '{']) {
            Err(
                "a variable stands only first, as ${NAME} or ${NAME:-DEFAULT}; the placeholders are {start}, \
                 {repository} and {above}",
            )
        } else if rest.rsplit_once('/').is_some_and(|(folder, _)| folder.contains('*')) {
            Err("`*` stands only in the last name")
        } else {
            Ok(place)
        }
    }
}

impl Place {
    pub fn variable(&self) -> Option<&str> {
        self.variable.as_ref().map(|(name, _)| name.as_str())
    }

    pub(crate) fn names_the_project(&self) -> bool {
        PLACEHOLDERS.iter().any(|name| self.rest.contains(name))
    }

    pub(crate) fn is_above(&self) -> bool {
        self.variable.is_none() && self.rest.starts_with(ABOVE)
    }

    /// The pattern for its last name, if that has a `*`. [`Self::paths`] then gives the folders to look in.
    pub(crate) fn wildcard(&self) -> Option<&str> {
        self.rest.rsplit('/').next().filter(|name| name.contains('*'))
    }

    /// None for a variable that is unset and has no default, and several for `{above}`.
    pub(crate) fn paths(
        &self,
        first_folder: &Path,
        variables: &Variables,
        facts: &Facts,
        project: &Project,
    ) -> Vec<PathBuf> {
        let rest =
            fill_in(&self.rest[..self.rest.len() - self.wildcard().map_or(0, str::len)], facts, project);
        let paths = match (&self.variable, rest.strip_prefix(ABOVE)) {
            (Some((name, default)), _) => {
                let value = variables.get(OsStr::new(name)).filter(|value| !value.is_empty());
                let value = value.map(Path::new).or(default.as_deref().map(Path::new));
                Vec::from_iter(value.map(|value| path_in_variable(value, facts).join(&rest)))
            }
            (None, Some(rest)) => project.root.lineage().skip(1).map(|folder| folder.join(rest)).collect(),
            (None, None) => vec![facts.expand(rest.as_ref(), first_folder)],
        };
        paths.into_iter().map(|path| path.components().collect()).collect()
    }
}

pub(crate) fn path_in_variable(value: &Path, facts: &Facts) -> PathBuf {
    RealPath::assume(facts.expand(value, &facts.working_directory)).to_path_buf()
}

pub(super) fn fill_in(text: &str, facts: &Facts, project: &Project) -> String {
    let places = PLACEHOLDERS.iter().zip([project.start(facts), project.identity()]);
    let named = places.filter(|(name, _)| text.contains(*name));
    named.fold(text.to_owned(), |text, (name, path)| text.replace(name, &dashed(path)))
}

/// The path with a dash for each UTF-16 unit that is no letter or digit of ASCII.
fn dashed(path: &Path) -> String {
    let units: Vec<_> = path.to_string_lossy().encode_utf16().collect();
    let plain =
        |unit: &u16| u8::try_from(*unit).ok().filter(u8::is_ascii_alphanumeric).map_or('-', char::from);
    let name: String = units.iter().take(MOST_DASHED).map(plain).collect();
    if units.len() <= MOST_DASHED {
        return name;
    }
    // Java's hash of a string, in base 36.
    let hash = units.iter().fold(0i32, |hash, unit| hash.wrapping_mul(31).wrapping_add(i32::from(*unit)));
    let rests = std::iter::successors(Some(hash.unsigned_abs()), |rest| (*rest >= 36).then_some(rest / 36));
    let digits: Vec<_> = rests.filter_map(|rest| char::from_digit(rest % 36, 36)).collect();
    format!("{name}-{}", String::from_iter(digits.iter().rev()))
}
