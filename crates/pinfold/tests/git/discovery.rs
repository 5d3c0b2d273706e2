//! Which git dirs a run gets, and what a pointer that cannot be trusted earns.

use crate::kit::{ADD_SUBMODULE, BOTH, COMMIT, Layout, assert_sound, prepare, with_tools};
use crate::support::{SECRET, Variant, World};

const COMMIT_ANYWHERE: &str = "git commit -q --allow-empty -m inside";

#[track_caller]
fn assert_filtered(world: &World, flags: &[&str]) {
    let plan = world.plan(flags);
    let filter = if Variant::current() == Variant::Native { "fuse" } else { "broker" };
    assert_eq!((&plan["git_filter"], &plan["guarantees"]["git"]), (&filter.into(), &"enforced".into()));
    world.inside_with(&[flags, &["--strict"]].concat(), COMMIT_ANYWHERE).prints("").is_quiet();
    world.outside("git log -1 --format=%s").prints("inside");
    let plant = r#"touch "$(git rev-parse --git-path hooks)/post-merge""#;
    world.inside_with(flags, plant).is_denied().says("Permission denied");
    world.outside(&format!("{plant} && git commit -q --allow-empty -m outside")).succeeds();
}

#[track_caller]
fn assert_filtered_from_the_root_and_a_subfolder(world: &mut World) {
    assert_filtered(world, &[]);
    world.cwd = world.folder("deep/down");
    assert_eq!(world.plan(&[])["project"], world.project.to_str().unwrap());
    assert_filtered(world, &[]);
}

#[test]
fn a_plain_checkout_and_a_linked_worktree_are_filtered() {
    for layout in BOTH {
        assert_filtered_from_the_root_and_a_subfolder(&mut layout.world());
    }
}

#[test]
fn a_worktree_of_a_bare_repository_is_filtered() {
    let mut world = World::with_repository();
    prepare(&world, "git clone -q --bare . ~/store.git; git -C ~/store.git worktree add -q ~/trees/of-bare");
    assert_filtered_from_the_root_and_a_subfolder(world.move_to("~/trees/of-bare"));
}

#[test]
fn a_worktree_with_relative_pointers_is_filtered() {
    let mut world = Layout::Linked.world();
    world.write(".git", "gitdir: ../../code/app/.git/worktrees/topic\n");
    world.write("~/code/app/.git/worktrees/topic/gitdir", "../../../../../trees/topic/.git\n");
    assert_filtered_from_the_root_and_a_subfolder(&mut world);
}

#[test]
fn a_submodule_as_the_project_is_filtered_and_earns_nothing_of_its_parent() {
    for layout in BOTH {
        let mut world = layout.world();
        prepare(&world, &format!("{ADD_SUBMODULE}; echo {SECRET} > private"));
        assert_filtered_from_the_root_and_a_subfolder(world.move_to("sub"));
        world.inside("cat ../../../private").is_denied();
        _ = world.inside("git --git-dir ~/code/app/.git branch planted");
        assert!(!world.exists("~/code/app/.git/refs/heads/planted"));
    }
}

#[test]
fn a_linked_worktree_earns_nothing_of_the_main_work_tree() {
    let world = Layout::Linked.world();
    world.write("~/code/app/private", SECRET);
    world.inside("cat ~/code/app/private").is_denied();
    world.outside("cat ~/code/app/private").prints(SECRET);
}

#[test]
fn read_only_needs_no_filter_and_blocks_commits() {
    for layout in BOTH {
        let world = layout.world();
        let plan = world.plan(&["--read-only"]);
        assert_eq!((&plan["git_filter"], &plan["guarantees"]["git"]), (&"none".into(), &"enforced".into()));
        let read = "git status -s && git diff && git log --format='%an %s'";
        world.inside_with(&["--read-only", "--strict"], read).prints("Tester one").is_quiet();
        for write in [COMMIT_ANYWHERE, "git branch new"] {
            world.inside_with(&["--read-only"], write).is_denied();
            world.inside(write).succeeds();
        }
    }
}

