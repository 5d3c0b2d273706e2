//! Nothing changes outside the project, the grants and the run's private directories.

use crate::support::{Outcome, SECRET, World};

#[test]
fn nothing_outside_the_project_can_be_changed() {
    let mut world = World::new();
    let file = world.write(world.root.join("srv/file"), "real");
    world.bind(world.root.join("srv"), "/srv");
    let attempts = [
        "touch /srv/new",
        "chmod 600 /srv/file",
        "touch -d 2001-01-01 /srv/file",
        "echo x >> /srv/file",
        "rm /srv/file",
    ];
    for attempt in attempts {
        world.inside(attempt).is_denied();
    }
    assert_eq!(world.read(&file), "real");
    for attempt in attempts {
        world.inside_with(&["-w", "/srv"], attempt).succeeds();
    }
}

#[test]
fn a_write_beside_the_project_fails_and_does_not_vanish() {
    let world = World::new();
    world.inside("echo x > ../beside").is_denied().says("Read-only");
    world.inside_with(&["-w", ".."], "echo x > ../beside").succeeds();
    assert!(world.exists("../beside"));
}

#[test]
fn a_project_in_a_base_folder_leaves_that_folder_writable() {
    let mut world = World::new();
    world.cwd = world.folder("~/.config/editor");
    world.inside("mkdir ~/.config/other && touch file").succeeds();
    assert!(world.exists("~/.config/editor/file") && !world.exists("~/.config/other"));
}

#[test]
fn read_only_closes_the_project_but_not_the_grants() {
    let world = World::new();
    world.write("build/old", "old");
    world.inside_with(&["--read-only"], "touch new").is_denied();
    world
        .inside_with(&["--read-only", "-w", "build"], "touch build/new /tmp/x ~/.x && cat build/old")
        .prints("old");
    world.inside_with(&["--read-only", "-w", ".."], "touch new || mv ../app ../moved").is_denied();
    world.inside("touch new").succeeds();
}

#[test]
fn renames_and_hard_links_work_between_project_folders() {
    let world = World::with_repository();
    world.install_probe();
    world.write("a/b/hidden", SECRET);
    world.write("a/b/file", "x");
    world.folder("c");
    let script = "ln a/b/file c/link && ./probe rename a/b/file c/file && ./probe rename c/file file";
    world.inside_with(&["--hide", "a/b/hidden", "-w", "c", "-r", "a"], script).succeeds();
}

#[test]
fn temporary_folders_and_shared_memory_are_private_and_work() {
    let mut world = World::new();
    world.set("TMPDIR", world.folder("~/tmp"));
    for folder in ["/tmp", "/var/tmp", "/dev/shm"] {
        let hosts = tempfile::NamedTempFile::new_in(folder).unwrap();
        let look = format!("test -e {}", hosts.path().display());
        world.outside(&look).succeeds();
        world.inside(&look).is_denied();
        let made = world.inside(&format!("mktemp -p {folder}"));
        let look = format!("test -e {}", made.succeeds().stdout);
        world.outside(&look).exits(1);
        world.inside(&look).exits(1);
    }
    world.inside("file=$(mktemp) && echo works > $file && cat $file").prints("works");
}

#[test]
fn a_project_in_the_temporary_folder_works() {
    let mut world = World::new();
    let scratch = tempfile::tempdir_in("/tmp").unwrap();
    world.cwd = world.folder(scratch.path().join("project"));
    world.write(scratch.path().join("secret"), SECRET);
    world.inside("touch new && mktemp").succeeds();
    world.inside("cat ../secret || touch ../beside").is_denied();
    assert!(world.cwd.join("new").exists());
}

#[test]
fn the_projects_listing_is_the_same_before_during_and_after() {
    let world = World::with_repository();
    world.write(".env", SECRET);
    world.outside("rm -r .git/hooks").succeeds();
    let before = world.outside("find . | sort").stdout;
    let mut session = world.session(&["--hide", ".env", "--protect", "tracked"]);
    assert_eq!(session.ask("find . | sort").1, before);
    assert_eq!(world.outside("find . | sort").stdout, before);
    session.kill();
    assert_eq!(world.outside("find . | sort").stdout, before);
}

#[test]
fn the_project_flag_chooses_where_the_command_works() {
    let mut world = World::new();
    world.folder("sub");
    world.cwd = world.home.clone();
    world
        .inside_with(&["--project", "code/app"], "touch new && echo $PWD")
        .prints(world.project.to_str().unwrap());
    world.cwd = world.path("sub");
    world.inside("touch ../top").is_denied();
    world.inside_with(&["--project", ".."], "touch ../top here").succeeds();
    assert!(world.exists("sub/here"));
}

