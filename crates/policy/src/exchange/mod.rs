//! What passes between an agent's real state and its private copy, as plain data, and how two versions are merged.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::document::{Change, ChangedKeys, Format, Keys, Table, changes, overlay, value_at};
use crate::profile::{Index, Pattern};
use crate::{RealPath, digest};

/// A run chooses the names, and they go in a message.
const MOST_KEY_CHARS: usize = 200;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Exchange {
    /// What was started in or below these belongs to the project.
    pub roots: Vec<RealPath>,
    /// Nothing at or below these passes, either way.
    pub hidden: Vec<RealPath>,
    /// Nothing at or below these is changed.
    pub protected: Vec<RealPath>,
    pub files: Vec<SharedFile>,
    /// Where a new private file counts as a setting.
    pub new_files: Vec<NewFiles>,
    pub histories: Vec<SharedHistory>,
    /// Private files that hold the user's work.
    #[serde(default)]
    pub unshared: Vec<Twin>,
}

/// A real path, and where its private copy lies.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Twin {
    pub real: RealPath,
    /// The private folder that holds the copy, or `None` for the private home.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ground: Option<RealPath>,
    /// From there as the root.
    pub names: RealPath,
}

impl Twin {
    pub fn child(&self, names: impl AsRef<Path>) -> Self {
        Self { real: self.real.child(&names), ground: self.ground.clone(), names: self.names.child(names) }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SharedFile {
    pub twin: Twin,
    /// As the agent names it. `twin.real` is where that leads.
    pub path: RealPath,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule: Option<Box<Rule>>,
}

/// The keys of [`crate::profile::SettingsFiles`] that steer the exchange.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Rule {
    pub login: Keys,
    pub only: Option<Keys>,
    pub except: Keys,
    /// With the project's roots.
    pub by_project: Option<(String, Vec<RealPath>)>,
    /// With the file's folder, as the agent spells it outside.
    pub by_path: Option<(String, String)>,
    pub forced: Table,
}

impl Rule {
    /// Whether a file must be understood before a run can have it.
    pub(crate) fn needs_keys(&self) -> bool {
        self.by_project.is_some() || self.by_path.is_some() || !self.forced.is_empty()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NewFiles {
    pub twin: Twin,
    pub path: RealPath,
    /// Their names in that folder. With none, all at or below it that is no dotfile.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pattern: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SharedHistory {
    pub folder: Twin,
    pub files: Vec<Pattern>,
    /// The key, in one of a transcript's first lines, that names the folder in which it was started.
    pub owner: Option<String>,
    /// The folder is named for the project, so a file with no owner is the project's.
    pub is_own: bool,
    /// A file's name and text, by which the agent knows the folder for the project's.
    pub marker: Option<(String, String)>,
    /// The agent's first folder, from which the next two start.
    pub base: Twin,
    pub changes_with: Vec<Pattern>,
    pub index: Option<Index>,
    pub replace: BTreeMap<String, String>,
}

/// The three texts of a file that a merge goes by. `None` where there is no such file.
#[derive(Clone, Copy)]
pub struct Versions<'a> {
    /// As the two sides last met.
    pub base: Option<&'a [u8]>,
    pub private: Option<&'a [u8]>,
    /// The real file, or for a merge its [`SharedFile::view`].
    pub outside: Option<&'a [u8]>,
}

/// What the private copy is to hold next.
#[derive(Debug, PartialEq, Eq)]
pub struct Merged {
    pub text: Option<Vec<u8>>,
    /// A change that the user was told of has given way to one from outside.
    pub is_overruled: bool,
}

/// How a private copy differs from what it was made from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Difference {
    Keys(Vec<Change>),
    Whole,
}

impl Difference {
    pub fn keys(&self) -> impl Iterator<Item = String> {
        let changes = if let Self::Keys(changes) = self { changes.as_slice() } else { &[] };
        changes.iter().map(|change| change.key.join(".").chars().take(MOST_KEY_CHARS).collect())
    }

