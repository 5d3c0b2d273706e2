//! Words and their quoting.

use super::{Dialect, Node, Parser, RawWord};
use crate::shell::{Part, braces};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Quoting {
    None,
    Double,
    HereDocument,
    Arithmetic,
}

impl<'a> Parser<'a> {
    pub(super) fn word(&mut self) -> RawWord {
        let mut word = RawWord::default();
        self.continue_word(&mut word);
        word
    }

    pub(super) fn required_word(&mut self) -> RawWord {
        self.skip_blanks();
        if !self.sees_word() {
            self.fail_unexpected();
        }
        self.word()
    }

    pub(super) fn continue_word(&mut self, word: &mut RawWord) {
        while self.sees_word() {
            match self.peek() {
                Some(b'?' | b'*' | b'+' | b'@' | b'!') if self.peek_second() == Some(b'(') => {
                    self.extended_glob(word);
                }
                _ => self.unquoted_piece(word),
            }
        }
    }

    fn extended_glob(&mut self, word: &mut RawWord) {
        let start = self.at;
        let operator = self.take_character();
        // A function's name may end in such a character.
        if self.sees("()") {
            return word.push_bare(operator);
        }
        self.eat("(");
        self.skip_enclosed(b')', Quoting::None, &mut word.effects);
        self.expect(")");
        match &self.text[start..self.at] {
            pattern if pattern.contains(['$', '`']) => word.push_unknown(true),
            pattern => word.push_expansion(Part::Glob(pattern.into())),
        }
    }

    fn unquoted_piece(&mut self, word: &mut RawWord) {
        match self.peek() {
            Some(b'\\') => {
                self.at += 1;
                // Whether it is text or joins the next line depends on how the shell is given the line.
                if self.rest().is_empty() {
                    self.doubt("it ends in a backslash");
                }
                word.push_quoted(self.take_character());
            }
            Some(b'\'') => word.push_quoted(self.single_quoted()),
            Some(b'"') => self.double_quoted(word),
            Some(b'`') => self.backticks(word, Quoting::None),
            Some(b'$') => self.dollar(word, Quoting::None),
            Some(b'{') if !self.sees("{}") && !self.accepts_bashism() => {
                word.push_quoted(self.take_character())
            }
            Some(direction @ (b'<' | b'>')) if self.sees_process_substitution() => {
                self.at += 1;
                let body = self.substitution();
                word.effects.push(if direction == b'<' {
                    Node::Subshell(body)
                } else {
                    Node::Consumer(body)
                });
                word.push_unknown(false);
            }
            _ => word.push_bare(self.take_plain_text()),
        }
    }

    fn single_quoted(&mut self) -> &'a str {
        self.eat("'");
        let rest = self.rest();
        let text = &rest[..rest.find('\'').unwrap_or(rest.len())];
        self.at += text.len();
        self.expect("'");
        text
    }

    pub(super) fn double_quoted(&mut self, word: &mut RawWord) {
        self.eat("\"");
        if self.sees("\"") {
            word.push_quoted("");
        }
        while self.peek().is_some_and(|byte| byte != b'"') {
            self.quoted_piece(word, Quoting::Double);
        }
        self.expect("\"");
    }

    pub(super) fn quoted_piece(&mut self, word: &mut RawWord, quoting: Quoting) {
        match self.peek() {
            Some(b'\\') => {
                self.at += 1;
                let escaped = self.take_character();
                if !is_escapable(escaped, quoting) {
                    word.push_quoted("\\");
                }
                word.push_quoted(escaped);
            }
            Some(b'`') => self.backticks(word, quoting),
            Some(b'$') => self.dollar(word, quoting),
            _ => word.push_quoted(self.take_plain_text()),
        }
    }

    fn backticks(&mut self, word: &mut RawWord, quoting: Quoting) {
        self.eat("`");
        let start = self.at;
        let mut code = String::new();
        while self.peek().is_some_and(|byte| byte != b'`') {
            if self.eat("\\") {
                let escaped = self.take_character();
                if !is_escapable(escaped, quoting) {
                    code.push('\\');
                }
                code.push_str(escaped);
            } else {
                code.push_str(self.take_plain_text());
            }
        }
        if quoting == Quoting::Double && braces::may_expand_in_nested_quotes(&self.text[start..self.at]) {
            word.effects.push(Node::UnknownCode);
        }
        self.expect("`");
        word.effects.push(Node::Subshell(Box::new(self.reread(&code).script())));
        word.push_unknown(quoting == Quoting::None);
    }

    /// Reads `(list)`.
    pub(super) fn substitution(&mut self) -> Box<Node> {
        self.eat("(");
        let outer_documents = std::mem::take(&mut self.unread_documents);
        let was_in_substitution = std::mem::replace(&mut self.is_in_substitution, true);
        let body = Box::new(self.list());
        self.expect(")");
        self.is_in_substitution = was_in_substitution;
        if !std::mem::replace(&mut self.unread_documents, outer_documents).is_empty() {
            self.doubt("a here-document has no closing line inside its `$(...)`");
        }
        body
    }

    /// Moves up to the closer, through text that matters only for what its expansions do.
    pub(super) fn skip_enclosed(&mut self, closer: u8, quoting: Quoting, effects: &mut Vec<Node>) {
        self.skip_until(closer, closer, quoting, effects);
    }

    /// As [`Self::skip_enclosed`], but `limit` stops it too.
    pub(super) fn skip_until(&mut self, closer: u8, limit: u8, quoting: Quoting, effects: &mut Vec<Node>) {
        let opener = match closer {
            b')' => Some(b'('),
            b']' => Some(b'['),
            _ => None,
        };
        let mut inside = RawWord::default();
        self.nested(|parser| {
            let mut open = 0_usize;
            while let Some(byte) = parser.peek() {
                if byte == closer && open > 0 {
                    open -= 1;
                } else if byte == closer || byte == limit {
                    return;
                } else if Some(byte) == opener {
                    open += 1;
                }
                parser.enclosed_piece(byte, &mut inside, quoting);
            }
        });
        if quoting == Quoting::Arithmetic {
            self.shared.computes_with_unknowns |= inside.reads_a_value();
            super::arithmetic::add_assignments(&mut inside);
        }
        effects.append(&mut inside.effects);
    }

    fn enclosed_piece(&mut self, first: u8, word: &mut RawWord, quoting: Quoting) {
        // Here single quotes hide a closer from bash, yet what is between them is expanded.
        let text = match first {
            _ if quoting == Quoting::None => return self.unquoted_piece(word),
            b'"' => return self.double_quoted(word),
            b'\'' if self.accepts_bashism() => self.single_quoted().into(),
            b'$' if self.sees("$'") && self.dialect == Dialect::Bash => self.ansi_c_quoted(),
            _ => return self.quoted_piece(word, quoting),
        };
        word.effects.append(&mut self.reread(&text).expanded_text().effects);
    }
}

fn is_escapable(character: &str, quoting: Quoting) -> bool {
    matches!(character, "$" | "`" | "\\") || character == "\"" && quoting == Quoting::Double
}
