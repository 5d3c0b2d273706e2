//! Reads bash's syntax into a tree, by recursive descent.
//!
//! An error moves the cursor to the end of the text. Every rule then returns what it has, so nothing found is lost.

mod arithmetic;
mod compound;
mod cursor;
mod dollar;
mod lists;
mod redirections;
mod simple;
mod tree;
mod words;

pub use tree::{Node, Piece, RawWord, Redirection, Simple, Target, push_sparingly};

use super::Problem;
use super::budget::Budget;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Bash,
    /// As dash reads it: no `[[`, `((`, `$'`, `$"`, `$[`, `&>`, braces or arrays.
    Posix,
}

/// What the parsers of one line, and of the code nested in it, have in common.
pub struct Shared {
    pub budget: Budget,
    pub here_documents: Vec<RawWord>,
    /// Something was read that a POSIX shell takes for other commands.
    pub saw_bashism: bool,
    pub computes_with_unknowns: bool,
    /// The text has holes and counts as unknown code anyway, so an error in it says nothing about the line.
    pub is_guessing: bool,
}

pub struct Parser<'a> {
    text: &'a str,
    at: usize,
    depth: usize,
    dialect: Dialect,
    has_failed: bool,
    is_in_substitution: bool,
    unread_documents: Vec<redirections::UnreadDocument>,
    shared: &'a mut Shared,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, depth: usize, dialect: Dialect, shared: &'a mut Shared) -> Self {
        Self {
            text,
            at: 0,
            depth,
            dialect,
            has_failed: false,
            is_in_substitution: false,
            unread_documents: Vec::new(),
            shared,
        }
    }

    pub fn script(mut self) -> Node {
        let list = self.list();
        if self.peek().is_some() {
            self.fail_unexpected();
        }
        self.read_here_documents();
        list
    }

    /// Reads text in which only `$`, backticks and backslashes are special, as in a here-document.
    pub fn expanded_text(mut self) -> RawWord {
        let mut word = RawWord::default();
        self.nested(|parser| {
            while parser.peek().is_some() {
                parser.quoted_piece(&mut word, words::Quoting::HereDocument);
            }
        });
        word
    }

    /// A parser for text that the shell reads a second time. Its errors do not stop this one.
    fn reread<'b>(&'b mut self, text: &'b str) -> Parser<'b> {
        let text = if self.shared.budget.spend_work(text.len()) { text } else { "" };
        Parser::new(text, self.depth, self.dialect, self.shared)
    }

    /// Every cycle of the grammar passes through here.
    fn nested<T: Default>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        if !self.shared.budget.allows_depth(self.depth) {
            self.stop();
            return T::default();
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    fn accepts_bashism(&mut self) -> bool {
        self.shared.saw_bashism = true;
        self.dialect == Dialect::Bash
    }

    fn doubt(&mut self, reason: impl Into<String>) {
        // This dialect is a second reading of what may well be meant for bash.
        if self.dialect != Dialect::Posix && !self.shared.is_guessing {
            self.shared.budget.report(Problem::Syntax(reason.into()));
        }
    }

    fn fail(&mut self, reason: impl Into<String>) {
        self.doubt(reason);
        self.stop();
    }

    fn fail_unexpected(&mut self) {
        let rest = self.rest().lines().next().unwrap_or_default();
        match rest.chars().take(20).collect::<String>().trim_end() {
            "" => self.fail("a command is incomplete"),
            found => self.fail(format!("`{found}` is not expected there")),
        }
    }

    fn fail_missing(&mut self, closer: &str) {
        match self.peek() {
            None if closer == "`" => self.fail("a backtick is missing"),
            None => self.fail(format!("a `{closer}` is missing")),
            Some(_) => self.fail_unexpected(),
        }
    }

    fn expect(&mut self, closer: &str) {
        if !self.eat(closer) {
            self.fail_missing(closer);
        }
    }

    fn stop(&mut self) {
        self.has_failed = true;
        self.at = self.text.len();
    }
}

pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// Splits a variable's name, which may be empty, off the start of the text.
pub fn split_name(text: &str) -> (&str, &str) {
    let starts_with_digit = text.starts_with(|first: char| first.is_ascii_digit());
    text.split_at(if starts_with_digit { 0 } else { text.bytes().take_while(|&b| is_name_byte(b)).count() })
}
