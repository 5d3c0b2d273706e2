//! What a path may be that is not fully known until run time.
//!
//! Only what the line itself spells is tried. To doubt every `cat "$file"` would stop too much ordinary work.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::paths::known_text;
use crate::scene::{Scene, Trouble};
use crate::shell::{Line, Part, Word};

pub struct Guesser<'a> {
    /// What the line gives each variable, by assignment or in a loop.
    values: HashMap<&'a str, Vec<&'a Word>>,
}

impl<'a> Guesser<'a> {
    pub fn new(line: &'a Line) -> Self {
        let mut values: HashMap<_, Vec<_>> = HashMap::new();
        for assignment in line.commands.iter().flat_map(|command| &command.assignments) {
            if let Some(name) = &assignment.name {
                values.entry(name.as_str()).or_default().push(&assignment.value);
            }
        }
        for (name, words) in &line.loops {
            values.entry(name).or_default().extend(words);
        }
        Self { values }
    }

    /// Words that `word` may be, each with the folder that it starts from. `folder` is `None` if that is unknown.
    pub fn guess(
        &self,
        word: &Word,
        folder: Option<PathBuf>,
        start: &Path,
        scene: &Scene<'_>,
    ) -> Result<Vec<(Word, PathBuf)>, Trouble> {
        let is_open = |part: &Part| known_text(part, folder.as_deref(), scene).is_none();
        if folder.is_some() && !word.parts.iter().any(is_open) {
            return Ok(Vec::new());
        }
        let likely: Vec<_> = [start].into_iter().chain(scene.project()?.map(|project| &**project)).collect();
        let mut guesses = Vec::new();
        for word in self.filled(word, scene)? {
            let (word, folders) = match (word.parts.iter().rposition(is_open), &folder) {
                (None, Some(folder)) => (Some(word), &[folder.as_path()][..]),
                (None, None) => (Some(word), likely.as_slice()),
                (Some(open), _) => (known_names(&word.parts[open + 1..]), likely.as_slice()),
            };
            guesses.extend(folders.iter().filter_map(|folder| Some((word.clone()?, folder.to_path_buf()))));
        }
        Ok(guesses)
    }

    /// The word itself, and with each value of the last variable in it that the line sets.
    fn filled(&self, word: &Word, scene: &Scene<'_>) -> Result<Vec<Word>, Trouble> {
        let found = word.parts.iter().enumerate().rev().find_map(|(at, part)| match part {
            Part::Variable { name, .. } => Some((at, self.values.get(name.as_str())?)),
            _ => None,
        });
        let mut words = vec![word.clone()];
        let Some((at, values)) = found else { return Ok(words) };
        for value in values {
            let parts = [&word.parts[..at], &value.parts, &word.parts[at + 1..]].concat();
            let filled = Word { parts };
            scene.spend(filled.parts.len())?;
            scene.spend_on_text(filled.to_string().len())?;
            words.push(filled);
        }
        Ok(words)
    }
}

/// The whole names in `parts`, which follow something unknown: `a/b` in `"$x"y/a/b`.
fn known_names(parts: &[Part]) -> Option<Word> {
    let (at, names) = parts.iter().enumerate().find_map(|(at, part)| match part {
        Part::Text(text) => Some((at, text.split_once('/')?.1.trim_start_matches('/'))),
        _ => None,
    })?;
    let mut word = Word::literal(names);
    word.parts.extend_from_slice(&parts[at + 1..]);
    (!word.parts.is_empty()).then_some(word)
}
