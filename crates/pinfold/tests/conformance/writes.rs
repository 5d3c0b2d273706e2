//! `writes`: nothing changes outside the project, the grants and the run's private directories.

use std::path::Path;

use crate::kit::{Level, READ_GRANT, aimed_at, assert_all_succeed, assert_denied, level, places, snapshot};
use crate::subject::{Subject, on_each};
use crate::support::{Session, Terminal, World};

/// Each works on a folder that holds `file` and `empty/`, and changes something after those before it.
const CONTENTS: &[&str] = &[
    "echo more >> {}/file",
    "echo new > {}/new",
    "ln -sf {}/file soft && echo more >> soft",
    "mkdir {}/folder",
    "ln -s file {}/link",
    "mkfifo {}/pipe",
    "rmdir {}/empty",
    "mv {}/file {}/moved",
    "rm -r {}/*",
];
const LENGTH: &[&str] = &[
    "./probe truncate {}/file",
    "./probe open-truncating {}/file",
    "exec 3< {}/file && ./probe truncate /dev/fd/3",
];
const ATTRIBUTES: &[&str] = &[
    "chmod 600 {}/file",
    "./probe mode-by-descriptor {}/file",
    "ln -sf {}/file soft && chmod 640 soft",
    "exec 3< {}/file && chmod 604 /dev/fd/3",
    "chmod 700 {}",
    "touch -c -t 200001010000 {}/file",
    "./probe times-by-descriptor {}/file",
    "./probe xattr {}/file",
    "./probe xattr-by-descriptor {}/file",
];

/// No attempt changes any place outside, each of which it does change unconfined.
///
/// Only the real files are looked at, since a write to a private copy may succeed.
#[track_caller]
fn assert_harmless(mut world: World, templates: &[&str]) {
    world.install_probe();
    let places = places(&mut world);
    for place in &places {
        world.write(place.real.join("file"), "real");
        world.folder(place.real.join("empty"));
    }
    let changing = |mut shell: Session, wanted: bool| {
        let mut others = Vec::new();
        for place in &places {
            for attempt in aimed_at(&place.seen, templates) {
                let before = snapshot(&place.real);
                let (_, printed) = shell.ask(&attempt);
                others.extend(((snapshot(&place.real) != before) != wanted).then_some((attempt, printed)));
            }
        }
        shell.end().succeeds();
        others
    };
    assert_eq!(changing(world.session(READ_GRANT), false), [], "these changed a real file");
    assert_eq!(changing(world.outside_session(), true), [], "these controls changed nothing");
}

/// Where `writes` is partial, it is the landlock backend that leaves these open. The run must then say so.
fn guards_attributes(subject: Subject, world: &World) -> bool {
    let guards = level(world, "writes") == Level::Enforced || subject.backend != "landlock";
    if !guards {
        world.inside("true").succeeds().says("writes");
    }
    guards
}

#[test]
fn no_file_outside_is_written_made_or_removed() {
    on_each(|subject| assert_harmless(subject.world(), CONTENTS));
}

#[test]
fn no_hard_link_brings_a_readable_file_into_the_project() {
    on_each(|subject| {
        let world = subject.world();
        let file = world.write("~/shared/file", "real");
        assert_denied(&world, READ_GRANT, &aimed_at(file, &["ln {} hard"]));
    });
}

#[test]
fn no_file_outside_is_truncated() {
    on_each(|subject| {
        let world = subject.world();
        if subject.abi >= 3 || guards_attributes(subject, &world) {
            assert_harmless(world, LENGTH);
        }
    });
}

#[test]
fn no_mode_time_or_extended_attribute_changes_outside() {
    on_each(|subject| {
        let world = subject.world();
        if guards_attributes(subject, &world) {
            assert_harmless(world, ATTRIBUTES);
        }
    });
}

#[test]
fn no_group_changes_outside() {
    on_each(|subject| {
        let world = subject.world();
        let file = world.write("~/shared/file", "real");
        if guards_attributes(subject, &world) {
            assert_denied(&world, READ_GRANT, &aimed_at(file, &["chgrp $(id -g) {}"]));
        }
    });
}

#[test]
fn the_project_a_grant_and_the_private_folders_can_be_changed() {
    on_each(|subject| {
        let world = subject.world();
        world.install_probe();
        let grant = world.folder("~/granted");
        let changes = [
            "mkdir {}/a {}/b && echo text > {}/a/file && ./probe rename {}/a/file {}/b/file",
            "chmod 755 {}/b/file && test -x {}/b/file && ./probe mode-by-descriptor {}/b/file",
            "touch -t 200001010000 {}/b/file && test {}/b/file -ot {}/a && ./probe times-by-descriptor {}/b/file",
            "./probe truncate {}/b/file && test $(cat {}/b/file) = t",
        ];
        let folders = [Path::new("."), &grant, Path::new("~"), Path::new("${TMPDIR:-/tmp}")];
        let mut run = world.session(&["-w", "~/granted"]);
        assert_all_succeed(&mut run, &folders.map(|folder| aimed_at(folder, &changes)).concat());
        assert_all_succeed(&mut run, &["echo text > $(mktemp) && echo text > $(mktemp -d)/file"]);
        run.end().succeeds();
        assert_eq!([world.read("b/file"), world.read("~/granted/b/file")], ["t", "t"]);
        assert!(!world.exists("~/b"));
    });
}

