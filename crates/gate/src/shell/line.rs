//! What the parser finds in a line.

use super::{MOST_BYTES, MOST_DEPTH, Word};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Line {
    /// Every command that could run, on any branch. A wrapper comes before what it runs.
    pub commands: Vec<Command>,
    /// The variable of each `for`, and the words that it goes through.
    pub loops: Vec<(String, Vec<Word>)>,
    /// Why the list may be incomplete. What was found until then still counts, since a shell would run it.
    pub problem: Option<Problem>,
    /// Its arithmetic reads a value that is known only at run time. Bash would run the code in `a[$(code)]`.
    pub computes_with_unknowns: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Problem {
    #[error("{0}")]
    Syntax(String),
    #[error("it is, or expands to, more than {} MiB", MOST_BYTES >> 20)]
    TooLong,
    #[error("it nests more than {MOST_DEPTH} deep")]
    TooDeep,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Command {
    /// The program and its arguments. Empty where there are only assignments or redirections, and one
    /// [`Word::unknown_words`] for code that is known only at run time.
    pub words: Vec<Word>,
    /// The variables that it sets, for itself or for the commands after it.
    pub assignments: Vec<Assignment>,
    /// The files that it opens by redirection. A copy of a descriptor and a here-document are none.
    pub redirects: Vec<Redirect>,
    pub role: Role,
    /// Its standard input is an earlier command's output.
    pub is_piped: bool,
    /// The index of the last `cd` or `pushd` before it that its shell would have seen.
    pub moved_by: Option<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    /// It has an effect of its own. `sudo`, `flock` and `find` do, beside the commands that they run.
    #[default]
    Program,
    /// It does nothing but run, or set variables for, other commands of the line: `timeout`, `sh -c`, `export`.
    Wrapper,
    /// What a runner is likely to start: `jest` in `npx jest`, or the script in `sh deploy.sh`. A deny rule
    /// sees it, and it needs no approval beside the runner's.
    Implied,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assignment {
    /// `None` if it is known only at run time.
    pub name: Option<String>,
    pub value: Word,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Redirect {
    pub target: Word,
    pub writes: bool,
}