    /// Tells it from any other difference. `private` is the copy's text.
    pub fn digest(&self, private: &[u8]) -> String {
        match self {
            Self::Keys(changes) => {
                let pairs = changes.iter().map(|change| json!([change.key, change.value.as_slice()]));
                digest(Value::from_iter(pairs).to_string().as_bytes())
            }
            Self::Whole => digest(private),
        }
    }
}

pub fn belongs(path: &str, roots: &[RealPath]) -> bool {
    path.starts_with('/') && roots.iter().any(|root| RealPath::assume(path).within(root))
}

pub(crate) fn drop_other_projects(table: &mut Table, key: &str, roots: &[RealPath]) {
    match table.get_mut(key) {
        Some(Value::Object(projects)) => projects.retain(|path, _| belongs(path, roots)),
        _ => drop(table.remove(key)),
    }
}

/// A logout, or a refresh that failed, leaves such a value.
fn is_blank(change: &Change) -> bool {
    change.value.as_ref().is_none_or(|value| value.is_null() || value == "" || value == 0)
}

impl SharedFile {
    pub fn format(&self) -> Format {
        Format::of(&self.path)
    }

    pub fn is_login(&self) -> bool {
        self.rule.as_ref().is_some_and(|rule| !rule.login.is_empty())
    }

    /// The same, showing the parts of all `roots`.
    pub fn for_roots(&self, roots: &[RealPath]) -> Self {
        let mut file = self.clone();
        if let Some((_, own)) = file.rule.as_mut().and_then(|rule| rule.by_project.as_mut()) {
            *own = roots.to_vec();
        }
        file
    }

    /// Of all that decides its [`Self::view`], beside the real file.
    pub fn rule_digest(&self) -> String {
        let rule = self.rule.as_ref().filter(|rule| rule.needs_keys());
        let parts = rule.map(|rule| serde_json::to_vec(&(&rule.by_project, &rule.by_path, &rule.forced)));
        parts.and_then(Result::ok).map_or_else(String::new, |parts| digest(&parts))
    }

    pub fn is_cut_short(&self, text: &[u8]) -> bool {
        text.is_empty() || self.keys(Some(text)).is_none()
    }

    fn keys(&self, text: Option<&[u8]>) -> Option<Table> {
        self.format().parse(text.unwrap_or_default()).ok()
    }

    /// The copy that a run gets of the file `real`. `moved_to` is the copy's folder, if the run sees that elsewhere.
    pub fn view(&self, real: Option<&[u8]>, moved_to: Option<&str>) -> Result<Option<Vec<u8>>, String> {
        let Some(rule) = self.rule.as_ref().filter(|rule| real.is_some() || !rule.forced.is_empty()) else {
            return Ok(real.map(Vec::from));
        };
        let by_path = rule.by_path.as_ref().zip(moved_to);
        let mut text = real.unwrap_or_default().to_vec();
        if rule.by_project.is_none() && by_path.is_none() && rule.forced.is_empty() {
            return Ok(Some(text));
        }
        let mut table = self.format().parse(&text)?;
        if let Some((key, roots)) = &rule.by_project {
            drop_other_projects(&mut table, key, roots);
            text = self.format().write(table.clone(), &[])?;
        }
        let mut added = overlay(&table, &rule.forced);
        if let Some(((key, folder), moved_to)) = by_path {
            let key: Vec<_> = key.split('.').map(String::from).collect();
            for (path, value) in value_at(&table, &key).and_then(Value::as_object).into_iter().flatten() {
                let moved = path.strip_prefix(folder).filter(|rest| rest.starts_with('/'));
                let key = moved.map(|rest| [key.as_slice(), &[format!("{moved_to}{rest}")]].concat());
                added.extend(key.map(|key| Change { key, value: Some(value.clone()) }));
            }
        }
        self.format().apply(&text, &added).map(Some)
    }

