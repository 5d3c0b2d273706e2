//! Matches words against a pattern in which `*` spans anything, where parts of the words may be unknown.

use crate::shell::{Part, Word};

/// Stands for `*` in a pattern's text, so that a rule can still hold a real one. No argument can hold it.
pub const STAR: char = '\0';

/// For a pattern in which no `*` stands for itself.
pub fn with_stars(pattern: &str) -> String {
    pattern.chars().map(|c| if c == '*' { STAR } else { c }).collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Token {
    Char(char),
    /// Between two words.
    Gap,
    Star,
}

/// What is assumed of the parts that are known only at run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unknowns {
    /// They match nothing but a `*`: the match is certain.
    Unhelpful,
    /// They turn out as the pattern needs them: the match is possible.
    Helpful,
}

/// The places in the pattern that the text so far can have reached, in rising order.
struct Walk {
    pattern: Vec<Token>,
    places: Vec<usize>,
    spare: Vec<usize>,
}

impl Walk {
    fn new<'a>(words: impl IntoIterator<Item = &'a str>) -> Self {
        let token = |c| if c == STAR { Token::Star } else { Token::Char(c) };
        let spelt =
            words.into_iter().flat_map(|word| [Token::Gap].into_iter().chain(word.chars().map(token)));
        let mut walk = Self { pattern: spelt.skip(1).collect(), places: Vec::new(), spare: Vec::new() };
        walk.reach(0);
        walk
    }

    fn reach(&mut self, mut place: usize) {
        if self.places.last().is_some_and(|last| *last >= place) {
            return;
        }
        while self.pattern.get(place) == Some(&Token::Star) {
            // Whatever an earlier place could still match, this star can.
            self.places.clear();
            self.places.push(place);
            place += 1;
        }
        self.places.push(place);
    }

    /// Takes one token that `fits`, or any number of them if `repeats`.
    fn step(&mut self, repeats: bool, fits: impl Fn(Token) -> bool) {
        let mut before = std::mem::replace(&mut self.places, std::mem::take(&mut self.spare));
        for place in before.drain(..) {
            let stays = repeats || self.pattern.get(place) == Some(&Token::Star);
            if stays {
                self.reach(place);
            } else if self.pattern.get(place).is_some_and(|token| fits(*token)) {
                self.reach(place + 1);
            }
            while repeats
                && let Some(last) = self.places.last().copied()
                && self.pattern.get(last).is_some_and(|token| fits(*token))
            {
                self.reach(last + 1);
            }
        }
        self.spare = before;
    }

    fn take(&mut self, word: &Word, unknowns: Unknowns) {
        for part in &word.parts {
            let in_word = |token| token != Token::Gap;
            match part {
                Part::Text(text) => {
                    for c in text.chars() {
                        if self.places.is_empty() {
                            return;
                        }
                        self.step(false, |token| token == Token::Char(c));
                    }
                }
                _ if unknowns == Unknowns::Unhelpful => self.step(false, |_| false),
                Part::Glob(glob) if glob == "?" || glob.starts_with('[') => self.step(false, in_word),
                Part::Glob(_) => self.step(true, |token| in_word(token) && token != Token::Char('/')),
                Part::Variable { splits, .. } | Part::Unknown { splits } => {
                    self.step(true, |token| *splits || in_word(token))
                }
            }
        }
    }

    fn is_done(&self) -> bool {
        self.places.last() == Some(&self.pattern.len())
    }
}

/// Whether `words` start with what `pattern` spells or, if `is_whole`, are just that.
pub fn spells<'a>(
    pattern: impl IntoIterator<Item = &'a str> + Clone,
    is_whole: bool,
    words: impl IntoIterator<Item = &'a Word> + Clone,
    unknowns: Unknowns,
) -> bool {
    // Most rules differ from a command in a plain word near the start, and need no walk.
    let plain = pattern.clone().into_iter().take_while(|wanted| !wanted.contains(STAR));
    if plain.zip(words.clone().into_iter().map_while(Word::text)).any(|(wanted, text)| wanted != text) {
        return false;
    }
    let mut walk = Walk::new(pattern);
    for (index, word) in words.into_iter().enumerate() {
        if index > 0 {
            let may_vanish = unknowns == Unknowns::Helpful && word.splits() && walk.is_done();
            if walk.is_done() && (!is_whole || may_vanish) {
                return true;
            }
            walk.step(false, |token| token == Token::Gap);
        }
        walk.take(word, unknowns);
        if walk.places.is_empty() {
            return false;
        }
    }
    walk.is_done()
}

pub fn spells_word(pattern: &str, word: &Word, unknowns: Unknowns) -> bool {
    match word.text() {
        Some(text) if !pattern.contains(STAR) => text == pattern,
        _ => spells([pattern], true, [word], unknowns),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// The plain, exponential way. A `*` on either side spans anything.
    fn overlap(a: &[u8], b: &[u8]) -> bool {
        match (a, b) {
            ([], []) => true,
            ([b'*', rest @ ..], other) | (other, [b'*', rest @ ..]) => {
                (0..=other.len()).any(|taken| overlap(rest, &other[taken..]))
                    || other.first() == Some(&b'*') && overlap(&[b"*", rest].concat(), &other[1..])
                    || (1..other.len()).any(|at| other[at] == b'*' && overlap(rest, &other[at..]))
            }
            ([x, a @ ..], [y, b @ ..]) => x == y && overlap(a, b),
            _ => false,
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(4000))]
        #[test]
        fn agrees_with_plain_backtracking(pattern in "[ab*]{0,6}", text in "[ab*]{0,6}") {
            let part = |c: char| if c == '*' { Part::Unknown { splits: false } } else { Part::Text(c.into()) };
            let word = Word { parts: text.chars().map(part).collect() };
            let matches = |unknowns| spells([&*with_stars(&pattern)], true, [&word], unknowns);
            prop_assert_eq!(matches(Unknowns::Helpful), overlap(pattern.as_bytes(), text.as_bytes()));
            prop_assert_eq!(matches(Unknowns::Unhelpful), overlap(pattern.as_bytes(), text.replace('*', "?").as_bytes()));
        }
    }
}