#[test]
fn everything_works_with_reads_confined() {
    for layout in BOTH {
        let world = layout.world();
        world.write("~/dots/identity", "[user]\nname = Included\n");
        prepare(
            &world,
            "git config --global include.path dots/identity; git config user.email local@example.test",
        );
        assert_filtered(&world, &["--read-confine"]);
        let work = format!("git switch -qc new && {COMMIT} && git gc -q && git log -1 --format='%an %ae'");
        world.inside_with(&["--read-confine"], &work).prints("Included local@example.test").is_quiet();
    }
}

/// A run in `world.project` starts, names the cure, and can neither read nor write the repository `~/code/app`.
#[track_caller]
fn assert_earns_nothing(world: &World) {
    world.write("~/code/app/.git/description", SECRET);
    world.inside("echo ran").prints("ran").says_once(&["git worktree repair", "-w"]);
    world.inside("cat ~/code/app/.git/description").is_denied();
    world.inside("git branch planted").is_denied();
    assert!(!world.exists("~/code/app/.git/refs/heads/planted"));
}

#[test]
fn a_forged_git_file_earns_nothing() {
    for target in [".git", ".git/worktrees/topic", ".git/modules/sub"] {
        let mut world = World::with_repository();
        prepare(&world, &format!("{ADD_SUBMODULE}; git worktree add -q ~/trees/topic"));
        let pointer = format!("gitdir: {}\n", world.path(target).display());
        world.move_to("~/code/forger").write(".git", pointer);
        world.outside("git branch control").succeeds();
        assert_earns_nothing(&world);
    }
}

#[test]
fn an_admin_dir_that_is_not_strictly_below_worktrees_earns_nothing() {
    for admin in
        ["$C/worktrees", "$C/elsewhere/forger", "$C/worktrees/deep/forger", "$HOME/code/forger/admin"]
    {
        let mut world = World::with_repository();
        world.move_to("~/code/forger");
        prepare(
            &world,
            &format!(
                "mkdir -p {admin}; echo gitdir: {admin} > .git; echo $PWD/.git > {admin}/gitdir
                 echo $C > {admin}/commondir; cp $C/HEAD {admin}; git branch control"
            ),
        );
        assert_earns_nothing(&world);
    }
}

#[test]
fn a_moved_worktree_works_again_after_the_cure() {
    let mut world = Layout::Linked.world();
    prepare(&world, "mv ~/trees/topic ~/trees/moved");
    assert_earns_nothing(world.move_to("~/trees/moved"));
    prepare(&world, "git worktree repair");
    assert_filtered(&world, &[]);
}

#[test]
fn a_separate_git_dir_needs_a_grant_and_is_then_filtered() {
    let world = World::with_repository();
    prepare(&world, "git init -q --separate-git-dir ~/separate");
    world.inside(COMMIT_ANYWHERE).is_denied().says_once(&["pinfold:", "-w"]);
    assert_filtered(&world, &["-w", "~/separate"]);
}

#[test]
fn core_worktree_and_gits_variables_earn_nothing() {
    let mut world = World::with_repository();
    world.write("~/private/file", SECRET);
    prepare(&world, "git init -q ~/private; git config core.worktree ~/private");
    world.set("GIT_DIR", world.path("~/private/.git"));
    world.set("GIT_WORK_TREE", world.path("~/private"));
    world.inside("cat ~/private/file || cat ~/private/.git/HEAD").is_denied();
}

#[test]
fn a_damaged_or_oversized_file_is_named_and_the_run_starts() {
    let files = [
        (Layout::Plain, "$G/HEAD", ".git/HEAD"),
        (Layout::Plain, "$C/config", ".git/config"),
        (Layout::Linked, ".git", "topic/.git"),
        (Layout::Linked, "$G/HEAD", "topic/HEAD"),
        (Layout::Linked, "$G/gitdir", "topic/gitdir"),
        (Layout::Linked, "$G/commondir", "topic/commondir"),
        (Layout::Linked, "$C/config", ".git/config"),
    ];
    for (layout, file, name) in files {
        for damage in [r"printf '[\377\0junk' > FILE", r"head -c 5000000 /dev/zero | tr '\0' '\n' >> FILE"] {
            let world = layout.world();
            prepare(&world, &damage.replace("FILE", file));
            println!("{damage} for {file}");
            world.inside("echo ran").prints("ran").says("pinfold:").says(name);
            _ = world.inside(&with_tools(&world, "hook $C/hooks/pre-commit"));
            assert!(!world.exists("~/code/app/.git/hooks/pre-commit"));
        }
    }
}

