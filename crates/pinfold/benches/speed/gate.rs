//! What the rules cost: in a verdict, in a launch, and at each exec.

use std::fs;
use std::process::Command;

use crate::fixture::Fixture;
use crate::timing::{compare, time, time_alone};

const CHECK_PAIRS: usize = 2000;
const LAUNCH_PAIRS: usize = 1000;
const LINE: &str =
    "(cd crates && cargo test --workspace 2>&1 | tail -n 20) && git commit -am 'Fix the parser'";

/// 200 rules of every kind. The last denies a program, if `with_exec_check`.
fn save_rules(fixture: &Fixture, with_exec_check: bool) {
    let numbered = |count: usize, form: &str| -> Vec<_> {
        (0..count).map(|number| form.replace('#', &number.to_string())).collect()
    };
    let own = ["Bash(cargo test *)", "Bash(git commit *)", "Edit(src/**)"].map(String::from).to_vec();
    let allow = [
        numbered(117, "Bash(tool-# build --release *)"),
        numbered(20, "WebFetch(domain:*.site-#.test)"),
        numbered(10, "mcp__server-#__query"),
        own,
    ];
    let ask = [numbered(20, "Bash(git verb-# *)"), numbered(10, "Edit(config/*.#.toml)")];
    let last = if with_exec_check { "Bash(git push)" } else { "run_python_code" };
    let deny = [numbered(19, "Read(**/secret-#*)"), vec![last.into()]];
    let rules = serde_json::json!({ "allow": allow.concat(), "ask": ask.concat(), "deny": deny.concat() });
    fs::create_dir_all(fixture.rules_file().parent().unwrap()).unwrap();
    fs::write(fixture.rules_file(), format!("{rules:#}")).unwrap();
}

pub fn measure(fixture: &Fixture) {
    save_rules(fixture, true);
    let own = |words: &[&str]| {
        let mut command = fixture.pinfold_itself();
        command.args(words).current_dir(&fixture.repository);
        command
    };
    let over_true = |name: &str, mut command: Command| {
        compare(name, CHECK_PAIRS, [&mut command, &mut fixture.command(&["/bin/true"])], time);
    };
    over_true("check of a line, over /bin/true", own(&["check", "--", LINE]));
    let edit = r#"{"file_path": "src/main.rs", "old_string": "a", "new_string": "b"}"#;
    over_true("check of an edit, over /bin/true", own(&["check", "--tool", "Edit", "--args", edit]));

    assert!(own(&["hook", "install", "claude"]).status().unwrap().success());
    let settings = fs::read(fixture.home.join(".claude/settings.json")).unwrap();
    let settings: serde_json::Value = serde_json::from_slice(&settings).unwrap();
    let installed = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap();
    let payload = fixture.home.join("payload");
    let call = serde_json::json!({ "tool_name": "Bash", "tool_input": { "command": LINE }, "cwd": fixture.repository });
    fs::write(&payload, call.to_string()).unwrap();
    let contenders =
        [&mut fixture.command(&["/bin/sh", "-c", installed]), &mut fixture.command(&["/bin/true"])];
    compare("installed hook, over /bin/true", LAUNCH_PAIRS, contenders, |command| {
        time_alone(command.stdin(fs::File::open(&payload).unwrap()))
    });

    let [mut long, mut short] =
        [120_000, 12_000].map(|bytes| own(&["check", "--", &format!("{LINE}\n").repeat(bytes / LINE.len())]));
    compare("check of 120 kB, over 12 kB", 100, [&mut long, &mut short], time);

    let contenders = [&mut own(&["run", "--", "/bin/true"]), &mut fixture.bwrap(&fixture.repository)];
    compare("launch in a repository with rules, over bwrap", LAUNCH_PAIRS, contenders, time_alone);

    let script = "i=0; while [ $((i += 1)) -le 300 ]; do /bin/true; done";
    over_unchecked(fixture, "300 programs, over no exec check", 60, &["sh", "-c", script], time);
}

/// Compares a run that has the check at each exec with one that does not.
pub fn over_unchecked(
    fixture: &Fixture,
    name: &str,
    pairs: usize,
    words: &[&str],
    measure: impl Fn(&mut Command) -> f64,
) {
    let [mut checked, mut unchecked] = [true, false].map(|is_checked| (is_checked, fixture.pinfold(words)));
    compare(name, pairs, [&mut checked, &mut unchecked], |(is_checked, command)| {
        save_rules(fixture, *is_checked);
        measure(command)
    });
    fs::remove_file(fixture.rules_file()).unwrap();
}
