//! What a verdict costs.

use std::fs;
use std::process::Command;

use crate::fixture::Fixture;
use crate::rules::with_rules;
use crate::timing::{compare, time, time_alone};

const CHECK_PAIRS: usize = 2000;
const HOOK_PAIRS: usize = 1000;
const LINE: &str =
    "(cd crates && cargo test --workspace 2>&1 | tail -n 20) && git commit -am 'Fix the parser'";

pub fn measure(fixture: &Fixture) {
    with_rules(fixture, || measure_verdicts(fixture));
}

fn measure_verdicts(fixture: &Fixture) {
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
    compare("installed hook, over /bin/true", HOOK_PAIRS, contenders, |command| {
        time_alone(command.stdin(fs::File::open(&payload).unwrap()))
    });

    let [mut long, mut short] =
        [120_000, 12_000].map(|bytes| own(&["check", "--", &format!("{LINE}\n").repeat(bytes / LINE.len())]));
    compare("check of 120 kB, over 12 kB", 100, [&mut long, &mut short], time);
}