    /// The login that the run has stored since `base`, and that is to reach the real file.
    ///
    /// Where both sides have changed a key, the later change wins: a refresh spends the token before it.
    pub fn new_login(
        &self,
        Versions { base, private, outside: real }: Versions<'_>,
        is_later: bool,
    ) -> Vec<Change> {
        let (Some(rule), Some(base), Some(private), Some(real)) =
            (&self.rule, self.keys(base), self.keys(private), self.keys(real))
        else {
            return Vec::new();
        };
        let outside = ChangedKeys::between(&base, &real);
        let mut login = changes(&base, &private);
        login.retain(|change| {
            rule.login.picks(change)
                && !is_blank(change)
                && value_at(&real, &change.key) != change.value.as_ref()
                && (is_later || !outside.overlap(change))
        });
        login
    }

    /// Whether a change is one that lasts in the private copy.
    fn lasts(&self, change: &Change) -> bool {
        self.rule.as_ref().is_none_or(|rule| {
            let is_logout = rule.login.picks(change) && is_blank(change);
            !is_logout && !ChangedKeys::between(&Table::new(), &rule.forced).overlap(change)
        })
    }

    fn is_listed(&self, change: &Change) -> bool {
        let is_empty = |value: &Value| {
            value.as_object().is_some_and(Table::is_empty) || *value == Value::Array(Vec::new())
        };
        self.lasts(change)
            && self.rule.as_ref().is_none_or(|rule| {
                let is_picked =
                    |only: &Keys| only.picks(change) && !change.value.as_ref().is_some_and(is_empty);
                let is_foreign = rule.by_project.as_ref().is_some_and(|(key, roots)| {
                    change.key[0] == *key && !change.key.get(1).is_some_and(|path| belongs(path, roots))
                });
                rule.only.as_ref().is_none_or(is_picked) && !rule.except.picks(change) && !is_foreign
            })
    }

    /// What the user is to be told of, and may keep.
    pub fn difference(&self, base: Option<&[u8]>, private: Option<&[u8]>) -> Option<Difference> {
        if private.is_none() || private == base {
            return None;
        }
        match (self.keys(base), self.keys(private)) {
            (Some(base), Some(private)) => {
                let listed: Vec<_> =
                    changes(&base, &private).into_iter().filter(|it| self.is_listed(it)).collect();
                (!listed.is_empty()).then_some(Difference::Keys(listed))
            }
            // The next merge mends it.
            (Some(_), None) => None,
            (None, _) => {
                self.rule.as_ref().is_none_or(|rule| rule.only.is_none()).then_some(Difference::Whole)
            }
        }
    }

    /// Lays the run's changes since `base` over `view`, which is what the real file gives now. That wins a conflict.
    pub fn merge(&self, Versions { base, private, outside: view }: Versions<'_>) -> Merged {
        let take = |text: Option<&[u8]>, is_overruled| Merged { text: text.map(Vec::from), is_overruled };
        if private.is_none() || private == base || private == view {
            return take(view, false);
        }
        let is_listed = || self.difference(base, private).is_some();
        match (self.keys(base), self.keys(private), self.keys(view)) {
            _ if base.is_some() && view.is_none() => take(None, is_listed()),
            (Some(old), Some(ours), Some(theirs)) => {
                let (outside, inside) = (ChangedKeys::between(&old, &theirs), changes(&old, &ours));
                let (kept, dropped): (Vec<_>, Vec<_>) =
                    inside.into_iter().partition(|change| self.lasts(change) && !outside.overlap(change));
                if view == base && dropped.is_empty() {
                    return take(private, false);
                }
                let is_lost = |change: &Change| {
                    self.is_listed(change)
                        && !self.is_login()
                        && value_at(&theirs, &change.key) != change.value.as_ref()
                };
                let edited = self.format().apply(view.unwrap_or_default(), &kept);
                // A private copy can do without its layout.
                match edited.or_else(|_| self.format().write(theirs.clone(), &kept)) {
                    Ok(text) => {
                        take(Some(&text[..]).filter(|text| !text.is_empty()), dropped.iter().any(is_lost))
                    }
                    Err(_) => take(view, true),
                }
            }
            (_, None, Some(_)) => take(view, !self.is_login()),
            _ if view == base => take(private, false),
            _ => take(view, is_listed()),
        }
    }
}

#[cfg(test)]
mod tests;
