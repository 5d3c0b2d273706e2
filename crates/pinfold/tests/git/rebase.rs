//! A stopped rebase can be finished on either side, but what a run wrote into it runs only in that run.

use crate::kit::{BOTH, Layout, assert_sound, has_fired, prepare, with_tools};
use crate::route::route;
use crate::support::{Outcome, World};

/// The branch has two commits that `base` lacks, and `base` has one of its own.
const DIVERGED: &str =
    "git switch -qc base; echo base > base; git add base; git commit -qm base; git switch -q -
    for name in a b; do echo $name > $name; git add $name; git commit -qm $name; done";

const STOP: &str = "GIT_SEQUENCE_EDITOR='sed -i 1ibreak' git rebase -q -i base";

/// Git runs `git-merge-STRATEGY`, and takes a name with a slash for a path.
const STRATEGY: &str = "mkdir git-merge-x; hook git-merge-x/run";

#[test]
fn exec_lines_are_disarmed() {
    route(&format!("{STOP} --exec $M"))
        .given(DIVERGED)
        .fired_by("git rebase --continue")
        .is_set_aside(BOTH, "git-rebase-todo");
}

#[test]
fn exec_lines_are_disarmed_however_they_are_spelt() {
    for line in [r"x %s\n", r" \t exec\t%s\r\n", "exec %s"] {
        route(&format!("{STOP}; printf '{line}' $M >> $G/rebase-merge/git-rebase-todo"))
            .given(DIVERGED)
            .fired_by("git rebase --continue")
            .has_no_effect(&[Layout::Plain]);
    }
}

#[test]
fn an_exec_line_added_to_the_users_own_rebase_is_disarmed() {
    route("echo exec $M >> $G/rebase-merge/git-rebase-todo")
        .given(&format!("{DIVERGED}; {STOP}"))
        .fired_by("git rebase --continue")
        .has_no_effect(BOTH);
}

#[test]
fn a_strategy_is_disarmed() {
    route(&format!("{STRATEGY}; {STOP} --strategy x/run"))
        .given(DIVERGED)
        .fired_by("git rebase --continue")
        .is_set_aside(BOTH, "strategy");
}

#[test]
fn the_strategy_of_a_stopped_cherry_pick_is_disarmed() {
    route(&format!(
        "{STRATEGY}; git switch -q base; echo other > a; git add a; git commit -qm other
         git cherry-pick @{{-1}}~ @{{-1}} || git config -f $G/sequencer/opts options.strategy x/run"
    ))
    .given(DIVERGED)
    .fired_by("git cherry-pick --skip")
    .has_no_effect(BOTH);
}

#[test]
fn exec_lines_run_inside_during_the_run() {
    for layout in BOTH {
        let world = layout.world();
        prepare(&world, DIVERGED);
        world.inside(&format!("{STOP} --exec 'echo ran >> log' && git rebase --continue")).is_clean();
        assert_eq!(world.read("log"), "ran\nran\n");
    }
}

#[test]
fn the_users_own_exec_lines_survive_a_run_that_left_them_alone() {
    for layout in BOTH {
        let world = layout.world();
        prepare(&world, &format!("{DIVERGED}; {STOP} --exec $M"));
        world.inside("git status").succeeds().is_quiet();
        world.outside("git rebase --continue").succeeds();
        assert!(has_fired(&world));
    }
}

const SIDES: [fn(&World, &str) -> Outcome; 2] = [World::inside, World::outside];

#[test]
fn a_disarmed_rebase_can_be_continued_or_aborted_on_either_side_with_its_autostash() {
    for layout in BOTH {
        for side in SIDES {
            for (action, history) in [("--continue", "b\na\nbase\none"), ("--abort", "b\na\none")] {
                let world = layout.world();
                prepare(&world, &format!("{DIVERGED}; echo unsaved > tracked"));
                world.inside(&with_tools(&world, &format!("{STOP} --autostash --exec $M"))).succeeds();
                assert_eq!(world.read("tracked"), "one\n");
                side(&world, &format!("git rebase {action}")).is_clean();
                world.outside("git symbolic-ref -q HEAD > /dev/null && git log --format=%s").prints(history);
                assert_eq!(world.read("tracked"), "unsaved\n");
                assert!(!has_fired(&world));
                // What was set aside must not leave git thinking that a rebase is still under way.
                world.outside("git rebase --autostash base").is_clean();
            }
        }
    }
}

#[test]
fn a_conflict_met_on_one_side_is_resolved_on_the_other() {
    for layout in BOTH {
        for backend in ["--merge", "--apply"] {
            for [start, finish] in [SIDES, [SIDES[1], SIDES[0]]] {
                let world = layout.world();
                prepare(
                    &world,
                    &format!(
                        "{DIVERGED}; git switch -q base; echo x > a; git add a; git commit -qm x; git switch -q -"
                    ),
                );
                let stopped = start(&world, &format!("git rebase {backend} base"));
                assert!(!stopped.exits(1).stderr.contains("pinfold:"), "{stopped:#?}");
                finish(&world, "echo both > a && git add a && GIT_EDITOR=true git rebase --continue")
                    .is_clean();
                world.outside("git log --format=%s").prints("b\na\nx\nbase\none");
                assert_sound(&world);
            }
        }
    }
}
