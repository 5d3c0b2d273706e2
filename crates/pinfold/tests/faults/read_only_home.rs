//! A run needs a state folder that it can write, and no other part of home.

use crate::kit::{ATTEMPTS, guarded};
use crate::support::{RULES, World, on_each_backend};

/// With the project outside it.
fn lock_home(world: &mut World) {
    world.outside("mv ~/code/app ~/../app").succeeds();
    let (project, home) = (world.root.join("app"), world.home.clone());
    world.move_to(project.to_str().unwrap()).change_host("read-only", &[home.as_ref()]);
}

#[test]
fn a_run_is_refused_until_its_state_is_moved() {
    on_each_backend(|backend| {
        for has_state in [false, true] {
            let mut world = guarded(backend);
            if has_state {
                world.outside(ATTEMPTS).prints("confined");
            }
            lock_home(&mut world);
            world.outside(ATTEMPTS).is_refused("Read-only file system").says("XDG_STATE_HOME");
            world.set("XDG_STATE_HOME", world.root.join("state"));
            world.outside(ATTEMPTS).prints("confined").is_quiet();
            let work = "mkdir -p ~/.cache/pip && touch ~/.note ~/.cache/pip/wheel && git commit -q --allow-empty -m x";
            world.inside_with(&["--profile", "claude"], work).is_clean();
        }
    });
}

#[test]
fn the_gate_answers_and_a_save_fails_with_the_way_out() {
    let mut world = guarded("native");
    let rules = world.read(RULES);
    lock_home(&mut world);
    world.pinfold(&["check", "--", "uname"]).exits(2);
    world.pinfold(&["check", "--", "ls"]).succeeds();
    world.pinfold(&["rules", "deny", "Write"]).exits(1).says_once(&["Read-only", "XDG_CONFIG_HOME"]);
    assert_eq!(world.read(RULES), rules);

    let start = ["task", "start", "fix", "--", "true"];
    world.set("XDG_STATE_HOME", world.root.join("state")).pinfold(&start).is_refused("XDG_DATA_HOME");
    world.set("XDG_DATA_HOME", world.root.join("data")).pinfold(&start).succeeds();
}
