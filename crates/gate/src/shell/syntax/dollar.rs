//! Everything that starts with `$`.

use super::words::Quoting;
use super::{Node, Parser, RawWord, is_name_byte};
use crate::shell::escapes::{self, Escapes};
use crate::shell::{Part, braces};

impl Parser<'_> {
    pub(super) fn dollar(&mut self, word: &mut RawWord, quoting: Quoting) {
        let splits = quoting == Quoting::None;
        if splits && self.sees("$'") && self.accepts_bashism() {
            return word.push_quoted(&self.ansi_c_quoted());
        }
        self.eat("$");
        match self.peek() {
            Some(b'"') if splits && self.accepts_bashism() => self.double_quoted(word),
            Some(b'(') if self.sees("((") && self.arithmetic_expansion(&mut word.effects) => {
                word.push_unknown(false);
            }
            Some(b'(') => {
                let output = if self.sees("(pwd)") {
                    Part::Variable { name: "PWD".into(), splits }
                } else {
                    Part::Unknown { splits: splits && !self.sees("(nproc)") }
                };
                word.effects.push(Node::Subshell(self.substitution()));
                word.push_expansion(output);
            }
            Some(b'[') if self.accepts_bashism() => {
                self.at += 1;
                self.skip_enclosed(b']', Quoting::Arithmetic, &mut word.effects);
                self.expect("]");
                word.push_unknown(false);
            }
            Some(b'{') => {
                self.at += 1;
                let part = self.braced_parameter(quoting, &mut word.effects);
                self.expect("}");
                word.push_expansion(part);
            }
            Some(special @ (b'0'..=b'9' | b'@' | b'*' | b'-' | b'#' | b'?' | b'$' | b'!')) => {
                self.at += 1;
                let is_number = b"#?$!".contains(&special);
                word.push_unknown(special == b'@' || splits && !is_number);
            }
            Some(byte) if is_name_byte(byte) => {
                word.push_expansion(Part::Variable { name: self.take_name(), splits });
            }
            _ if splits => word.push_bare("$"),
            _ => word.push_quoted("$"),
        }
    }

    pub(super) fn ansi_c_quoted(&mut self) -> String {
        self.eat("$'");
        let start = self.at;
        while !self.rest().is_empty() && !self.rest().starts_with('\'') {
            if self.take_character() == "\\" {
                self.take_character();
            }
        }
        let text = escapes::decode(&self.text[start..self.at], Escapes::AnsiC);
        self.expect("'");
        text
    }

    /// Reads what is between `${` and `}`.
    fn braced_parameter(&mut self, quoting: Quoting, effects: &mut Vec<Node>) -> Part {
        let mut splits = quoting == Quoting::None;
        // Bash 5.3 and ksh run `${ list; }` and `${| list; }`.
        if self.eat("|") || matches!(self.peek(), Some(b' ' | b'\t' | b'\n')) {
            effects.push(self.list());
            return Part::Unknown { splits };
        }
        let is_length = !self.sees("#}") && self.eat("#");
        let is_indirect = !self.sees("!}") && self.eat("!");
        let name = self.take_while(is_name_byte);
        if name.is_empty() {
            splits |= self.sees("@");
            let is_special = ["@", "*", "-", "#", "?", "!"].iter().any(|special| self.eat(special));
            if !(is_special || is_length || is_indirect || self.eat_process_id()) {
                self.doubt("a `${...}` names no variable");
            }
        }
        let is_variable = name.starts_with(|first: char| !first.is_ascii_digit());
        if self.sees("}") && is_variable && !is_length && !is_indirect {
            return Part::Variable { name, splits };
        }
        if self.eat("[") {
            splits |= self.sees("@");
            self.skip_until(b']', b'}', Quoting::Arithmetic, effects);
            self.eat("]");
        }
        if self.sees("=") || self.sees(":=") {
            effects.push(Node::Sets((!is_indirect).then_some(name)));
        } else if self.sees("@P") {
            // A prompt's expansion runs the substitutions in the value.
            effects.push(Node::UnknownCode);
        }
        let start = self.at;
        let operand_quoting = self.operand_quoting(quoting);
        self.skip_enclosed(b'}', operand_quoting, effects);
        // Even in quotes, `${x:-$@}` is many words, and `${!x}` may name an array.
        let operand = &self.text[start..self.at];
        if quoting == Quoting::Double && braces::may_expand_in_nested_quotes(operand) {
            effects.push(Node::UnknownCode);
        }
        splits |= is_indirect || ["$@", "${@", "[@]"].iter().any(|many| operand.contains(many));
        Part::Unknown { splits: splits && !is_length }
    }

    fn eat_process_id(&mut self) -> bool {
        !matches!(self.peek_second(), Some(b'(' | b'{' | b'[' | b'\'')) && self.eat("$")
    }

    fn operand_quoting(&mut self, outer: Quoting) -> Quoting {
        match (self.peek(), self.peek_second()) {
            (Some(b'#' | b'%' | b'/' | b'^' | b','), _) => Quoting::None,
            (Some(b':'), second) if !matches!(second, Some(b'-' | b'=' | b'+' | b'?')) => Quoting::Arithmetic,
            _ if outer == Quoting::None => Quoting::None,
            // As there, backticks keep the backslash before a double quote.
            _ => Quoting::HereDocument,
        }
    }
}
