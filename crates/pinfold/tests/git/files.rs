//! The filter and the broker write for the command, and no more than it could itself.

use crate::support::World;

const APPEND: &str = "env echo more >> .git/COMMIT_EDITMSG";

/// One for the filter, and one for the broker.
fn worlds() -> [World; 2] {
    let mut worlds = [World::with_repository(), World::with_repository()];
    worlds[1].without_fuse();
    worlds
}

#[test]
fn the_supervisors_privilege_is_not_lent_to_the_command() {
    for mut world in worlds() {
        world.change_host("override-permissions", &[]);
        world.inside(APPEND).succeeds();
        world.outside("chmod 444 .git/COMMIT_EDITMSG").succeeds();
        world.inside(APPEND).is_denied().says("Permission denied");
        world.outside(APPEND).succeeds();
    }
}

#[test]
fn a_file_that_has_a_second_name_outside_is_not_written() {
    for world in worlds() {
        world.outside("ln .git/COMMIT_EDITMSG ~/other").succeeds();
        world.inside(APPEND).is_denied().says("hard link");
        assert_eq!(world.read("~/other"), "one\n");
        world.outside("rm ~/other").succeeds();
        world.inside(APPEND).succeeds();
    }
}
