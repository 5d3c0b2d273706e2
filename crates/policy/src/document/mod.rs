//! An agent's settings file as keys and values, and the changes between two versions of it.

mod edit;
mod keys;

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub use self::edit::JSON_SYNTAX;
pub use self::keys::Keys;
use crate::text::decode;

pub type Table = Map<String, Value>;

/// Editing a file's text takes time by the square of this number.
const MOST_VALUES_EDITED: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    /// With comments and trailing commas.
    Json,
    Toml,
    /// It has no keys, and changes as a whole.
    Text,
}

/// One value that was set, or with `None` removed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub key: Vec<String>,
    pub value: Option<Value>,
}

/// The keys that differ between two versions.
pub struct ChangedKeys(BTreeSet<Vec<String>>);

impl ChangedKeys {
    pub fn between(old: &Table, new: &Table) -> Self {
        Self(changes(old, new).into_iter().map(|change| change.key).collect())
    }

    /// Whether one of them is the key of `change`, or lies above or below it.
    pub fn overlap(&self, Change { key, .. }: &Change) -> bool {
        (1..key.len()).any(|names| self.0.contains(&key[..names]))
            || self.0.range::<Vec<_>, _>(key..).next().is_some_and(|next| next.starts_with(key))
    }
}

fn count_values(value: &Value) -> usize {
    1 + match value {
        Value::Array(items) => items.iter().map(count_values).sum(),
        Value::Object(table) => table.values().map(count_values).sum(),
        _ => 0,
    }
}

impl Format {
    pub fn of(path: &Path) -> Self {
        match path.extension().and_then(|ending| ending.to_str()) {
            Some("json" | "jsonc") => Self::Json,
            Some("toml") => Self::Toml,
            _ => Self::Text,
        }
    }

    /// An empty file has no keys, as the agents read it.
    pub fn parse(self, bytes: &[u8]) -> Result<Table, String> {
        let text = text_of(bytes)?;
        let value = match self {
            Self::Text => return Err("it has no keys".into()),
            _ if text.trim().is_empty() => None,
            Self::Json => match serde_json::from_str(&text) {
                Ok(plain) => Some(plain),
                Err(_) => edit::json_tree(&text)?.to_serde_value(),
            },
            Self::Toml => Some(toml::from_str(&text).map_err(|error| error.message().to_owned())?),
        };
        match value {
            None => Ok(Table::new()),
            Some(Value::Object(table)) => Ok(table),
            Some(_) => Err("it is not a JSON object".into()),
        }
    }

    /// The file with `changes` made, and its comments, order and layout as they were.
    pub fn apply(self, bytes: &[u8], changes: &[Change]) -> Result<Vec<u8>, String> {
        let values: usize = changes.iter().map(|change| change.value.as_ref().map_or(1, count_values)).sum();
        let edited = match self {
            _ if changes.is_empty() => return Ok(bytes.to_vec()),
            _ if values > MOST_VALUES_EDITED => {
                return Err("more than 1,000 of its values would change".into());
            }
            Self::Json => edit::json(&text_of(bytes)?, changes)?,
            Self::Toml => edit::toml(&text_of(bytes)?, changes)?,
            Self::Text => return Err("it has no keys".into()),
        };
        // Of a key that is there twice, the one that counts may not be the one that was changed.
        let table = self.parse(edited.as_bytes())?;
        match changes.iter().all(|change| value_at(&table, &change.key) == change.value.as_ref()) {
            true => Ok(edited.into_bytes()),
            false => Err("it is laid out in a way that pinfold cannot edit".into()),
        }
    }

    /// A new file that holds `table` with `changes` made.
    pub fn write(self, mut table: Table, changes: &[Change]) -> Result<Vec<u8>, String> {
        for Change { key, value } in changes {
            let Some((name, above)) = key.split_last() else { continue };
            let inner = above.iter().try_fold(&mut table, |table, name| {
                let inner = table.entry(name).or_insert(Value::Null);
                if !inner.is_object() {
                    *inner = Table::new().into();
                }
                inner.as_object_mut()
            });
            inner.and_then(|inner| match value {
                Some(value) => inner.insert(name.clone(), value.clone()),
                None => inner.remove(name),
            });
        }
        match self {
            Self::Toml => toml::to_string(&table).map(String::into_bytes).map_err(|error| error.to_string()),
            _ => serde_json::to_vec_pretty(&table).map_err(|error| error.to_string()),
        }
    }
}

fn text_of(bytes: &[u8]) -> Result<std::borrow::Cow<'_, str>, String> {
    decode(bytes).ok_or_else(|| "it is neither UTF-8 text nor UTF-16 with a byte order mark".into())
}

pub fn value_at<'t>(table: &'t Table, key: &[String]) -> Option<&'t Value> {
    let (first, rest) = key.split_first()?;
    rest.iter().try_fold(table.get(first)?, |value, name| value.get(name))
}

/// What turns `old` into `new`. A list changes as a whole.
pub fn changes(old: &Table, new: &Table) -> Vec<Change> {
    let mut found = Vec::new();
    compare(old, new, &mut Vec::new(), &mut found);
    found
}

fn compare(old: &Table, new: &Table, key: &mut Vec<String>, found: &mut Vec<Change>) {
    for name in new.keys().chain(old.keys().filter(|name| !new.contains_key(*name))) {
        key.push(name.clone());
        match (old.get(name), new.get(name)) {
            (before, after) if before == after => {}
            (Some(Value::Object(before)), Some(Value::Object(after))) => compare(before, after, key, found),
            (None | Some(Value::Null), Some(Value::Object(after))) if !after.is_empty() => {
                compare(&Table::new(), after, key, found)
            }
            (_, after) => found.push(Change { key: key.clone(), value: after.cloned() }),
        }
        key.pop();
    }
}

/// What lays `more` over `table`: its values win, and its lists are added to those that are there.
pub fn overlay(table: &Table, more: &Table) -> Vec<Change> {
    let mut wanted = changes(&Table::new(), more);
    for Change { key, value } in &mut wanted {
        if let (Some(Value::Array(before)), Some(Value::Array(added))) = (value_at(table, key), value) {
            added.retain(|item| !before.contains(item));
            added.splice(..0, before.iter().cloned());
        }
    }
    wanted
}

/// Lays `more` over `table` in memory, and adds its lists whole.
pub fn merge(table: &mut Table, more: &Table) {
    for (name, added) in more {
        match (table.get_mut(name), added) {
            (Some(Value::Object(inner)), Value::Object(added)) => merge(inner, added),
            (Some(Value::Array(list)), Value::Array(added)) => list.extend(added.iter().cloned()),
            _ => drop(table.insert(name.clone(), added.clone())),
        }
    }
}

#[cfg(test)]
mod tests;
