//! Warnings about a rule that probably does not mean what its author thought.

use super::command::{END, Invocation, Match};
use super::path::Base;
use super::{List, Rule, Rules, Subject, split};
use crate::shell::{self, Role};
use crate::{Tool, excerpt};

/// A path that starts with one of these was most likely meant to be absolute.
const TOP_FOLDERS: &[&str] = &["Users", "etc", "home", "mnt", "opt", "root", "srv", "tmp", "usr", "var"];
const PROGRAMS: &[&str] = &[
    "cargo", "chmod", "curl", "dd", "docker", "git", "kubectl", "make", "npm", "pip", "python", "rm", "ssh",
    "sudo", "wget",
];

const LIST: &str = "looks like a list, and is matched as one text; give each item a rule of its own";

impl Rules {
    /// What the author of these rules, which are among the saved ones, should know.
    pub fn advice(&self, about: &Self) -> Vec<String> {
        // Each is compared with every saved rule.
        const MOST_COMPARISONS: usize = 4_000_000;
        let has_time = about.iter().count() * self.iter().count() <= MOST_COMPARISONS;
        let advise = |(list, rule): (List, &Rule)| {
            let advice =
                about_spelling(list, rule).or_else(|| has_time.then(|| self.about_rivals(list, rule))?)?;
            Some(format!("the {list} rule `{}` {advice}", excerpt(rule.text())))
        };
        about.iter().filter_map(advise).collect()
    }

    fn about_rivals(&self, list: List, rule: &Rule) -> Option<String> {
        let example =
            inside(rule).filter(|_| rule.command().is_some()).map(|text| shell::parse(as_line(text)));
        let example = example.as_ref().and_then(|line| line.commands.first());
        let example = example.map(|command| Invocation::new(&command.assignments, &command.words, ""));
        let beats = |rival: &Rule| match (&rival.subject, &example) {
            _ if rival.meaning() == rule.meaning() => true,
            (Subject::Tool(name), Some(_)) => name.tool == Some(Tool::Shell),
            (Subject::Command(pattern), Some(example)) => pattern.catches(example) == Match::Certain,
            _ => false,
        };
        let (stronger, rival) =
            self.iter().take_while(|(other, _)| *other != list).find(|(_, rival)| beats(rival))?;
        let rival = excerpt(rival.text());
        Some(format!(
            "has no effect, since the {stronger} rule `{rival}` wins; `pinfold rules remove` takes a rule away"
        ))
    }
}

fn inside(rule: &Rule) -> Option<&str> {
    split(rule.text().trim()).ok()?.1
}

/// A command rule without its mark for what may follow.
fn as_line(text: &str) -> &str {
    [":*", " *", END].iter().find_map(|end| text.strip_suffix(end)).unwrap_or(text)
}

fn about_spelling(list: List, rule: &Rule) -> Option<String> {
    let text = rule.text().trim();
    match &rule.subject {
        Subject::Tool(name) if name.tool.is_some() || name.mcp().is_some() || name.has_wildcard() => None,
        Subject::Tool(_) if PROGRAMS.contains(&text) => {
            Some(format!("names a tool; for the program, write `Bash({text})`"))
        }
        Subject::Tool(_) => {
            let distance =
                |name: &&str| strsim::damerau_levenshtein(&text.to_lowercase(), &name.to_lowercase());
            let nearest = Tool::all_names().min_by_key(distance).filter(|name| distance(name) <= 2);
            let guess = nearest.map_or(String::new(), |name| format!(" (did you mean `{name}`?)"));
            Some(format!(
                "names no tool that pinfold knows{guess}, and matches only a tool of just that name"
            ))
        }
        Subject::Command(_) => about_command(list, inside(rule)?),
        Subject::Read(path) | Subject::Edit(path) => {
            let pattern = inside(rule)?;
            let top = pattern.strip_prefix('/').and_then(|names| names.split('/').next());
            if path.base == Base::Project && top.is_some_and(|top| TOP_FOLDERS.contains(&top)) {
                Some(format!(
                    "is about a path in the project; an absolute one is spelt `/{}`",
                    excerpt(pattern)
                ))
            } else if pattern.contains(", ") && !pattern.contains('{') || is_two_rules(pattern) {
                Some(LIST.into())
            } else if ['"', '\''].iter().any(|quote| pattern.starts_with(*quote) && pattern.ends_with(*quote))
            {
                Some("is about a name with quotes in it; take them off".into())
            } else {
                pattern
                    .starts_with('$')
                    .then(|| "is about a name that starts with `$`; home is spelt `~/`".into())
            }
        }
        Subject::Host(_) => None,
    }
}

/// As in `Bash(a) Bash(b)`, whose inside closes a parenthesis first.
fn is_two_rules(inside: &str) -> bool {
    inside.find(')').is_some_and(|at| !inside[..at].contains('(') && inside[at..].contains('('))
}

fn about_command(list: List, text: &str) -> Option<String> {
    let line = shell::parse(as_line(text));
    let first = line.commands.first();
    let is_one_word =
        first.is_some_and(|command| command.words.len() == 1 && command.words[0].prefix().contains(' '));
    let unquoted = text.split(['\'', '"']).step_by(2).collect::<String>();
    let advice = if unquoted.contains(['|', ';', '&', '<', '>', '`']) || text.contains("$(") {
        "may never match: each command of a line is matched alone, without its redirections, so give each its own rule"
    } else if unquoted.contains(", ") || is_two_rules(&unquoted) {
        LIST
    } else if is_one_word {
        "names a program with a space in its name; take the quotes off"
    } else if as_line(text).contains(":*") {
        "has `:*` before its end, where it means a colon and then anything"
    } else if text.starts_with('^') || unquoted.contains(" .*") {
        "looks like a regular expression; the only wildcard is `*`"
    } else if list == List::Allow && text.starts_with('*') {
        "allows any program that is given such words"
    } else if list == List::Allow
        && first.is_some_and(|command| command.role == Role::Wrapper)
        && line.commands.len() > 1
    {
        "allows only the wrapper; give the command that it runs a rule of its own"
    } else {
        return None;
    };
    Some(advice.into())
}
