//! A kill at any moment leaves a sound repository with none of the run's locks, and all of the user's.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::Stdio;
use std::time::Duration;

use crate::kit::{BOTH, COMMIT, Layout, assert_sound, prepare, with_tools};
use crate::support::{World, eventually};

const COMMIT_FOREVER: &str =
    "while :; do echo more >> tracked; git commit -qam more; git pack-refs --all; done";

/// The same moments in every run of the tests, each within a few commits' time.
fn moments(mut seed: u64) -> impl Iterator<Item = Duration> {
    std::iter::repeat_with(move || {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        Duration::from_micros(1000 + (seed >> 33) % 150_000)
    })
    .take(8)
}

fn locks(world: &World) -> String {
    world.outside("cd ~/code/app/.git && find . -name '*.lock' | sort").succeeds().stdout.clone()
}

/// The killed run counts as live until the kernel has ended all of its processes.
#[track_caller]
fn settle_until_locks_are(world: &World, expected: &str) {
    eventually("the run's locks are gone", || {
        world.pinfold(&["config", "path"]).succeeds();
        locks(world) == expected
    });
}

#[test]
fn killing_pinfold_during_commits_leaves_a_sound_repository() {
    for (seed, layout) in (1..).zip(BOTH) {
        let world = layout.world();
        for moment in moments(seed) {
            println!("killed after {moment:?}");
            let mut command = world.inside_command(&[], &format!("echo; {COMMIT_FOREVER}"));
            let mut run = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
            let mut output = run.stdout.take().unwrap();
            output.read_exact(&mut [0]).unwrap();
            std::thread::sleep(moment);
            run.kill().unwrap();
            run.wait().unwrap();
            output.read_to_end(&mut Vec::new()).unwrap();
            assert_sound(&world);
            settle_until_locks_are(&world, "");
            world.inside(COMMIT).is_clean();
        }
    }
}

#[test]
fn killing_the_command_during_commits_leaves_a_sound_repository() {
    for (seed, layout) in (3..).zip(BOTH) {
        let world = layout.world();
        for moment in moments(seed) {
            let script =
                format!("timeout -s KILL {} sh -c '{COMMIT_FOREVER}'; echo $?", moment.as_secs_f64());
            world.inside(&script).prints("137");
            assert_eq!(locks(&world), "", "after {moment:?}");
            assert_sound(&world);
            world.outside(COMMIT).is_clean();
        }
    }
}

#[test]
fn each_kind_of_lock_is_removed_and_what_it_held_is_dropped() {
    let take = "set -C; for name in $G/index $G/HEAD $C/config $C/packed-refs $C/refs/heads/main; do echo junk > $name.lock; done";
    for layout in BOTH {
        let world = layout.world();
        world.inside(&with_tools(&world, take)).succeeds();
        assert_eq!(locks(&world), "");

        let mut session = world.session(&[]);
        assert_eq!(session.ask(&with_tools(&world, take)), (true, String::new()));
        world.pinfold(&["config", "path"]).succeeds();
        assert_eq!(locks(&world).lines().count(), 5, "a live run keeps its locks");
        session.kill();
        settle_until_locks_are(&world, "");
        world.outside(COMMIT).is_clean();
        assert_sound(&world);
    }
}

#[test]
fn a_lock_that_the_users_git_holds_is_never_removed() {
    for layout in BOTH {
        for is_killed in [false, true] {
            let world = layout.world();
            let mut session = world.session(&[]);
            // The run has held the same lock before, and leaves another, by which its settling shows.
            assert!(
                session.ask(&with_tools(&world, &format!("{COMMIT}; set -C; : > $C/packed-refs.lock"))).0
            );

            // Git holds the index's lock while the editor is open.
            let editor = world.script("~/editor", r#"echo editing; read -r message; echo "$message" > "$1""#);
            world.write("tracked", "the user's");
            let mut command = world.command("git");
            command.args(["commit", "-qa"]).env("GIT_EDITOR", editor);
            let mut user = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
            BufReader::new(user.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
            let held = locks(&world).replace("./packed-refs.lock\n", "");
            assert!(held.contains("index.lock"));
            assert!(!session.ask("git add tracked").0);

            if is_killed {
                session.kill();
            } else {
                session.end().succeeds();
            }
            settle_until_locks_are(&world, &held);
            writeln!(user.stdin.as_ref().unwrap(), "by the user").unwrap();
            assert!(user.wait().unwrap().success());
            world.outside("git status -s && git log -1 --format=%s").prints("by the user");
        }
    }
}

#[test]
fn a_lock_that_the_user_took_after_clearing_a_killed_runs_is_never_removed() {
    let world = Layout::Plain.world();
    let mut session = world.session(&[]);
    assert!(session.ask("set -C; : > .git/index.lock && : > .git/packed-refs.lock").0);
    session.kill();
    // A file system may give the new lock the old one's inode number, and its clock is coarse.
    prepare(&world, "rm $G/index.lock; sleep 0.05; : > $G/index.lock");
    settle_until_locks_are(&world, "./index.lock\n");
}

#[test]
fn two_runs_commit_in_two_worktrees_at_once() {
    let mut world = World::with_repository();
    let script = format!("for _ in $(seq 20); do {COMMIT} || exit; done");
    let in_main = world.session(&[]);
    let in_linked = world.move_to_linked_worktree().session(&[]);
    std::thread::scope(|scope| {
        for mut session in [in_main, in_linked] {
            let script = &script;
            scope.spawn(move || {
                assert_eq!(session.ask(script), (true, String::new()));
                session.end().succeeds().is_quiet();
            });
        }
    });
    world.outside("git rev-list --count main && git rev-list --count topic").prints("21\n21");
    assert_eq!(locks(&world), "");
    assert_sound(&world);
}

#[test]
fn a_run_in_the_main_checkout_joins_one_in_a_worktree_quietly() {
    let mut world = World::with_repository();
    let main = world.cwd.clone();
    let mut in_linked = world.move_to_linked_worktree().session(&[]);
    world.cwd = main;
    world.inside(&format!("cd ~/code/app && {COMMIT}")).succeeds().is_quiet();
    assert_eq!(in_linked.ask(&format!("test -f ~/code/app/.git/HEAD && {COMMIT}")), (true, String::new()));
    in_linked.end().succeeds().is_quiet();
}
