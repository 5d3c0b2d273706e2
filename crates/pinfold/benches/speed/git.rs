//! What the filter over the git dir costs.

use std::path::Path;
use std::process::{Command, Stdio};

use crate::fixture::Fixture;
use crate::repositories::{self, shell};
use crate::timing::{compare, time_alone, time_in_shell};

const STATUS_PAIRS: usize = 60;
const COMMIT_PAIRS: usize = 40;
const HISTORY_PAIRS: usize = 8;

pub fn measure(fixture: &Fixture) {
    let [large, _] = repositories::large(fixture);
    let history = repositories::long_history(fixture);
    shell(fixture, &history, "cp -R .git/objects ../objects-before-gc");
    for folder in [&large, &history] {
        assert_eq!(
            fixture.plan(&[], folder)["git_filter"],
            "fuse",
            "the filter needs a /dev/fuse that we may open"
        );
    }
    rustix::fs::sync();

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
    let edit = || repositories::edit(&large);
    let undo_gc =
        || shell(fixture, &history, "rm -rf .git/objects; cp -R ../objects-before-gc .git/objects; sync");

    git("git status, over unconfined", STATUS_PAIRS, &large, &["git", "status"], &|| ());
    within_a_run("git status within a run", STATUS_PAIRS, "git status", &|| ());
    git("git commit -a, over unconfined", COMMIT_PAIRS, &large, &["git", "commit", "-am", "Edit"], &edit);
    within_a_run("git commit -a within a run", COMMIT_PAIRS, "git commit -am Edit", &edit);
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
