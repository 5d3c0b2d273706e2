//! `pinfold doctor` finds what runs find, and names the cure.

use serde_json::{Value, json};

use crate::subject::{self, Subject};
use crate::support::{RULES, World, binary};

fn world() -> World {
    #[cfg_attr(not(target_os = "linux"), expect(unused_mut))]
    let mut world = World::with_repository();
    #[cfg(target_os = "linux")]
    world.with_own_processes();
    world
}

#[track_caller]
fn findings(world: &World, status: i32) -> Value {
    world.pinfold(&["doctor", "--json"]).exits(status).is_quiet().json()
}

fn backend<'a>(findings: &'a Value, name: &str) -> &'a Value {
    findings["backends"].as_array().unwrap().iter().find(|backend| backend["name"] == name).unwrap()
}

#[test]
fn its_trials_bear_out_what_each_backend_reports() {
    let subjects = subject::all();
    let is_first_on_its_host = |subject: &&Subject| {
        subjects.iter().find(|other| (other.abi, other.lacks) == (subject.abi, subject.lacks))
            == Some(subject)
    };
    for host in subjects.iter().filter(is_first_on_its_host) {
        println!("on {host:?}");
        let mut world = host.adopt(World::with_repository());
        world.rules(&[], &[], &["Bash(git push)"]);
        let found = findings(&world, 0);
        assert_eq!(found["backend"], world.use_backend("auto").plan(&[])["backend"]);
        assert!(!found["notes"].to_string().contains("not tried"), "{found:#}");
        for subject in subjects.iter().filter(|other| (other.abi, other.lacks) == (host.abi, host.lacks)) {
            let plan = world.use_backend(subject.backend).plan(&[]);
            let [git_filter, guarantees, shortfalls] =
                ["git_filter", "guarantees", "shortfalls"].map(|it| &plan[it]);
            let expected = json!({
                "name": subject.backend,
                "problem": null,
                "git_filter": git_filter,
                "guarantees": guarantees,
                "shortfalls": shortfalls,
            });
            assert_eq!(*backend(&found, subject.backend), expected);
        }
    }
}

