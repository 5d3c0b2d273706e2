//! What `pr` pushes, and when it refuses. The suite `toolchains` has the real gh and glab.

use crate::kit::{COMMIT, cloned};

#[test]
fn with_neither_tool_it_pushes_that_branch_alone_and_says_what_to_do() {
    let world = cloned();
    world
        .outside("git tag -am mine mine && git config push.followTags true && git branch unrelated")
        .succeeds();
    world.start("fix", &format!("{COMMIT}; touch draft")).succeeds();
    for _ in 0..2 {
        world
            .task(&["pr", "fix"])
            .prints("")
            .says("is pushed to origin")
            .says("gh or glab")
            .says("1 uncommitted file");
    }
    assert_eq!([world.on_remote("fix"), world.on_remote("main")], ["more one", "one"]);
    world.outside("git -C ~/origin.git for-each-ref --format='%(refname:short)'").prints("fix\nmain");
}

#[test]
fn a_task_that_is_running_failed_or_empty_is_pushed_only_by_force() {
    let world = cloned();
    let mut running = world.task_session("running");
    assert!(running.ask(COMMIT).0);
    world.start("failed", &format!("{COMMIT}; false")).exits(1);
    world.start("empty", "touch draft").succeeds();
    for name in ["running", "failed", "empty"] {
        world
            .task(&["pr", name])
            .exits(1)
            .says_once(&["nothing was pushed", "--force"])
            .says(&format!(" {name}"));
        assert_eq!(world.on_remote(name), "");
        world.task(&["pr", name, "--force"]).succeeds();
        assert_ne!(world.on_remote(name), "");
    }
    running.end().succeeds();
    assert_eq!(world.listed("running", "status"), "complete");
}

#[test]
fn commits_that_came_from_the_base_do_not_make_a_task_less_empty() {
    let world = cloned();
    world.start("fix", "true").succeeds();
    world.push_from_elsewhere("touch new");
    world.outside("git fetch -q").succeeds();
    world.resume("fix", "git merge -q origin/main").succeeds();
    world.task(&["pr", "fix"]).exits(1).says("is empty");
}

#[test]
fn it_replaces_its_own_push_after_an_amend_and_nobody_elses() {
    let world = cloned();
    world.start("fix", COMMIT).succeeds();
    world.task(&["pr", "fix"]).succeeds();
    world.resume("fix", "git commit -q --amend -m amended").succeeds();
    world.task(&["pr", "fix"]).succeeds();
    assert_eq!(world.on_remote("fix"), "amended one");

    world.push_from_elsewhere("git fetch -q && git switch -q fix && touch new");
    world.resume("fix", "git commit -q --amend -m again").succeeds();
    for _ in ["before the fetch", "after it"] {
        world.task(&["pr", "fix", "--force"]).exits(1).says("cannot push fix");
        assert_eq!(world.on_remote("fix"), "theirs amended one");
        world.outside("git fetch -q").succeeds();
    }
    world.resume("fix", &format!("git reset -q --hard origin/fix; {COMMIT}")).succeeds();
    world.task(&["pr", "fix"]).succeeds();
    assert_eq!(world.on_remote("fix"), "more theirs amended one");
    // Their commit now lies below one that pinfold has pushed.
    world.resume("fix", "git commit -q --amend -m last").succeeds();
    world.task(&["pr", "fix"]).succeeds();
    world.resume("fix", &format!("git reset -q --hard origin/main; {COMMIT}")).succeeds();
    world.task(&["pr", "fix", "--force"]).exits(1).says("cannot push fix");
    assert_eq!(world.on_remote("fix"), "last theirs amended one");
}

#[test]
fn it_adds_to_a_branch_of_the_remote_only_if_that_is_its_base() {
    let world = cloned();
    world.start("late", COMMIT).succeeds();
    world
        .outside("git -C ~/origin.git branch late main && git -C ~/origin.git branch shared main")
        .succeeds();
    for _ in ["before the fetch", "after it"] {
        world.task(&["pr", "late"]).exits(1).says("cannot push");
        world.outside("git fetch -q").succeeds();
    }
    world.start_with("shared", &["--base", "origin/shared"], COMMIT).succeeds();
    world.task(&["pr", "shared"]).succeeds();
    world.task(&["pr", "shared"]).succeeds();
    assert_eq!([world.on_remote("late"), world.on_remote("shared")], ["one", "more one"]);
}

#[test]
fn a_task_that_starts_from_upstream_is_pushed_to_the_fork() {
    let world = cloned();
    let script = "git clone -q --bare ~/origin.git ~/upstream.git && git remote add upstream ~/upstream.git";
    world.outside(script).succeeds();
    // The task's own settings have no say.
    let redirect = "git config extensions.worktreeConfig true; git config --worktree remote.pushDefault .";
    world.start_with("fix", &["--base", "upstream/main"], &format!("{redirect}; {COMMIT}")).succeeds();
    world.task(&["pr", "fix"]).succeeds().says("pushed to origin").says("into main");
    assert_eq!(world.on_remote("fix"), "more one");
    world.outside("git config remote.pushDefault upstream").succeeds();
    world.outside("git update-ref refs/remotes/upstream/stable HEAD").succeeds();
    world.start("stable", "echo ran").is_refused("is taken");
    world.start("next", COMMIT).succeeds();
    world.task(&["pr", "next"]).succeeds();
    world.outside("git -C ~/upstream.git branch --format='%(refname:short)'").prints("main\nnext");
}

#[test]
fn a_remote_may_be_added_after_the_start() {
    let world = cloned();
    world.outside("git remote remove origin").succeeds();
    world.start("fix", COMMIT).succeeds();
    world.task(&["pr", "fix"]).exits(1).says("git remote add");
    world.outside("git remote add origin ../../origin.git").succeeds();
    world.task(&["pr", "fix"]).succeeds();
    assert_eq!(world.on_remote("fix"), "more one");
}

#[test]
fn a_branch_that_the_remote_has_deleted_is_pushed_again() {
    let world = cloned();
    world.start("fix", COMMIT).succeeds();
    for (script, expected) in
        [("true", "more one"), ("true", "more one"), ("git commit -q --amend -m new", "new one")]
    {
        world.resume("fix", script).succeeds();
        world.task(&["pr", "fix"]).succeeds();
        assert_eq!(world.on_remote("fix"), expected);
        world.outside("git push -q origin :fix").succeeds();
    }
}

#[test]
fn it_says_when_the_base_goes_along() {
    let world = cloned();
    world.start("first", COMMIT).succeeds();
    world.start_with("second", &["--base", "first"], COMMIT).succeeds();
    world.task(&["pr", "second"]).succeeds().says("1 commit of first that no remote has");
    world.task(&["pr", "first"]).succeeds().never_says("no remote has");
}

#[test]
fn a_tool_that_fails_in_whatever_words_is_a_failure_only_where_the_remote_has_a_host() {
    let mut world = cloned();
    world.script("~/tools/gh", "echo aucun serveur connu >&2; exit 1");
    world.prepend_to_path("~/tools").start("fix", COMMIT).succeeds();
    world.task(&["pr", "fix"]).prints("").says("aucun serveur connu").says("by hand");
    let elsewhere = "git remote set-url --push origin ~/origin.git &&
        git config remote.origin.url https://github.test/team/app.git";
    world.outside(elsewhere).succeeds();
    world.task(&["pr", "fix"]).exits(1).says("aucun serveur connu");
}
