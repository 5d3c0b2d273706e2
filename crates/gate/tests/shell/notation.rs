//! A short way to write what the parser should find.
//!
//! Commands are joined by ` ; `. A wrapper is in `[...]`, and an implied command in `(...)`. `?` is unknown text, and
//! `??` unknown text that splits, as `$X` and `$$X` are for a variable. A glob is in `<...>`.

use pinfold_gate::shell::{Command, Line, Part, Role, Word, parse};

pub fn word(word: &Word) -> String {
    let part = |part: &Part| match part {
        Part::Text(text) if text.contains([' ', '\n', '\t', '\r', '?', '$', ';']) => format!("'{text}'"),
        Part::Text(text) => text.clone(),
        Part::Variable { name, splits } => format!("{}{name}", if *splits { "$$" } else { "$" }),
        Part::Glob(glob) => format!("<{glob}>"),
        Part::Unknown { splits } => if *splits { "??" } else { "?" }.into(),
    };
    if word.parts.is_empty() { "''".into() } else { word.parts.iter().map(part).collect() }
}

pub fn command(command: &Command) -> String {
    let assignments = command
        .assignments
        .iter()
        .map(|set| format!("{}:={}", set.name.as_deref().unwrap_or("?"), word(&set.value)));
    let redirects = command
        .redirects
        .iter()
        .map(|it| format!("{} {}", if it.writes { ">" } else { "<" }, word(&it.target)));
    let text =
        assignments.chain(command.words.iter().map(word)).chain(redirects).collect::<Vec<_>>().join(" ");
    match command.role {
        Role::Program => text,
        Role::Wrapper => format!("[{text}]"),
        Role::Implied => format!("({text})"),
    }
}

pub fn commands(line: &Line) -> String {
    line.commands.iter().map(command).collect::<Vec<_>>().join(" ; ")
}

/// Each line has no problem, and `describe` gives the text beside it.
#[track_caller]
pub fn assert_described(table: &[(&str, &str)], describe: impl Fn(&Line) -> String) {
    let mismatch = |&(text, expected): &(&str, &str)| {
        let line = parse(text);
        let found = describe(&line);
        (found != expected || line.problem.is_some()).then(|| {
            format!("{text:?}\n  expected {expected}\n     found {found}\n   problem {:?}\n", line.problem)
        })
    };
    let mismatches: String = table.iter().filter_map(mismatch).collect();
    assert!(mismatches.is_empty(), "\n{mismatches}");
}

#[track_caller]
pub fn assert_finds(table: &[(&str, &str)]) {
    assert_described(table, commands);
}
