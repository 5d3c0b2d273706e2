//! `pinfold check`: its modes, its output, and bad input.

use serde_json::json;

use crate::kit::{PUSH, assert_reason};
use crate::support::World;

#[test]
fn the_answer_names_the_rule_and_the_danger() {
    let world = World::new();
    world.rules(&["Bash(make)"], &["Bash(git commit)"], &[PUSH]);
    for (line, verdict, rule, danger) in [
        ("ls", "safe", None, None),
        ("make", "safe", Some("Bash(make)"), None),
        ("git commit", "confirm", Some("Bash(git commit)"), None),
        ("git push -f", "deny", Some(PUSH), Some("force-push")),
    ] {
        let answer = world.check(&[], line);
        let reason = answer["reason"].as_str().unwrap();
        assert_eq!(answer, json!({ "verdict": verdict, "reason": reason, "rule": rule, "danger": danger }));
        let text = world.pinfold(&["check", "--", line]);
        assert!(text.is_quiet().stdout.starts_with(&format!("{verdict}: {reason}")), "{text:?}");
    }
}

#[test]
fn auto_approve_lifts_neither_a_rule_nor_plan_mode() {
    let world = World::new();
    world.rules(&[], &["Bash(git commit)"], &[PUSH]);
    world.judges(&[], "confirm", &["make"]);
    world.pinfold(&["config", "set", "auto_approve", "true"]).succeeds();
    world.judges(&[], "safe", &["make"]).judges(&[], "deny", &["git push"]);
    world.judges(&[], "confirm", &["git commit", "echo 'never closed"]);
    assert_reason(&world.check(&["--plan"], "make"), "deny", "approves the plan first");
    world.pinfold(&["config", "set", "plan_mode", "true"]).succeeds();
    assert_reason(&world.check(&["--yes"], "make"), "deny", "pinfold config set plan_mode false");
    world.judges(&[], "safe", &["ls"]).judges(&[], "deny", &["git commit"]);
}

#[test]
fn a_first_run_has_no_rules_and_writes_only_the_log() {
    let world = World::new();
    world.judges(&[], "safe", &["ls"]).judges(&[], "confirm", &["git push"]);
    assert_eq!(world.saved(), json!({ "allow": [], "ask": [], "deny": [] }));
    world.outside("cd ~ && find . ! -type d").prints("./.local/state/pinfold/log.jsonl");
}

#[test]
fn a_call_that_is_not_understood_is_denied() {
    let world = World::new();
    let deep = format!("{{\"a\":{}", "[".repeat(10_000));
    let calls: [&[&str]; 7] = [
        &[],
        &["--what", "--", "ls"],
        &["--tool", "Bash", "--args", "{"],
        &["--tool", "Bash", "--args", "[]"],
        &["--tool", "Bash", "--args", "{}"],
        &["--tool", "Read", "--args", &deep],
        &["--", "sh", "-c", "git push"],
    ];
    for call in calls {
        world.pinfold(&[&["check", "--yes"], call].concat()).exits(2);
    }
    world.pinfold(&["check", "--", "git", "log", "--format=short"]).succeeds();
}

#[test]
fn a_line_past_the_limits_is_never_safe() {
    let world = World::new();
    let nested = |depth| format!("{}ls{}", "$(echo ".repeat(depth), ")".repeat(depth));
    world.judges(&["--yes"], "safe", &[&nested(10), &vec!["ls"; 20_000].join(" | ")]);
    assert_reason(&world.check(&["--yes"], &nested(10_000)), "confirm", "deep");
    assert_ne!(world.check(&["--yes"], &format!("echo {}", "{a,b}".repeat(60)))["verdict"], "safe");
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let world = World::new();
    world.rules(&[], &[], &[PUSH]);
    for line in ["git push \x1b]0;x\x07\u{9b}2J\u{202e}", "$'a\\e[2J\\nb'", "echo > $'\\e[2J'", "fi \x1b[2J"]
    {
        let outcome = world.pinfold(&["check", "--", line]);
        let text = outcome.stdout.strip_suffix('\n').unwrap();
        assert!(!text.contains(|c: char| c.is_control() || c == '\u{202e}'), "{outcome:?}");
    }
}
