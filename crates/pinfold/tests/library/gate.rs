//! `Gate`

use std::io::ErrorKind;

use pinfold::Verdict::{Confirm, Deny, Safe};

use crate::support::{RULES, World};

#[test]
fn a_decision_has_the_verdict_the_rule_and_the_danger() {
    let world = World::new();
    world.rules(&["Bash(make)"], &["Bash(git commit)"], &["Bash(git push)"]);
    let gate = world.gate();
    for (line, verdict, rule, danger) in [
        ("ls", Safe, None, None),
        ("make", Safe, Some("Bash(make)"), None),
        ("git commit", Confirm, Some("Bash(git commit)"), None),
        ("git push -f", Deny, Some("Bash(git push)"), Some("force-push")),
        ("--yes", Confirm, None, None),
    ] {
        let got = gate.check_line(line).unwrap();
        assert_eq!((got.verdict, got.rule.as_deref(), got.danger.as_deref()), (verdict, rule, danger));
        assert_eq!(got.reason, world.pinfold(&["check", "--json", "--", line]).json()["reason"]);
    }
}

#[test]
fn a_tool_call_is_judged_where_it_would_be_made() {
    let world = World::new();
    world.rules(&[], &[], &["Read(~/code/app/keys/**)"]);
    let (mut gate, call) = (world.gate(), r#"{"file_path": "one"}"#);
    assert_eq!(gate.check_tool("Read", call).unwrap().verdict, Safe);
    assert_eq!(gate.check_tool("--yes", call).unwrap().verdict, Confirm);
    assert_eq!(gate.check_tool("Read", "--yes").unwrap().verdict, Deny);
    assert_eq!(gate.current_dir(world.folder("keys")).check_tool("Read", call).unwrap().verdict, Deny);
}

#[test]
fn the_modes_move_the_verdict() {
    let world = World::new();
    assert_eq!(world.gate().check_line("make").unwrap().verdict, Confirm);
    assert_eq!(world.gate().auto_approve().check_line("make").unwrap().verdict, Safe);
    assert_eq!(world.gate().auto_approve().plan_mode().check_line("make").unwrap().verdict, Deny);
}

#[test]
fn rules_that_are_damaged_later_deny() {
    let world = World::new();
    let gate = world.gate();
    assert_eq!(gate.check_line("ls").unwrap().verdict, Safe);
    world.write(RULES, "{");
    let decision = gate.check_line("ls").unwrap();
    assert!(decision.verdict == Deny && decision.reason.contains("permissions.json"), "{decision:?}");
}

#[test]
fn a_line_that_cannot_be_passed_is_an_error() {
    let world = World::new();
    assert_eq!(world.gate().check_line("ls\0; git push").unwrap_err().kind(), ErrorKind::InvalidInput);
    let error = world.gate().check_line(&"ls;".repeat(1 << 20)).unwrap_err();
    assert!(error.to_string().contains("too long"), "{error}");
}

#[test]
fn only_a_whole_answer_that_the_status_confirms_is_a_verdict() {
    let world = World::new();
    let ask = |body: &str| world.gate().binary(world.script("~/stand-in", body)).check_line("ls");
    let safe = r#"echo '{"verdict": "safe", "reason": "r", "rule": null, "danger": null, "newer": 1}'"#;
    assert_eq!(ask(safe).unwrap().verdict, Safe);
    for body in [
        "true".into(),
        "echo safe".into(),
        format!("{safe}; exit 1"),
        format!("{safe}; kill -9 $$"),
        format!("{safe}; {safe}"),
        format!("{safe} | head -c 30"),
        safe.replace("safe", "fine"),
        safe.replace(r#""r""#, "null"),
        safe.replace(r#""rule": null"#, r#""rule": 1"#),
    ] {
        assert_eq!(ask(&body).unwrap_err().kind(), ErrorKind::InvalidData, "{body}");
    }
    assert!(ask("echo why >&2; exit 2").unwrap_err().to_string().contains("why"));
}
