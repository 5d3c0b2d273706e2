//! A word, as far as it can be known before the line runs.

use std::fmt;

/// Quotes are removed and braces expanded. No two [`Part::Text`] are neighbours, and none is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Word {
    pub parts: Vec<Part>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Part {
    Text(String),
    /// `$NAME` or `${NAME}`. A leading `~` is `HOME`, and does not split.
    Variable {
        name: String,
        splits: bool,
    },
    /// An unquoted `*`, `?` or `[...]`, as it was written.
    Glob(String),
    /// Any other text that is known only at run time. If it `splits`, it may end the word and add others.
    Unknown {
        splits: bool,
    },
}

impl Word {
    pub fn literal(text: impl Into<String>) -> Self {
        let text = text.into();
        Self { parts: if text.is_empty() { Vec::new() } else { vec![Part::Text(text)] } }
    }

    /// Any number of any words.
    pub fn unknown_words() -> Self {
        Self { parts: vec![Part::Unknown { splits: true }] }
    }

    /// The word, if all of it is known.
    pub fn text(&self) -> Option<&str> {
        match self.parts.as_slice() {
            [] => Some(""),
            [Part::Text(text)] => Some(text),
            _ => None,
        }
    }

    /// What is known of its start.
    pub fn prefix(&self) -> &str {
        match self.parts.first() {
            Some(Part::Text(text)) => text,
            _ => "",
        }
    }

    /// Whether it may turn into other words that are nothing like it.
    pub fn splits(&self) -> bool {
        let splits = |part: &Part| {
            matches!(part, Part::Variable { splits: true, .. } | Part::Unknown { splits: true })
        };
        self.parts.iter().any(splits)
    }

    /// The last name of the path that it spells, if that is known: `git` in `"$HOME"/bin/git`.
    pub fn file_name(&self) -> Option<&str> {
        match self.parts.as_slice() {
            [Part::Text(text)] => text.rsplit('/').next(),
            [.., Part::Text(text)] => text.rsplit_once('/').map(|(_, name)| name),
            _ => None,
        }
    }

    /// The program that it names, in lower case: on macOS a program is found under any.
    pub(crate) fn program_name(&self) -> Option<String> {
        self.file_name().map(str::to_ascii_lowercase)
    }
}

impl fmt::Display for Word {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.parts.iter().try_for_each(|part| match part {
            Part::Text(text) | Part::Glob(text) => f.write_str(text),
            Part::Variable { name, .. } => write!(f, "${name}"),
            Part::Unknown { .. } => f.write_str("$(...)"),
        })
    }
}
