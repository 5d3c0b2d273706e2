//! Finds every command that a shell line would run.
//!
//! `syntax` reads text into a tree. `walk` lists the tree's commands, and asks `runs` what each starts in turn.

mod braces;
mod budget;
mod escapes;
mod expand;
mod line;
mod output;
mod runs;
mod syntax;
mod walk;
mod word;

pub use line::{Assignment, Command, Line, Problem, Redirect, Role};
pub(crate) use runs::scripts;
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

pub fn parse(line: &str) -> Line {
    let mut budget = budget::Budget::new();
    if !budget.spend_bytes(line.len()) {
        budget.spend_bytes(MOST_BYTES);
    }
    let end = (0..=MOST_BYTES).rev().map(|end| end.min(line.len())).find(|&end| line.is_char_boundary(end));
    let line = &line[..end.unwrap_or(0)];
    if line.contains('\0') {
        // Bash drops it from a script, and an argument ends at it.
        budget.report(Problem::Syntax("it has a NUL character".into()));
        return walk::commands(&line.replace('\0', ""), budget);
    }
    walk::commands(line, budget)
}
