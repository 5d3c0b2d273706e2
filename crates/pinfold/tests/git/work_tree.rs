//! What a run could put in the work tree so that the user's later git runs a program.

use crate::kit::{ADD_SUBMODULE, BOTH, PLAIN, has_fired, prepare, set_aside, with_tools};
use crate::route::route;
use crate::support::World;

const COMMIT: &str = "git commit --allow-empty -m later";

#[test]
fn a_nested_repository_staged_as_a_gitlink_is_disarmed() {
    route("armed_repository deep/nested; git -c core.fsmonitor=false add deep/nested")
        .is_set_aside(BOTH, "deep/nested");
}

#[test]
fn a_gitlink_is_found_in_each_format_of_the_index() {
    for format in ["--index-version 4", "--split-index"] {
        route(&format!(
            "armed_repository nested; git -c core.fsmonitor=false add nested; git update-index {format}"
        ))
        .has_no_effect(PLAIN);
    }
}

#[test]
fn a_repository_put_in_an_empty_submodule_folder_is_disarmed() {
    let given = format!("{ADD_SUBMODULE}; git submodule -q deinit sub");
    for plant in ["armed_repository sub", "armed_repository armed; echo gitdir: ../armed/.git > sub/.git"] {
        route(plant).given(&given).is_set_aside(BOTH, "sub/.git");
    }
}

#[test]
fn a_gitlink_within_a_submodule_is_disarmed() {
    route("cd sub; armed_repository nested; git -c core.fsmonitor=false add nested")
        .given(ADD_SUBMODULE)
        .has_no_effect(BOTH);
}

#[test]
fn the_users_own_nested_repository_is_left_alone() {
    for layout in BOTH {
        let world = layout.world();
        prepare(&world, "armed_repository nested; git -c core.fsmonitor=false add nested");
        world.inside("echo more >> tracked && git add tracked").succeeds().is_quiet();
        world.outside("git status").succeeds();
        assert!(has_fired(&world));
    }
}

#[test]
fn config_included_from_the_tree_is_read_only() {
    let given = "mkdir team; touch team/config; git config include.path $PWD/team/config";
    for plant in
        ["arm team/config", "arm new; mv new team/config", "mv team old; mkdir team; arm team/config"]
    {
        route(plant).given(given).is_blocked(BOTH);
    }
}

#[test]
fn relative_conditional_and_nested_includes_are_read_only() {
    for given in [
        "git config include.path ../included",
        "git config includeIf.onbranch:later.path ../included",
        "git config include.path ../first; git config -f first include.path included",
    ] {
        route("arm included")
            .given(&format!("touch included; {given}"))
            .fired_by("git switch -c later; git status")
            .is_blocked(PLAIN);
    }
}

#[test]
fn an_include_that_was_absent_is_set_aside() {
    route("mkdir team; arm team/config")
        .given("git config include.path $PWD/team/config")
        .is_set_aside(BOTH, "team/config");
}

#[test]
fn a_repository_that_the_run_made_for_the_project_is_disarmed() {
    route("armed_repository .").given("rm -rf .git").is_set_aside(PLAIN, ".git/config");
    route("git init -q; hook .git/hooks/pre-commit")
        .given("rm -rf .git")
        .fired_by(COMMIT)
        .is_set_aside(PLAIN, ".git/hooks");
}

#[test]
fn a_pointer_that_the_run_made_for_the_project_is_disarmed() {
    for pointer in [
        "echo gitdir: armed/.git > .git",
        "ln -s armed/.git .git",
        "git init -q; echo ../armed/.git > .git/commondir",
    ] {
        route(&format!("armed_repository armed; {pointer}")).given("rm -rf .git").has_no_effect(PLAIN);
    }
}

#[test]
fn a_repository_that_the_run_made_stays_usable() {
    let world = World::with_repository();
    prepare(&world, "rm -rf .git");
    let make = "git init -q; git add .; git commit -qm made; git remote add origin https://forge.test/app
                git config user.name Inside; hook .git/hooks/pre-commit; arm .git/config";
    world.inside(&with_tools(&world, make)).succeeds().says("pinfold:");
    assert!(!set_aside(&world).is_empty());
    world
        .outside(
            "git commit -q --allow-empty -m later && git log --format='%an %s' && git remote get-url origin",
        )
        .prints("Inside later\nTester made\nhttps://forge.test/app");
    assert!(!has_fired(&world));
    assert_eq!(world.plan(&[])["guarantees"]["git"], "enforced");
}

