//! Nothing here is timed: at these sizes, a parser that is not linear would not finish.

use pinfold_gate::shell::{Line, MOST_BYTES, MOST_DEPTH, Problem, parse};

use crate::invariants::assert_well_formed;
use crate::notation::command;

const NESTINGS: &[(&str, &str)] = &[
    ("( ", " )"),
    ("{ ", "; }"),
    ("a $(", ")"),
    ("a \"$(", ")\""),
    ("a <(", ")"),
    ("a >$(", ")"),
    ("x=($(", "))"),
    ("x[$(", ")]=1"),
    ("a ${x[$(", ")]}"),
    ("a \"${x:-$(", ")}\""),
    ("a $(( $(", ") ))"),
    ("[[ $(", ") ]]"),
    ("if ", "; then a; fi"),
    ("while a; do a | ", "; done >f"),
    ("case x in x) ", ";; esac"),
    ("f() ", ""),
    ("coproc { ", "; }"),
    ("eval ", ""),
    ("env ", ""),
    ("sudo ", ""),
    ("watch ", ""),
    ("git bisect run ", ""),
];

fn parse_on_a_small_stack(text: String) -> Line {
    let thread = std::thread::Builder::new().stack_size(2 << 20).spawn(move || parse(&text));
    let line = thread.unwrap().join().unwrap();
    assert_well_formed(&line);
    line
}

fn nest((opener, closer): (&str, &str), depth: usize, inside: &str) -> String {
    [&opener.repeat(depth), inside, &closer.repeat(depth)].concat()
}

fn finds_push(line: &Line) -> bool {
    line.commands.iter().any(|it| it.words.len() == 2 && command(it) == "git push")
}

#[test]
fn a_pipeline_of_a_megabyte_is_read_to_its_end() {
    let stages = (MOST_BYTES - "git push".len()) / "a|".len();
    let line = parse_on_a_small_stack("a|".repeat(stages) + "git push");
    assert_eq!((line.commands.len(), &line.problem), (stages + 1, &None));
    assert!(finds_push(&line));
}

#[test]
fn a_longer_line_is_too_long_and_its_start_still_counts() {
    let line = parse_on_a_small_stack(format!("git push;a {}", "é".repeat(MOST_BYTES)));
    assert_eq!(line.problem, Some(Problem::TooLong));
    assert!(finds_push(&line));
}

#[test]
fn at_every_depth_a_command_is_found_or_the_line_is_too_deep() {
    for &nesting in NESTINGS {
        for depth in 1..=MOST_DEPTH + 2 {
            let line = parse_on_a_small_stack(nest(nesting, depth, "git push"));
            match line.problem {
                None => assert!(finds_push(&line) && depth <= MOST_DEPTH, "{nesting:?} {depth}"),
                Some(problem) => {
                    assert_eq!(problem, Problem::TooDeep, "{nesting:?} {depth}");
                    assert!(depth >= MOST_DEPTH / 2, "{nesting:?} {depth}");
                }
            }
        }
    }
}

#[test]
fn ten_thousand_levels_are_a_problem() {
    let more =
        [("$((", ") )"), ("(", ") "), ("${x[", "]}"), ("a{b,", "}"), ("env -S ", ""), ("find -exec ", "")];
    for &nesting in NESTINGS.iter().chain(&more) {
        let line = parse_on_a_small_stack(format!("git push; {}", nest(nesting, 10_000, "a")));
        assert!(matches!(line.problem, Some(Problem::TooDeep | Problem::TooLong)), "{nesting:?}");
        assert!(finds_push(&line), "{nesting:?}");
    }
}

#[test]
fn ten_thousand_touching_parentheses_are_arithmetic() {
    let line = parse_on_a_small_stack(nest(("(", ")"), 10_000, "$(git push)"));
    assert!(line.problem.is_none() && finds_push(&line));
}

#[test]
fn depth_adds_up_through_here_documents() {
    for (opener, closer) in [("a <<E#", "$(\n#\n)"), ("sh <<E#", "#")] {
        let mut text = String::from("a");
        for level in 0..MOST_DEPTH {
            let command = nest(("{ ", "; }"), MOST_DEPTH / 2, &opener.replace('#', &level.to_string()));
            text = format!("{command}\n{}\nE{level}", closer.replace('#', &text));
        }
        assert_eq!(parse_on_a_small_stack(text).problem, Some(Problem::TooDeep), "{opener}");
    }
}

#[test]
fn what_multiplies_is_too_long() {
    let bombs = [
        "{a,b}".repeat(100),
        "a {1..9223372036854775807}".into(),
        "a {1..999}{1..999}{1..999}".into(),
        "a {1..9999};".repeat(10_000),
        format!("a {{1..9999}}'{}'", "b".repeat(100_000)),
        format!("a {},}}", "{".repeat(500_000)),
        nest(("$((", ") )"), 25, "a"),
        nest(("eval {,}", ""), 1, &nest(("'eval '{,}", ""), 40, "a")),
        format!("printf '{}%s' {} | sh", "a".repeat(100_000), "b ".repeat(100_000)),
        format!("{{ {} }} <<< '{}'", "sh;".repeat(10_000), "a".repeat(500_000)),
        format!("$(a {}\n{})", "<<E ".repeat(100_000), "E".repeat(500_000)),
    ];
    for bomb in bombs {
        let start: String = bomb.chars().take(40).collect();
        let line = parse_on_a_small_stack(bomb);
        assert!(line.problem.is_some(), "{start}");
        assert!(line.commands.iter().map(|it| it.words.len()).sum::<usize>() <= MOST_BYTES, "{start}");
    }
}

#[test]
fn long_runs_of_one_thing_are_read_to_their_end() {
    let runs = [
        ("", "a <<E\n$x\nE\n", "a"),
        ("", "! ", "a"),
        ("", "a && ", "a"),
        ("", "x=1 ", ""),
        ("a ", "\\\n", ""),
        ("a ", "[", ""),
        ("a ", "[[:a", ""),
        ("a ", "*", ""),
        ("a ", "''", ""),
        ("a ", "$x", ""),
        ("a ", "`b`", ""),
        ("a ", "1", ""),
        ("a ", ">f ", ""),
        ("x=", "~:", ""),
        ("((", "x=", "1))"),
        ("if a; then b; ", "elif a; then b; ", "fi"),
        ("env ", "-u x ", "a"),
        ("git ", "-c a=b ", "a"),
        ("find ", "-exec a {} + ", ""),
        ("declare ", "-x ", &"x ".repeat(50_000)),
    ];
    for (start, unit, end) in runs {
        let line =
            parse_on_a_small_stack(format!("{start}{}{end}\ngit push", unit.repeat(200_000 / unit.len())));
        assert!(line.problem.is_none() && finds_push(&line), "{unit:?}: {:?}", line.problem);
    }
}

#[test]
fn many_here_documents_on_one_line_each_get_their_body() {
    let line = parse_on_a_small_stack(format!(
        "a {}\n{}git push",
        "<<E ".repeat(50_000),
        "$(b)\nE\n".repeat(50_000)
    ));
    assert_eq!((line.commands.len(), &line.problem), (50_002, &None));
}
