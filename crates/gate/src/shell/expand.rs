//! Turns the pieces of a word into a [`Word`], and a [`Word`] back into text for the parser.

use super::budget::Budget;
use super::syntax::{Piece, push_sparingly, split_name};
use super::{Part, Word, braces};

/// Stands for unknown text in code that is parsed again. No line has it.
const UNKNOWN: char = '\0';

/// Adds the words that a command's argument becomes. Returns whether expanding it may run unknown code.
pub fn argument(pieces: Vec<Piece>, budget: &mut Budget, words: &mut Vec<Word>) -> bool {
    let is_code = is_code_to_zsh(&pieces);
    if !braces::may_expand(&pieces) {
        words.push(field(pieces));
    } else if let Some(expanded) = braces::expand(&pieces, budget) {
        words.extend(expanded.into_iter().map(field));
    } else {
        words.push(Word::unknown_words());
        return true;
    }
    is_code
}

/// An assignment's value or a here-string, which is one word whatever it holds.
pub fn value(pieces: Vec<Piece>) -> Word {
    let tildes = if looks_like_assignment(&pieces) { Tildes::InAssignment } else { Tildes::InValue };
    let mut word = Word::default();
    for piece in expand_tildes(pieces, tildes) {
        match piece {
            Piece::Bare(text) | Piece::Quoted(text) => word.push_parsed_text(&text),
            Piece::Expansion(part) => word.push(part),
        }
    }
    for part in &mut word.parts {
        if let Part::Variable { splits, .. } | Part::Unknown { splits } = part {
            *splits = false;
        }
    }
    word
}

pub fn looks_like_assignment(pieces: &[Piece]) -> bool {
    let Some(Piece::Bare(text)) = pieces.first() else { return false };
    let (name, rest) = split_name(text);
    !name.is_empty() && (rest.starts_with('=') || rest.starts_with("+="))
}

/// To zsh, `*(e:'code':)` and `*(+program)` run something for each file.
fn is_code_to_zsh(pieces: &[Piece]) -> bool {
    let runs = |glob: &str| {
        glob.ends_with(')') && glob.trim_start_matches('+').contains(['\'', '"', '\\', ' ', '+'])
    };
    pieces.iter().any(|piece| matches!(piece, Piece::Expansion(Part::Glob(glob)) if runs(glob)))
}

fn field(pieces: Vec<Piece>) -> Word {
    let tildes = if looks_like_assignment(&pieces) { Tildes::InAssignment } else { Tildes::AtStart };
    let pieces = expand_tildes(pieces, tildes);
    let last_closer = pieces.iter().rposition(|piece| matches!(piece, Piece::Bare(it) if it.contains(']')));
    let mut word = Word::default();
    let mut is_in_brackets = false;
    for (index, piece) in pieces.into_iter().enumerate() {
        let closes_later = last_closer.is_some_and(|last| last > index);
        match piece {
            // Brackets around quotes or expansions: the pattern is not known, nor is what it matches.
            Piece::Bare(text) if is_in_brackets => {
                if let Some((_, rest)) = text.rsplit_once(']').filter(|_| !closes_later) {
                    is_in_brackets = push_globs(rest, false, &mut word);
                }
            }
            Piece::Quoted(_) if is_in_brackets => {}
            Piece::Bare(text) => is_in_brackets = push_globs(&text, closes_later, &mut word),
            Piece::Quoted(text) => word.push_parsed_text(&text),
            Piece::Expansion(part) => word.push(part),
        }
    }
    word
}

/// Returns whether it ends inside brackets.
fn push_globs(mut text: &str, closes_later: bool, word: &mut Word) -> bool {
    let mut may_close = true;
    while let Some(start) = text.find(['*', '?', '[']) {
        word.push_parsed_text(&text[..start]);
        text = &text[start..];
        let length =
            if text.starts_with('[') { may_close.then(|| bracket_length(text)).flatten() } else { Some(1) };
        match length {
            Some(length) => word.push(Part::Glob(text[..length].into())),
            None if closes_later => {
                word.push(Part::Unknown { splits: false });
                return true;
            }
            None => {
                may_close = false;
                word.push_text("[");
            }
        }
        text = &text[length.unwrap_or(1)..];
    }
    word.push_parsed_text(text);
    false
}

