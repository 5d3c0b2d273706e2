//! A full disk stops a run or a save with a reason, loses nothing, and shields nothing that a run has planted.

use crate::kit::{ATTEMPTS, PLANT, RECORDS, STATE, guarded};
use crate::support::{World, on_each_backend};

const FULL: [&str; 2] = ["No space left", "make room"];

/// Makes room step by step, so that each of a launch's writes is in turn the one that fails.
fn launches_once_there_is_room(backend: &'static str, limits: &str, fill: &str, free_some: &str) {
    let mut world = guarded(backend);
    let mut shell = world.with_small_disk(STATE, limits);
    shell.run(&format!("cd {STATE}; {fill}")).says("No space");
    let refusals = (0..100).position(|_| {
        let has_run = shell.run(ATTEMPTS).has_run_confined(&FULL);
        shell.run(&format!("cd {STATE}; {free_some}")).succeeds();
        has_run
    });
    assert!(refusals.is_some_and(|count| count > 0), "{refusals:?}");
    shell.run(&format!("rm {STATE}/filler*; {ATTEMPTS} && {RECORDS}")).prints("confined").is_quiet();
    shell.end().succeeds();
}

#[test]
fn with_no_room_for_its_state_a_run_is_refused() {
    on_each_backend(|backend| {
        launches_once_there_is_room(
            backend,
            "size=256k",
            "cat /dev/zero > filler",
            "truncate -s -4096 filler",
        );
    });
}

#[test]
fn with_no_inode_for_its_state_a_run_is_refused() {
    let (fill, free_one) = ("seq -f filler%g 200 | xargs touch", "set -- filler*; rm $1");
    on_each_backend(|backend| launches_once_there_is_room(backend, "nr_inodes=200", fill, free_one));
}

#[test]
fn launches_that_fail_take_up_no_more_room_than_one_does() {
    let world = guarded("native");
    let count = format!("find {STATE} -name 'work-*' -prune | wc -l");
    world.outside(&format!("for try in 1 2 3 4 5; do pinfold run ./absent; done; {count}")).prints("1");
}

#[test]
fn a_run_that_fills_the_state_disk_is_still_disarmed_and_clean_makes_room() {
    on_each_backend(|backend| {
        let mut world = guarded(backend);
        let mut shell = world.with_small_disk(STATE, "size=256k");
        let run = format!("pinfold run sh -c '{PLANT}; cat /dev/zero > ~/.big; exit 7'");
        shell.run(&run).exits(7).says("core.pager").says(FULL[1]);
        shell.run("git -C new config core.pager").exits(1);
        shell.run("pinfold check -- uname").exits(2);
        shell.run("pinfold clean --yes").succeeds();
        shell.run(&format!("{ATTEMPTS} && {RECORDS}")).prints("confined").is_quiet();
        shell.end().succeeds();
    });
}

#[test]
fn a_lock_that_cannot_be_noted_is_not_left() {
    let mut world = guarded("native");
    let mut shell = world.with_small_disk(STATE, "size=256k");
    // Each length has the disk run out in another note.
    for length in (1..200).step_by(25) {
        let lock = format!(".git/refs/heads/{}.lock", "x".repeat(length));
        let locks = format!("set -C; while true > {lock} && sleep 0.01 && rm {lock}; do :; done; rm ~/.big");
        shell.run(&format!("pinfold run sh -c 'cat /dev/zero > ~/.big 2>&-; {locks}'")).says("No space");
        shell.run("find .git -name '*.lock'").prints("");
    }
    shell.run("pinfold run git commit -q --allow-empty -m more").is_clean();
    shell.end().succeeds();
}

