//! Redirections and here-documents.

use super::{Node, Parser, Piece, RawWord, Redirection, Target, push_sparingly};

/// An operator comes before those that it starts with.
const OPERATORS: &[&str] = &["<<<", "<<-", "<<", "<&", "<>", "<", ">>", ">&", ">|", ">", "&>>", "&>"];

pub struct UnreadDocument {
    index: usize,
    depth: usize,
    delimiter: String,
    is_quoted: bool,
    strips_tabs: bool,
}

impl Parser<'_> {
    pub(super) fn redirection(&mut self, redirections: &mut Vec<Redirection>) -> bool {
        let start = self.at;
        let descriptor = self.descriptor();
        let Some(operator) = self.redirection_operator(descriptor.is_empty()) else {
            self.at = start;
            return false;
        };
        self.skip_blanks();
        let word_start = self.at;
        let is_process = self.sees_process_substitution();
        // Bash reads the dash as a token, so that what touches it is the next word.
        let closes = operator.ends_with('&') && self.eat("-");
        let mut word = if closes { RawWord::bare("-") } else { self.required_word() };
        if let Some(name) = descriptor.strip_prefix('{') {
            word.effects.push(Node::Sets(Some(name.into())));
        }
        // Bash expands the word of `>&` a second time if it is no number.
        if operator == ">&" && matches!(descriptor.trim_start_matches('0'), "" | "1") && !is_inert(&word) {
            word.effects.push(Node::UnknownCode);
        }
        let target = match operator {
            "<<<" => Target::HereString(word),
            "<<" | "<<-" => self.announce_here_document(&word, word_start, operator == "<<-"),
            "<&" => Target::Descriptor(word),
            ">&" if names_descriptor(&word) => Target::Descriptor(word),
            _ if is_process && word.pieces.len() == 1 => Target::Process(word),
            _ => Target::File { name: word, writes: operator != "<" },
        };
        let is_standard_input = match descriptor.as_str() {
            "" => operator.starts_with('<'),
            number => number.bytes().all(|digit| digit == b'0'),
        };
        push_sparingly(redirections, Redirection { is_standard_input, target });
        true
    }

    /// A number, or `{name` for `{name}`.
    fn descriptor(&mut self) -> String {
        let start = self.at;
        if self.eat("{") {
            let name = self.take_name();
            if !name.is_empty() && self.eat("}") {
                return format!("{{{name}");
            }
            self.at = start;
        }
        self.take_while(|byte| byte.is_ascii_digit())
    }

    fn redirection_operator(&mut self, stands_alone: bool) -> Option<&'static str> {
        let starts = match self.peek()? {
            b'<' | b'>' => !self.sees_process_substitution(),
            b'&' => stands_alone && self.sees("&>") && self.accepts_bashism(),
            _ => false,
        };
        OPERATORS.iter().copied().find(|operator| starts && self.eat(operator))
    }

    fn announce_here_document(&mut self, word: &RawWord, start: usize, strips_tabs: bool) -> Target {
        let mut delimiter = word.unquoted().unwrap_or_else(|| {
            self.doubt("a here-document's delimiter looks like an expansion");
            self.text[start..self.at].replace(['"', '\'', '\\'], "")
        });
        // Bash wants the CR on the closing line too.
        if self.sees("\r") {
            delimiter.push('\r');
        }
        let is_quoted = word.pieces.iter().any(|piece| matches!(piece, Piece::Quoted(_)));
        let index = self.shared.here_documents.len();
        self.shared.here_documents.push(RawWord::default());
        self.unread_documents.push(UnreadDocument {
            index,
            depth: self.depth,
            delimiter,
            is_quoted,
            strips_tabs,
        });
        Target::HereDocument(index)
    }

    pub(super) fn read_here_documents(&mut self) {
        for document in std::mem::take(&mut self.unread_documents) {
            let body = self.here_document_body(&document);
            self.shared.here_documents[document.index] = if document.is_quoted {
                RawWord { pieces: vec![Piece::Quoted(body)], effects: Vec::new() }
            } else {
                // Its commands nest in the one that it feeds, however much has closed since.
                Parser { depth: document.depth, ..self.reread(&body) }.expanded_text()
            };
        }
    }

    fn here_document_body(&mut self, document: &UnreadDocument) -> String {
        let mut body = String::new();
        let mut whole_line = String::new();
        while !self.rest().is_empty() {
            let start = self.at;
            self.take_line(!document.is_quoted, &mut whole_line);
            let line = if document.strips_tabs { whole_line.trim_start_matches('\t') } else { &whole_line };
            if line == document.delimiter || whole_line == document.delimiter {
                return body;
            }
            // Bash also ends it at `EOF)`, and even at `EOF and (more)`, where other shells read on.
            if let Some(after) = line.strip_prefix(&document.delimiter)
                && self.is_in_substitution
                && after.contains(')')
            {
                let before = &whole_line[..whole_line.len() - after.len()];
                self.at = start;
                if !self.shared.budget.spend_work(whole_line.len()) {
                    self.stop();
                } else if !self.eat(before) || !after.trim_start().starts_with(')') {
                    self.doubt("shells differ on where a here-document ends");
                }
                return body;
            }
            body.push_str(line);
            body.push('\n');
        }
        self.doubt("a here-document has no closing line");
        body
    }

    fn take_line(&mut self, joins_continued: bool, line: &mut String) {
        line.clear();
        loop {
            let rest = self.rest();
            let Some((text, _)) = rest.split_once('\n') else {
                self.at = self.text.len();
                return line.push_str(rest);
            };
            self.at += text.len() + 1;
            line.push_str(text);
            if !joins_continued || text.bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 0 {
                return;
            }
            line.pop();
        }
    }
}

fn is_inert(word: &RawWord) -> bool {
    word.unquoted().is_some_and(|text| !text.contains(['$', '`', '(', '\'', '"', '\\', '*', '?', '[']))
}

fn names_descriptor(word: &RawWord) -> bool {
    word.unquoted().is_some_and(|text| {
        !text.is_empty() && text.strip_suffix('-').unwrap_or(&text).bytes().all(|byte| byte.is_ascii_digit())
    })
}