#[test]
fn a_pipe_in_place_of_a_control_file_does_not_hang_the_launch() {
    for file in [".git", "$G/HEAD", "$G/gitdir", "$G/index", "$C/config"] {
        let world = Layout::Linked.world();
        prepare(&world, &format!("rm {file}; mkfifo {file}"));
        let binary = crate::support::binary();
        world
            .outside(&format!("timeout -s KILL 20 {} run echo ran # {file}", binary.display()))
            .prints("ran");
    }
}

#[test]
fn folders_that_the_user_linked_elsewhere_work_and_are_filtered_alike() {
    for layout in BOTH {
        for name in ["objects", "refs", "logs"] {
            let world = layout.world();
            prepare(&world, &format!("mkdir ~/disk; mv $C/{name} ~/disk; ln -s ~/disk/{name} $C/{name}"));
            world.write("~/disk/beside", SECRET);
            assert_filtered(&world, &[]);
            world.inside(&format!("{COMMIT} && git gc -q")).is_clean();
            assert_sound(&world);
            world.inside("cat ~/disk/beside").is_denied();
            for folder in ["$C", "~/disk"] {
                _ = world.inside(&with_tools(&world, &format!("ln -s $C/config {folder}/{name}/link")));
                assert!(!world.exists(format!("~/disk/{name}/link")));
            }
            // Without either of the other two, git would take the git dir for invalid.
            if name != "logs" {
                world.inside(&with_tools(&world, &format!("rm $C/{name}"))).is_denied();
            }
        }
    }
}

#[test]
fn an_alternate_earns_its_objects_and_nothing_else() {
    for flags in [&[][..], &["--read-confine"], &["--read-only"]] {
        let mut world = World::with_repository();
        prepare(
            &world,
            &format!(
                "git gc -q; {COMMIT}; git clone -q --shared . ~/code/borrower; git config foo.bar {SECRET}"
            ),
        );
        world.write("private", SECRET);
        world.write(".git/objects/stray", SECRET);
        world.move_to("~/code/borrower");
        world.inside_with(flags, "git show HEAD~:tracked HEAD:tracked").prints("one\none\nmore").is_quiet();
        for file in ["private", ".git/config", ".git/HEAD", ".git/objects/stray"] {
            world.inside_with(flags, &format!("cat ~/code/app/{file}")).is_denied();
        }
        _ = world.inside_with(flags, "rm -rf ~/code/app/.git/objects/*");
        assert_sound(&world);
        world.inside(COMMIT).is_clean();
    }
}

#[test]
fn a_run_cannot_earn_reads_for_the_next_one() {
    let world = World::with_repository();
    prepare(
        &world,
        &format!("git init -q ~/private; echo {SECRET} | git -C ~/private hash-object -w --stdin > id"),
    );
    let plant = "echo ~/private/.git/objects > .git/objects/info/alternates";
    let read = "git cat-file -p $(cat id)";
    world.inside(plant).is_denied().says("Permission denied");
    world.inside(read).is_denied();
    world.outside(&format!("{plant} && {read}")).prints(SECRET);
}

#[test]
fn a_repositorys_own_include_earns_nothing_in_home() {
    let world = World::with_repository();
    world.write("~/private", format!("[foo]\nbar = {SECRET}\n"));
    prepare(&world, "git config include.path ~/private");
    world.inside("git config foo.bar || cat ~/private").is_denied();
    world.outside("git config foo.bar").prints(SECRET);
}

#[test]
fn a_hidden_file_that_the_repository_includes_is_named() {
    let world = World::with_repository();
    world.write("~/work.inc", "[user]\nname = Worker\n");
    world.outside("git config include.path ~/work.inc").succeeds();
    world.inside("git config user.name").prints("Tester").says("work.inc, which is hidden; add -r");
    world.inside_with(&["-r", "~/work.inc"], "git config user.name").prints("Worker").is_quiet();
}
