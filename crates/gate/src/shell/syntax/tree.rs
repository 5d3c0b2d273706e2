//! A line's structure, reduced to what decides which commands run, in which shell and with which input.

use crate::shell::Part;

pub enum Node {
    Simple(Box<Simple>),
    /// Lists, branches and loops alike, since any of their commands could run.
    Sequence(Vec<Node>),
    Pipeline(Vec<Node>),
    Subshell(Box<Node>),
    /// `>(...)` and a coprocess: a subshell that reads what other commands write.
    Consumer(Box<Node>),
    Redirected(Box<Node>, Vec<Redirection>),
    Function {
        name: String,
        body: Box<Node>,
    },
    /// A variable is set to a value that is known only at run time.
    Sets(Option<String>),
    /// Bash may evaluate the word as arithmetic, and so run what its subscripts hold.
    Evaluates {
        word: RawWord,
        depth: usize,
    },
    /// Items of an array or a loop: expanded like arguments, and then stored.
    Items {
        words: Vec<RawWord>,
        of_loop: Option<String>,
        depth: usize,
    },
    UnknownCode,
}

#[derive(Default)]
pub struct Simple {
    pub assignments: Vec<RawAssignment>,
    pub words: Vec<RawWord>,
    pub redirections: Vec<Redirection>,
    pub depth: usize,
}

pub struct RawAssignment {
    pub name: String,
    pub value: RawWord,
}

pub struct Redirection {
    pub is_standard_input: bool,
    pub target: Target,
}

pub enum Target {
    File {
        name: RawWord,
        writes: bool,
    },
    /// `<(...)` or `>(...)`, with nothing around it.
    Process(RawWord),
    Descriptor(RawWord),
    HereString(RawWord),
    /// An index, because the body is read after the rest of its line.
    HereDocument(usize),
}

#[derive(Default)]
pub struct RawWord {
    pub pieces: Vec<Piece>,
    /// What expanding it runs or sets.
    pub effects: Vec<Node>,
}

#[derive(Clone)]
pub enum Piece {
    /// Braces, tildes and globs in it are still to be expanded.
    Bare(String),
    Quoted(String),
    Expansion(Part),
}

impl RawWord {
    pub fn bare(text: &str) -> Self {
        Self { pieces: vec![Piece::Bare(text.into())], effects: Vec::new() }
    }

    pub fn push_bare(&mut self, text: &str) {
        match self.pieces.last_mut() {
            Some(Piece::Bare(last)) => last.push_str(text),
            _ => push_sparingly(&mut self.pieces, Piece::Bare(text.into())),
        }
    }

    pub fn push_quoted(&mut self, text: &str) {
        match self.pieces.last_mut() {
            Some(Piece::Quoted(last)) => last.push_str(text),
            _ => push_sparingly(&mut self.pieces, Piece::Quoted(text.into())),
        }
    }

    pub fn push_expansion(&mut self, part: Part) {
        push_sparingly(&mut self.pieces, Piece::Expansion(part));
    }

    pub fn push_unknown(&mut self, splits: bool) {
        self.push_expansion(Part::Unknown { splits });
    }

    pub fn as_bare(&self) -> Option<&str> {
        match self.pieces.as_slice() {
            [Piece::Bare(text)] => Some(text),
            _ => None,
        }
    }

    /// The word without its quotes, if nothing in it is expanded.
    pub fn unquoted(&self) -> Option<String> {
        let texts = self.pieces.iter().map(|piece| match piece {
            Piece::Bare(text) | Piece::Quoted(text) => Some(text.as_str()),
            Piece::Expansion(_) => None,
        });
        texts.collect()
    }
}

impl Node {
    pub fn sequence(nodes: Vec<Node>) -> Self {
        <[Node; 1]>::try_from(nodes).map_or_else(Node::Sequence, |[only]| only)
    }
}

/// Most of these lists hold one item, for which `push` would make room for four.
pub fn push_sparingly<T>(list: &mut Vec<T>, item: T) {
    if list.is_empty() {
        list.reserve_exact(1);
    }
    list.push(item);
}