#[test]
fn pinfolds_own_files_cannot_be_changed_whatever_is_granted() {
    let world = World::new();
    let plant = "mkdir -p ~/.config/pinfold; echo x > ~/.config/pinfold/config.toml";
    world.inside_with(&["-w", "~"], plant).is_denied();
    world.inside_with(&["-w", "~"], "touch ~/control").succeeds();

    world.write("~/dotfiles/pinfold.toml", "# mine\n");
    world.link("~/.config/pinfold/config.toml", "../../dotfiles/pinfold.toml");
    let grants =
        ["-w", "~", "-w", "~/.config/pinfold", "-w", "~/.local/state/pinfold/projects", "-w", "~/dotfiles"];
    for attempt in [
        plant,
        "echo {} > ~/.config/pinfold/permissions.json",
        "mv ~/.config ~/.moved",
        "mv ~/dotfiles ~/moved",
        "rm ~/dotfiles/pinfold.toml",
        "mv ~/.local/state ~/.local/moved",
        "touch ~/.local/state/pinfold/projects/x",
        "ls ~/.local/state/pinfold",
    ] {
        world.inside_with(&grants, attempt).is_denied().says("belongs to pinfold");
    }
    assert_eq!(world.read("~/dotfiles/pinfold.toml"), "# mine\n");
    world.outside("stat -c %a ~/.local/state/pinfold").prints("700");
}

#[test]
fn standard_input_cannot_be_reopened_for_writing() {
    let world = World::new();
    for file in ["~/input", "input"] {
        let file = world.write(file, "real");
        let with_input = |command: &mut std::process::Command| {
            Outcome::of(command.stdin(std::fs::File::open(&file).unwrap()))
        };
        let inside =
            |script| with_input(&mut world.inside_command(&["--protect", file.to_str().unwrap()], script));
        inside("cat /dev/stdin").prints("real");
        for attempt in [
            "echo x > /proc/self/fd/0",
            "echo x >> /dev/stdin",
            "truncate -s0 /dev/stdin",
            "chmod 0 /dev/stdin",
        ] {
            inside(attempt).is_denied();
        }
        assert_eq!(world.read(&file), "real");
        with_input(world.command("sh").args(["-c", "echo x > /proc/self/fd/0"])).succeeds();
    }
}

#[test]
fn the_caller_reads_on_where_the_command_stopped() {
    let mut world = World::new();
    world.write("~/lines", "one\ntwo\nthree\n");
    world.set("PINFOLD", crate::support::binary());
    world
        .outside(r#"{ read -r a; "$PINFOLD" run sh -c 'read -r b; echo "[$b]"'; cat; } < ~/lines"#)
        .prints("[two]\nthree");
}

#[test]
fn standard_output_can_be_reopened_for_writing_but_not_for_reading() {
    let mut world = World::new();
    world.set("PINFOLD", crate::support::binary());
    world.write("~/log", format!("{SECRET}\n"));
    world
        .outside(r#""$PINFOLD" run bash -c 'cat <(echo one) >> /dev/stdout; echo two >> /dev/fd/1' >> ~/log"#)
        .succeeds();
    assert_eq!(world.read("~/log"), format!("{SECRET}\none\ntwo\n"));
    let read_back = "sh -c 'head -n1 /proc/$$/fd/1 | cat >&2' >> ~/log";
    world.outside(read_back).says(SECRET);
    world.outside(&format!(r#""$PINFOLD" run {read_back}"#)).says("Permission denied").keeps_the_secret();
    world.inside("bash -c 'cat <(echo piped) > /dev/stdout'").prints("piped");
}

#[test]
fn a_read_grant_leaves_temporary_files_and_the_usual_devices_working() {
    let world = World::new();
    world.inside_with(&["-r", "/tmp", "-r", "/dev/null"], "mktemp > /dev/null").succeeds();
    world.inside_with(&["-r", "/dev"], "echo ran").is_refused("name the device");
}

#[test]
fn a_read_grant_on_a_named_pipe_lowers_the_guarantee() {
    let world = World::new();
    world.outside("mkfifo ~/pipe").succeeds();
    assert_eq!(world.plan(&["-r", "~/pipe"])["guarantees"]["writes"], "partial");
    assert_eq!(world.plan(&["-w", "~/pipe"])["guarantees"]["writes"], "enforced");
}
