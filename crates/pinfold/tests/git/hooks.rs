//! The user's hooks run inside, and signing does not get in the way.

use crate::kit::{BOTH, COMMIT, Layout, prepare};
use crate::support::SECRET;

/// Tells on which side it runs.
const HOOK: &str = "cat ~/secret 2> /dev/null || echo confined hook";

#[test]
fn hooks_in_the_git_dir_run_confined() {
    for layout in BOTH {
        let world = layout.world();
        world.write("~/secret", SECRET);
        world.script("~/code/app/.git/hooks/pre-commit", HOOK);
        world.inside(COMMIT).is_clean().says("confined hook");
        world.outside(COMMIT).succeeds().says(SECRET);
    }
}

#[test]
fn a_hook_that_fails_stops_the_commit() {
    for layout in BOTH {
        let world = layout.world();
        world.script("~/code/app/.git/hooks/pre-commit", "exit 1");
        world.inside(COMMIT).exits(1);
        world.inside(&format!("{COMMIT} --no-verify")).is_clean();
    }
}

#[test]
fn a_hook_that_links_into_the_main_work_tree_runs_from_a_linked_one() {
    let world = Layout::Linked.world();
    world.script("~/code/app/scripts/check", HOOK);
    world.write("~/code/app/scripts/other", SECRET);
    world.link("~/code/app/.git/hooks/pre-commit", "../../scripts/check");
    world.inside(COMMIT).is_clean().says("confined hook");
    world.inside("cat ~/code/app/scripts/other || echo >> ~/code/app/scripts/check").is_denied();
}

#[test]
fn global_hooks_run_confined() {
    for layout in BOTH {
        let world = layout.world();
        world.script("~/dots/hooks/pre-commit", HOOK);
        prepare(&world, "git config --global core.hooksPath '~/dots/hooks'");
        for flags in [&[][..], &["--read-confine"]] {
            world.inside_with(flags, COMMIT).is_clean().says("confined hook");
        }
    }
}

#[test]
fn with_signing_configured_commits_are_unsigned_and_one_line_says_so() {
    for layout in BOTH {
        for scope in ["--global", "--local"] {
            let world = layout.world();
            let sign =
                format!("git config {scope} commit.gpgsign true; git config {scope} gpg.program false");
            prepare(&world, &sign);
            world.outside(COMMIT).is_denied();
            let outcome = world.inside(&format!("{COMMIT} && {COMMIT}"));
            assert_eq!(outcome.succeeds().says("unsigned").stderr.lines().count(), 1, "{outcome:#?}");
            world
                .outside("git log --format='%G? %s' && git config commit.gpgsign")
                .prints("N more\nN more\nN one\ntrue");
        }
    }
}

#[test]
fn what_was_stopped_outside_with_signing_on_is_finished_inside_unsigned() {
    // What gpg says when it has signed.
    let gpg =
        r"cat > /dev/null; printf '\n[GNUPG:] SIG_CREATED \n' >&2; echo '-----BEGIN PGP SIGNATURE-----'";
    for (start, finish) in [
        ("rebase side", "rebase"),
        ("rebase --apply side", "rebase"),
        ("cherry-pick side~ side", "cherry-pick"),
    ] {
        let world = Layout::Linked.world();
        world.script("~/gpg", gpg);
        let script = format!(
            "git config --global commit.gpgsign true; git config --global gpg.program ~/gpg
            git switch -qc side; echo side > tracked; git commit -qam side; touch a; git add a; git commit -qm a
            git switch -q topic; {COMMIT}; touch b; git add b; git commit -qm b; ! git {start}"
        );
        prepare(&world, &script);
        world
            .inside(&format!("echo both > tracked && git add -u && GIT_EDITOR=true git {finish} --continue"))
            .succeeds();
        world
            .outside("git status | head -1; git cat-file commit HEAD | grep -c gpgsig || true")
            .prints("On branch topic\n0");
    }
}

#[test]
fn a_hook_that_is_refused_again_and_again_is_explained_once() {
    let outcome = Layout::Plain.world().inside("for n in 1 2 3; do touch .git/hooks/pre-push; done");
    assert_eq!(outcome.is_denied().stderr.matches("pinfold:").count(), 1, "{outcome:#?}");
}
