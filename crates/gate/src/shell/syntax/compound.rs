//! Commands that hold other commands.

use super::words::Quoting;
use super::{Node, Parser, RawWord};

const ARITHMETIC_TESTS: &[&str] = &["-eq", "-ne", "-lt", "-le", "-gt", "-ge", "-v"];

impl Parser<'_> {
    pub(super) fn compound(&mut self) -> Option<Node> {
        let mut nodes = Vec::new();
        match self.keyword() {
            Some("{") => self.enclosed_list("{", "}", &mut nodes),
            Some("if") => self.conditional(&mut nodes),
            Some(keyword @ ("while" | "until")) => {
                self.eat(keyword);
                nodes.push(self.list());
                self.enclosed_list("do", "done", &mut nodes);
            }
            Some(keyword @ ("for" | "select")) => self.for_loop(keyword, &mut nodes),
            Some("case") => self.case(&mut nodes),
            // With a CR it is a program's name to bash, and the next line is a command.
            Some("[[") if !self.sees("[[\r") && self.accepts_bashism() => self.test(&mut nodes),
            None if self.sees("(") => self.parenthesized(&mut nodes),
            _ => return None,
        }
        let mut redirections = Vec::new();
        self.skip_blanks();
        while self.redirection(&mut redirections) {
            self.skip_blanks();
        }
        let body = Node::Sequence(nodes);
        Some(if redirections.is_empty() { body } else { Node::Redirected(Box::new(body), redirections) })
    }

    fn enclosed_list(&mut self, opener: &str, closer: &str, nodes: &mut Vec<Node>) {
        self.expect_keyword(opener);
        nodes.push(self.list());
        self.expect_keyword(closer);
    }

    fn parenthesized(&mut self, nodes: &mut Vec<Node>) {
        if self.sees("((") && self.accepts_bashism() && self.double_parentheses(nodes) {
            return;
        }
        self.eat("(");
        nodes.push(Node::Subshell(Box::new(self.list())));
        self.expect(")");
    }

    fn conditional(&mut self, nodes: &mut Vec<Node>) {
        self.eat("if");
        loop {
            nodes.push(self.list());
            self.expect_keyword("then");
            nodes.push(self.list());
            if !self.eat_bare_word("elif") {
                break;
            }
        }
        if self.eat_bare_word("else") {
            nodes.push(self.list());
        }
        self.expect_keyword("fi");
    }

    fn for_loop(&mut self, keyword: &str, nodes: &mut Vec<Node>) {
        self.eat(keyword);
        self.skip_blanks();
        if !(self.sees("((") && self.double_parentheses(nodes)) {
            let name = self.required_word().unquoted();
            self.skip_lines();
            if self.eat_bare_word("in") {
                self.skip_blanks();
                let mut words = Vec::new();
                while self.sees_word() {
                    words.push(self.word());
                    self.skip_blanks();
                }
                nodes.push(Node::Items { words, of_loop: name.clone(), depth: self.depth });
            }
            nodes.push(Node::Sets(name));
        }
        self.skip_blanks();
        self.eat(";");
        self.skip_lines();
        match self.keyword() {
            Some("{") => self.enclosed_list("{", "}", nodes),
            _ => self.enclosed_list("do", "done", nodes),
        }
    }

    fn case(&mut self, nodes: &mut Vec<Node>) {
        self.eat("case");
        nodes.extend(self.required_word().effects);
        self.skip_lines();
        self.expect_keyword("in");
        self.skip_lines();
        while self.peek().is_some() && !self.sees_bare_word("esac") {
            self.eat("(");
            loop {
                nodes.extend(self.required_word().effects);
                self.skip_blanks();
                if !self.eat("|") {
                    break;
                }
            }
            self.expect(")");
            nodes.push(self.list());
            if !(self.eat(";;&") || self.eat(";;") || self.eat(";&")) {
                break;
            }
            self.skip_lines();
        }
        self.expect_keyword("esac");
    }

    fn test(&mut self, nodes: &mut Vec<Node>) {
        self.eat("[[");
        let mut words: Vec<RawWord> = Vec::new();
        loop {
            self.skip_lines();
            if self.eat_bare_word("]]") {
                break;
            } else if words.last().and_then(RawWord::as_bare) == Some("=~") {
                words.push(self.regular_expression());
            } else if self.sees_word() {
                words.push(self.word());
            } else if !["&&", "||", "(", ")", "<", ">"].iter().any(|operator| self.eat(operator)) {
                self.fail_missing("]]");
                break;
            }
        }
        if words.iter().filter_map(RawWord::as_bare).any(|word| ARITHMETIC_TESTS.contains(&word)) {
            nodes.extend(words.into_iter().map(|word| Node::Evaluates { word, depth: self.depth }));
        } else {
            nodes.extend(words.into_iter().flat_map(|word| word.effects));
        }
    }

    fn regular_expression(&mut self) -> RawWord {
        let mut word = RawWord::default();
        loop {
            if self.eat("(") {
                self.skip_enclosed(b')', Quoting::None, &mut word.effects);
                self.expect(")");
            } else if self.sees_word() {
                self.continue_word(&mut word);
            } else if !self.eat("|") {
                word.pieces.clear();
                return word;
            }
        }
    }

    pub(super) fn function(&mut self) -> Node {
        self.eat("function");
        let name = self.required_word();
        self.eat_empty_parentheses();
        self.function_body(&name)
    }

    pub(super) fn eat_empty_parentheses(&mut self) -> bool {
        self.skip_blanks();
        let start = self.at;
        if self.eat("(") {
            self.skip_blanks();
            if self.eat(")") {
                return true;
            }
        }
        self.at = start;
        false
    }

    pub(super) fn function_body(&mut self, name: &RawWord) -> Node {
        self.skip_lines();
        // Bash wants a compound command, while dash and zsh take any.
        let body = self.compound().or_else(|| self.nested(|parser| Some(parser.command())));
        let body = Box::new(Node::Sequence(body.into_iter().collect()));
        Node::Function { name: name.unquoted().unwrap_or_default(), body }
    }

    pub(super) fn coprocess(&mut self) -> Node {
        self.eat("coproc");
        self.skip_blanks();
        if let Some(body) = self.compound() {
            return Node::Consumer(Box::new(body));
        }
        let start = self.at;
        let name = self.take_name();
        if !self.sees_word() {
            self.skip_blanks();
            if let Some(body) = self.compound() {
                return Node::Sequence(vec![Node::Sets(Some(name)), Node::Consumer(Box::new(body))]);
            }
        }
        self.at = start;
        Node::Consumer(Box::new(self.simple()))
    }
}
