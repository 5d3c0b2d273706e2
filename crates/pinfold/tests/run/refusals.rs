//! Bad input: exit 125, with the cause and the way out, and the command never runs.

use crate::support::{SECRET, World};

#[test]
fn a_path_that_is_missing_or_cannot_be_granted_is_refused() {
    let world = World::new();
    for flag in ["-r", "-w", "--hide", "--protect", "--project"] {
        world
            .inside_with(&[flag, "missing"], "echo ran")
            .is_refused("app/missing does not exist, but the flag --");
        world.inside_with(&[flag, ""], "echo ran").is_refused("");
    }
    world.link("~/loop", "loop");
    world.inside_with(&["-r", "~/loop"], "echo ran").is_refused("symbolic links");
    world.inside_with(&["-r", "/proc/self"], "echo ran").is_refused("/proc of its own");
    world.inside_with(&["--hide", "."], "echo ran").is_refused("where the command would start");
}

#[test]
fn home_and_what_holds_it_are_refused_as_the_project_in_one_line() {
    let mut world = World::new();
    for folder in [world.home.clone(), world.root.clone(), "/".into(), "/tmp".into()] {
        let by_flag = world.inside_with(&["--project", folder.to_str().unwrap()], "echo ran");
        let project = std::mem::replace(&mut world.cwd, folder);
        for outcome in [by_flag, world.inside("echo ran")] {
            assert_eq!(
                outcome.is_refused("cannot be the project").says("--project").stderr.lines().count(),
                1
            );
        }
        world.cwd = project;
    }
}

#[test]
fn an_unusable_home_is_refused_and_not_created() {
    let mut world = World::new();
    let missing = world.root.join("missing");
    for home in [missing.clone(), "relative".into(), world.write("~/file", "")] {
        world.set("HOME", home);
        world.inside("echo ran").is_refused("pinfold: ");
    }
    assert!(!missing.exists() && !world.exists("relative"));
}

#[test]
fn a_flag_that_is_unknown_or_cannot_be_honoured_is_refused() {
    let world = World::new();
    for flags in
        [&["--raed", "x"][..], &["--net", "of"], &["--backend", "seatbelt"], &["--json"], &["--profile", "x"]]
    {
        world.inside_with(flags, "echo ran").is_refused("");
    }
    world.pinfold(&["run"]).is_refused("CMD");
    world.inside_with(&["--net", "open", "--backend", "native"], "echo ran").prints("ran");
    world.pinfold(&["run", "echo", "--dry-run", "-r", "--", "--help"]).prints("--dry-run -r -- --help");
}

#[test]
fn a_kernel_that_lacks_something_never_runs_the_command() {
    let lacks = [
        (libc::SYS_landlock_create_ruleset, "no Landlock"),
        (libc::SYS_landlock_restrict_self, "apply Landlock"),
        (libc::SYS_seccomp, "seccomp"),
        (libc::SYS_fsopen, "cannot mount"),
        (libc::SYS_move_mount, "pinfold: cannot"),
        (libc::SYS_mount_setattr, "pinfold: cannot"),
        (libc::SYS_close_range, "pinfold: cannot"),
    ];
    for (call, naming) in lacks {
        let mut world = World::new();
        world.use_backend("native").change_host("without-call", &[call.to_string().as_ref()]);
        world.inside("echo ran").is_refused(naming);
        world.pinfold(&["run", "--backend", "native", "--dry-run"]).is_refused(naming);
        world.outside("ls ~/.local/state/pinfold/runs 2>/dev/null; echo ran").prints("ran");
    }
    let mut world = World::new();
    world.use_backend("native").without_user_namespaces();
    world.inside("echo ran").is_refused("user namespaces");
}

#[test]
fn a_run_inside_a_run_is_confined_by_both() {
    let mut world = World::new();
    world.with_own_processes().rules(&[], &[], &["Bash(touch)"]);
    world.write("inner/file", "inner");
    world.write("outer", SECRET);
    let binary = crate::support::binary().display().to_string();
    let nested = |script: &str| {
        world.inside(&format!("P='{binary}'; export P; cd inner && $P run -e P sh -c '{script}'"))
    };
    nested("cat file").prints("inner").says("on the landlock backend");
    nested("cat ../outer").is_denied();
    nested("touch file").is_denied().says("deny rule");
    nested("$P check -- touch").exits(2);
    nested("$P check -- ls").succeeds();
    world.inside("cat outer").prints(SECRET);
    world.outside(&format!("'{binary}' run -- '{binary}' run -- cat < inner/file")).prints("inner");
}

#[test]
fn a_run_inside_a_landlock_run_needs_its_reads_confined() {
    let mut world = World::new();
    world.with_own_processes().write("inner/file", "inner");
    world.write("outer", SECRET);
    let nested = |rest: &str| {
        let script = format!("cd inner && '{}' run {rest}", crate::support::binary().display());
        world.inside_with(&["--backend", "landlock"], &script)
    };
    nested("cat file").exits(125).says("add --read-confine");
    nested("--read-confine cat file").prints("inner");
    nested("--read-confine cat ../outer").is_denied();
}
