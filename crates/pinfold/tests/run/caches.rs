//! Package caches are copy-on-write, and a project's runs share them.

use crate::support::{SECRET, World, landlock_guards_sockets};

const CACHES: [&str; 11] = [
    ".cargo/registry",
    ".npm/_cacache",
    ".local/share/pnpm/store",
    ".cache/yarn",
    ".cache/pip",
    ".cache/uv",
    "go/pkg/mod",
    ".m2/repository",
    ".gradle/caches/modules-2",
    ".cache/ms-playwright",
    ".cache/pre-commit",
];

fn each_cache(action: &str) -> String {
    format!("set -e; for cache in {}; do cd ~/$cache; {action}; done | sort -u", CACHES.join(" "))
}

fn world_with_caches() -> World {
    let world = World::new();
    for cache in CACHES {
        world.write(format!("~/{cache}/old"), "real\n");
    }
    world
}

fn assert_copy_on_write(world: &mut World) {
    world.inside(&each_cache("cat old; echo poison > old; echo fetched > new")).prints("real").is_quiet();
    world.inside(&each_cache("cat old new")).prints("fetched\npoison");
    world.outside(&each_cache("cat *")).prints("real");
    world.cwd = world.folder("~/code/other");
    world.inside(&each_cache("cat *")).prints("real");
}

#[test]
fn downloads_are_reused_new_ones_persist_and_the_real_cache_never_changes() {
    assert_copy_on_write(&mut world_with_caches());
}

#[test]
fn a_mount_below_home_changes_nothing() {
    let mut world = world_with_caches();
    world.bind(world.folder(world.root.join("disk")), world.folder("~/disk"));
    assert_copy_on_write(&mut world);
}

#[test]
fn where_no_overlay_mounts_caches_are_plain_private_folders() {
    let mut world = World::new();
    for path in ["lower/.cargo/registry/old", "lower/.rustup/tool", "lower/.netrc"] {
        world.write(world.root.join(path), SECRET);
    }
    let [lower, upper, work] =
        ["lower", "upper", "work"].map(|name| world.folder(world.root.join(name)).display().to_string());
    world.folder(world.root.join("lower/code/app"));
    // An overlay cannot hold another's changes, and the state lies in this home.
    let options = format!("lowerdir={lower},upperdir={upper},workdir={work},userxattr");
    world.change_host("overlay", &[options.as_ref(), world.home.clone().as_ref()]);
    world
        .inside("cd ~/.cargo/registry && ls && echo fetched > new && cat ~/.rustup/tool")
        .prints(SECRET)
        .is_quiet();
    world.inside("cat ~/.cargo/registry/*").prints("fetched");
    world.inside("cat ~/.netrc || touch ~/.rustup/new").is_denied();
    world.outside("ls ~/.cargo/registry").prints("old");
}

#[test]
fn a_cache_that_does_not_exist_yet_is_private_even_beside_the_project() {
    let mut world = World::new();
    world.cwd = world.folder("~/go/src/app");
    world.inside("mkdir -p ~/go/pkg/mod ~/.npm/_cacache && touch ~/go/pkg/mod/a").succeeds().is_quiet();
    world.inside("ls ~/go/pkg/mod").prints("a");
    assert!(!world.exists("~/go/pkg") && !world.exists("~/.npm"));
}

#[test]
fn runs_at_the_same_time_share_one_cache_even_after_the_first_is_killed() {
    let world = world_with_caches();
    let mut first = world.session(&[]);
    // An overlay remembers a name that it did not find, so only one that is shared shows the file later.
    assert!(!first.ask("cat ~/.cache/pip/second").0);
    let mut second = world.session(&["--read-confine"]);
    assert!(second.ask("echo two > ~/.cache/pip/second").0);
    assert_eq!(first.ask("cat ~/.cache/pip/second").1, "two\n");
    first.kill();
    assert!(!second.ask("cat ~/.cache/pip/third").0);
    world.inside("echo three > ~/.cache/pip/third").succeeds();
    assert_eq!(second.ask("cat ~/.cache/pip/third").1, "three\n");
    second.kill();
    world.inside("cat ~/.cache/pip/second ~/.cache/pip/third").prints("two\nthree");
}

