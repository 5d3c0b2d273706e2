//! Puts the hook into an agent's settings and takes it out again, and leaves the rest of the text as it is.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode};
use pinfold_policy::document::JSON_SYNTAX;
use pinfold_policy::text::{BadText, line_at};
use serde_json::Value;

use super::launcher::{AGENT_SECONDS, Launcher, is_own_command, is_own_plugin};
use crate::Agent;

/// What Gemini CLI shows, and knows the hook by.
const NAME: &str = "pinfold";

/// Claude Code, Codex and Gemini CLI read no trailing comma.
const SYNTAX: ParseOptions = ParseOptions { allow_trailing_commas: false, ..JSON_SYNTAX };

/// Why an installed hook would not run.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Caveat {
    #[error("switches the hook off with {0}; take that out")]
    SwitchedOff(&'static str),
    #[error("has comments, and {0} ignores such a file; take them out")]
    Comments(Agent),
}

fn bad(problem: impl Into<String>) -> BadText {
    BadText { line: None, problem: problem.into() }
}

pub(super) fn event(agent: Agent) -> &'static str {
    if agent == Agent::Gemini { "BeforeTool" } else { "PreToolUse" }
}

/// The text of the file with the hook in it. `text` is `None` where there is no file yet.
pub fn installed(launcher: &Launcher, text: Option<&str>) -> Result<String, BadText> {
    if launcher.agent == Agent::Opencode {
        return text.map_or(Ok(()), check_plugin).map(|()| launcher.plugin());
    }
    let (root, top) = parse(text.unwrap_or("{}\n"))?;
    let event = event(launcher.agent);
    find(&top, event)?;
    let groups = top.object_value_or_set("hooks").array_value_or_set(event);
    let wanted = group(launcher);
    let is_own_group = |group: &CstNode| matches!(handlers(group).as_slice(), [only] if is_own(only));
    // It takes an older one's place, by which Codex remembers that the hooks after it are trusted.
    let kept = match groups.elements().into_iter().enumerate().find(|(_, group)| is_own_group(group)) {
        Some((_, old)) if old.to_serde_value() == as_value(wanted.clone()) => old,
        Some((index, _)) => groups.insert(index, wanted),
        None => groups.append(wanted),
    };
    remove_own(
        groups.elements().into_iter().filter(|group| group.child_index() != kept.child_index()).collect(),
    );
    checked(&root)
}

/// The text of the file without the hook, or `None` if the file is the hook.
pub fn uninstalled(agent: Agent, text: &str) -> Result<Option<String>, BadText> {
    if agent == Agent::Opencode {
        return check_plugin(text).map(|()| None);
    }
    let (root, top) = parse(text)?;
    if let Some((hooks, groups)) = find(&top, event(agent))?
        && remove_own(groups.elements())
    {
        let emptied = [hooks.get(event(agent)), top.get("hooks")];
        emptied.into_iter().flatten().filter(is_blank).for_each(CstObjectProp::remove);
    }
    checked(&root).map(Some)
}

/// What in the file that holds the hook would keep it from running.
pub fn caveats(agent: Agent, text: &str) -> Vec<Caveat> {
    let Some(settings) = parse(text).ok().and_then(|(root, _)| root.to_serde_value()) else {
        return Vec::new();
    };
    let (is_gemini, switches) = (agent == Agent::Gemini, &settings["hooksConfig"]);
    let is_listed = switches["disabled"].as_array().is_some_and(|names| names.contains(&NAME.into()));
    let found = [
        (
            agent == Agent::Claude && settings["disableAllHooks"] == true,
            Caveat::SwitchedOff("disableAllHooks"),
        ),
        (is_gemini && switches["enabled"] == false, Caveat::SwitchedOff("hooksConfig.enabled")),
        (is_gemini && is_listed, Caveat::SwitchedOff("hooksConfig.disabled")),
        (!is_gemini && serde_json::from_str::<Value>(text).is_err(), Caveat::Comments(agent)),
    ];
    found.into_iter().filter_map(|(holds, caveat)| holds.then_some(caveat)).collect()
}

/// The file beside the hook's in which the agent has more settings, if it has one.
pub fn other_settings(agent: Agent) -> Option<&'static str> {
    (agent == Agent::Codex).then_some("config.toml")
}

