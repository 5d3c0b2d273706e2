//! One rule: its syntax, and what it is about.

mod advice;
mod command;
mod import;
mod name;
mod path;
mod set;
mod wildcard;

use std::fmt;

pub use command::{CommandPattern, Invocation, Match};
pub use import::{Import, import};
pub use name::NamePattern;
pub use path::PathPattern;
use pinfold_policy::text::shown;
use serde::{Deserialize, Serialize};
pub use set::{List, Rules};
use unicode_normalization::UnicodeNormalization;
pub use wildcard::{Unknowns, spells_word};

use crate::Tool;
use crate::call::url;

pub const MOST_BYTES: usize = 16 << 10;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Rule {
    text: String,
    pub(crate) subject: Subject,
    /// The same rule with its accents composed, or decomposed, where that is another spelling.
    twins: Box<[Rule]>,
}

#[derive(Clone, Debug)]
pub(crate) enum Subject {
    Tool(NamePattern),
    Command(CommandPattern),
    Read(Box<PathPattern>),
    Edit(Box<PathPattern>),
    /// A host in lower case, in which `*` spans anything.
    Host(String),
}

/// It is the same for each spelling of one rule.
#[derive(PartialEq, Eq, Hash)]
enum Meaning<'a> {
    Tool(&'a str),
    Command(&'a CommandPattern),
    Read(Option<&'a str>),
    Edit(Option<&'a str>),
    Host(&'a str),
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("bad rule `{}`: {problem}", crate::excerpt(.text))]
pub struct BadRule {
    text: String,
    problem: Fault,
}

#[derive(Clone, Debug, thiserror::Error)]
enum Fault {
    #[error("{0}")]
    Syntax(String),
    /// Another program may understand it.
    #[error("only Bash, Read, Edit and WebFetch take anything in parentheses")]
    NoSuchForm,
}

impl<Text: Into<String>> From<Text> for Fault {
    fn from(text: Text) -> Self {
        Self::Syntax(text.into())
    }
}

impl TryFrom<String> for Rule {
    type Error = BadRule;

    fn try_from(text: String) -> Result<Self, BadRule> {
        match subject(text.trim()) {
            Ok(subject) => Ok(Self { twins: twins(&text), text, subject }),
            Err(problem) => Err(BadRule { text, problem }),
        }
    }
}

/// A file's name may be typed in one form and stored in the other, and macOS takes both for the same file.
fn twins(text: &str) -> Box<[Rule]> {
    if text.is_ascii() {
        return Box::default();
    }
    let forms = [text.nfc().collect::<String>(), text.nfd().collect()];
    let subjects = forms.iter().filter(|form| *form != text).filter_map(|form| subject(form.trim()).ok());
    subjects.map(|subject| Rule { text: text.into(), subject, twins: Box::default() }).collect()
}

/// Each of these deny or ask rules, under each of its spellings.
pub(crate) fn spellings(rules: &[Rule]) -> impl Iterator<Item = &Rule> {
    rules.iter().flat_map(|rule| std::iter::once(rule).chain(&rule.twins))
}

/// The tool's name, and what stands in the parentheses after it.
fn split(text: &str) -> Result<(&str, Option<&str>), Fault> {
    match text.split_once('(') {
        None => Ok((text, None)),
        Some((name, rest)) => {
            let inside = rest.strip_suffix(')').ok_or("it does not end with `)`")?;
            Ok((name.trim_end(), Some(inside.trim())))
        }
    }
}

fn subject(text: &str) -> Result<Subject, Fault> {
    if text.len() > MOST_BYTES {
        return Err(format!("it is longer than {} KiB", MOST_BYTES >> 10).into());
    }
    if text.contains(|c: char| c.is_control() && !c.is_whitespace()) {
        return Err("it holds a control character".into());
    }
    let (name, inside) = split(text)?;
    if name.is_empty() {
        return Err("it names no tool; rules look like `Bash(git push)`, `Read(.env)` or `WebFetch`".into());
    }
    if !name.chars().all(|c| c.is_alphanumeric() || "_-.*".contains(c)) {
        return Err(match inside {
            None => format!("that is no tool's name; for a command, write `Bash({})`", crate::excerpt(name))
                .into(),
            Some(_) => "what comes before `(` is no tool's name".into(),
        });
    }
    let path = |inside| PathPattern::parse(inside).map(Box::new);
    Ok(match (Tool::named(name), inside) {
        (_, None | Some("*")) | (Some(Tool::Shell), Some(":*" | "*:*" | "**")) => {
            Subject::Tool(NamePattern::new(name))
        }
        (_, Some("")) => {
            return Err(format!("its parentheses are empty; `{name}` alone means every call").into());
        }
        (Some(Tool::Shell), Some(inside)) => {
            Subject::Command(CommandPattern::parse(inside).ok_or("it names no command")?)
        }
        (Some(Tool::Read | Tool::Glob | Tool::Grep), Some(inside)) => Subject::Read(path(inside)?),
        (Some(Tool::Write | Tool::Notebook | Tool::Delete), Some(inside)) => Subject::Edit(path(inside)?),
        (Some(Tool::Fetch | Tool::Download), Some(inside)) => Subject::Host(host(inside)?),
        _ => return Err(Fault::NoSuchForm),
    })
}

fn host(inside: &str) -> Result<String, Fault> {
    let inside = inside.to_lowercase();
    let host = inside.strip_prefix("domain").and_then(|rest| rest.trim_start().strip_prefix(':'));
    let host = host.ok_or("write it as `WebFetch(domain:example.com)`")?.trim().trim_end_matches('.');
    let is_name = host.chars().all(|c| c.is_ascii_alphanumeric() || "-_.*".contains(c));
    let bare = host.trim_matches(['[', ']']);
    let spelling = match is_name {
        true if host.contains('*') => Some(wildcard::with_stars(host)),
        true => url::host(host),
        false => bare.parse::<std::net::Ipv6Addr>().ok().and_then(|_| url::host(&format!("[{bare}]"))),
    };
    Ok(spelling.ok_or("give the host alone, in ASCII, with no scheme, port or path")?)
}

impl Rule {
    /// As the user wrote it.
    pub fn text(&self) -> &str {
        &self.text
    }

    fn meaning(&self) -> Meaning<'_> {
        let inside = || split(self.text.trim()).ok().and_then(|(_, inside)| inside);
        match &self.subject {
            Subject::Tool(pattern) => Meaning::Tool(pattern.folded()),
            Subject::Command(pattern) => Meaning::Command(pattern),
            Subject::Read(_) => Meaning::Read(inside()),
            Subject::Edit(_) => Meaning::Edit(inside()),
            Subject::Host(host) => Meaning::Host(host),
        }
    }

    pub(crate) fn command(&self) -> Option<&CommandPattern> {
        if let Subject::Command(pattern) = &self.subject { Some(pattern) } else { None }
    }

    pub(crate) fn is_about_paths(&self) -> bool {
        matches!(self.subject, Subject::Read(_) | Subject::Edit(_))
    }

    pub(crate) fn covers_host(&self, host: &str) -> bool {
        let host = crate::shell::Word::literal(host.trim_matches(['[', ']']));
        matches!(&self.subject, Subject::Host(pattern) if spells_word(pattern, &host, Unknowns::Unhelpful))
    }
}

impl From<Rule> for String {
    fn from(rule: Rule) -> Self {
        rule.text
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        shown(&self.text).fmt(f)
    }
}