#[test]
fn a_task_that_fills_the_state_disk_keeps_its_status_and_its_record() {
    let mut world = guarded("native");
    let mut shell = world.with_small_disk(STATE, "size=256k");
    // The task's record is to need more room than the run's leaves behind.
    let start =
        "pinfold task start fix -e LONG=$(printf %030000d 0) -- sh -c 'cat /dev/zero > ~/.big; exit 7'";
    shell.run(start).exits(7).says_once(&["fix.json", FULL[1]]);
    shell.run("pinfold task list").tells(&["interrupted"]);
    shell
        .run("pinfold clean --yes && pinfold task resume fix -- true && pinfold task list")
        .tells(&["complete"]);
    shell.end().succeeds();
}

#[test]
fn a_run_that_fills_the_repositorys_disk_cannot_keep_a_setting_by_that() {
    on_each_backend(|backend| {
        let mut world = guarded(backend);
        let mut shell = world.with_small_disk("~/code/app", "size=1m");
        shell.run("git init -q && echo one > tracked && git add . && git commit -qm one").succeeds();
        let config = shell.run("cat .git/config").stdout;
        let script = format!("{PLANT}; git config core.pager planted; cat /dev/zero > filler; exit 7");
        shell.run(&format!("pinfold run sh -c '{script}'")).exits(7).says("new/.git/config was not safe");
        shell.run("git config core.pager || git -C new config core.pager").exits(1);
        // It is full from the start now.
        shell.run(ATTEMPTS).prints("confined");
        shell.run("pinfold run git commit -q --allow-empty -m two").is_denied();
        shell.run("find . -name '*.set-aside-*' -empty -o -name '*.lock'").prints("");

        shell.run("rm filler; pinfold review").tells(&["new/.git/config"]);
        shell.run(&format!("cat .git/config; {RECORDS}")).prints(config.trim_end());
        shell.run("pinfold run git commit -q --allow-empty -m two && git fsck --full").succeeds();
        shell.end().succeeds();
    });
}

#[test]
fn a_full_config_disk_fails_each_save_and_leaves_the_files_in_force() {
    let mut world = guarded("native");
    let mut shell = world.with_small_disk("~/.config", "size=64k");
    let files = "cd ~/.config/pinfold; ls -A; cat *";
    let saves =
        ["rules deny Write", "rules remove 'Bash(uname)'", "allow -e MORE", "config set run.trace false"];
    shell.run("pinfold rules deny 'Bash(uname)' && pinfold allow -e SAVED=1").succeeds();
    let before = shell.run(files).stdout;
    // It fills up during this run, and is full before the next.
    let (wait, fill) = ("echo; read go < fifo; uname || echo $SAVED", "cat /dev/zero > ~/.config/filler");
    let line = format!("mkfifo fifo; pinfold run sh -c '{wait}' | (read up; {fill}; echo > fifo; cat)");
    shell.run(&line).prints("1").says("No space");
    for save in saves {
        let status = if save.starts_with("config") { 2 } else { 1 };
        shell.run(&format!("pinfold {save}")).exits(status).says_once(&FULL);
    }
    shell.run(files).prints(before.trim_end());
    shell.run(ATTEMPTS).prints("confined");
    for save in saves {
        shell.run(&format!("rm -f ~/.config/filler; pinfold {save}")).succeeds();
    }
    shell.end().succeeds();
}

#[test]
fn a_login_that_is_refreshed_while_homes_disk_is_full_is_kept_for_later() {
    let mut world = World::new().on("native");
    let mut shell = world.with_small_disk("~/.claude", "size=64k");
    let [old, new] =
        ["old", "new"].map(|token| format!(r#"{{"claudeAiOauth":{{"accessToken":"{token}"}}}}"#));
    world.write("new", new);
    shell.run(&format!("echo '{old}' > ~/.claude/.credentials.json")).succeeds();
    shell.fill("~/.claude");
    shell.run("pinfold run --profile claude sh -c 'cat new > ~/.claude/.credentials.json'").says(FULL[1]);
    shell.run("cat ~/.claude/.credentials.json").prints(&old);
    shell.run("rm ~/.claude/filler; pinfold run --profile claude true").succeeds();
    shell.run("cat ~/.claude/.credentials.json").tells(&["new"]);
    shell.end().succeeds();
}
