//! `remove` loses nothing unless it is forced.

use crate::kit::{COMMIT, cloned};

#[test]
fn unpushed_commits_and_uncommitted_files_are_dropped_only_by_force() {
    let world = cloned();
    world.outside("git config status.showUntrackedFiles no").succeeds();
    let works = [
        (COMMIT.to_owned(), "1 unpushed commit"),
        (format!("git switch -q --detach; {COMMIT}; {COMMIT}"), "2 commits on no branch"),
        (
            "echo x >> tracked; ! git rebase -q --root --autostash --exec false".into(),
            "a rebase that has stopped",
        ),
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

#[test]
fn a_repository_that_the_task_has_made_inside_is_work_too() {
    let world = cloned();
    let script =
        "git init -q lib; git -C lib commit -q --allow-empty -m only; git add lib 2>&-; git commit -qm lib";
    world.start("fix", script).succeeds();
    world.task(&["pr", "fix"]).succeeds();
    world.task(&["remove", "fix"]).exits(1).says("1 submodule with unpushed work");
}

#[test]
fn what_is_hidden_from_the_task_is_compared_all_the_same() {
    let world = cloned();
    world.push_from_elsewhere("mkdir keys && echo a > keys/old");
    world.start_with("fix", &["--hide", "keys", "--hide", "tracked"], "true").succeeds();
    assert_eq!(world.shown("fix")["uncommitted"], serde_json::json!([]));
    let path = world.listed("fix", "path");
    world.write_each(&[&format!("{path}/keys/old"), &format!("{path}/keys/new")], "mine");
    world.task(&["remove", "fix"]).exits(1).says("2 uncommitted files");
}

#[test]
fn a_worktree_that_the_user_has_locked_moved_or_pruned_is_named_and_kept() {
    let mut world = cloned();
    world.start("fix", "touch draft").succeeds();
    let path = world.listed("fix", "path");
    let mishaps = [
        ("git worktree move $P ~/moved", "git worktree move", "git worktree move ~/moved $P"),
        ("mv .git/worktrees ~/pruned", "no longer knows", "mv ~/pruned .git/worktrees"),
        ("mv ~/code/app ~/code/moved", "move it back", "mv ~/code/moved ~/code/app"),
    ];
    world.set("P", &path).cwd = world.home.clone();
    for (mishap, advice, mend) in mishaps {
        world.outside(&format!("cd ~/code/app && {mishap}")).succeeds();
        world.resume("fix", "echo ran").is_refused(advice);
        world.task(&["show", "fix"]).exits(1).says(advice);
        world.task(&["remove", "fix"]).exits(1).says(advice);
        world.outside(&format!("cd ~/code/app; {mend}")).succeeds();
        assert_eq!(world.listed("fix", "status"), "complete");
    }
    world.resume("fix", "rm draft").succeeds();
    world.outside("git -C ~/code/app worktree lock $P").succeeds();
    world.task(&["remove", "fix"]).exits(1).says("git worktree lock");
}

#[test]
fn resume_does_not_drop_the_commits_of_a_deleted_worktrees_head() {
    let world = cloned();
    world.start("fix", &format!("git switch -q --detach; {COMMIT}")).succeeds();
    std::fs::remove_dir_all(world.listed("fix", "path")).unwrap();
    world.resume("fix", "echo ran").is_refused("1 commit on no branch");
    world.outside("git worktree prune").succeeds();
    world.resume("fix", "echo ran").prints("ran");
}