fn bracket_length(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let first = if matches!(bytes.get(1), Some(b'!' | b'^')) { 2 } else { 1 };
    let mut at = first;
    loop {
        match bytes.get(at..)? {
            [b']', ..] if at > first => return Some(at + 1),
            [b'[', mark @ (b':' | b'=' | b'.'), rest @ ..] => {
                let name = rest.iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
                at += if rest[name..].starts_with(&[*mark, b']']) { name + 4 } else { 1 };
            }
            _ => at += 1,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Tildes {
    AtStart,
    /// After each `:` too.
    InValue,
    /// After the first `=` and each `:`.
    InAssignment,
}

fn expand_tildes(pieces: Vec<Piece>, tildes: Tildes) -> Vec<Piece> {
    if !pieces.iter().any(|piece| matches!(piece, Piece::Bare(text) if text.contains('~'))) {
        return pieces;
    }
    let last = pieces.len() - 1;
    let mut expanded = Vec::new();
    for (index, piece) in pieces.into_iter().enumerate() {
        let Piece::Bare(text) = piece else {
            expanded.push(piece);
            continue;
        };
        let value_start =
            if tildes == Tildes::InAssignment { text.find('=').map(|at| at + 1) } else { Some(0) };
        let mut copied = 0;
        for (at, _) in text.match_indices('~') {
            let follows_colon = tildes != Tildes::AtStart && text[..at].ends_with(':');
            if !(follows_colon || index == 0 && Some(at) == value_start) {
                continue;
            }
            let rest = &text[at + 1..];
            let Some(length) = rest.find(['/', ':']).or((index == last).then_some(rest.len())) else { break };
            let variable = |name: &str| Part::Variable { name: name.into(), splits: false };
            expanded.push(Piece::Bare(text[copied..at].into()));
            expanded.push(Piece::Expansion(match &rest[..length] {
                "" => variable("HOME"),
                "+" => variable("PWD"),
                "-" => variable("OLDPWD"),
                user => Part::Unknown { splits: user.contains(UNKNOWN) },
            }));
            copied = at + 1 + length;
        }
        expanded.push(Piece::Bare(text[copied..].into()));
    }
    expanded
}

impl Word {
    pub(super) fn unknown() -> Self {
        Self { parts: vec![Part::Unknown { splits: false }] }
    }

    pub(super) fn push(&mut self, part: Part) {
        match part {
            Part::Text(text) => self.push_text(&text),
            Part::Glob(glob) if glob.contains(UNKNOWN) => self.push(Part::Unknown { splits: true }),
            part => push_sparingly(&mut self.parts, part),
        }
    }

    pub(super) fn push_text(&mut self, text: &str) {
        match self.parts.last_mut() {
            Some(Part::Text(last)) => last.push_str(text),
            _ if text.is_empty() => {}
            _ => push_sparingly(&mut self.parts, Part::Text(text.into())),
        }
    }

    fn push_parsed_text(&mut self, text: &str) {
        for (index, known) in text.split(UNKNOWN).enumerate() {
            if index > 0 {
                self.push(Part::Unknown { splits: true });
            }
            self.push_text(known);
        }
    }

    pub(crate) fn append(&mut self, other: &Word) {
        other.parts.iter().for_each(|part| self.push(part.clone()));
    }

    pub(super) fn joined(words: &[Word]) -> Self {
        let mut joined = Self::default();
        for (index, word) in words.iter().enumerate() {
            joined.push_text(if index > 0 { " " } else { "" });
            joined.append(word);
        }
        joined
    }

    /// Without the first bytes of its [`Word::prefix`].
    pub(crate) fn after(&self, bytes: usize) -> Self {
        let mut rest = Self::literal(&self.prefix()[bytes..]);
        rest.parts.extend(self.parts.iter().skip(usize::from(!self.prefix().is_empty())).cloned());
        rest
    }

    /// With something unknown wherever its text has the placeholder.
    pub(super) fn filling(&self, placeholder: &str, splits: bool) -> Self {
        let mut filled = Self::default();
        for part in &self.parts {
            match part {
                Part::Text(text) if !placeholder.is_empty() => {
                    for (index, known) in text.split(placeholder).enumerate() {
                        if index > 0 {
                            filled.push(Part::Unknown { splits });
                        }
                        filled.push_text(known);
                    }
                }
                _ => filled.push(part.clone()),
            }
        }
        filled
    }

    /// What a shell reads when it is given the word as code.
    pub(super) fn to_code(&self) -> String {
        let mut code = String::new();
        for part in &self.parts {
            match part {
                Part::Text(text) | Part::Glob(text) => code.push_str(text),
                Part::Variable { name, .. } => code.extend(["${", name, "}"]),
                Part::Unknown { .. } => code.push(UNKNOWN),
            }
        }
        code
    }

    /// Code that a shell reads back as this word.
    pub(super) fn to_quoted_code(&self) -> String {
        let mut code = String::from(if self.parts.is_empty() { "''" } else { "" });
        for part in &self.parts {
            match part {
                Part::Text(text) => code.extend(["'", &text.replace('\'', r"'\''"), "'"]),
                _ => code.push(UNKNOWN),
            }
        }
        code
    }
}
