//! The installed command, run as an agent runs it, blocks whatever happens to pinfold.

use std::io::Write;
use std::process::Stdio;
use std::time::{Duration, Instant};

use pinfold_gate::Agent;
use rustix::process::{Pid, Signal, kill_process};

use crate::kit::{WITH_SETTINGS, commit, fed, last_group, shell};
use crate::support::{Outcome, World, binary, eventually};

const PINFOLD: &str = r#"~/my tools/it's "$HOME" `id` \\ é @AGENT@/pinfold"#;
const FAILED: &str = "is missing, crashed or hung";

/// Installs from a copy at [`PINFOLD`], and returns the command.
fn install(world: &World, agent: Agent) -> String {
    let copy = world.path(PINFOLD);
    world.folder(copy.parent().unwrap());
    Outcome::of(world.command("cp").arg(binary()).arg(&copy)).succeeds();
    Outcome::of(world.command(copy).args(["hook", "install", agent.name()])).succeeds();
    last_group(world, agent)["hooks"][0]["command"].as_str().unwrap().to_owned()
}

fn run(world: &World, command: &str, payload: impl AsRef<[u8]>) -> Outcome {
    fed(world, world.command("/bin/sh").args(["-c", command]), payload)
}

#[test]
fn it_passes_each_answer_on() {
    let mut world = World::new();
    world.pinfold(&["rules", "deny", "Bash(git commit)"]).succeeds();
    let commands = WITH_SETTINGS.map(|agent| (agent, install(&world, agent)));
    world.set("PATH", "/nowhere");
    for (agent, command) in commands {
        // macOS has bash for its sh.
        for command in [command.replacen("/bin/sh", "/bin/bash --posix", 1), command] {
            run(&world, &command, commit(&world, agent)).answers(agent, "deny", "Bash(git commit)");
            run(&world, &command, shell(&world, agent, r"git commit -m '%s \\n'"))
                .answers(agent, "deny", r"%s \n");
            run(&world, &command, shell(&world, agent, "ls")).has_no_opinion();
            run(&world, &command, "{").blocks("not JSON");
        }
    }
}

#[test]
fn it_holds_no_variable_that_gemini_would_fill_in() {
    let command = install(&World::new(), Agent::Gemini);
    for rest in command.split('$').skip(1) {
        let is_guarded = rest.starts_with('{') && rest.split('}').next().unwrap().ends_with('?');
        assert!(is_guarded || rest.starts_with(['@', '*', '!', '?', '\'']), "${rest}");
    }
}

#[test]
fn it_blocks_when_pinfold_is_missing_or_crashes() {
    for agent in WITH_SETTINGS {
        let world = World::new();
        let command = install(&world, agent);
        let ask = || run(&world, &command, commit(&world, agent));
        ask().has_no_opinion();
        for body in ["exit 1", "kill -KILL $$", "printf half; exit 101"] {
            world.script(PINFOLD, body);
            ask().blocks(FAILED);
        }
        world.write(PINFOLD, "");
        ask().blocks(FAILED);
        std::fs::remove_file(world.path(PINFOLD)).unwrap();
        ask().blocks(FAILED);
    }
}

#[test]
fn it_takes_all_of_a_payload_that_pinfold_did_not() {
    let world = World::new();
    let command = install(&world, Agent::Codex);
    world.script(PINFOLD, "exit 1");
    let mut sh = world.command("sh");
    let mut child = sh.args(["-c", &command]).stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(&vec![b' '; 4 << 20]).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(2));
}

#[test]
fn it_blocks_before_the_agent_gives_up_on_a_pinfold_that_hangs() {
    let (world, agent) = (World::new(), Agent::Claude);
    let command = install(&world, agent);
    // The child outlives it, and keeps its streams open.
    world.script(PINFOLD, "sleep 120 & echo $! > child; wait");
    let start = Instant::now();
    let outcome = run(&world, &command, commit(&world, agent));
    let took = start.elapsed();
    kill_process(Pid::from_raw(world.read("child").trim().parse().unwrap()).unwrap(), Signal::KILL).unwrap();
    outcome.blocks(FAILED);
    assert!(took < Duration::from_secs(last_group(&world, agent)["hooks"][0]["timeout"].as_u64().unwrap()));
}

#[test]
fn it_leaves_no_process_behind() {
    let (world, agent) = (World::new(), Agent::Claude);
    let command = install(&world, agent);
    (0..20).for_each(|_| run(&world, &command, commit(&world, agent)).has_no_opinion());
    let start = Instant::now();
    eventually("no process is left in the project", || {
        let mut processes = std::fs::read_dir("/proc").unwrap().flatten();
        !processes.any(|process| process.path().join("cwd").read_link().is_ok_and(|cwd| cwd == world.project))
    });
    assert!(start.elapsed() < Duration::from_secs(10), "a timer was left to run out");
}

#[test]
fn it_finds_the_rules_whatever_the_agents_variables_say() {
    let (mut world, agent) = (World::new(), Agent::Claude);
    world.set("XDG_CONFIG_HOME", world.path("~/it's moved"));
    world.pinfold(&["rules", "deny", "Bash(git commit)"]).succeeds();
    let command = install(&world, agent);
    world.set("XDG_CONFIG_HOME", "/nowhere").set("HOME", "/nowhere");
    run(&world, &command, commit(&world, agent)).answers(agent, "deny", "Bash(git commit)");
    run(&world, &command, shell(&world, agent, "ls")).has_no_opinion();
}

#[test]
fn it_works_inside_a_run() {
    let (world, agent) = (World::new(), Agent::Claude);
    world.pinfold(&["rules", "deny", "Bash(git commit)"]).succeeds();
    let command = install(&world, agent);
    let inside = |payload| {
        fed(&world, world.command(world.path(PINFOLD)).args(["run", "--", "sh", "-c", &command]), payload)
    };
    inside(commit(&world, agent)).answers(agent, "deny", "Bash(git commit)");
    inside(shell(&world, agent, "ls")).has_no_opinion();
}
