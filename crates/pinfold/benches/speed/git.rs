//! What the filter over the git dir costs.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::fixture::Fixture;
use crate::repositories::{self, file_name, shell};
use crate::timing::{compare, time_alone, time_in_shell};

const LAUNCH_PAIRS: usize = 200;
const STATUS_PAIRS: usize = 60;
const COMMIT_PAIRS: usize = 40;
const HISTORY_PAIRS: usize = 8;

pub fn measure(fixture: &Fixture) {
    let [large, linked] = repositories::large(fixture);
    let history = repositories::long_history(fixture);
    shell(fixture, &history, "cp -R .git/objects ../objects-before-gc");
    for folder in [&large, &linked, &history] {
        assert_eq!(
            fixture.plan(&[], folder)["git_filter"],
            "fuse",
            "the filter needs a /dev/fuse that we may open"
        );
    }
    rustix::fs::sync();

    let launch = |name: &str, folder: &Path, prepare: &dyn Fn()| {
        let mut confined = fixture.pinfold(&["/bin/true"]);
        compare_prepared(
            name,
            LAUNCH_PAIRS,
            [confined.current_dir(folder), &mut fixture.bwrap(&large)],
            prepare,
        );
    };
    let git = |name: &str, pairs: usize, folder: &Path, words: &[&str], prepare: &dyn Fn()| {
        let mut contenders = [fixture.pinfold(words), fixture.command(words)];
        compare_prepared(
            name,
            pairs,
            contenders.each_mut().map(|command| command.current_dir(folder)),
            prepare,
        );
    };
    let within_a_run = |name: &str, pairs: usize, line: &str, prepare: &dyn Fn()| {
        let mut shells = [fixture.pinfold(&["sh"]), fixture.command(&["sh"])].map(|mut command| {
            command.current_dir(&large).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap()
        });
        compare(name, pairs, shells.each_mut(), |shell| {
            prepare();
            time_in_shell(shell, line)
        });
        assert!(shells.iter_mut().all(|shell| shell.wait().unwrap().success()));
    };
    let edited = file_name(0);
    let edit =
        || writeln!(File::options().append(true).open(large.join(&edited)).unwrap(), "int n;").unwrap();
    let stage = || {
        edit();
        shell(fixture, &large, &format!("git add {edited}"));
    };
    let undo_gc =
        || shell(fixture, &history, "rm -rf .git/objects; cp -R ../objects-before-gc .git/objects; sync");

    launch("launch at 50,000 files, over bwrap", &large, &|| ());
    launch("launch in a linked worktree, over bwrap", &linked, &|| ());
    git("git status, over unconfined", STATUS_PAIRS, &large, &["git", "status"], &|| ());
    within_a_run("git status within a run", STATUS_PAIRS, "git status", &|| ());
    git("git commit -a, over unconfined", COMMIT_PAIRS, &large, &["git", "commit", "-am", "Edit"], &edit);
    within_a_run("git commit -a within a run", COMMIT_PAIRS, "git commit -am Edit", &edit);
    launch("launch with a new index, over bwrap", &large, &stage);
    git("git log -p, over unconfined", HISTORY_PAIRS, &history, &["git", "log", "-p"], &|| ());
    git("git gc, over unconfined", HISTORY_PAIRS, &history, &["git", "gc"], &undo_gc);
}

/// `prepare` runs before each side, and is not timed.
fn compare_prepared(name: &str, pairs: usize, contenders: [&mut Command; 2], prepare: &dyn Fn()) {
    compare(name, pairs, contenders, |command| {
        prepare();
        time_alone(command)
    });
}
