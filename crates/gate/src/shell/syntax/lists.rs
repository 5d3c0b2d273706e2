//! Lists and pipelines.

use super::{Node, Parser, RawWord, Simple, push_sparingly};

impl Parser<'_> {
    /// Reads up to a token that closes a list, which is the caller's to check.
    pub(super) fn list(&mut self) -> Node {
        Node::sequence(self.nested(Self::list_items))
    }

    fn list_items(&mut self) -> Vec<Node> {
        let mut items = Vec::new();
        loop {
            self.skip_lines();
            if self.sees_end_of_list() {
                return items;
            }
            let item = self.and_or();
            if self.eat("&") {
                items.push(Node::Subshell(Box::new(item)));
                continue;
            }
            push_sparingly(&mut items, item);
            if self.sees_end_of_list() || !(self.eat(";") || self.sees("\n")) {
                return items;
            }
        }
    }

    fn sees_end_of_list(&mut self) -> bool {
        match self.peek() {
            None | Some(b')') => true,
            Some(b';') => matches!(self.peek_second(), Some(b';' | b'&')),
            _ => {
                matches!(self.keyword(), Some("}" | "do" | "done" | "elif" | "else" | "esac" | "fi" | "then"))
            }
        }
    }

    fn and_or(&mut self) -> Node {
        let mut nodes = Vec::new();
        loop {
            self.pipeline(&mut nodes);
            if !(self.eat("&&") || self.eat("||")) {
                return Node::sequence(nodes);
            }
            self.skip_lines();
        }
    }

    fn pipeline(&mut self, nodes: &mut Vec<Node>) {
        let mut has_prefix = false;
        while self.eat_bare_word("!") || self.time_keyword(nodes) {
            has_prefix = true;
            self.skip_blanks();
        }
        if has_prefix && matches!(self.peek(), None | Some(b';' | b'\n' | b')')) {
            return;
        }
        let mut stages = vec![self.command()];
        self.skip_blanks();
        while !self.sees("||") && (self.eat("|&") || self.eat("|")) {
            self.skip_lines();
            stages.push(self.command());
            self.skip_blanks();
        }
        push_sparingly(nodes, <[Node; 1]>::try_from(stages).map_or_else(Node::Pipeline, |[only]| only));
    }

    fn time_keyword(&mut self, nodes: &mut Vec<Node>) -> bool {
        let start = self.at;
        if !self.eat_bare_word("time") {
            return false;
        }
        for option in ["-p", "--"] {
            self.skip_blanks();
            self.eat_bare_word(option);
        }
        self.skip_blanks();
        // Other options are for the program of that name, which a shell without the keyword runs.
        if self.sees("-") {
            self.at = start;
            return false;
        }
        let time = Simple { words: vec![RawWord::bare("time")], depth: self.depth, ..Simple::default() };
        nodes.push(Node::Simple(Box::new(time)));
        true
    }

    pub(super) fn command(&mut self) -> Node {
        if let Some(compound) = self.compound() {
            return compound;
        }
        match self.keyword() {
            Some("function") => self.function(),
            Some("coproc") => self.coprocess(),
            None | Some("time" | "[[") => self.simple(),
            Some(_) => {
                self.fail_unexpected();
                Node::Sequence(Vec::new())
            }
        }
    }
}
