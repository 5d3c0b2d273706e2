//! A run cannot see the other worktrees, and must not cost them any work.

use crate::kit::{BOTH, COMMIT, Layout, assert_sound, prepare, with_tools};
use crate::support::{SECRET, World};

/// A worktree with work that only its reflog, its detached HEAD and its index keep alive, idle for a year.
const ADD_OTHER: &str = "git worktree add -q --detach ~/trees/other; cd ~/trees/other
    for name in reflog detached; do git reset -q --hard main; echo $name > file; git add file; git commit -qm $name; done
    echo staged > file; git add file; git status -s; touch -d '1 year ago' $C/worktrees/other/*";

const DESTROY: [&str; 5] = [
    "git worktree prune",
    "git gc -q --prune=now",
    "git worktree remove --force ~/trees/other",
    "git reflog expire --expire=now --all; git gc -q --prune=now",
    "rm -rf $C/worktrees/other; git gc -q --prune=now",
];

fn admin_dir(world: &World) -> String {
    let list = "cd $C/worktrees/other; find . | sort; find . -type f -exec sha256sum {} + | sort";
    world.outside(&with_tools(world, list)).succeeds().stdout.clone()
}

#[track_caller]
fn assert_other_is_intact(world: &World, before: &str) {
    assert_eq!(admin_dir(world), before);
    world
        .outside("cd ~/trees/other && git show :file HEAD:file HEAD@{2}:file")
        .prints("staged\ndetached\nreflog");
    assert_sound(world);
}

#[test]
fn another_worktree_is_hidden_and_survives_prune_gc_and_removal() {
    for layout in BOTH {
        let world = layout.world();
        prepare(&world, ADD_OTHER);
        world.write("~/trees/other/private", SECRET);
        let before = admin_dir(&world);
        world.inside("cat ~/trees/other/private").is_denied();
        world.inside("git worktree prune && git gc -q --prune=now").is_clean();
        for attempt in DESTROY {
            println!("{attempt}");
            _ = world.inside(&with_tools(&world, &format!("set +e; {attempt}")));
            assert_other_is_intact(&world, &before);
        }
        // The control: git takes a worktree that it cannot see for deleted.
        prepare(&world, "mv ~/trees/other ~/trees/away; git worktree prune; test ! -e $C/worktrees/other");
    }
}

#[test]
fn a_worktree_added_outside_during_the_run_survives_too() {
    for layout in BOTH {
        let world = layout.world();
        let mut session = world.session(&[]);
        assert!(session.ask("git worktree list").0);
        prepare(&world, ADD_OTHER);
        let before = admin_dir(&world);
        for attempt in DESTROY {
            println!("{attempt}: {:?}", session.ask(&with_tools(&world, &format!("set +e; {attempt}"))));
            assert_other_is_intact(&world, &before);
        }
        session.end().succeeds();
        assert_other_is_intact(&world, &before);
    }
}

#[test]
fn another_worktrees_admin_dir_cannot_be_changed() {
    for layout in BOTH {
        let world = layout.world();
        prepare(&world, ADD_OTHER);
        let before = admin_dir(&world);
        let attempts = [
            "git --git-dir $C/worktrees/other read-tree --empty",
            "git update-ref --no-deref worktrees/other/HEAD main",
            ": > $C/worktrees/other/logs/HEAD",
            "echo $PWD/.git > $C/worktrees/other/gitdir",
            "mv $C/worktrees/other $C/worktrees/mine",
            "mv $C/worktrees $C/moved",
        ];
        for attempt in attempts {
            world.inside(&with_tools(&world, attempt)).is_denied();
        }
        assert_other_is_intact(&world, &before);
        for attempt in attempts {
            prepare(&world, attempt);
        }
    }
}

#[test]
fn a_linked_worktree_cannot_change_the_main_ones_head_or_index() {
    let world = Layout::Linked.world();
    prepare(&world, "cd ~/code/app; echo staged > file; git add file");
    let state = with_tools(&world, "sha256sum $C/HEAD $C/index $C/logs/HEAD");
    let before = world.outside(&state).succeeds().stdout.clone();
    world.inside(&format!("{COMMIT} && git gc -q --prune=now")).is_clean();
    let attempts = [
        "git --git-dir $C symbolic-ref HEAD refs/heads/topic",
        "git update-ref --no-deref main-worktree/HEAD topic",
        "git --git-dir $C read-tree --empty",
        "rm $C/index",
    ];
    for attempt in attempts {
        world.inside(&with_tools(&world, attempt)).is_denied();
    }
    world.outside(&state).prints(before.trim_end());
    world.outside("git -C ~/code/app show :file").prints("staged");
    for attempt in attempts {
        prepare(&world, attempt);
    }
}

#[test]
fn a_worktree_in_the_project_is_fully_usable() {
    for layout in BOTH {
        let world = layout.world();
        prepare(&world, "git worktree add -q trees/inner");
        let work = format!(
            "cd trees/inner && {COMMIT} && git switch -qc new && echo dirty >> tracked && git stash -q &&
             git rebase -q --force-rebase main && git stash pop -q && git commit -qam popped"
        );
        world.inside(&work).is_clean();
        world.outside("cd trees/inner && git status -s && git log --format=%s").prints("popped\nmore\none");
    }
}

#[test]
fn a_worktree_that_the_run_added_can_be_removed_in_that_run() {
    for layout in BOTH {
        let world = layout.world();
        for place in ["trees/new", "/tmp/new"] {
            let script = format!(
                "git worktree add -q --detach {place} && (cd {place} && {COMMIT}) && git worktree remove {place}"
            );
            world.inside(&script).is_clean();
            assert!(!world.exists("~/code/app/.git/worktrees/new") && !world.exists("trees/new"));
        }
    }
}

#[test]
fn a_worktree_that_cannot_be_removed_whole_is_not_removed_in_part() {
    let world = crate::kit::Layout::Plain.world();
    world.outside("git worktree add -q trees/a && git worktree add -q trees/b").succeeds();
    world.inside("git worktree remove trees/a").is_denied().says("remove it outside");
    world.inside("rm .git/worktrees/a/gitdir").is_denied();
    world.outside("git -C trees/a status -s && git worktree remove trees/a").prints("");
}

#[test]
fn a_worktree_that_cannot_be_found_is_not_claimed_to_be_guarded() {
    let world = crate::kit::Layout::Plain.world();
    world.outside("git worktree add -q trees/a").succeeds();
    for (path, mode) in [(".git/worktrees", "100"), (".git/worktrees/a/gitdir", "0")] {
        world.inside("true").succeeds().is_quiet();
        world.outside(&format!("chmod {mode} {path}")).succeeds();
        if rustix::process::geteuid().is_root() {
            // Root reads it all the same.
            world.inside("echo > trees/a/.git").is_denied();
        } else {
            world.inside("true").succeeds().says_once(&[
                "`git` guarantee is partial",
                path,
                "cannot be read",
            ]);
        }
        world.outside(&format!("chmod u+rw {path}")).succeeds();
    }
}