/// What in the text of [`other_settings`] would keep the hook from running.
pub fn other_caveats(text: &str) -> Result<Vec<Caveat>, BadText> {
    let settings: toml::Table = text.parse().map_err(|error: toml::de::Error| BadText {
        line: error.span().map(|span| line_at(text, span.start)),
        problem: error.message().into(),
    })?;
    let is_off = |name: &&str| {
        let value = name.split_once('.').and_then(|(table, key)| settings.get(table)?.get(key));
        value.and_then(toml::Value::as_bool) == Some(false)
    };
    Ok(["features.hooks", "features.codex_hooks"]
        .into_iter()
        .filter(is_off)
        .map(Caveat::SwitchedOff)
        .collect())
}

fn check_plugin(text: &str) -> Result<(), BadText> {
    if is_own_plugin(text) { Ok(()) } else { Err(bad("it is not the plugin that pinfold writes")) }
}

fn parse(text: &str) -> Result<(CstRootNode, CstObject), BadText> {
    let root = CstRootNode::parse(text, &SYNTAX)
        .map_err(|error| BadText { line: Some(error.line_display()), problem: error.kind().to_string() })?;
    let top = root.object_value().ok_or_else(|| bad("it is not a JSON object"))?;
    Ok((root, top))
}

/// An agent drops all of a file that it cannot parse, the user's own rules included.
fn checked(root: &CstRootNode) -> Result<String, BadText> {
    let text = root.to_string();
    parse(&text).map(|_| text).map_err(|_| bad("it is laid out in a way that pinfold cannot edit"))
}

/// The `hooks` object and the event's list in it, if both are there.
fn find(top: &CstObject, event: &str) -> Result<Option<(CstObject, CstArray)>, BadText> {
    let Some(hooks) = only(top, "hooks")? else { return Ok(None) };
    let hooks = hooks.object_value().ok_or_else(|| bad("`hooks` is not an object"))?;
    let Some(groups) = only(&hooks, event)? else { return Ok(None) };
    Ok(Some((hooks, groups.array_value().ok_or_else(|| bad(format!("`hooks.{event}` is not a list")))?)))
}

/// Of a repeated key, an agent may read the one that was not changed.
fn only(object: &CstObject, key: &str) -> Result<Option<CstObjectProp>, BadText> {
    let mut found =
        object.properties().into_iter().filter(|found| found.decoded_name().as_deref() == Some(key));
    match (found.next(), found.next()) {
        (first, None) => Ok(first),
        _ => Err(bad(format!("`{key}` is there twice"))),
    }
}

fn handlers(group: &CstNode) -> Vec<CstNode> {
    let list = group.as_object().and_then(|group| group.array_value("hooks"));
    list.map(|list| list.elements()).unwrap_or_default()
}

fn is_own(handler: &CstNode) -> bool {
    handler.to_serde_value().is_some_and(|handler| handler["command"].as_str().is_some_and(is_own_command))
}

/// Returns whether there was any.
fn remove_own(groups: Vec<CstNode>) -> bool {
    let mut found = false;
    for group in groups {
        let (own, others): (Vec<_>, Vec<_>) = handlers(&group).into_iter().partition(is_own);
        found |= !own.is_empty();
        if !own.is_empty() && others.is_empty() {
            group.remove();
        } else {
            own.into_iter().for_each(CstNode::remove);
        }
    }
    found
}

/// It holds nothing, not even a comment.
fn is_blank(property: &CstObjectProp) -> bool {
    let is_filler = |child: &CstNode| child.is_token() || child.is_whitespace() || child.is_newline();
    property.value().is_some_and(|value| value.children().iter().all(is_filler))
}

pub(super) fn group(launcher: &Launcher) -> CstInputValue {
    let object = |pairs: Vec<(&str, CstInputValue)>| {
        CstInputValue::Object(pairs.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
    };
    let mut handler = vec![("type", "command".into()), ("command", launcher.command().into())];
    if launcher.agent == Agent::Gemini {
        handler.extend([("name", NAME.into()), ("timeout", (AGENT_SECONDS * 1000).into())]);
    } else {
        // `onFailure` covers what the script cannot: a shell that does not start.
        handler.extend([("timeout", AGENT_SECONDS.into()), ("onFailure", "block".into())]);
    }
    object(vec![("matcher", "*".into()), ("hooks", CstInputValue::Array(vec![object(handler)]))])
}

pub(super) fn as_value(input: CstInputValue) -> Option<Value> {
    let root = CstRootNode::parse("", &SYNTAX).ok()?;
    root.set_value(input);
    root.to_serde_value()
}
