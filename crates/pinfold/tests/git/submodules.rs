//! A submodule's `.git` file cannot change, and git can still check the submodule out.

use crate::kit::{ADD_SUBMODULE, BOTH, prepare};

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
