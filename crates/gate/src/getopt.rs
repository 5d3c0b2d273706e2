//! Reads the options of a program whose syntax is known, the way getopt does.

use crate::options::is_option;
use crate::shell::Word;

/// Each field lists options, as in `"-k --kill-after"`. One that is in none takes no value.
#[derive(Clone, Copy)]
pub struct Syntax<'a> {
    pub valued: &'a [&'static str],
    /// They take a value only in the same word.
    pub optional: &'static str,
}

pub const FLAGS: Syntax = Syntax { valued: &[], optional: "" };

pub struct Found {
    /// With its dashes, and in full if it was abbreviated.
    pub name: String,
    pub value: Option<Word>,
}

impl Found {
    pub fn is(&self, list: &str) -> bool {
        lists(list, &self.name)
    }
}

pub fn values<'a>(options: &'a [Found], names: &'a str) -> impl Iterator<Item = &'a Word> {
    options.iter().filter(move |option| option.is(names)).filter_map(|option| option.value.as_ref())
}

impl Syntax<'_> {
    /// Returns the options before the first operand, and the words from there on.
    pub fn read<'w>(&self, mut words: &'w [Word]) -> (Vec<Found>, &'w [Word]) {
        let mut found = Vec::new();
        while let Some((word, rest)) = words.split_first() {
            match word.text() {
                Some("--") => return (found, rest),
                _ if !is_option(word) => break,
                _ => words = self.read_one(word, rest, &mut found),
            }
        }
        (found, words)
    }

    /// For programs that take options after operands too.
    pub fn read_anywhere(&self, mut words: &[Word]) -> (Vec<Found>, Vec<Word>) {
        let (mut found, mut operands) = (Vec::new(), Vec::new());
        while let Some(word) = words.split_off_first() {
            match word.text() {
                Some("--") => break,
                _ if is_option(word) => words = self.read_one(word, words, &mut found),
                _ => operands.push(word.clone()),
            }
        }
        operands.extend_from_slice(words);
        (found, operands)
    }

    /// If an option comes first, returns the last one in its word, and the words after it.
    pub fn read_next<'w>(&self, words: &'w [Word]) -> Option<(Option<Found>, &'w [Word])> {
        let (word, rest) = words.split_first().filter(|(word, _)| is_option(word))?;
        let mut found = Vec::new();
        let rest = self.read_one(word, rest, &mut found);
        Some((found.pop(), rest))
    }

    fn read_one<'w>(&self, word: &Word, mut rest: &'w [Word], found: &mut Vec<Found>) -> &'w [Word] {
        let text = word.prefix();
        if text.starts_with("--") {
            let written = text.split('=').next().unwrap_or(text);
            let name = self.in_full(written);
            let value = if written.len() < text.len() {
                Some(word.after(written.len() + 1))
            } else if self.takes_value(name) {
                rest.split_off_first().cloned()
            } else {
                None
            };
            found.push(Found { name: name.into(), value });
            return rest;
        }
        for (at, letter) in text.char_indices().skip(1) {
            let name = String::from_iter(['-', letter]);
            let takes_value = self.takes_value(&name);
            if takes_value || lists(self.optional, &name) {
                let attached =
                    Some(word.after(at + letter.len_utf8())).filter(|value| !value.parts.is_empty());
                let value =
                    attached.or_else(|| takes_value.then(|| rest.split_off_first().cloned()).flatten());
                found.push(Found { name, value });
                break;
            }
            found.push(Found { name, value: None });
        }
        rest
    }

    fn takes_value(&self, name: &str) -> bool {
        self.valued.iter().any(|list| lists(list, name))
    }

    fn in_full<'n>(&self, written: &'n str) -> &'n str {
        let mut known = self.valued.iter().chain([&self.optional]).flat_map(|list| list.split(' '));
        if written == "--" || known.clone().any(|name| name == written) {
            return written;
        }
        known.find(|name| name.starts_with(written)).unwrap_or(written)
    }
}

/// Tables list names in one string, with spaces between them.
pub fn lists(list: &str, name: &str) -> bool {
    list.split(' ').any(|listed| listed == name) && !name.is_empty()
}
