//! `pinfold rules import`

use serde_json::json;

use crate::kit::PUSH;
use crate::support::{RULES, World};

#[test]
fn an_apodex_file_loads_as_it_is_and_imports_once() {
    let world = World::new();
    let text =
        r#"{"allow": ["Bash(npm test)", "write_file"], "deny": ["Bash(git push)", "run_python_code"]}"#;
    world.write(RULES, text);
    let loaded = world.saved();
    world.rules(&[], &[], &[PUSH]);
    world.write("apodex.json", format!("\u{feff}{text}\r\n"));
    world.pinfold(&["rules", "import", "apodex.json"]).prints("rules found: 4, new: 3, left out: 0");
    world.pinfold(&["rules", "import", "apodex.json"]).prints("rules found: 4, new: 0, left out: 0");
    assert_eq!(world.saved(), loaded);
    world.judges(&[], "safe", &["npm test -- --bail"]);
}

#[test]
fn an_import_from_claude_code_never_widens_an_allow() {
    let world = World::new();
    let allow =
        ["Bash(npm test)", "Bash(cargo build:*)", "Bash(make *)", "bash", "Edit(/docs/**)", "Skill(pdf)"];
    let permissions =
        json!({ "allow": allow, "ask": ["Bash(make install)"], "deny": [PUSH], "defaultMode": "plan" });
    world.write(".claude/settings.json", json!({ "model": "x", "permissions": permissions }).to_string());
    let outcome = world.pinfold(&["rules", "import", ".claude/settings.json"]);
    outcome.prints("rules found: 6, new: 6, left out: 2").says("`bash`").says("`Skill(pdf)`");
    world.judges(&[], "safe", &["npm test", "cargo build --release", "make all"]);
    world.judges(&[], "confirm", &["npm test -- -u", "make install", "touch x"]);
    world.judges(&["--yes"], "deny", &["git push origin"]).judges_paths(&[], "Edit", "safe", &["docs/a"]);

    let mut world = world;
    world.move_to("~/code/other").judges_paths(&[], "Edit", "confirm", &["docs/a"]);
}

#[test]
fn an_import_that_could_lose_a_deny_changes_nothing() {
    let world = World::new();
    for (text, naming) in [
        (r#"{"permissions": {"allow": ["Read"], "deny": ["Bash(git push"]}}"#, "bad rule"),
        (r#"{"permissions": {"allow": ["Read"], "Deny": ["Bash"]}}"#, "unknown key `Deny`"),
        (r#"{"permissions": {"deny": ["Bash"], "deny": []}}"#, "repeated key"),
        (r#"{"permissions": {"allow": ["Read"]}, "deny": ["Bash"]}"#, "both"),
        (r#"{"permissions": {"allow": ["Read"], "de"#, "ends too early"),
        (r#"{"model": "x"}"#, "holds no rules"),
        ("", "empty"),
    ] {
        world.write("settings.json", text);
        world.pinfold(&["rules", "import", "settings.json"]).exits(1).says("settings.json").says(naming);
    }
    world.pinfold(&["rules", "import", "missing.json"]).exits(1).says("no such file");
    assert!(!world.exists(RULES));
}
