//! The top-level keys of a YAML file, read by indentation. Whatever is written another way counts as a trigger.

use super::trigger::{Trigger, command_excerpt, excerpt};

const LINE_ENDS: [char; 5] = ['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}'];

pub fn triggers(text: &str, keys: &[&str]) -> Vec<Trigger> {
    let unclear = || vec![Trigger::new(text, "it cannot be checked: it is not plain YAML")];
    let Some(entries) = entries(text) else { return unclear() };
    // An alias takes its value from another key.
    let has_anchor = text.replace("&&", "").contains('&');
    let mut found = Vec::new();
    for (key, lines) in entries {
        // aider hands each key to a parser of flags, which takes any start of a name.
        if !keys.iter().any(|known| known.starts_with(key.trim_start_matches('-'))) {
            continue;
        }
        let value = lines.join("\n");
        let words: Vec<_> = value.split_whitespace().collect();
        let is_alias = |word: &str| word.strip_prefix('*').is_some_and(|name| !name.is_empty());
        if has_anchor && value.split([' ', '\t', '\n', ':', '[', ']', '{', '}', ',']).any(is_alias) {
            return unclear();
        }
        let reason = match words.as_slice() {
            [] | ["false" | "null" | "[]" | "{}" | "''" | "\"\""] => continue,
            _ if key.ends_with("-cmd") || key.ends_with("-command") || key == "load" => {
                format!("`{}` runs `{}`", excerpt(key), command_excerpt(&words.join(" ")))
            }
            _ => format!("it sets `{}`", excerpt(key)),
        };
        found.push(Trigger::new(format!("{key}\0{value}"), reason));
    }
    found
}

/// Each key with the lines of its value.
fn entries(text: &str) -> Option<Vec<(&str, Vec<&str>)>> {
    let mut entries: Vec<(&str, Vec<&str>)> = Vec::new();
    let mut margin = None;
    for line in text.split(LINE_ENDS).map(str::trim_end) {
        let content = line.trim_start();
        let indent = line.len() - content.len();
        // In a block of text, an indented `#` starts no comment.
        let is_in_block = entries
            .last()
            .is_some_and(|(_, lines)| margin < Some(indent) && lines[0].starts_with(['|', '>', '"', '\'']));
        if content.is_empty() || ["---", "..."].contains(&line) || content.starts_with('#') && !is_in_block {
            continue;
        }
        if indent > *margin.get_or_insert(indent) || content == "-" || content.starts_with("- ") {
            entries.last_mut()?.1.push(line);
            continue;
        }
        let (key, value) = content.split_once(':')?;
        let key = key.trim_end().trim_matches(['"', '\'']);
        if key.is_empty() || !key.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)) {
            return None;
        }
        entries.push((key, vec![value.trim_start()]));
    }
    Some(entries)
}
