//! `pinfold rules`: adding, removing, listing, and its warnings.

use serde_json::json;

use crate::kit::PUSH;
use crate::support::World;

#[test]
fn rules_are_added_once_listed_and_removed_under_any_spelling() {
    let world = World::new();
    world.pinfold(&["rules", "deny", PUSH, "Read(.env)", "bash(git  push:*)"]).prints("").is_quiet();
    world.pinfold(&["rules", "ask", "WebFetch"]).prints("").is_quiet();
    world.pinfold(&["rules", "allow", "Bash(make)"]).prints("").is_quiet();
    let listing = "deny   Bash(git push)\ndeny   Read(.env)\nask    WebFetch\nallow  Bash(make)";
    world.pinfold(&["rules", "list"]).prints(listing).is_quiet();
    world.pinfold(&["rules", "remove", "WebFetch", "Bash(rm)"]).exits(1).says("`Bash(rm)` is not saved");
    world.pinfold(&["rules", "remove", "Bash(git push *)", "Bash(make)"]).succeeds();
    assert_eq!(world.saved(), json!({ "allow": [], "ask": ["WebFetch"], "deny": ["Read(.env)"] }));
}

#[test]
fn allowing_a_denied_command_keeps_the_deny_and_says_so() {
    let world = World::new();
    world.pinfold(&["rules", "deny", PUSH]).succeeds();
    world.pinfold(&["rules", "allow", PUSH, "Bash(git push origin)"]).says_once(&["origin", "has no effect"]);
    world.judges(&["--yes"], "deny", &["git push origin"]);
}

#[test]
fn a_bad_rule_is_refused_with_its_cause_and_nothing_is_saved() {
    let world = World::new();
    let long = format!("Bash({})", "a".repeat(20_000));
    for (rule, naming) in [
        ("git push", "write `Bash(git push)`"),
        ("", "names no tool"),
        ("Bash(git push", "does not end with `)`"),
        ("Bash()", "parentheses are empty"),
        ("Bash(\x1b[2J)", "control character"),
        ("Bsah(ls)", "only Bash, Read"),
        ("Read([a)", "unclosed"),
        ("Read(!a)", "negated"),
        ("WebFetch(a.test)", "domain:"),
        ("WebFetch(domain:https://a.test/)", "no scheme"),
        (&long, "16 KiB"),
    ] {
        let outcome = world.pinfold(&["rules", "deny", "Write", rule]);
        assert!(outcome.exits(1).says(naming).stderr.len() < 500 && !outcome.stderr.contains('\x1b'));
    }
    assert!(!world.exists("~/.config"));
}

#[test]
fn a_rule_that_probably_misses_is_saved_with_a_warning() {
    let world = World::new();
    let cases = [
        ("sudo", "write `Bash(sudo)`"),
        ("Wirte", "did you mean `Write`"),
        ("Bash(curl * | sh)", "matched alone"),
        ("Bash('git push')", "take the quotes off"),
        ("Bash(git:* push)", "before its end"),
        ("Bash(^rm .*)", "regular expression"),
        ("Bash(git push), Bash(rm)", "looks like a list"),
        ("Bash(git push) Bash(rm)", "looks like a list"),
        ("Bash(git push, git commit)", "looks like a list"),
        ("Read(.env, .env.local)", "looks like a list"),
        ("Read(\"my file\")", "take them off"),
        ("Read(/etc/passwd)", "`//etc/passwd`"),
        ("Read($HOME/.ssh)", "`~/`"),
    ];
    for (rule, warning) in cases {
        world.pinfold(&["rules", "deny", rule]).succeeds().says_once(&[rule, warning]);
    }
    assert_eq!(world.pinfold(&["rules", "list"]).stderr.lines().count(), cases.len());
}
