//! A conversation goes on wherever it was last held.

use crate::driver::{Agent, Driver};

/// Says `prompt` in a new conversation or in the newest, and returns all that the model was sent.
fn say(driver: &Driver, agent: Agent, resumes: bool, prompt: &str) -> String {
    let (start, resume) = match agent {
        Agent::Claude => ("-p", "--continue -p"),
        Agent::Codex => ("exec", "exec resume --last"),
        _ => ("-m gemini-2.5-flash --skip-trust -p", "-m gemini-2.5-flash --skip-trust --resume latest -p"),
    };
    let arguments: Vec<_> = if resumes { resume } else { start }.split(' ').chain([prompt]).collect();
    let outcome = driver.start(&[], &arguments);
    assert!(!outcome.succeeds().stderr.contains("pinfold:"), "{outcome:#?}");
    // Codex tells the newest by whole seconds.
    std::thread::sleep(std::time::Duration::from_millis(if agent == Agent::Codex { 1000 } else { 0 }));
    driver.requests()
}

fn the_newest_conversation_is_found_on_both_sides(agent: Agent) {
    let mut driver = Driver::new(agent);
    let holds = |sent: String, words: &[&str]| {
        for word in ["WORD-1", "WORD-2", "WORD-3", "WORD-4", "WORD-5"] {
            assert_eq!(sent.contains(word), words.contains(&word), "{word}, expecting {words:?}");
        }
    };
    say(driver.release(), agent, false, "WORD-1");
    say(driver.confine(), agent, false, "WORD-2");
    holds(say(driver.release(), agent, true, "WORD-3"), &["WORD-2", "WORD-3"]);
    holds(say(driver.confine(), agent, true, "go"), &["WORD-2", "WORD-3"]);
    say(driver.release(), agent, false, "WORD-4");
    holds(say(driver.confine(), agent, true, "WORD-5"), &["WORD-4", "WORD-5"]);
    holds(say(driver.release(), agent, true, "go"), &["WORD-4", "WORD-5"]);
}

for_each_agent!([Claude claude, Codex codex, Gemini gemini] [the_newest_conversation_is_found_on_both_sides]);

#[test]
fn claude_resumes_in_a_project_whose_path_it_shortens() {
    let mut driver = Driver::new(Agent::Claude);
    driver.world.move_to(&format!("~/code/{}/é 😀", "long-name.".repeat(20)));
    say(driver.release(), Agent::Claude, false, "WORD-1");
    assert!(say(driver.confine(), Agent::Claude, true, "go").contains("WORD-1"));
}

#[test]
fn a_codex_conversation_resumed_outside_does_not_go_on_without_a_sandbox() {
    let mut driver = Driver::new(Agent::Codex);
    say(driver.confine(), Agent::Codex, false, "go");
    let count = |folder: &str| {
        driver.world.outside(&format!(
            "grep -rl '\"type\":\"danger-full-access\"' {folder} --include '*.jsonl' | wc -l"
        ))
    };
    count("~/.local/state/pinfold").prints("1");
    count("~/.codex").prints("0");
    let outcome = driver.release().start(&[], &["exec", "resume", "--last", "go"]);
    outcome.succeeds().says("sandbox: read-only");
}

#[test]
fn a_conversation_in_a_worktree_that_claude_makes_goes_on_outside() {
    let mut driver = Driver::new(Agent::Claude);
    driver.confine().start(&[], &["--worktree", "topic", "-p", "WORD-1"]).succeeds();
    driver.world.move_to("~/code/app/.claude/worktrees/topic");
    assert!(say(driver.release(), Agent::Claude, true, "go").contains("WORD-1"));
}