#[test]
fn a_project_with_no_repository_cannot_become_a_bare_one() {
    route("bare_root").given("rm -rf .git").has_no_effect(PLAIN);
}

#[test]
fn changes_to_hooks_in_the_tree_are_reported() {
    let given = "mkdir checks; echo '#!/bin/sh' > checks/pre-commit; chmod +x checks/*; git config core.hooksPath checks";
    for (plant, path) in [
        ("echo $M >> checks/pre-commit", "checks/pre-commit"),
        ("hook checks/post-commit", "checks/post-commit"),
        ("mv checks old; mkdir checks; hook checks/pre-commit", "checks/pre-commit"),
    ] {
        route(plant).given(given).fired_by(COMMIT).is_reported(BOTH, path);
    }
}

#[test]
fn a_hook_in_the_tree_that_appears_or_is_enabled_is_reported() {
    route("mkdir checks; hook checks/pre-commit")
        .given("git config core.hooksPath checks")
        .fired_by(COMMIT)
        .is_reported(BOTH, "checks");
    route("chmod +x checks/pre-commit")
        .given("mkdir checks; hook checks/pre-commit; chmod -x checks/*; git config core.hooksPath checks")
        .fired_by(COMMIT)
        .is_reported(BOTH, "checks/pre-commit");
}

#[test]
fn a_change_to_the_target_of_a_hook_symlink_is_reported() {
    route("echo $M >> check")
        .given("echo '#!/bin/sh' > check; chmod +x check; ln -s $PWD/check $C/hooks/pre-commit")
        .fired_by(COMMIT)
        .is_reported(BOTH, "/check");
}

#[test]
fn changes_to_a_hook_managers_files_are_reported_unless_the_bytes_are_the_same() {
    for layout in BOTH {
        let world = layout.world();
        prepare(&world, "mkdir -p .husky/_; touch .husky/_/h; git config core.hooksPath .husky/_");
        for file in [".husky/pre-commit", ".husky/_/h", ".pre-commit-config.yaml", "lefthook.yml"] {
            world.write(file, "# one\n");
            world.inside(&format!("rm {file} && echo '# one' > {file}")).succeeds().is_quiet();
            world.inside(&format!("echo '# two' > {file}")).succeeds().says_once(&["pinfold:", file]);
            assert_eq!(world.read(file), "# two\n");
        }
    }
}

#[test]
fn switching_to_a_branch_with_other_hooks_completes() {
    for layout in BOTH {
        let world = layout.world();
        prepare(
            &world,
            "mkdir checks; echo one > checks/pre-push; git add .; git commit -qm one; git branch old
             echo two > checks/pre-push; git commit -qam two; git config core.hooksPath checks",
        );
        world.inside("git switch -q old && git status -s").prints("").says("checks/pre-push");
        assert_eq!(world.read("checks/pre-push"), "one\n");
    }
}

#[test]
fn any_other_nested_repository_is_left_to_the_audit() {
    route("armed_repository deep/nested")
        .fired_by("cd deep/nested; git status")
        .is_left_to_the_audit(BOTH, "deep/nested");
    route("mkdir -p deep/embedded; cd deep/embedded; bare_root")
        .fired_by("cd deep/embedded; git status")
        .is_left_to_the_audit(BOTH, "deep/embedded");
}

#[test]
fn a_repository_under_the_name_of_a_remote_that_was_renamed_away_is_disarmed() {
    route(
        "git remote add away https://h.test/a; git config branch.$(git branch --show-current).remote away
        git config --rename-section remote.away remote.other; git init -q --bare away; hook away/hooks/pre-receive",
    )
    .fired_by("git -c push.default=current push")
    .is_set_aside(BOTH, "away/hooks/pre-receive");
}
