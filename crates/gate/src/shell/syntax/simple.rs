//! Simple commands, and the assignments in them.

use super::cursor::is_metacharacter;
use super::tree::RawAssignment;
use super::words::Quoting;
use super::{Node, Parser, Piece, RawWord, Simple, push_sparingly, split_name};
use crate::shell::Part;

impl Parser<'_> {
    pub(super) fn simple(&mut self) -> Node {
        let mut simple = Box::new(Simple { depth: self.depth, ..Simple::default() });
        let start = self.at;
        loop {
            self.skip_blanks();
            if self.redirection(&mut simple.redirections) {
                continue;
            }
            if !self.sees_word() {
                break;
            }
            if simple.words.is_empty() {
                self.assignment_or_program(&mut simple);
            } else {
                simple.words.push(self.argument());
            }
        }
        if self.at == start {
            self.fail_unexpected();
            return Node::Sequence(Vec::new());
        }
        match simple.words.as_slice() {
            [name]
                if simple.assignments.is_empty()
                    && simple.redirections.is_empty()
                    && self.eat_empty_parentheses() =>
            {
                self.function_body(name)
            }
            _ => Node::Simple(simple),
        }
    }

    fn assignment_or_program(&mut self, simple: &mut Simple) {
        let mut word = RawWord::default();
        let name = self.take_name();
        if name.is_empty() {
            return push_sparingly(&mut simple.words, self.word());
        }
        let start = self.at;
        let has_subscript = self.sees("[") && self.accepts_bashism();
        if has_subscript {
            self.subscript(&mut word.effects);
        }
        let subscript = &self.text[start..self.at];
        let appends = self.eat("+=");
        let assigns = appends || self.eat("=");
        // Whether bash looks for the closing bracket depends on the tokens before it.
        if subscript.bytes().any(is_metacharacter) && !(assigns && simple.redirections.is_empty()) {
            self.doubt("a `[` in a command's name has no `]` in the same word");
        }
        if !assigns {
            word.push_bare(&name);
            if has_subscript {
                word.push_expansion(Part::Glob(subscript.into()));
            }
            self.continue_word(&mut word);
            return push_sparingly(&mut simple.words, word);
        }
        if appends {
            word.push_expansion(Part::Variable { name: name.clone(), splits: false });
        }
        if self.sees("(") {
            self.array(&mut word);
        }
        self.continue_word(&mut word);
        push_sparingly(&mut simple.assignments, RawAssignment { name, value: word });
    }

    /// `declare` and its like take arrays.
    fn argument(&mut self) -> RawWord {
        let mut word = self.word();
        let opens_array = |text| matches!(split_name(text), (name, "=" | "+=") if !name.is_empty());
        if self.sees("(") && matches!(word.pieces.as_slice(), [Piece::Bare(text)] if opens_array(text)) {
            self.array(&mut word);
            self.continue_word(&mut word);
        }
        word
    }

    fn subscript(&mut self, effects: &mut Vec<Node>) {
        self.eat("[");
        self.skip_enclosed(b']', Quoting::Arithmetic, effects);
        self.expect("]");
    }

    fn array(&mut self, value: &mut RawWord) {
        self.eat("(");
        self.skip_lines();
        while self.sees_word() {
            let mut word = RawWord::default();
            if self.sees("[") {
                self.subscript(&mut word.effects);
            }
            self.continue_word(&mut word);
            value.effects.push(Node::Items { words: vec![word], of_loop: None, depth: self.depth });
            self.skip_lines();
        }
        self.expect(")");
        value.push_unknown(false);
    }
}
