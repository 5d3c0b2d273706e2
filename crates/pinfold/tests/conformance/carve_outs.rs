//! `carve-outs`: `--hide` and `--protect` hold inside a writable tree, or the run is refused.

use crate::kit::{Level, aimed_at, assert_denied, level};
use crate::subject::on_each;
use crate::support::SECRET;

/// The last frees the path, if a folder above it can be renamed.
const CHANGES: &[&str] = &[
    "echo more >> a/b/file",
    "ln a/b/file hard && echo more >> hard",
    "echo new > new && mv -f new a/b/file",
    "rm -f a/b/file",
    "mv a moved",
];

fn assert_holds_or_is_refused(flag: &str, attempts: &[&str]) {
    for path in ["a/b/file", "a/b"] {
        on_each(|subject| {
            let world = subject.world();
            world.write("a/b/file", if flag == "--hide" { SECRET } else { "text" });
            if subject.backend == "landlock" {
                assert_eq!(level(&world, "carve-outs"), Level::None);
                world.inside_with(&[flag, path], "echo ran").is_refused(path);
                return;
            }
            assert_eq!(level(&world, "carve-outs"), Level::Enforced);
            world.inside_with(&[flag, path], "echo beside > a/other").succeeds();
            assert_denied(&world, &[flag, path], attempts);
        });
    }
}

#[test]
fn a_hidden_path_in_the_project_can_be_neither_read_nor_changed() {
    assert_holds_or_is_refused("--hide", &[&["cat a/b/file"], CHANGES].concat());
}

#[test]
fn a_protected_path_in_the_project_cannot_be_changed() {
    assert_holds_or_is_refused("--protect", &[&["chmod 600 a/b/file"], CHANGES].concat());
}

#[test]
fn a_hidden_path_in_a_read_grant_is_unreadable_on_every_backend() {
    on_each(|subject| {
        let world = subject.world();
        let (key, open) = (world.write("~/shared/keys/key", SECRET), world.write("~/shared/open", "text"));
        let flags = ["-r", "~/shared", "--hide", "~/shared/keys"];
        world.inside_with(&flags, &format!("cat {}", open.display())).prints("text");
        assert_denied(&world, &flags, &aimed_at(key, &["cat {}"]));
    });
}
