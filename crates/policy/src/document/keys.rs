//! Patterns that pick keys of a settings file.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Change, Table};

/// Each is names with dots between them, where `*` stands for any name. It picks all that lies below, too.
/// With `=TEXT` at its end it picks only that value.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Keys(pub Vec<String>);

impl Keys {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn picks(&self, Change { key, value }: &Change) -> bool {
        self.0.iter().any(|pattern| {
            let (names, wanted) = pattern.split_once('=').map_or((&**pattern, None), |(a, b)| (a, Some(b)));
            let mut key = key.iter();
            names.split('.').all(|name| key.next().is_some_and(|found| name == "*" || name == found))
                && wanted.is_none_or(|wanted| value.as_ref().is_some_and(|value| value == wanted))
        })
    }

    /// Each string at or below these keys, with the name that it stands under. Lists are looked through.
    pub fn strings<'t>(&self, table: &'t Table) -> Vec<(&'t str, &'t str)> {
        let mut found = Vec::new();
        for pattern in &self.0 {
            collect_in(table, &pattern.split('.').collect::<Vec<_>>(), &mut found);
        }
        found
    }
}

fn collect_in<'t>(table: &'t Table, names: &[&str], found: &mut Vec<(&'t str, &'t str)>) {
    let (wanted, rest) = names.split_first().unwrap_or((&"*", &[]));
    for (name, value) in table.iter().filter(|(name, _)| *wanted == "*" || name == wanted) {
        collect(name, value, rest, found);
    }
}

fn collect<'t>(name: &'t str, value: &'t Value, names: &[&str], found: &mut Vec<(&'t str, &'t str)>) {
    match value {
        Value::String(text) if names.is_empty() => found.push((name, text)),
        Value::Array(items) => items.iter().for_each(|item| collect(name, item, names, found)),
        Value::Object(table) => collect_in(table, names, found),
        _ => {}
    }
}
