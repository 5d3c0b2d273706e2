//! Real bash runs generated lines, and the parser must have found all that ran.

mod bash;
mod generator;

use pinfold_gate::shell::{Line, Part, Role, Word, parse};

use self::bash::Bash;
use self::generator::{Generator, MENTIONED};
use crate::notation::commands;

/// Comes before each word, where words are joined.
const SEPARATOR: u8 = 0x1f;

#[derive(Debug, Default)]
struct Tally {
    lines: usize,
    /// With no problem, and with every program's name known.
    resolved_lines: usize,
    commands_run: usize,
    commands_run_by_resolved_lines: usize,
}

impl Tally {
    fn check(&mut self, bash: &Bash, text: &str) -> Line {
        let (line, trace) = (parse(text), bash.run(text));
        let is_unknown = |words: &[Word]| words.first().is_some_and(|program| program.text().is_none());
        self.lines += 1;
        self.commands_run += trace.commands.len();
        if line.problem.is_some() || line.commands.iter().any(|command| is_unknown(&command.words)) {
            return line;
        }
        self.resolved_lines += 1;
        self.commands_run_by_resolved_lines += trace.commands.len();
        let missed = |what: &[u8]| {
            let what = String::from_utf8_lossy(what).replace(char::from(SEPARATOR), "|");
            format!("missed {what:?} in\n{text}\nfound {}", commands(&line))
        };
        for ran in &trace.commands {
            assert!(line.commands.iter().any(|command| could_become(&command.words, ran)), "{}", missed(ran));
        }
        for file in &trace.files {
            let mut written = line.commands.iter().flat_map(|it| &it.redirects).filter(|it| it.writes);
            assert!(
                written.any(|it| could_become(std::slice::from_ref(&it.target), file)),
                "{}",
                missed(file)
            );
        }
        line
    }
}

fn could_become(words: &[Word], joined: &[u8]) -> bool {
    // Whether the words so far can become each start of `joined`.
    let mut reached = vec![false; joined.len() + 1];
    reached[0] = true;
    let read = |reached: &mut [bool], text: &[u8]| {
        for end in (0..reached.len()).rev() {
            reached[end] = joined[..end].ends_with(text) && reached[end - text.len()];
        }
    };
    for word in words {
        let may_vanish = word.splits() && !word.parts.iter().any(|part| matches!(part, Part::Text(_)));
        if !may_vanish {
            read(&mut reached, &[SEPARATOR]);
        }
        for part in &word.parts {
            match part {
                Part::Text(text) => read(&mut reached, text.as_bytes()),
                _ => {
                    let spans_words = word.splits() || matches!(part, Part::Glob(_));
                    for (at, &byte) in joined.iter().enumerate() {
                        reached[at + 1] |= reached[at] && (spans_words || byte != SEPARATOR);
                    }
                }
            }
        }
    }
    reached[joined.len()]
}

#[test]
fn the_comparison_tells_commands_apart() {
    let fits = |line: &str, joined: &str| {
        could_become(&parse(line).commands[0].words, joined.replace('|', "\x1f").as_bytes())
    };
    assert!(fits("a b", "|a|b") && fits("a $x c", "|a|c") && fits("a b\"$x\"", "|a|bc"));
    assert!(!fits("a b", "|a|b|c") && !fits("a 'b c'", "|a|b|c") && !fits("a \"$x\"", "|a|b|c"));
}

#[test]
fn bash_runs_nothing_that_was_not_found() {
    let (bash, mut tally) = (Bash::with_stubs(), Tally::default());
    for seed in 0..500 {
        let text = Generator::new(seed).line();
        let line = tally.check(&bash, &text);
        // What is a mention to bash may be a command to dash, whose reading is implied.
        let certain = line.commands.iter().filter(|command| command.role != Role::Implied);
        let mut programs = certain.filter_map(|command| command.words.first()?.text());
        assert!(!programs.any(|program| program == MENTIONED), "took a mention for a command in\n{text}");
    }
    println!("{tally:?}");
    assert!(tally.resolved_lines * 10 > tally.lines * 8, "{tally:?}");
    assert!(tally.commands_run_by_resolved_lines > tally.lines * 2, "{tally:?}");
}

#[test]
fn nor_when_the_line_is_damaged() {
    let (bash, mut tally) = (Bash::with_stubs(), Tally::default());
    for seed in 0..800 {
        tally.check(&bash, &Generator::new(seed).damaged_line());
    }
    println!("{tally:?}");
    assert!(tally.resolved_lines * 3 > tally.lines, "{tally:?}");
    assert!(tally.commands_run_by_resolved_lines * 2 > tally.lines, "{tally:?}");
}
