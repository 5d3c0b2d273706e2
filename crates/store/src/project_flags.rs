//! Adds run flags to a project's table in `config.toml`.

use std::ffi::OsStr;
use std::path::PathBuf;

use pinfold_policy::network::{Mode, Port};
use pinfold_policy::{BackendChoice, Settings};
use toml_edit::{Array, DocumentMut, Key, Value};

use crate::config::place;
use crate::{Error, Store};

impl Store {
    /// `project` is the table's key. Lists add up, and a single value replaces the one that is there. Returns whether
    /// anything was new.
    pub fn save_project_flags(&self, project: &OsStr, flags: &Settings) -> Result<bool, Error> {
        let (project, values, mut is_new) = (text(project)?, values(flags)?, false);
        self.change_config(&format!("project.{}", Key::new(project)), |document| {
            let is_listing = flags.allow_hosts.is_some() && saved(document, project, "net").is_some();
            // Beside `net`, the hosts would not imply an allowlist as the flag does.
            let net = flags.net.or(is_listing.then_some(Mode::Allowlist));
            for (key, value) in values.into_iter().chain(net.map(|mode| ("net", mode.to_string().into()))) {
                let merged = match (saved(document, project, key), value) {
                    (Some(Value::Array(old)), Value::Array(new)) if key == "env" => {
                        with_variables(old, new).map(Value::Array)
                    }
                    (Some(Value::Array(old)), Value::Array(new)) => {
                        extended(old.clone(), new).map(Value::Array)
                    }
                    (None, Value::Array(new)) => extended(Array::new(), new).map(Value::Array),
                    (Some(old), new) if is_same(old, &new) => None,
                    (_, new) => Some(new),
                };
                if let Some(value) = merged {
                    place(document, &["project", project, key].map(Key::new), value);
                    is_new = true;
                }
            }
            is_new
        })?;
        Ok(is_new)
    }
}

fn saved<'a>(document: &'a DocumentMut, project: &str, key: &str) -> Option<&'a Value> {
    document.get("project")?.get(project)?.get(key)?.as_value()
}

fn text(name: &OsStr) -> Result<&str, Error> {
    name.to_str().ok_or_else(|| Error::NotText(name.into()))
}

/// All but `net`.
fn values(flags: &Settings) -> Result<Vec<(&'static str, Value)>, Error> {
    // With no `..`, a new setting cannot be forgotten. No flag gives those that are passed over, but for `net`.
    let Settings {
        read,
        write,
        hide,
        protect,
        env,
        allow_hosts,
        allow_ports,
        publish,
        credentials,
        read_only,
        read_confine,
        strict,
        trace,
        ssh_agent,
        backend,
        net: _,
        acknowledge: _,
        keychain: _,
        extends: _,
        agent: _,
    } = flags;
    let paths = |list: &[PathBuf]| list.iter().map(|path| text(path.as_ref())).collect::<Result<Array, _>>();
    let ports = |list: &[Port]| list.iter().map(|port| i64::from(port.0)).collect::<Array>();
    let variables = env.iter().map(|rule| text(&rule.text()).map(String::from));
    let lists = [
        ("read", paths(read)?),
        ("write", paths(write)?),
        ("hide", paths(hide)?),
        ("protect", paths(protect)?),
        ("env", variables.collect::<Result<_, _>>()?),
        ("allow_hosts", allow_hosts.iter().flatten().map(ToString::to_string).collect()),
        ("allow_ports", ports(allow_ports)),
        ("publish", ports(publish)),
        ("credentials", credentials.iter().map(ToString::to_string).collect()),
    ];
    let switches = [
        ("read_only", *read_only),
        ("read_confine", *read_confine),
        ("strict", *strict),
        ("trace", *trace),
        ("ssh_agent", *ssh_agent),
    ];
    let lists = lists.into_iter().filter(|(_, list)| !list.is_empty()).map(|(key, list)| (key, list.into()));
    let switches = switches.into_iter().filter_map(|(key, switch)| Some((key, switch?.into())));
    let backend = backend.map(|choice: BackendChoice| ("backend", choice.to_string().into()));
    Ok(lists.chain(switches).chain(backend).collect())
}

fn is_same(a: &Value, b: &Value) -> bool {
    (a.as_str(), a.as_integer(), a.as_bool()) == (b.as_str(), b.as_integer(), b.as_bool())
}

/// A variable's new entry takes the place of its last one.
fn with_variables(old: &Array, more: Array) -> Option<Array> {
    let name = |item: &Value| item.as_str()?.split('=').next().map(String::from);
    let mut list = old.clone();
    for item in &more {
        let same = list.iter().enumerate().filter(|(_, other)| name(other) == name(item)).last();
        if let Some((index, _)) = same.filter(|(_, other)| !is_same(other, item)) {
            list.replace(index, item.clone());
        }
    }
    let is_changed = list.to_string() != old.to_string();
    extended(list.clone(), more).or(is_changed.then_some(list))
}

/// `None` if it has them all. In a list with an item on each line, each comment stays beside its own.
fn extended(mut list: Array, more: Array) -> Option<Array> {
    let spelt =
        |raw: Option<&toml_edit::RawString>| raw.and_then(|raw| raw.as_str()).unwrap_or_default().to_owned();
    let length = list.len();
    for item in more {
        if list.iter().any(|old| is_same(old, &item)) {
            continue;
        }
        let (before, after) = list.iter().last().map_or_else(Default::default, |last| {
            (spelt(last.decor().prefix()), spelt(last.decor().suffix()))
        });
        let tail = after + &spelt(Some(list.trailing()));
        let Some((comments, closing)) = tail.rsplit_once('\n') else {
            list.push(item);
            continue;
        };
        let indent = before.rsplit_once('\n').map_or("  ", |(_, indent)| indent);
        list.iter_mut().last().into_iter().for_each(|last| last.decor_mut().set_suffix(""));
        list.push_formatted(item.decorated(format!("{comments}\n{indent}"), ""));
        list.set_trailing(format!("\n{closing}"));
        list.set_trailing_comma(true);
    }
    (list.len() > length).then_some(list)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_keeps_its_shape_and_its_comments() {
        for (old, new) in [
            ("[]", r#"["b"]"#),
            ("['a']", r#"['a', "b"]"#),
            ("[\n    'a', # why\n]", "[\n    'a', # why\n    \"b\",\n]"),
            ("[\n  'a' # why\n  # 'c'\n]", "[\n  'a', # why\n  # 'c'\n  \"b\",\n]"),
        ] {
            let Ok(Value::Array(old)) = old.parse() else { panic!("{old}") };
            assert_eq!(extended(old, Array::from_iter(["b", "b"])).unwrap().to_string(), new);
        }
    }
}