#[test]
fn runs_that_share_a_cache_share_nothing_else() {
    let world = world_with_caches();
    world.install_probe();
    world.write("~/.netrc", SECRET);
    let mut first = world.session(&["-r", "~/.netrc", "-e", &format!("TOKEN={SECRET}")]);
    assert!(first.ask("cp ~/.netrc /tmp/copy && ./probe shared-memory 7 896").0);
    assert!(first.ask("mkfifo /tmp/hold; ./probe listen ~/.daemon <> /tmp/hold > /tmp/up & until test -s /tmp/up; do :; done").0);
    assert!(first.ask("./probe connect ~/.daemon").0);
    for attempt in [
        "cat ~/.netrc",
        "cat /tmp/copy",
        "./probe shared-memory 7 0",
        "grep -as 'DUMMY-S[E]CRET' /proc/*/environ /proc/*/cmdline",
    ] {
        world.inside(attempt).is_denied();
    }
    // The supervisor cannot tell which run made a socket.
    assert_eq!(world.inside("./probe connect ~/.daemon").status.success(), !landlock_guards_sockets());
    assert_eq!(first.ask("cat ~/.netrc").1, SECRET);
    first.end().succeeds();
}

#[test]
fn many_runs_at_once_fetch_a_thing_once() {
    let world = world_with_caches();
    let fetch = "cd ~/.cargo/registry; if mkdir fetched 2>/dev/null; then echo fetched; fi";
    let runs: Vec<_> = (0..32).map(|_| world.inside_command(&[], fetch)).collect();
    let outcomes: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> = runs
            .into_iter()
            .map(|mut run| scope.spawn(move || crate::support::Outcome::of(&mut run)))
            .collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    let printed: String = outcomes.iter().map(|outcome| &*outcome.succeeds().is_quiet().stdout).collect();
    assert_eq!(printed, "fetched\n");
    world.outside("ls ~/.local/state/pinfold/runs").prints("");
}

#[test]
fn what_is_installed_outside_between_runs_arrives() {
    let world = world_with_caches();
    world.inside("cat ~/.cache/pip/later").is_denied();
    world.write("~/.cache/pip/later", "later");
    world.inside("cat ~/.cache/pip/later").prints("later");
}

#[test]
fn work_folders_of_earlier_runs_do_not_pile_up() {
    let world = world_with_caches();
    let count =
        || world.outside("ls -d ~/.local/state/pinfold/projects/*/layers/*/work-*").stdout.lines().count();
    world.inside("true").succeeds();
    world.outside("cd ~/.local/state/pinfold/projects/*/layers/* && mkdir $(seq -f work-%g 520)").succeeds();
    world.inside("true").succeeds();
    assert!(count() < 512);
    world.outside("find ~/.local/state/pinfold/projects/*/layers -name 'work-*' -empty -delete").succeeds();
    let session = world.session(&[]);
    crate::support::eventually("only the live run's is left", || count() == 1);
    session.end().succeeds();
    world.outside("rm -r ~/.local/state/pinfold").succeeds();
}

#[test]
fn after_a_reboot_only_changes_that_had_time_to_reach_the_disk_are_trusted() {
    for (last_used, expected) in [("1 hour", "new\nold"), ("now", "old")] {
        let world = world_with_caches();
        world.inside("touch ~/.cache/pip/new").succeeds();
        let reboot = format!(
            "cd ~/.local/state/pinfold/projects/*/layers/* && echo other > boot && touch -d '{last_used}' boot"
        );
        world.outside(&reboot).succeeds();
        world.inside("ls ~/.cache/pip").prints(expected);
    }
}
