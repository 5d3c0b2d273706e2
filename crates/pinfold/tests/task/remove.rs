//! `remove` loses nothing unless it is forced.

use crate::kit::{COMMIT, cloned};

#[test]
fn unpushed_commits_and_uncommitted_files_are_dropped_only_by_force() {
    let world = cloned();
    world.outside("git config status.showUntrackedFiles no").succeeds();
    let works = [
        (COMMIT.to_owned(), "1 unpushed commit"),
        (format!("git switch -q --detach; {COMMIT}; {COMMIT}"), "2 unpushed commits"),
        ("echo x >> tracked".into(), "1 uncommitted file"),
        ("echo x >> tracked; git add tracked".into(), "1 uncommitted file"),
        ("mkdir shut; touch shut/a new; chmod 0 shut".into(), "uncommitted"),
        (
            "echo 0123456789012345678901234567890123456789 > ~/code/app/.git/refs/heads/fix".into(),
            "nothing was removed",
        ),
    ];
    for (script, loss) in works {
        world.start("fix", &script).succeeds();
        world.task(&["remove", "fix"]).exits(1).says_once(&[loss, "--force"]);
        assert!(world.exists(world.listed("fix", "path") + "/tracked"));
        world.task(&["remove", "fix", "--force"]).succeeds().is_quiet();
        world.has_no_trace_of_tasks();
    }
}

#[test]
fn work_that_is_pushed_or_merged_or_ignored_is_no_loss() {
    let world = cloned();
    for (name, keep) in [("pushed", "git push -q origin :pushed"), ("merged", "git merge -q merged")] {
        let script =
            format!("echo built > .gitignore; git add .gitignore; git commit -qm {name}; touch built");
        world.start(name, &script).succeeds();
        if name == "pushed" {
            world.task(&["pr", name]).succeeds();
        }
        world.outside(keep).succeeds();
        world.task(&["remove", name]).succeeds().is_quiet();
    }
    world.has_no_trace_of_tasks();
}

#[test]
fn it_follows_no_link_out_of_the_worktree() {
    let world = cloned();
    world.write("~/notes/kept", "kept");
    world.start("fix", "ln -s ~/notes link; mkdir deep; ln -s ~/notes deep/link").succeeds();
    world.task(&["remove", "fix", "--force"]).succeeds();
    assert_eq!(world.read("~/notes/kept"), "kept");
}

#[test]
fn a_worktree_that_the_user_has_deleted_is_made_again_from_the_branch() {
    let world = cloned();
    world.start("fix", COMMIT).succeeds();
    let path = world.listed("fix", "path");
    for deletion in [format!("rm -r {path}"), format!("git worktree remove {path}")] {
        world.outside(&deletion).succeeds();
        world.task(&["remove", "fix"]).exits(1).says("1 unpushed commit");
        world.task(&["show", "fix"]).tells(&[" more\n"]);
        world.resume("fix", "git status --short; cat tracked").prints("one\nmore");
    }
    world.outside(&format!("git worktree remove {path} && git switch -q fix")).succeeds();
    world.task(&["remove", "fix", "--force"]).succeeds().says("checked out");
    world.outside("git log -1 --format=%s").prints("more");
}

#[test]
fn a_task_whose_repository_is_gone_can_be_removed_by_force() {
    let mut world = cloned();
    world.start("fix", "touch draft").succeeds();
    let path = world.listed("fix", "path");
    world.cwd = world.home.clone();
    world.outside("rm -rf ~/code/app").succeeds();
    world.task(&["remove", "fix"]).exits(1).says("--force");
    world.task(&["remove", "fix", "--force"]).succeeds();
    assert!(!world.exists(path) && world.tasks().is_empty());
}
