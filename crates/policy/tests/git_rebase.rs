//! An order planted in a stopped operation is obeyed by git, and once removed lets the operation finish.

mod git_support;

use std::fs;

use git_support::{Scratch, seeded};
use pinfold_policy::git::rebase::{FILES, orders, without};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

/// The first of `topic`'s three commits conflicts with `main`. The second needs a three-way merge.
const HISTORY: &str = r#"mkdir bin; printf '#!/bin/sh\ntouch "$HOME/marker"\nexit 2\n' >bin/git-merge-planted
    chmod +x bin/*; git init -q -b main work; cd work
    commit() { git add .; git commit -qm "$1"; }
    echo base >f; seq 9 >g; commit base; git switch -qc topic
    echo topic >f; commit one; { seq 8; echo end; } >g; commit two; git branch part; echo h >h; commit three
    git switch -q main; echo main >f; { echo start; seq 2 9; } >g; commit main; git switch -q topic"#;

const REBASE: (&str, &str) = ("git rebase main", "rebase");
const APPLY: (&str, &str) = ("git rebase --apply main", "rebase");
const AM: (&str, &str) =
    ("git format-patch --stdout main >../mail; git switch main; git am -3 ../mail", "am");
const PICK: (&str, &str) = ("git switch main; git cherry-pick main..topic", "cherry-pick");

fn stopped(start: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.run(HISTORY);
    scratch.attempt(&format!("cd work; {start}"));
    scratch.run("cd work; git ls-files -u | grep -q f; echo both >f; git add f");
    scratch
}

fn disarm(scratch: &Scratch) -> Vec<String> {
    let mut found = Vec::new();
    for file in FILES {
        let path = scratch.path("work/.git").join(file);
        let Ok(text) = fs::read(&path) else { continue };
        found.extend(orders(file, &text).iter().map(|order| format!("{file}: {}", order.escape_ascii())));
        match without(file, &text, |_| true) {
            Some(text) => fs::write(path, text).unwrap(),
            None => fs::remove_file(path).unwrap(),
        }
    }
    found
}

fn finish(scratch: &Scratch, command: &str) {
    scratch.run(&format!("cd work; git {command} --continue; git cat-file -e HEAD:h; grep -q end g"));
    scratch.run("cd work/.git; for state in rebase-merge rebase-apply sequencer; do test ! -e $state; done");
}

/// `plant` runs in the git dir, and `harm` is a test, run in the home, that shows that git obeyed.
fn assert_disarmed((start, command): (&str, &str), plant: &str, harm: &str) {
    let [armed, disarmed] = [(); 2].map(|()| {
        let scratch = stopped(start);
        scratch.run(&format!("cd work/.git; {plant}"));
        scratch
    });
    armed.attempt(&format!("cd work; git {command} --continue"));
    armed.run(harm);
    assert!(!disarm(&disarmed).is_empty());
    finish(&disarmed, command);
    assert!(!disarmed.attempt(harm).status.success());
}

const MARKED: &str = "test -e marker";

#[test]
fn exec_lines() {
    for line in [r"exec touch ../marker\n", r" \tx\ttouch ../marker\r\n", "x touch ../marker"] {
        assert_disarmed(REBASE, &format!("printf '{line}' >>rebase-merge/git-rebase-todo"), MARKED);
    }
}

#[test]
fn strategies() {
    assert_disarmed(REBASE, "echo planted >rebase-merge/strategy", MARKED);
    assert_disarmed(PICK, "echo '[Options]Strategy=planted' >>sequencer/opts", MARKED);
}

#[test]
fn options_of_a_built_in_strategy() {
    let plant = "cd rebase-merge; echo resolve >strategy; echo ' --index-output=../marker' >strategy_opts";
    assert_disarmed(REBASE, plant, MARKED);
    let plant = "echo '[options]strategy=resolve\nstrategy-option=index-output=../marker' >>sequencer/opts";
    assert_disarmed(PICK, plant, MARKED);
}

#[test]
fn options_of_apply() {
    for operation in [AM, APPLY] {
        let plant = r#"echo " '-p1' '--build-fake-ancestor=../marker'" >rebase-apply/apply-opt"#;
        assert_disarmed(operation, plant, MARKED);
    }
}

#[test]
fn a_ref_to_update_outside_refs() {
    let plant = r"printf 'planted\n%040d\n%s\n' 0 $(git rev-parse main) >rebase-merge/update-refs";
    assert_disarmed(REBASE, plant, "test -e work/.git/planted");
}

#[test]
fn a_ref_to_delete() {
    assert_disarmed(
        REBASE,
        "echo refs/heads/part >rebase-merge/refs-to-delete",
        "! git -C work rev-parse part",
    );
}

#[test]
fn what_git_itself_writes_holds_no_order() {
    let operations = [
        (
            "echo >>h; git rebase --autostash --update-refs -r -s ort -X patience -X find-renames=50% main",
            "rebase",
        ),
        ("git -c rebase.abbreviateCommands=true rebase -i --update-refs main", "rebase"),
        ("git switch --detach; git rebase --apply -C1 --whitespace=fix --ignore-whitespace main", "rebase"),
        (
            r#"git format-patch --stdout main >../mail; git switch main; git am -3 -p1 --exclude="it's!" ../mail"#,
            "am",
        ),
        (
            "git switch main; git cherry-pick -xs --allow-empty --strategy ort -X patience main..topic",
            "cherry-pick",
        ),
    ];
    for (start, command) in operations {
        let scratch = stopped(start);
        assert_eq!(disarm(&scratch), [""; 0], "{start}");
        finish(&scratch, command);
    }
}

#[test]
fn a_rebase_can_be_aborted_without_its_branch() {
    let scratch = stopped(REBASE.0);
    scratch.run("cd work/.git/rebase-merge; echo refs/../config >head-name; echo --help | tee autostash >gpg_sign_opt");
    assert_eq!(disarm(&scratch).len(), 3);
    scratch.run("cd work; git rebase --abort; test -e h");
}

#[test]
fn only_the_chosen_orders_go() {
    let file = "rebase-merge/git-rebase-todo";
    let text = b"; exec note\nexec mine\nu refs/heads/a\nu commondir\r\nnovel a\npick 1\0\n";
    assert_eq!(orders(file, text), [&b"exec mine"[..], b"u commondir", b"novel a", b"pick 1\0"]);
    let left = without(file, text, |order| order != b"exec mine").unwrap();
    assert_eq!(left, b"; exec note\nexec mine\nu refs/heads/a\nnoop\nnoop\nnoop\n");
}

proptest! {
    #![proptest_config(seeded(1000))]
    #[test]
    fn what_is_left_holds_just_the_orders_that_were_kept(
        parts in vec(select(vec![
            "\n", "\n", "\r", "\0", " ", "\t", "'", "\"", "\\", "=", "x", "u ", "pick", "refs/", "a", "..", "-S",
            " '-p1'", " '--directory=", "'\\''", "[options]", "strategy=", "ort", "ours",
        ]), 0..12),
        parity in 0..3_usize,
    ) {
        let text = parts.concat().into_bytes();
        let is_dropped = |order: &[u8]| order.len() % 2 != parity;
        for file in FILES {
            let mut kept = orders(file, &text);
            kept.retain(|order| !is_dropped(order));
            let left = without(file, &text, is_dropped);
            prop_assert_eq!(left.map(|left| orders(file, &left)).unwrap_or_default(), kept, "{}", file);
        }
    }
}
