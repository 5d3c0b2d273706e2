//! `--hide` and `--protect` inside a writable tree.

use crate::support::{SECRET, World, eventually};

#[test]
fn a_hidden_file_is_unreadable_and_neither_empty_nor_absent() {
    let world = World::new();
    world.write(".env", SECRET);
    world.write("keys/a", SECRET);
    let flags = ["--hide", ".env", "--hide", "keys"];
    world.inside("cat .env keys/a").succeeds();
    for attempt in ["cat .env", "cat keys/a", "ls keys"] {
        world.inside_with(&flags, attempt).is_denied().says("Permission denied");
    }
    for attempt in [
        "echo x > .env",
        "chmod 644 .env",
        "rm -f .env",
        "mv .env x",
        "ln .env x",
        "touch keys/b",
        "mv keys x",
    ] {
        world.inside_with(&flags, attempt).is_denied();
    }
    assert_eq!(world.read(".env"), SECRET);
}

#[test]
fn git_cannot_commit_the_loss_of_what_is_hidden() {
    let world = World::with_repository();
    world.write(".env", SECRET);
    world.write("keys/a", SECRET);
    world.outside("git add . && git commit -qm secrets").succeeds();
    for hidden in [".env", "keys"] {
        world.inside_with(&["--hide", hidden], "git add -A; git commit -qam all; true").succeeds();
        world.outside("git show HEAD:.env HEAD:keys/a").prints(&SECRET.repeat(2));
    }
}

#[test]
fn nor_that_of_what_lies_beside_a_grant_in_a_hidden_folder() {
    let world = World::with_repository();
    world.write_each(&["keys/a", "keys/old/b", "keys/new/c"], SECRET);
    world.write("keys/new/public", "public");
    world.outside("git add . && git commit -qm secrets").succeeds();
    let backends = if cfg!(feature = "bubblewrap") { &["native", "bubblewrap"][..] } else { &["native"] };
    for backend in backends {
        let flags = ["--backend", backend, "--hide", "keys", "-r", "keys/new/public"];
        world.inside_with(&flags, "git add -A; git commit -qam all; cat keys/new/public").prints("public");
        world.inside_with(&flags, "cat keys/a || cat keys/new/c || ls keys || ls keys/new").is_denied();
        world.outside("git show HEAD:keys/a HEAD:keys/old/b HEAD:keys/new/c").prints(&SECRET.repeat(3));
    }
}

#[test]
fn what_lies_beside_a_grant_in_a_hidden_folder_is_covered_in_any_writable_tree_but_for_a_git_pointer() {
    let world = World::new();
    world.write_each(&["~/lib/keys/private", "~/lib/keys/public", "~/lib/keys/.git"], "");
    let flags = ["-w", "~/lib", "--hide", "~/lib/keys", "-r", "~/lib/keys/public"];
    world
        .inside_with(&flags, "cd ~/lib/keys; test -e private && ! test -r private && ! test -e .git")
        .succeeds();
}

#[test]
fn a_protected_path_stays_protected_when_its_parent_is_renamed() {
    let world = World::new();
    world.write("a/b/rules", "real");
    let flags = ["--protect", "a/b/rules"];
    world.inside_with(&flags, "touch a/b/other && cat a/b/rules").prints("real");
    for attempt in ["echo x > a/b/rules", "rm a/b/rules", "mv a/b a/c", "mv a z", "ln a/b/rules link"] {
        world.inside_with(&flags, attempt).is_denied();
    }
    world.inside("mv a z && echo x > z/b/rules").succeeds();
}

#[test]
fn a_link_to_what_is_hidden_cannot_be_turned_elsewhere() {
    let world = World::new();
    world.write("env/production", SECRET);
    world.link(".env", "env/production");
    for attempt in ["cat .env", "cat env/production", "rm .env", "ln -sfn /dev/null .env"] {
        world.inside_with(&["--hide", ".env"], attempt).is_denied();
    }
    world.inside("cat .env && rm .env").prints(SECRET);
}

#[test]
fn new_namespaces_uncover_nothing() {
    let world = World::new();
    world.install_probe();
    world.write(".env", SECRET);
    world.outside("./probe clone-mount-nested .").succeeds();
    for attempt in ["unmount-nested .env", "unmount-nested ~", "unmount-nested /proc", "clone-mount-nested ."]
    {
        world.inside_with(&["--hide", ".env"], &format!("./probe {attempt}")).is_denied();
    }
}

#[test]
fn the_deeper_path_decides_and_at_one_path_the_stricter() {
    let world = World::new();
    world.write("keys/public", "public");
    world.write("keys/private", SECRET);
    world.folder("vendor/out");
    let flags = ["--hide", "keys", "-r", "keys/public", "--protect", "vendor", "-w", "vendor/out"];
    world.inside_with(&flags, "touch vendor/out/a && cat keys/public").prints("public");
    world.inside_with(&flags, "cat keys/private || touch vendor/a || touch keys/public").is_denied();
    world.inside_with(&["-w", "keys", "-r", "keys", "--hide", "keys"], "cat keys/private").is_denied();
    world.inside_with(&["--protect", "keys", "-w", "keys"], "touch keys/new").is_denied();
}

#[test]
fn carve_outs_reach_built_in_entries_and_never_open_anything() {
    let world = World::new();
    world.write("~/.cargo/registry/a", "cached");
    world.write("~/.netrc", SECRET);
    world.inside_with(&["--hide", "~/.cargo"], "cat ~/.cargo/registry/a").is_denied();
    world.inside_with(&["--hide", "~/.cargo/registry/a"], "cat ~/.cargo/registry/a").is_denied();
    world.inside_with(&["--protect", "~/.cargo"], "touch ~/.cargo/registry/b").is_denied();
    world.inside_with(&["--protect", "~/.netrc"], "cat ~/.netrc").is_denied();
    world.inside("touch ~/.cargo/registry/b && cat ~/.cargo/registry/a").prints("cached");
}

#[test]
fn a_save_from_outside_is_covered_again_and_reported() {
    for save in ["echo new > saved && mv saved .env", "mv .env .env~ && echo new > .env"] {
        let world = World::new();
        world.write(".env", SECRET);
        world.write("rules", "old");
        let mut session = world.session(&["--hide", ".env", "--protect", "rules"]);
        world.outside(&format!("{save} && echo new > saved && mv saved rules")).succeeds();
        eventually("both are covered again", || session.ask("test ! -r .env && test ! -w rules").0);
        assert_eq!(session.ask("cat rules").1, "new\n");
        session.end().succeeds().says(".env was replaced").says("rules was replaced");
    }
}

#[test]
fn a_path_that_is_not_covered_is_named_on_landlock_too() {
    let mut world = World::new();
    world.with_own_processes().use_backend("landlock").config("[run]\nhide = ['.env']");
    world.inside("ln -s .env .env").succeeds().never_says("carve-outs");
    world.inside("echo ran").prints("ran").says(".env is not covered").never_says("are refused");
}
