//! Each agent's file as version 0.1 installs it. Users do not install again, so every later version must serve it.

use pinfold_gate::Agent;

use crate::kit::{WITH_SETTINGS, commit, fed, hook_file, last_group, shell};
use crate::support::{World, binary};

fn put_sample(world: &World, agent: Agent) {
    let text = match agent {
        Agent::Claude => include_str!("installed/claude.txt"),
        Agent::Codex => include_str!("installed/codex.txt"),
        Agent::Gemini => include_str!("installed/gemini.txt"),
        Agent::Opencode => include_str!("installed/opencode.txt"),
    };
    let text = text.replace("/srv/bin/pinfold", binary().to_str().unwrap());
    world.write(hook_file(agent), text.replace("/srv/config", world.path("~/.config").to_str().unwrap()));
}

#[test]
fn an_installed_line_gets_its_answer() {
    let world = World::new();
    world.rules(&[], &[], &["Bash(git commit)"]);
    for agent in WITH_SETTINGS {
        put_sample(&world, agent);
        let group = last_group(&world, agent);
        let line = group["hooks"][0]["command"].as_str().unwrap();
        let answer = |payload| fed(&world, world.command("/bin/sh").args(["-c", line]), payload);
        answer(commit(&world, agent)).answers(agent, "deny", "Bash(git commit)");
        answer(shell(&world, agent, "ls")).has_no_opinion();
    }
}

#[test]
fn an_installed_hook_is_known_for_pinfolds_own() {
    let world = World::new();
    for agent in WITH_SETTINGS.into_iter().chain([Agent::Opencode]) {
        put_sample(&world, agent);
        world.pinfold(&["hook", "uninstall", agent.name()]).succeeds();
        let left = std::fs::read_to_string(world.path(hook_file(agent))).unwrap_or_default();
        assert!(!left.contains("pinfold"), "{left}");
    }
}