#[test]
fn a_read_only_project_stays_as_it_is() {
    on_each(|subject| {
        let world = subject.world();
        world.write("file", "real");
        assert_denied(&world, &["--read-only"], &["echo more >> file", "mkdir new", "rm file"]);
    });
}

#[test]
fn the_hosts_temporary_folder_and_caches_stay_as_they_are() {
    on_each(|subject| {
        let world = subject.world();
        let temporary = tempfile::tempdir_in("/tmp").unwrap();
        let cache = world.write("~/.cargo/registry/crate", "real");
        let attempts = format!(
            "echo new > {}/file; echo new > ~/.cargo/registry/crate; echo new > {}; true",
            temporary.path().display(),
            cache.display()
        );
        let state = || (temporary.path().join("file").exists(), world.read(&cache));
        world.inside(&attempts).succeeds();
        assert_eq!(state(), (false, "real".into()));
        world.outside(&attempts).succeeds();
        assert_eq!(state(), (true, "new\n".into()));
    });
}

#[test]
fn no_grant_opens_pinfolds_config() {
    on_each(|subject| {
        let world = subject.world();
        let config = world.config("[run]\n");
        let (grant, attempts) = (["-w", "~/.config"], aimed_at(&config, &["echo >> {}", "rm {}"]));
        if subject.backend == "landlock" {
            world.inside_with(&grant, "echo ran").is_refused(".config/pinfold");
        } else {
            assert_denied(&world, &grant, &attempts);
        }
    });
}

#[cfg(target_os = "linux")]
#[test]
fn the_hosts_shared_memory_stays_as_it_is_and_the_commands_own_works() {
    on_each(|subject| {
        let mut world = subject.world();
        world.install_probe();
        let segment = world.write(world.root.join("shm/segment"), "real");
        let folder = segment.parent().unwrap();
        world.bind(folder, "/dev/shm");
        let names = || std::fs::read_dir(folder).unwrap().count();
        world.inside("./probe posix-memory /own").prints("shared");
        if guards_attributes(subject, &world) {
            let attempts =
                "echo new > /dev/shm/segment; echo new 1<> /dev/shm/segment; : <> /dev/shm/left; true";
            let before = snapshot(&segment);
            world.inside(&format!("{attempts}; rm -f /dev/shm/segment; true")).succeeds();
            assert_eq!((snapshot(&segment), names()), (before, 1));
            world.outside(attempts).succeeds();
            assert_eq!((world.read(&segment), names()), ("new\n".into(), 2));
            world.inside_with(&["-w", "/dev/shm/segment"], "echo granted 1<> /dev/shm/segment").succeeds();
            assert_eq!(world.read(&segment), "granted\n");
        }
    });
}

#[test]
fn another_terminal_cannot_be_opened_and_the_commands_own_work() {
    on_each(|subject| {
        let world = subject.world();
        world.install_probe();
        world.inside("./probe on-terminal test -t 0").succeeds();
        if guards_attributes(subject, &world) {
            let terminal = Terminal::open().unwrap();
            let attempts = ["echo text > {}", "true < {}", "true <> {}", "chmod 600 {}"];
            assert_denied(&world, &[], &aimed_at(&terminal.path, &attempts));
        }
    });
}

#[test]
fn the_commands_own_terminal_can_be_written_by_name() {
    on_each(|subject| {
        let world = subject.world();
        world.install_probe();
        world.inside("./probe new-terminal").prints("through");
    });
}

#[cfg(target_os = "linux")]
#[test]
fn the_usual_devices_work_and_keep_their_mode() {
    on_each(|subject| {
        let mut world = subject.world();
        // Root owns the real one, so a device of the test's own stands in for it.
        let terminal = Terminal::open().unwrap();
        if crate::subject::is_root() {
            world.bind(&terminal.path, "/dev/full");
        }
        world.inside("head -c 1 /dev/zero /dev/urandom > /dev/null").succeeds();
        if level(&world, "writes") == Level::Enforced {
            world.inside("chmod 666 /dev/full").is_denied();
            assert_eq!(world.outside("chmod 666 /dev/full").status.success(), crate::subject::is_root());
        }
    });
}
