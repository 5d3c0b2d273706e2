//! Reads the rules of apodex and of Claude Code, so that no allow rule comes out wider than it was.

use std::path::Path;

use pinfold_policy::text::BadText;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::command::END;
use super::path::Base;
use super::set::from_object;
use super::{Fault, List, Rule, Rules, Subject, split};
use crate::{Tool, excerpt};

#[derive(Debug, Default)]
pub struct Import {
    pub rules: Rules,
    /// What was left out, and why.
    pub notes: Vec<String>,
}

#[derive(Deserialize)]
struct Settings {
    permissions: Option<Lists>,
    allow: Option<IgnoredAny>,
    ask: Option<IgnoredAny>,
    deny: Option<IgnoredAny>,
}

/// Claude Code keeps other settings beside them.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Lists {
    allow: Vec<String>,
    ask: Vec<String>,
    deny: Vec<String>,
    #[serde(flatten)]
    others: std::collections::BTreeMap<String, IgnoredAny>,
}

/// `file` is where `text` was read, as an absolute path.
pub fn import(text: &str, file: &Path, home: &Path) -> Result<Import, BadText> {
    let refuse = |problem: String, near: &str| {
        let line = text.lines().position(|line| line.contains(near)).map_or(1, |index| index + 1);
        Err(BadText { line: Some(line), problem })
    };
    let settings: Settings = from_object(text)?;
    let has_lists = settings.allow.or(settings.ask).or(settings.deny).is_some();
    let lists = match settings.permissions {
        Some(_) if has_lists => {
            return refuse("it has lists both at its top and under `permissions`".into(), "");
        }
        Some(lists) => lists,
        None => {
            return match Rules::parse(text) {
                Err(_) if !has_lists => refuse(
                    "it holds no rules: it has no key `permissions`, `allow`, `ask` or `deny`".into(),
                    "",
                ),
                parsed => parsed.map(|rules| Import { rules, notes: Vec::new() }),
            };
        }
    };
    let is_misspelt = |key: &&String| {
        List::ALL.iter().any(|list| strsim::damerau_levenshtein(&key.to_lowercase(), &list.to_string()) <= 1)
    };
    if let Some(key) = lists.others.keys().find(is_misspelt) {
        return refuse(
            format!("unknown key `{}`; the lists are `allow`, `ask` and `deny`", excerpt(key)),
            key,
        );
    }

    // Claude Code reads `/x` from the project that a file belongs to, and else from the file's own folder.
    let folder = file.parent().unwrap_or(file);
    let anchor =
        folder.parent().filter(|project| folder.ends_with(".claude") && *project != home).unwrap_or(folder);
    let mut import = Import::default();
    for (list, texts) in [(List::Allow, lists.allow), (List::Ask, lists.ask), (List::Deny, lists.deny)] {
        for text in texts {
            let converted = match Rule::try_from(text.clone()) {
                Ok(rule) if list == List::Allow => narrowed(&rule, anchor).map(|text| vec![text]),
                Ok(rule) => Ok([text.clone()].into_iter().chain(anchored(&rule, anchor)).collect()),
                Err(bad) if list == List::Allow || matches!(bad.problem, Fault::NoSuchForm) => {
                    Err(bad.problem.to_string())
                }
                Err(bad) => return refuse(bad.to_string(), &text),
            };
            let parse = |text: String| Rule::try_from(text).map_err(|bad| bad.problem.to_string());
            match converted.and_then(|texts| texts.into_iter().map(parse).collect::<Result<Vec<_>, _>>()) {
                Ok(rules) => import.rules.list_mut(list).extend(rules),
                Err(why) => {
                    import.notes.push(format!("left out the {list} rule `{}`: {why}", excerpt(&text)))
                }
            }
        }
    }
    Ok(import)
}

/// A path rule that starts with one `/`, with the absolute path that Claude Code takes it for.
fn anchored(rule: &Rule, anchor: &Path) -> Option<String> {
    let (Subject::Read(path) | Subject::Edit(path)) = &rule.subject else { return None };
    let (name, pattern) = split(rule.text().trim()).ok()?;
    let pattern = pattern.filter(|pattern| path.base == Base::Project && pattern.starts_with('/'))?;
    Some(format!("{name}(/{}{pattern})", globset::escape(&anchor.to_string_lossy().replace('\\', r"\\"))))
}

fn narrowed(rule: &Rule, anchor: &Path) -> Result<String, String> {
    const UNHEEDED: &str = "Claude Code allows nothing by it";
    let text = rule.text().trim();
    let (name, inside) = split(text).map_err(|fault| fault.to_string())?;
    let inside = inside.unwrap_or("");
    match &rule.subject {
        Subject::Tool(pattern) if pattern.mcp().is_some_and(|(server, _)| !server.contains('*')) => {
            Ok(text.into())
        }
        Subject::Tool(pattern) if pattern.has_wildcard() || !matches!(inside, "" | "*") => {
            Err(UNHEEDED.into())
        }
        // Here letter case does not count, and other agents' names do.
        Subject::Tool(_) if !is_claudes_name(name) => Err(UNHEEDED.into()),
        Subject::Tool(_) => Ok(text.into()),
        Subject::Command(_) if name != "Bash" => Err(UNHEEDED.into()),
        Subject::Command(_) if inside.ends_with('*') && !inside.ends_with(r"\*") => {
            // With another wildcard before it, a final ` *` needs a word there, and `:*` makes the others plain text.
            let stars = inside.matches('*').count();
            match inside.strip_suffix(":*") {
                Some(start) if stars > 1 => {
                    Ok(format!("Bash({}:*)", start.replace(r"\*", "*").replace('*', r"\*")))
                }
                None if stars > 1 && inside.ends_with(" *") => Ok(format!("Bash({inside} {END})")),
                _ => Ok(text.into()),
            }
        }
        Subject::Command(_) => Ok(format!("Bash({inside} {END})")),
        Subject::Read(_) | Subject::Edit(_) if !matches!(name, "Read" | "Edit") => Err(UNHEEDED.into()),
        Subject::Read(_) | Subject::Edit(_) if inside.contains('{') => Err("gitignore has no `{a,b}`".into()),
        Subject::Read(_) | Subject::Edit(_) => Ok(anchored(rule, anchor).unwrap_or_else(|| text.into())),
        Subject::Host(_) if name != "WebFetch" => Err(UNHEEDED.into()),
        Subject::Host(_) if inside.trim_start_matches("domain:*").contains('*') => {
            Err("its `*` would span dots here".into())
        }
        Subject::Host(_) => Ok(text.into()),
    }
}

fn is_claudes_name(name: &str) -> bool {
    Tool::named(name).is_none()
        || name.starts_with(char::is_uppercase) && Tool::all_names().any(|known| known == name)
}
