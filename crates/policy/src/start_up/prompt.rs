//! Commands in the text of a prompt, which the agent runs before the model sees it.

use super::table::FRONT_MATTER;
use super::trigger::Trigger;
use super::yaml;

/// A quick look, which spares keeping the many prompts that are only prose.
pub fn may_run(text: &str) -> bool {
    text.contains("!`") || text.contains("```!") || front_matter(text).is_some()
}

pub fn triggers(text: &str) -> Vec<Trigger> {
    let mut found = front_matter(text).map_or(Vec::new(), |matter| yaml::triggers(matter, FRONT_MATTER));
    found.extend(backticked(text).map(Trigger::runs));
    found
}

/// Those of a template in a settings file, in any agent's notation.
pub fn commands(text: &str) -> impl Iterator<Item = Trigger> {
    backticked(text).chain(braced(text)).map(Trigger::runs)
}

/// `None` if there is none, or it cannot be spelling one of the keys.
fn front_matter(text: &str) -> Option<&str> {
    let rest = text.trim_start().strip_prefix("---")?;
    let matter = &rest[..rest.find("\n---").unwrap_or(rest.len())];
    // opencode evaluates front matter that starts with `---js`.
    let names_language = !matter.lines().next()?.trim().is_empty();
    let escapes = ["\\x", "\\u", "\\U", "\\\n", "\\\r"];
    (names_language || FRONT_MATTER.iter().chain(&escapes).any(|word| matter.contains(word)))
        .then_some(matter)
}

fn backticked(text: &str) -> impl Iterator<Item = &str> {
    let between = move |open: &'static str, close: &'static str| {
        text.match_indices(open).filter_map(move |(at, _)| Some(text[at + open.len()..].split_once(close)?.0))
    };
    between("!`", "`").chain(between("```!", "```")).filter(|command| !command.trim().is_empty())
}

/// Gemini's `!{...}`, in which braces nest.
fn braced(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let rest = text.split_once("!{")?.1;
        let mut depth = 1;
        let end = rest.find(|c| {
            depth += i32::from(c == '{') - i32::from(c == '}');
            depth == 0
        });
        let command;
        (command, text) = rest.split_at(end.unwrap_or(rest.len()));
        Some(command)
    })
}
