//! Arithmetic, as far as it runs commands or sets variables.

use super::words::Quoting;
use super::{Node, Parser, Piece, RawWord, is_name_byte};

impl Parser<'_> {
    /// Reads `((...))`. Stays in place if the parentheses close apart, since they are then two subshells.
    pub(super) fn double_parentheses(&mut self, effects: &mut Vec<Node>) -> bool {
        let start = self.at;
        let mut found = Vec::new();
        self.eat("((");
        self.skip_enclosed(b')', Quoting::Arithmetic, &mut found);
        self.expect(")");
        if !self.eat(")") && !self.has_failed {
            if self.shared.budget.spend_work(self.at - start) {
                self.at = start;
                return false;
            }
            self.stop();
        }
        effects.append(&mut found);
        true
    }

    /// Reads the `((...))` after a `$`. Stays in place if it may be a command substitution.
    pub(super) fn arithmetic_expansion(&mut self, effects: &mut Vec<Node>) -> bool {
        let start = self.at;
        if !self.double_parentheses(effects) {
            return false;
        }
        let text = &self.text[start..self.at];
        if self.has_failed || is_plainly_balanced(text) || !self.shared.budget.spend_work(text.len()) {
            return true;
        }
        self.at = start;
        false
    }
}

/// When bash expands `$((...))` it counts the parentheses again, blind to here-documents, comments and `case`, and
/// runs the text as commands if they do not pair up.
fn is_plainly_balanced(text: &str) -> bool {
    let (mut open, mut quote) = (0_usize, None);
    let mut bytes = text.bytes();
    while let Some(byte) = bytes.next() {
        match (byte, quote) {
            _ if quote == Some(byte) => quote = None,
            (b'\\', None | Some(b'"')) => _ = bytes.next(),
            (b'\'' | b'"', None) => quote = Some(byte),
            (b'(', None) => open += 1,
            (b')', None) if open <= 2 => break,
            (b')', None) => open -= 1,
            _ => {}
        }
    }
    // Bash drops the `(` before a pattern first.
    let has_case = text.contains("case") && text.contains("esac");
    bytes.eq(*b")") && !has_case
}

impl RawWord {
    /// Whether, as arithmetic, it holds a variable's name or an expansion.
    pub fn reads_a_value(&self) -> bool {
        self.unquoted().is_none_or(|text| text.contains(|c: char| c.is_ascii_alphabetic() || c == '_'))
    }
}

pub fn add_assignments(expression: &mut RawWord) {
    for piece in &expression.pieces {
        let Piece::Quoted(text) = piece else { continue };
        for (at, _) in text.match_indices('=').filter(|(at, _)| !text[at + 1..].starts_with('=')) {
            let before = &text[..at];
            let before = before.strip_suffix("<<").or(before.strip_suffix(">>")).unwrap_or(before);
            let before = before.trim_end_matches(['+', '-', '*', '/', '%', '&', '|', '^']).trim_end();
            let length = before.bytes().rev().take_while(|&byte| is_name_byte(byte)).count();
            if length > 0 {
                expression.effects.push(Node::Sets(Some(before[before.len() - length..].into())));
            } else if before.is_empty() {
                expression.effects.push(Node::Sets(None));
            }
        }
    }
}
