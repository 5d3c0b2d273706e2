//! A submodule's `.git` file cannot change, and git can still check the submodule out.

use crate::kit::{ADD_SUBMODULE, BOTH, Layout, prepare};
use crate::support::World;

#[test]
fn commands_that_recurse_work_though_they_write_the_pointer() {
    for layout in BOTH {
        let world = layout.world();
        let bump =
            "git switch -qc bump; (cd sub; echo new > tracked; git commit -qam new); git commit -qam bump";
        prepare(
            &world,
            &format!("{ADD_SUBMODULE}; git branch before; {bump}; git config submodule.recurse true"),
        );
        let pointer = world.read("sub/.git");
        world.inside("git switch -q before && cat sub/tracked && git status -s").prints("lib").is_quiet();
        world
            .inside("git switch -q bump && echo x > sub/tracked && git reset -q --hard && cat sub/tracked")
            .prints("new")
            .is_quiet();
        world.inside("cat sub/.git && : > sub/.git && cat sub/.git").prints(pointer.repeat(2).trim_end());
        world.inside("echo gitdir: ../elsewhere > sub/.git").is_denied().says("sub/.git: it sends git");
        world.inside("rm sub/.git || chmod 0 sub/.git || echo x >> sub/.git").is_denied();
        assert_eq!(world.read("sub/.git"), pointer);
    }
}

#[test]
fn a_submodule_named_like_a_part_of_a_git_dir_raises_no_alarm() {
    let world = World::with_repository();
    prepare(&world, &format!("{ADD_SUBMODULE}; rm -rf .git .gitmodules sub"));
    let add = "git init -q; for name in config hooks modules remotes worktrees; do
        git submodule -q add ~/lib app/$name || exit; done; git commit -qm all";
    world.inside_with(&["-r", "~/lib"], add).succeeds().says_once(&["pinfold:", "appeared"]);
    world.pinfold(&["audit"]).succeeds();
    world.outside("git submodule -q foreach git log -1 --format=%s | uniq -c | xargs").prints("5 lib");
}

#[test]
fn a_sparse_submodule_can_go_and_come_back() {
    let world = World::with_repository();
    prepare(&world, &format!("{ADD_SUBMODULE}; git submodule -q deinit sub"));
    let round = "git submodule -q update --init && git -C sub sparse-checkout set a && git submodule -q deinit -f sub";
    for _ in 0..2 {
        let outcome = world.inside_with(&["-r", "~/lib"], round);
        assert!(!outcome.succeeds().stderr.contains("pinfold"), "{outcome:#?}");
        world.pinfold(&["audit"]).succeeds();
    }
}

#[test]
fn a_submodule_that_the_user_empties_in_another_worktree_raises_no_alarm() {
    let world = Layout::Linked.world();
    prepare(&world, &format!("cd ~/code/app; {ADD_SUBMODULE}"));
    let session = world.session(&[]);
    prepare(&world, "cd ~/code/app; rm -rf sub; mkdir sub");
    session.end().is_clean();
}
