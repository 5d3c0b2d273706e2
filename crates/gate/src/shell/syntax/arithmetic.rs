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
