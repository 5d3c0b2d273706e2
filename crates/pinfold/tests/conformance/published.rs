//! The table in `docs/backends.md` says what runs report.

use std::ops::RangeInclusive;

use serde_json::Value;

use crate::subject::{Subject, is_root, on_each};
use crate::support::World;

const PAGE: &str = include_str!("../../../../docs/backends.md");

struct Row {
    backend: &'static str,
    abis: RangeInclusive<u32>,
    has_listener: bool,
    guarantees: Value,
}

fn rows() -> Vec<Row> {
    let lines = PAGE.lines().skip_while(|line| !line.starts_with("| Backend | Landlock ABI |"));
    let cells =
        |line: &'static str| line.trim_matches('|').split('|').map(|cell| cell.trim_matches([' ', '`', '*']));
    let table: Vec<Vec<_>> =
        lines.take_while(|line| line.starts_with('|')).map(|line| cells(line).collect()).collect();
    let row = |cells: &Vec<&'static str>| {
        let (first, last) = cells[1].split_once(" to ").unwrap_or((cells[1], cells[1]));
        Row {
            backend: cells[0],
            abis: first.parse().unwrap_or(0)..=last.parse().unwrap_or(0),
            has_listener: cells[2] != "no",
            guarantees: table[0].iter().copied().zip(cells.iter().copied()).skip(3).collect(),
        }
    };
    table[2..].iter().map(row).collect()
}

impl Row {
    fn describes(&self, subject: &Subject) -> bool {
        self.backend == subject.backend
            && self.abis.contains(&subject.abi)
            && self.has_listener == subject.has_listener()
    }
}

#[test]
fn each_run_reports_what_its_row_says() {
    on_each(|subject| {
        let world = subject.adopt(World::with_repository());
        world.rules(&[], &[], &["Bash(git push)"]);
        let rows: Vec<_> = rows().into_iter().filter(|row| row.describes(&subject)).collect();
        assert_eq!(rows.len(), 1);
        let plan = world.plan(&[]);
        assert_eq!(plan["backend"], subject.backend);
        let mut expected = rows[0].guarantees.clone();
        // The exception that follows the table.
        if subject.backend == "bubblewrap" && !subject.has_listener() && is_root() {
            expected["writes"] = "partial".into();
        }
        assert_eq!(plan["guarantees"], expected, "{:#}", plan["shortfalls"]);
    });
}

#[test]
fn the_suite_covers_each_row_that_this_machine_can_make() {
    let subjects = crate::subject::all();
    for row in rows() {
        let can_make = |subject: &Subject| subject.backend == row.backend && subject.abi >= *row.abis.start();
        let is_covered = subjects.iter().any(|subject| row.describes(subject));
        assert_eq!(subjects.iter().any(can_make), is_covered, "{} with ABI {:?}", row.backend, row.abis);
    }
}

#[test]
fn a_run_says_each_shortfall_and_strict_refuses_it() {
    on_each(|subject| {
        let world = subject.adopt(World::with_repository());
        world.rules(&[], &[], &["Bash(git push)"]);
        let plan = world.plan(&[]);
        let short = plan["guarantees"].as_object().unwrap().iter().filter(|(_, level)| *level != "enforced");
        let names: Vec<_> = short.map(|(name, _)| name).collect();
        let (plain, strict) = (world.inside("echo ran"), world.inside_with(&["--strict"], "echo ran"));
        for name in &names {
            // A run that needs carve-outs is refused without them, so they matter to no other.
            assert_eq!(plain.prints("ran").stderr.contains(*name), *name != "carve-outs", "{plain:#?}");
            strict.is_refused(name);
        }
        if names.is_empty() {
            plain.prints("ran").is_quiet();
            strict.prints("ran").is_quiet();
        }
    });
}
