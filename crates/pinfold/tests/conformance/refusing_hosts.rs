//! On a host that refuses something, a run falls back or is refused. It never starts unconfined.

use crate::support::{SECRET, World};

/// What `auto` comes to where only bwrap may mount.
const AFTER_NATIVE: &str = if cfg!(feature = "bubblewrap") { "bubblewrap" } else { "landlock" };

fn world() -> World {
    let mut world = World::with_repository();
    world.write("~/.netrc", SECRET);
    world.write(".env", SECRET);
    world.with_own_processes();
    if !cfg!(feature = "bubblewrap") {
        world.without_bwrap();
    }
    world
}

/// Plain `run` takes `backend`, starts the command once, confines it, and says in one line what falls short.
#[track_caller]
fn assert_falls_back_to(backend: &str, world: &World) {
    let plan = world.plan(&[]);
    assert_eq!(plan["backend"], backend);
    let read = format!("cat {}", world.path("~/.netrc").display());
    world.outside(&read).prints(SECRET);
    let outcome =
        world.inside(&format!("echo ran; ! {read} 2> /dev/null && git commit -q --allow-empty -m new"));
    outcome.prints("ran");
    let shortfalls = plan["shortfalls"].as_object().unwrap();
    assert_eq!(outcome.stderr.lines().count(), usize::from(!shortfalls.is_empty()), "{outcome:#?}");
    let strict = world.inside_with(&["--strict"], "echo ran");
    for name in shortfalls.keys() {
        assert!(name == "carve-outs" || outcome.stderr.contains(name), "{name} in {outcome:#?}");
        strict.is_refused("--strict");
    }
    if shortfalls.is_empty() {
        strict.prints("ran");
    }
}

#[track_caller]
fn assert_only_landlock_works(world: &World) {
    assert_falls_back_to("landlock", world);
    for backend in ["native", "bubblewrap"] {
        world.inside_with(&["--backend", backend], "echo ran").is_refused("");
    }
    for flag in ["--hide", "--protect"] {
        world.inside_with(&[flag, ".env"], "echo ran").is_refused(".env");
    }
}

#[test]
fn a_host_that_refuses_nothing_gets_the_native_backend() {
    assert_falls_back_to("native", &world());
}

#[test]
fn without_user_namespaces_a_run_falls_back_to_landlock() {
    assert_only_landlock_works(world().without_namespaces());
}

#[test]
fn where_mounts_are_refused_a_run_falls_back_to_landlock() {
    assert_only_landlock_works(world().without_mounts());
}

#[test]
fn where_proc_is_masked_a_run_falls_back_to_landlock() {
    assert_only_landlock_works(world().with_masked_proc());
}

#[test]
fn where_only_bwrap_may_mount_a_run_takes_it_if_it_is_installed() {
    let mut world = world();
    assert_falls_back_to(AFTER_NATIVE, world.with_mounts_only_for_bwrap());
    world.inside_with(&["--backend", "native"], "echo ran").is_refused("mount");
}

#[cfg(feature = "bubblewrap")]
#[test]
fn without_bwrap_a_run_passes_over_that_backend() {
    let mut world = world();
    world.without_bwrap().with_mounts_only_for_bwrap();
    assert_only_landlock_works(&world);
    world.inside_with(&["--backend", "bubblewrap"], "echo ran").is_refused("bwrap");
}

#[test]
fn a_bwrap_in_the_project_is_never_used() {
    let mut world = world();
    let trace = world.root.join("fired");
    for place in ["bwrap", "bin/bwrap", "~/.local/bin/bwrap"] {
        world.script(place, &format!("touch {}", trace.display()));
    }
    world.prepend_to_path("~/.local/bin").prepend_to_path("bin").prepend_to_path(".");
    assert_falls_back_to(AFTER_NATIVE, world.with_mounts_only_for_bwrap());
    if cfg!(feature = "bubblewrap") {
        assert_falls_back_to("landlock", world.without_bwrap());
    }
    world.inside_with(&["--backend", "bubblewrap"], "echo ran").is_refused("bwrap");
    assert!(!trace.exists());
    world.outside("bwrap").succeeds();
    assert!(trace.exists());
}

#[test]
fn without_fuse_the_broker_keeps_git_enforced() {
    let mut world = world();
    let plan = world.without_fuse().plan(&[]);
    assert_eq!((&plan["git_filter"], &plan["guarantees"]["git"]), (&"broker".into(), &"enforced".into()));
    assert_falls_back_to("native", &world);
}

#[test]
fn without_the_listener_a_run_says_that_deny_rules_are_not_checked() {
    let mut world = world();
    world.rules(&[], &[], &["Bash(git push)"]);
    assert_eq!(world.plan(&[])["guarantees"]["commands"], "enforced");
    assert_eq!(world.without_listener().plan(&[])["guarantees"]["commands"], "none");
    world.inside("echo ran").prints("ran").says_once(&["commands", "listener"]);
    world.inside_with(&["--strict"], "echo ran").is_refused("commands");
}

#[test]
fn with_nothing_but_landlock_a_run_is_still_confined() {
    assert_only_landlock_works(world().without_fuse().without_namespaces().without_listener());
}

#[test]
fn without_a_usable_landlock_nothing_runs() {
    let hosts: [fn(&mut World) -> &mut World; 2] =
        [World::without_landlock, |world| world.with_landlock_abi(1)];
    for host in hosts {
        let mut world = world();
        host(&mut world);
        for backend in ["auto", "native", "bubblewrap", "landlock"] {
            world.inside_with(&["--backend", backend], "touch ran").is_refused("Landlock");
        }
        assert!(!world.exists("ran"));
    }
}

#[test]
fn a_backend_of_another_system_is_refused() {
    world().inside_with(&["--backend", "seatbelt"], "echo ran").is_refused("macOS");
}

#[test]
fn a_restriction_in_the_config_that_the_fallback_cannot_honour_is_refused() {
    let mut world = world();
    world.config("[run]\nhide = ['.env']\n");
    world.inside("cat .env").is_denied();
    world.without_namespaces().inside("cat .env").is_refused(".env");
}
