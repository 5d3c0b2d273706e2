//! Finds every command that a shell line would run.

mod line;
mod word;

pub use line::{Assignment, Command, Line, Problem, Redirect, Role};
pub use word::{Part, Word};

pub const MOST_BYTES: usize = 1 << 20;
pub const MOST_DEPTH: usize = 64;

/// Git's options before the subcommand that take the next word as their value.
pub const GIT_VALUED_OPTIONS: &[&str] = &[
    "-C",
    "-c",
    "--git-dir",
    "--work-tree",
    "--namespace",
    "--config-env",
    "--attr-source",
    "--super-prefix",
];

pub fn parse(_line: &str) -> Line {
    Line { commands: Vec::new(), problem: Some(Problem::Syntax("the parser is missing".into())) }
}
