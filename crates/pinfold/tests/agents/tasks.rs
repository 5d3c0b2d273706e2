//! An agent's way from `pinfold task start` to `pinfold task pr`.

use serde_json::Value;

use crate::driver::{Agent, Driver};

const TOLD: &str = "Commit your work to the branch that is checked out; the user will push it.";

/// Whether the model has had the sentence from the agent itself, and not as the user's words or a tool's.
fn is_told(driver: &Driver) -> bool {
    let requests = driver.requests();
    let bodies = requests.lines().filter_map(|line| serde_json::from_str(line.split_once(' ')?.1).ok());
    bodies.into_iter().any(|body: Value| {
        let for_codex = body["input"].as_array().into_iter().flatten().filter(|it| it["role"] == "developer");
        for_codex.chain([&body["system"]]).any(|prompt| prompt.to_string().contains(TOLD))
    })
}

fn its_commit_is_pushed_and_its_conversation_goes_on(agent: Agent) {
    let mut driver = Driver::new(agent);
    let publish =
        "git init --bare ~/remote.git && git remote add origin ~/remote.git && git push origin main";
    driver.world.outside(publish).succeeds();
    let (start, resume): (_, &[_]) = match agent {
        Agent::Claude => {
            (["-p", "--dangerously-skip-permissions", "WORD-1"], &["--continue", "-p", "WORD-3"])
        }
        _ => (
            ["exec", "--dangerously-bypass-approvals-and-sandbox", "WORD-1"],
            &["exec", "resume", "--last", "WORD-3"],
        ),
    };

    let calls = [driver.shell("echo hi > new && git add new && git commit -qm 'Add new'")];
    driver.in_task("start", "fix").start(&calls, &start).succeeds();
    assert!(is_told(&driver));

    // The control, and a newer conversation that the task must not take for its own.
    driver.confine().start(&[], &[start[0], "WORD-2"]).succeeds();
    assert!(driver.requests().contains("WORD-2") && !driver.requests().contains(TOLD));

    driver.in_task("resume", "fix").start(&[], resume).succeeds();
    let sent = ["WORD-1", "WORD-2", "WORD-3"].map(|word| driver.requests().contains(word));
    assert_eq!(sent, [true, false, true]);
    assert!(is_told(&driver));

    let world = &driver.world;
    world.outside("git -C ~/remote.git branch --list fix").prints("");
    world.pinfold(&["task", "pr", "fix"]).succeeds().says("fix is pushed to origin");
    world
        .outside("cd ~/remote.git && git log --format=%s main..fix && git show fix:new")
        .prints("Add new\nhi");
    assert!(!world.exists("new"));
}

for_each_agent!([Claude claude, Codex codex] [its_commit_is_pushed_and_its_conversation_goes_on]);