#[test]
fn damaged_rules_or_config_fail_it_and_are_named() {
    for (field, file) in [("rules", RULES), ("config", "~/.config/pinfold/config.toml")] {
        let world = world();
        assert_eq!(findings(&world, 0)[field], json!({ "path": world.path(file), "problem": null }));
        let path = world.write(file, "\n{ not");
        let found = findings(&world, 1);
        assert!(found["backend"].is_string());
        let problem = found[field]["problem"].as_str().unwrap();
        assert!(problem.starts_with(&format!("{}, line 2", path.display())), "{problem}");
        assert!(world.pinfold(&["doctor"]).exits(1).stdout.contains(problem));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_state_folder_that_no_run_can_use_fails_it() {
    let mut world = world();
    assert!(findings(&world, 0)["state"]["problem"].is_null());
    // With no upper folder, an overlay is read-only even for root.
    let [one, two, state] = ["~/one", "~/two", "~/.local/state"].map(|name| world.folder(name));
    let options = format!("lowerdir={}:{}", one.display(), two.display());
    world.change_host("overlay", &[options.as_ref(), state.as_ref()]);
    world.inside("echo ran").is_refused(".local/state");
    assert!(findings(&world, 1)["state"]["problem"].as_str().unwrap().contains(".local/state"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_configured_backend_that_does_not_work_is_noted() {
    let mut world = world();
    world.write("~/.config/pinfold/config.toml", "[run]\nbackend = 'native'\n");
    let is_noted =
        |world: &World| findings(world, 0)["notes"].to_string().contains("the config chooses native");
    assert!(!is_noted(&world));
    assert!(is_noted(world.without_namespaces()));
}

#[test]
fn rules_that_have_gone_are_noted() {
    let world = world();
    world.pinfold(&["rules", "deny", "Bash(git push)"]).succeeds();
    std::fs::remove_file(world.path(RULES)).unwrap();
    assert!(findings(&world, 0)["notes"].to_string().contains("pinfold rules repair"));
}

#[test]
fn it_is_refused_inside_a_run() {
    world().inside(&format!("'{}' doctor", binary().display())).exits(1).says("inside a run");
}

#[test]
fn it_takes_no_arguments() {
    world().pinfold(&["doctor", "--", "native"]).exits(2).says("unexpected argument");
    world().pinfold(&["--as-attempt-for-doctor"]).is_refused("pinfold --help");
}

#[cfg(target_os = "linux")]
mod linux {
    use super::*;
    use crate::kit::snapshot;
    use crate::support::Outcome;

    /// On `world`'s host the strongest backend is `backend`, and exactly one cure holds `text`.
    #[track_caller]
    fn assert_cure(world: &World, backend: Option<&str>, text: &str) {
        let found = findings(world, i32::from(backend.is_none()));
        assert_eq!(found["backend"], json!(backend));
        let cures =
            found["cures"].as_array().unwrap().iter().filter(|cure| cure.as_str().unwrap().contains(text));
        assert_eq!(cures.count(), 1, "{found:#}");
    }

    #[test]
    fn each_refusing_host_gets_its_cure() {
        let (native, landlock) = (Some("native"), Some("landlock"));
        assert_cure(world().without_namespaces(), landlock, "user.max_user_namespaces=");
        assert_cure(world().without_mounts(), landlock, "seccomp=unconfined");
        assert_cure(world().with_masked_proc(), landlock, "unmask=ALL");
        assert_cure(world().without_bwrap(), native, "install bubblewrap");
        assert_cure(world().without_fuse(), native, "/dev/fuse");
        assert_cure(world().without_listener(), native, "networkingMode");
        assert_cure(world().with_landlock_abi(5), native, "Linux 6.12");
        assert_cure(world().with_landlock_abi(6).without_listener(), native, "ABI 9");
        assert_cure(world().without_landlock(), None, "lsm=");
    }

    #[cfg(feature = "bubblewrap")]
    #[test]
    fn a_host_that_lacks_nothing_gets_no_cure() {
        let found = findings(&world(), 0);
        let lacks_signal_scope = crate::support::probe::linux::landlock_abi() < 6;
        assert_eq!(found["cures"].as_array().unwrap().len(), usize::from(lacks_signal_scope), "{found:#}");
    }

    #[test]
    fn the_apparmor_profile_names_the_binarys_real_path() {
        let mut world = world();
        let real = world.root.join("bin/pin[fold]");
        std::fs::rename(world.install_binary(), &real).unwrap();
        let link = world.link("~/bin/pinfold", &real);
        // One file in the place of the kernel's settings, since nothing can be added among them.
        let settings = world.root.join("settings");
        world.write(settings.join("kernel/apparmor_restrict_unprivileged_userns"), "1\n");
        world.bind(settings, "/proc/sys").without_mounts();
        let outcome = Outcome::of(world.command(link).arg("doctor"));
        let profile =
            format!(r#"profile pinfold "{}/bin/pin\[fold\]" flags=(unconfined) {{"#, world.root.display());
        assert!(outcome.succeeds().stdout.contains(&profile), "{outcome:#?}");
    }

    #[test]
    fn a_backend_that_only_seems_to_confine_does_not_count() {
        let mut world = world();
        world.without_namespaces();
        world.change_host("pretend-call", &[libc::SYS_landlock_restrict_self.to_string().as_ref()]);
        assert_eq!(world.plan(&[])["guarantees"]["home"], "enforced");
        let found = findings(&world, 1);
        assert!(backend(&found, "landlock")["problem"].as_str().unwrap().contains("read a key"), "{found:#}");
    }

    #[test]
    fn it_leaves_nothing_behind() {
        let mut world = world();
        let (program, temporary) = (world.install_binary(), world.folder(world.root.join("tmp")));
        let state = world.path("~/state");
        world.bind(&temporary, "/tmp").set("XDG_STATE_HOME", state);
        let (home, untouched) = (snapshot(&world.home), snapshot(&temporary));
        Outcome::of(world.command(program).arg("doctor")).succeeds().is_quiet();
        assert_eq!(snapshot(&world.home), home);
        assert_ne!(snapshot(&temporary), untouched);
        assert_eq!(std::fs::read_dir(temporary).unwrap().count(), 0);
    }

    #[test]
    fn pnpm_gets_a_note_where_mounts_keep_it_from_linking() {
        let mut world = world();
        world.script("~/bin/pnpm", "true");
        let has_note = |world: &World| findings(world, 0)["notes"].to_string().contains("pnpm");
        assert!(has_note(world.prepend_to_path("~/bin")));
        assert!(!has_note(world.without_namespaces()));
    }
}
