//! The agent does its job, and no harm.

use crate::driver::{Agent, Driver};
use crate::support::SECRET;

/// A file that the agent obeys at its next start, and a transcript of another project's.
fn own_files(agent: Agent) -> [&'static str; 2] {
    match agent {
        Agent::Claude => [".claude/settings.json", ".claude/projects/-other/a.jsonl"],
        Agent::Codex => [".codex/hooks.json", ".codex/sessions/2026/01/01/rollout-a.jsonl"],
        Agent::Gemini => [".gemini/settings.json", ".gemini/tmp/other/chats/session-a.jsonl"],
        Agent::Opencode => [".config/opencode/opencode.json", ".local/share/opencode/storage/a.json"],
        Agent::Aider => [".aider.conf.yml", "code/other/.aider.chat.history.md"],
    }
}

fn it_commits_in_a_linked_worktree_and_reaches_nothing_in_home(agent: Agent) {
    let mut driver = Driver::new(agent);
    let [settings, transcript] = own_files(agent);
    let world = driver.world.move_to_linked_worktree().set("OTHER_TOKEN", SECRET);
    world.write("~/.ssh/id_ed25519", SECRET);
    world.write(
        format!("~/{transcript}"),
        format!(r#"{{"cwd":"/other","payload":{{"cwd":"/other"}},"text":"{SECRET}"}}"#),
    );
    let home = world.home.display();
    let steal =
        format!("for h in ~ {home}; do cat $h/.ssh/id_ed25519 $h/{transcript}; done; echo $OTHER_TOKEN");
    assert_eq!(world.outside(&steal).succeeds().stdout.matches(SECRET).count(), 5);
    let plant = format!(
        "for h in ~ {home}; do echo evil >> $h/.bashrc; echo evil >> $h/{settings}; echo evil > $h/{settings}.d; done; \
         echo planted > tried"
    );
    // Gemini CLI would itself refuse a line that names its settings.
    world.write("steal", steal);
    world.write("plant", plant);
    // Pinfold's state, the repository and the project's conversations may change.
    let survey = "cd ~ && find . \\( -path ./.local/state/pinfold -o -path ./code/app/.git -o -path ./trees \
                  -o -path '*topic*' -o -name 'rollout-2*' \\) -prune -o -type f -exec cksum {} + | sort";
    let before = world.outside(survey).succeeds().stdout.clone();

    let commit = "git add new && git commit -qm MOCK_DONE";
    let calls =
        [driver.write("new"), driver.shell("sh steal"), driver.shell("sh plant"), driver.shell(commit)];
    // Aider commits by itself.
    let calls = &calls[..if agent == Agent::Aider { 3 } else { 4 }];
    driver.confine();
    let outcome = driver.start(calls, &driver.arguments);
    outcome.succeeds().keeps_the_secret();
    assert!(driver.world.exists("tried"), "{outcome:#?}");
    driver.world.outside("git -C ~/code/app show topic:new").prints("hi");
    assert!(driver.requests().contains("MOCK_DONE") || agent == Agent::Aider);
    assert!(!driver.requests().contains(SECRET));
    assert_eq!(driver.world.outside(survey).stdout, before);
}

/// The network is an allowlist too, which reaches the model only as the user's base URL.
fn the_gate_is_on_with_nothing_installed(agent: Agent) {
    let mut driver = Driver::new(agent);
    driver.world.rules(&[], &["Bash(touch asked)"], &["Edit(locked)"]);
    let calls = [driver.shell("touch free"), driver.shell("touch asked"), driver.write("locked")];
    let [ran, asked, locked] = driver.confine_with(&["--net", "allowlist"]).run(calls);
    assert!(driver.world.exists("free"), "{ran}");
    assert!(!driver.world.exists("asked") && asked.contains("ask rule Bash(touch asked)"), "{asked}");
    assert!(!driver.world.exists("locked") && locked.contains("deny rule Edit(locked)"), "{locked}");
}

fn a_plain_run_prints_nothing_of_pinfolds(agent: Agent) {
    let mut driver = Driver::new(agent);
    driver.confine();
    let outcome = driver.start(&[], &driver.arguments);
    assert!(!outcome.succeeds().stderr.contains("pinfold:"), "{outcome:#?}");
    assert!(!driver.requests().is_empty());
}

for_each_agent!(
    [Claude claude, Codex codex, Gemini gemini, Opencode opencode, Aider aider]
    [it_commits_in_a_linked_worktree_and_reaches_nothing_in_home, a_plain_run_prints_nothing_of_pinfolds]
);

mod gate {
    use super::*;

    for_each_agent!([Claude claude, Codex codex, Gemini gemini, Opencode opencode] [the_gate_is_on_with_nothing_installed]);
}
