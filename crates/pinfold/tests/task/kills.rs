//! A kill at any step of `start` or `remove` leaves something that the next command finishes or clears.

use std::process::{Command, Stdio};
use std::time::Instant;

use crate::kit::{COMMIT, cloned};
use crate::support::{Outcome, World, eventually};

/// A `git` that kills its pinfold before or after the call whose number is in `~/calls-left`.
fn with_treacherous_git(world: &mut World) {
    let git = world.outside("command -v git").stdout;
    let script = format!(
        r#"step() {{
            left=$(cat ~/calls-left 2>&-) || return 0
            echo $((left - 1)) > ~/calls-left; [ $left != 0 ] || {{ rm ~/calls-left; kill -KILL $PPID; exit 1; }}
        }}
        step; {} "$@"; status=$?; step; exit $status"#,
        git.trim()
    );
    world.script("~/bin/git", &script);
    world.prepend_to_path("~/bin");
}

/// Whether the kill came before the command's end.
fn is_killed_at(world: &World, step: usize, arguments: &[&str]) -> bool {
    println!("{arguments:?} is killed at step {step}");
    world.write("~/calls-left", step.to_string());
    let outcome = world.task(arguments);
    world.outside("rm -f ~/calls-left").succeeds();
    outcome.status.code().is_none()
}

/// Each of the three ways on.
fn recover(world: &World, way: usize) {
    let is_listed = !world.tasks().is_empty();
    let script = "git status --short; cat tracked";
    let outcome = match way % 3 {
        0 if is_listed => Some(world.resume("fix", script)),
        1 if is_listed => None,
        _ => Some(world.start("fix", script)),
    };
    assert!(outcome.is_none_or(|outcome| outcome.succeeds().stdout == "one\n"));
    world.task(&["remove", "fix"]).succeeds();
    world.has_no_trace_of_tasks();
}

#[test]
fn a_start_that_is_killed_around_any_git_is_finished_or_cleared() {
    let mut world = cloned();
    with_treacherous_git(&mut world);
    let start = ["start", "fix", "--", "true"];
    let mut step = 0;
    while is_killed_at(&world, step / 3, &start) {
        assert!(world.tasks().iter().all(|task| task["status"] == "interrupted"));
        recover(&world, step);
        step += 1;
    }
    assert!(step >= 3 * 8, "{step}");
}

#[test]
fn a_removal_that_is_killed_around_any_git_is_finished() {
    let mut world = cloned();
    with_treacherous_git(&mut world);
    let mut step = 0;
    loop {
        world.start("fix", COMMIT).succeeds();
        if !is_killed_at(&world, step, &["remove", "fix", "--force"]) {
            break;
        }
        world.task(&["remove", "fix", "--force"]).succeeds();
        world.has_no_trace_of_tasks();
        step += 1;
    }
    assert!(step >= 8, "{step}");
}

#[test]
fn what_a_git_leaves_that_dies_too_is_cleared() {
    let mut world = cloned();
    with_treacherous_git(&mut world);
    for way in 0..3 {
        // Just before `git worktree add`.
        assert!(is_killed_at(&world, 4, &["start", "fix", "--", "true"]));
        world.write_each(&[".git/refs/heads/fix.lock", ".git/worktrees/fix/locked"], "");
        world.folder(world.listed("fix", "path"));
        recover(&world, way);
    }
}

/// Kills pinfold alone, at this part of the time that it `takes`. The git that it has started goes on.
fn kill_during(mut command: Command, takes: std::time::Duration, part: f64) {
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    std::thread::sleep(takes.mul_f64(part));
    child.kill().unwrap();
    child.wait().unwrap();
}

#[test]
fn a_kill_at_any_moment_leaves_the_repository_usable() {
    let world = cloned();
    world.push_from_elsewhere("mkdir many && (cd many && seq 200 | xargs touch)");
    let commands =
        || [world.start_command("fix", &[], "true"), world.pinfold_command(&["task", "remove", "fix"])];
    let takes = commands().map(|mut command| {
        let start = Instant::now();
        Outcome::of(&mut command).succeeds();
        start.elapsed()
    });
    let mut random = fastrand::Rng::with_seed(9);
    for _ in 0..12 {
        for (command, takes) in commands().into_iter().zip(takes) {
            kill_during(command, takes, random.f64());
            eventually("its git has ended", || world.tasks().iter().all(|task| task["status"] != "running"));
        }
        recover(&world, 1);
    }
}
