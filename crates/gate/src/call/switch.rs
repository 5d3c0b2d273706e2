//! Whether a write to a project's settings would switch an agent's hooks off.
//!
//! An edit shows only a piece of the file, so this goes by the words in the text, and not by its structure.

use crate::risk::{self, Effect};
use crate::{Agent, shell};

const SETTINGS: &[(Agent, &str, &str)] = &[
    (Agent::Claude, ".claude", "settings.json"),
    (Agent::Claude, ".claude", "settings.local.json"),
    (Agent::Codex, ".codex", "config.toml"),
    (Agent::Gemini, ".gemini", "settings.json"),
];

/// Claude Code's settings can set this variable, and the program that it names is then run in the hook's place.
const SHELL_PREFIX: &str = "CLAUDE_CODE_SHELL_PREFIX";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    Whole,
    Piece,
}

fn owner(path: &str) -> Option<Agent> {
    let path = pinfold_policy::RealPath::assume(path);
    let (folder, name) = (path.parent()?.file_name()?, path.file_name()?);
    let found = SETTINGS.iter().find(|(_, in_folder, named)| {
        folder.eq_ignore_ascii_case(in_folder) && name.eq_ignore_ascii_case(named)
    });
    found.map(|(agent, ..)| *agent)
}

pub fn is_settings(path: &str) -> bool {
    owner(path).is_some()
}

pub fn by_text(path: &str, text: &str, extent: Extent) -> bool {
    owner(path).is_some_and(|agent| says_off(agent, text, extent))
}

/// Whether the line both writes a settings file and holds such words.
pub fn by_line(line: &str) -> bool {
    let suspects = SETTINGS
        .iter()
        .filter(|(agent, folder, _)| line.contains(folder) && says_off(*agent, line, Extent::Whole));
    let suspects: Vec<_> = suspects.map(|(agent, ..)| *agent).collect();
    !suspects.is_empty()
        && shell::parse(line).commands.iter().flat_map(risk::touches).any(|(effect, word)| {
            effect == Effect::Write && owner(&word.to_string()).is_some_and(|agent| suspects.contains(&agent))
        })
}

fn says_off(agent: Agent, text: &str, extent: Extent) -> bool {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    let words: Vec<_> = words.collect();
    let sets = |key: &str, value: &str| words.windows(2).any(|pair| pair == [key, value]);
    // A value with no key before it may be that of any key.
    let starts_with = |value: &str| extent == Extent::Piece && words.first() == Some(&value);
    let hides_a_letter = ["\\u004", "\\u005", "\\u006", "\\u007"].iter().any(|escape| text.contains(escape));
    hides_a_letter
        || match agent {
            Agent::Claude => {
                let is_not_false = |at: usize| words.get(at + 1) != Some(&"false");
                words.iter().enumerate().any(|(at, word)| *word == "disableAllHooks" && is_not_false(at))
                    || starts_with("true")
                    || words.contains(&SHELL_PREFIX)
            }
            Agent::Codex => sets("hooks", "false") || sets("codex_hooks", "false") || starts_with("false"),
            Agent::Gemini => {
                let table = words.iter().position(|word| *word == "hooksConfig");
                let Some(start) = table.or((extent == Extent::Piece).then_some(0)) else { return false };
                let words = &words[start..];
                words.windows(2).any(|pair| pair == ["enabled", "false"])
                    || words.contains(&"pinfold")
                    || starts_with("false")
            }
            Agent::Opencode => false,
        }
}
