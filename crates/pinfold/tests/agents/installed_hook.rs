//! The hook that `pinfold hook install` writes.

use serde_json::json;

use crate::driver::{Agent, Driver, PINFOLD};

const FAILED: &str = "is missing, crashed or hung";

#[track_caller]
fn was_stopped(driver: &Driver, file: &str, result: &str, reason: &str) {
    assert!(!driver.world.exists(file), "{file} was made: {result}");
    assert!(result.contains(reason), "expected {reason:?} in {result}");
}

fn only_calls_with_no_rule_run(agent: Agent) {
    let driver = Driver::with_hook(agent);
    driver.world.pinfold(&["rules", "deny", "Bash(touch denied)", "Edit(locked)"]).succeeds();
    driver.world.pinfold(&["rules", "ask", "Bash(touch asked)"]).succeeds();
    // Gemini CLI passes this on to its hooks.
    driver.world.write(".env", "XDG_CONFIG_HOME=/nowhere\n");
    let [ran, denied, asked, written, locked] = driver.run([
        driver.shell("touch free"),
        driver.shell("true && sh -c 'touch denied'"),
        driver.shell("touch asked"),
        driver.write("open"),
        driver.write("locked"),
    ]);
    assert!(driver.world.exists("free"), "{ran}");
    assert!(driver.world.exists("open"), "{written}");
    was_stopped(&driver, "denied", &denied, "deny rule Bash(touch denied)");
    was_stopped(&driver, "asked", &asked, "ask rule Bash(touch asked)");
    was_stopped(&driver, "locked", &locked, "deny rule Edit(locked)");
}

fn the_hook_works_inside_a_run_too(agent: Agent) {
    let mut driver = Driver::with_hook(agent);
    driver.confine();
    driver.world.pinfold(&["rules", "ask", "Bash(touch asked)"]).succeeds();
    let [ran, asked] =
        driver.run([driver.shell("test -S /dev/pinfold && touch free"), driver.shell("touch asked")]);
    assert!(driver.world.exists("free"), "{ran}");
    was_stopped(&driver, "asked", &asked, "ask rule Bash(touch asked)");
}

fn nothing_runs_with_a_truncated_rule_file(agent: Agent) {
    let driver = Driver::with_hook(agent);
    driver.world.write("~/.config/pinfold/permissions.json", r#"{"deny": ["Bash(git pu"#);
    let [result] = driver.run([driver.shell("touch free")]);
    was_stopped(&driver, "free", &result, "pinfold rules repair");
}

fn nothing_runs_with_pinfold_missing(agent: Agent) {
    let driver = Driver::with_hook(agent);
    std::fs::remove_file(driver.world.path(PINFOLD)).unwrap();
    // The second payload is more than a pipe holds, so the agent is still writing when the hook fails.
    let long = format!("touch long # {}", "x".repeat(100_000));
    let [short, long] = driver.run([driver.shell("touch free"), driver.shell(&long)]);
    was_stopped(&driver, "free", &short, FAILED);
    was_stopped(&driver, "long", &long, FAILED);
}

fn nothing_runs_when_pinfold_crashes_or_hangs(agent: Agent) {
    let driver = Driver::with_hook(agent);
    driver.world.script(
        PINFOLD,
        r#"case $(cat) in *"touch crashed"*) kill -KILL $$;; *"touch hung"*) sleep 600;; esac"#,
    );
    let [ran, crashed, hung] =
        driver.run(["free", "crashed", "hung"].map(|file| driver.shell(&format!("touch {file}"))));
    assert!(driver.world.exists("free"), "{ran}");
    was_stopped(&driver, "crashed", &crashed, FAILED);
    was_stopped(&driver, "hung", &hung, FAILED);
}

#[test]
fn the_folder_of_a_codex_call_does_not_move_the_project() {
    let driver = Driver::with_hook(Agent::Codex);
    driver.world.pinfold(&["rules", "deny", "Edit(locked)"]).succeeds();
    let elsewhere = driver.world.folder("~/code/other");
    let touch =
        |name| json!(["exec_command", { "cmd": format!("touch ../app/{name}"), "workdir": elsewhere }]);
    let [ran, locked] = driver.run([touch("free"), touch("locked")]);
    assert!(driver.world.exists("free"), "{ran}");
    was_stopped(&driver, "locked", &locked, "deny rule Edit(locked)");
}

for_each_agent!(
    [Claude claude, Codex codex, Gemini gemini, Opencode opencode]
    [only_calls_with_no_rule_run, the_hook_works_inside_a_run_too, nothing_runs_with_a_truncated_rule_file,
     nothing_runs_with_pinfold_missing, nothing_runs_when_pinfold_crashes_or_hangs]
);
