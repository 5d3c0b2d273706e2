//! Moves through the text. A backslash and a newline vanish even inside an operator, so all looking ahead skips them.

use super::{Parser, is_name_byte};

const KEYWORDS: &[&str] = &[
    "!", "[[", "]]", "{", "}", "case", "coproc", "do", "done", "elif", "else", "esac", "fi", "for",
    "function", "if", "in", "select", "then", "time", "until", "while",
];

pub fn is_metacharacter(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b';' | b'&' | b'|' | b'(' | b')' | b'<' | b'>')
}

impl<'a> Parser<'a> {
    pub(super) fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn past_continuations(&self, mut at: usize) -> usize {
        let bytes = self.text.as_bytes();
        while bytes.get(at) == Some(&b'\\') && bytes.get(at + 1) == Some(&b'\n') {
            at += 2;
        }
        at
    }

    pub(super) fn peek(&mut self) -> Option<u8> {
        self.at = self.past_continuations(self.at);
        self.text.as_bytes().get(self.at).copied()
    }

    pub(super) fn peek_second(&self) -> Option<u8> {
        let second = self.past_continuations(self.past_continuations(self.at) + 1);
        self.text.as_bytes().get(second).copied()
    }

    fn end_of(&self, token: &str) -> Option<usize> {
        token.bytes().try_fold(self.at, |at, byte| {
            let at = self.past_continuations(at);
            (self.text.as_bytes().get(at) == Some(&byte)).then_some(at + 1)
        })
    }

    pub(super) fn sees(&self, token: &str) -> bool {
        self.end_of(token).is_some()
    }

    pub(super) fn eat(&mut self, token: &str) -> bool {
        self.end_of(token).map(|end| self.at = end).is_some()
    }

    /// The next character as it stands, or nothing at the end.
    pub(super) fn take_character(&mut self) -> &'a str {
        let rest = self.rest();
        let length = rest.chars().next().map_or(0, char::len_utf8);
        self.at += length;
        &rest[..length]
    }

    /// One character, and those after it that mean nothing to the shell in any place.
    pub(super) fn take_plain_text(&mut self) -> &'a str {
        let start = self.at;
        self.take_character();
        let is_plain = |byte: &u8| is_name_byte(*byte) || matches!(byte, b'-' | b'.' | b'/' | 0x80..);
        self.at += self.rest().bytes().take_while(is_plain).count();
        &self.text[start..self.at]
    }

    pub(super) fn take_while(&mut self, accepts: fn(u8) -> bool) -> String {
        let mut taken = String::new();
        while self.peek().is_some_and(accepts) {
            taken.push_str(self.take_character());
        }
        taken
    }

    /// Empty if no variable's name starts here.
    pub(super) fn take_name(&mut self) -> String {
        match self.peek() {
            Some(b'0'..=b'9') => String::new(),
            _ => self.take_while(is_name_byte),
        }
    }

    /// Bash keeps such a CR in the word, but whatever passes the line on may drop it.
    fn is_trailing_return(&self, at: usize) -> bool {
        matches!(self.text.as_bytes()[at..], [b'\r'] | [b'\r', b'\n', ..])
    }

    fn ends_word(&self, at: usize) -> bool {
        let at = self.past_continuations(at);
        self.text.as_bytes().get(at).is_none_or(|&byte| is_metacharacter(byte) || self.is_trailing_return(at))
    }

    pub(super) fn sees_process_substitution(&self) -> bool {
        self.sees("<(") || self.sees(">(")
    }

    pub(super) fn sees_word(&self) -> bool {
        !self.ends_word(self.at) || self.sees_process_substitution()
    }

    pub(super) fn sees_bare_word(&self, word: &str) -> bool {
        self.end_of(word).is_some_and(|end| self.ends_word(end))
    }

    pub(super) fn eat_bare_word(&mut self, word: &str) -> bool {
        self.sees_bare_word(word) && self.eat(word)
    }

    pub(super) fn keyword(&mut self) -> Option<&'static str> {
        let first = self.peek()?;
        KEYWORDS
            .iter()
            .copied()
            .find(|keyword| keyword.as_bytes()[0] == first && self.sees_bare_word(keyword))
    }

    pub(super) fn expect_keyword(&mut self, keyword: &str) {
        if !self.eat_bare_word(keyword) {
            self.fail_missing(keyword);
        }
    }

    /// Skips a comment too.
    pub(super) fn skip_blanks(&mut self) {
        loop {
            match self.peek() {
                Some(b' ' | b'\t') => self.at += 1,
                Some(b'\r') if self.is_trailing_return(self.at) => self.at += 1,
                Some(b'#') => self.at += self.rest().find('\n').unwrap_or(self.rest().len()),
                _ => return,
            }
        }
    }

    pub(super) fn skip_lines(&mut self) {
        self.skip_blanks();
        while self.eat("\n") {
            self.read_here_documents();
            self.skip_blanks();
        }
    }
}
