//! Finds the table's keys in a parsed file.

use serde_json::{Map, Value};

use super::prompt;
use super::table::{Key, OWN_DEPENDENCY, Role};
use super::trigger::{Trigger, command_excerpt, excerpt};

/// What decides which program a server is.
const LAUNCH_FIELDS: [&str; 9] = [
    "args",
    "command",
    "cwd",
    "env",
    "env_vars",
    "environment",
    "headersHelper",
    "http_headers_helper",
    "initialization",
];
/// What only changes how a hook or a task looks.
const COSMETIC_FIELDS: [&str; 8] =
    ["description", "detail", "group", "icon", "label", "presentation", "problemMatcher", "statusMessage"];

pub fn triggers(tree: &Value, keys: &[Key]) -> Vec<Trigger> {
    let mut found = Vec::new();
    for (pattern, role) in keys {
        let mut places = vec![(String::new(), tree)];
        for name in pattern.split('.') {
            places = places.into_iter().flat_map(|(key, value)| descend(key, value, name)).collect();
        }
        for (key, value) in places {
            judge(&key, value, *role, &mut found);
        }
    }
    found
}

/// A long name is cut short, or each of its many members would hold a copy. Its digest keeps it apart.
fn joined(key: &str, name: &str) -> String {
    let key = if key.is_empty() { name.to_owned() } else { format!("{key}.{name}") };
    shortened(key)
}

fn shortened(text: String) -> String {
    if text.len() <= 600 {
        return text;
    }
    text.chars().take(120).chain(crate::path::digest(text.as_bytes()).chars()).collect()
}

/// A list's members have no names, so that their order does not matter.
fn descend<'a>(key: String, value: &'a Value, name: &str) -> Vec<(String, &'a Value)> {
    match (name, value) {
        ("*", Value::Object(members)) => {
            members.iter().map(|(name, value)| (joined(&key, name), value)).collect()
        }
        ("*", Value::Array(items)) => items.iter().map(|item| (key.clone(), item)).collect(),
        // As in `"formatter": true`.
        ("*", _) => vec![(key, value)],
        _ => value.get(name).map(|value| (joined(&key, name), value)).into_iter().collect(),
    }
}

fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(members) => members.is_empty(),
        _ => false,
    }
}

fn judge(key: &str, value: &Value, role: Role, found: &mut Vec<Trigger>) {
    let (identity, name) = (format!("{key}\0{value}"), excerpt(key));
    match role {
        Role::Variable if !value.is_null() => found.push(Trigger::new(identity, format!("it sets `{name}`"))),
        Role::SwitchesOffWhen(off) if *value == off => found.push(Trigger {
            if_gone: Some(format!("`{name}` no longer switches hooks off")),
            ..Trigger::new(identity, format!("`{name}` switches your hooks off"))
        }),
        _ if is_blank(value) => {}
        Role::Variable | Role::SwitchesOffWhen(_) => {}
        Role::Command if key == OWN_DEPENDENCY && value.as_str().is_some_and(is_version) => {}
        Role::Command => found.push(naming(key, value, "is")),
        Role::Helper => found.push(Trigger::new(identity, format!("`{name}` names a command"))),
        Role::Hooks => hooks(key, "", value, found),
        Role::Server => found.extend(launch(key, value).map(|launch| naming(key, &launch, "runs"))),
        Role::Task => {
            let task = without_cosmetics(value);
            let is_question = matches!(task["type"].as_str(), Some("promptString" | "pickString"));
            found.extend((!is_blank(&task) && !is_question).then(|| naming(key, &task, "runs")));
        }
        Role::Template => found.extend(value.as_str().into_iter().flat_map(prompt::commands)),
        Role::HoldsBack => {
            let if_gone = Some(format!("`{name}` no longer lists `{}`", excerpt(&words(value))));
            found.push(Trigger { identity, if_new: None, if_gone });
        }
    }
}

/// Not a URL, a path or another package's name.
fn is_version(text: &str) -> bool {
    text.trim_start_matches(['^', '~']).starts_with(|c: char| c.is_ascii_digit())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "^~.-+".contains(c))
        && ![".tgz", ".tar", ".gz"].iter().any(|archive| text.to_ascii_lowercase().ends_with(archive))
}

fn naming(key: &str, value: &Value, verb: &str) -> Trigger {
    let reason = match words(value) {
        words if words.is_empty() || *value == true => format!("it sets `{}`", excerpt(key)),
        words => format!("`{}` {verb} `{}`", excerpt(key), command_excerpt(&words)),
    };
    Trigger::new(format!("{key}\0{value}"), reason)
}

/// The command in `value`, without the variables and headers beside it.
fn words(value: &Value) -> String {
    let parts: Vec<_> = match value {
        Value::String(text) => return text.clone(),
        Value::Array(items) => items.iter().collect(),
        Value::Object(members) => {
            ["command", "script", "args"].iter().filter_map(|name| members.get(*name)).collect()
        }
        other => return other.to_string(),
    };
    parts.into_iter().map(words).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

fn only(members: &Map<String, Value>, keeps: impl Fn(&str) -> bool) -> Map<String, Value> {
    let kept = members.iter().filter(|(name, value)| keeps(name) && (value.is_boolean() || !is_blank(value)));
    kept.map(|(name, value)| (name.clone(), value.clone())).collect()
}

fn without_cosmetics(value: &Value) -> Value {
    match value {
        Value::Object(members) => only(members, |name| !COSMETIC_FIELDS.contains(&name)).into(),
        other => other.clone(),
    }
}

/// Tools merge a server with the user's own of the same name, so even `args` or `enabled` alone counts.
fn launch(key: &str, server: &Value) -> Option<Value> {
    let Value::Object(members) = server else {
        return (*server == true && !key.contains('.')).then_some(Value::Bool(true));
    };
    let is_launch = |name: &str| LAUNCH_FIELDS.contains(&name);
    let is_enabled_here = server["enabled"] == true && !members.contains_key("url");
    (is_enabled_here || !only(members, is_launch).is_empty())
        .then(|| only(members, |name| is_launch(name) || ["disabled", "enabled"].contains(&name)).into())
}

/// Each handler is a trigger of its own, so that taking one from a group changes no other.
fn hooks(key: &str, matcher: &str, value: &Value, found: &mut Vec<Trigger>) {
    let is_handler = |value: &Value| {
        ["command", "type"].iter().any(|name| value.get(name).is_some_and(|it| !is_blank(it)))
    };
    match value {
        Value::Array(items) => items.iter().for_each(|item| hooks(key, matcher, item, found)),
        Value::Object(members) if !is_handler(value) => {
            let matcher = members.get("matcher").map_or(matcher.to_owned(), |own| shortened(own.to_string()));
            for (name, value) in members {
                match name.as_str() {
                    "matcher" | "description" | "sequential" => {}
                    "hooks" => hooks(key, &matcher, value, found),
                    _ => hooks(&joined(key, name), &matcher, value, found),
                }
            }
        }
        Value::Null => {}
        handler => {
            let mut trigger = naming(key, &without_cosmetics(handler), "runs");
            trigger.identity += matcher;
            found.push(trigger);
        }
    }
}
