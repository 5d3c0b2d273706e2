//! What a kill at just the wrong moment leaves. The soak looks for more such moments.

use pinfold_policy::RealPath;

use crate::kit::{RECORDS, guarded};
use crate::support::{World, eventually};

#[cfg(feature = "bubblewrap")]
#[test]
fn a_kill_as_bwrap_starts_leaves_no_process() {
    // The pipe stays open for as long as any of the run's processes lives.
    let script = r#"mkfifo pipe; for _ in $(seq 10); do
            pinfold run sleep 100 > pipe & exec 3< pipe
            child=; while [ -z "$child" ]; do read -r child < /proc/$!/task/$!/children; done
            kill -9 $!; timeout 30 cat <&3 || exit
        done"#;
    guarded("bubblewrap").outside(script).succeeds();
}

#[test]
fn a_record_that_a_kill_cut_short_is_dropped_and_a_damaged_one_is_named() {
    let world = World::new();
    let session = world.session(&[]);
    let whole = world.outside("cat ~/.local/state/pinfold/runs/*").stdout;
    session.end().succeeds();
    let cut = &whole[..whole.len() / 2];
    world.write("~/.local/state/pinfold/runs/1-1.json", cut);
    world.pinfold(&["config", "path"]).is_quiet();
    world.outside(RECORDS).prints("");
    world.write("~/.local/state/pinfold/runs/1-1.json", format!("{cut}\x1e{{}}"));
    world.pinfold(&["config", "path"]).says("1-1.json");
    world.outside(RECORDS).prints("1-1.json");
}

#[test]
fn an_object_that_a_killed_git_has_half_written_is_removed_and_the_users_is_not() {
    let world = World::with_repository();
    world.write(".git/objects/ab/tmp_obj_theirs", "");
    let mut session = world.session(&[]);
    assert!(session.ask("set -C; echo half > .git/objects/ab/tmp_obj_killed").0);
    session.kill();
    eventually("the run is settled", || {
        world.pinfold(&["config", "path"]).succeeds();
        world.outside(RECORDS).stdout.is_empty()
    });
    world.outside("find .git -name 'tmp_*'").prints(".git/objects/ab/tmp_obj_theirs");
}

#[test]
fn the_files_of_a_task_that_was_killed_before_its_first_save_go_at_the_next_start() {
    let world = guarded("native");
    let folder = format!("~/.local/state/pinfold/tasks/{}", RealPath::assume(world.path(".git")).key());
    let staged = format!(".{:.8}.pinfold-new", RealPath::assume("killed.json").key());
    let [_, _, starting] = ["killed.lock", &staged, "starting.lock"]
        .map(|name| std::fs::File::open(world.write(format!("{folder}/{name}"), "")).unwrap());
    starting.lock().unwrap();
    world.pinfold(&["task", "start", "fix", "--", "true"]).succeeds();
    world.outside(&format!("LC_ALL=C ls -A {folder}")).prints(".lock\nfix.json\nfix.lock\nstarting.lock");
}
