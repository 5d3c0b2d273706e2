//! `--dry-run`, `--strict`, and what the guarantees say.

use serde_json::json;

use crate::support::{SECRET, World};

#[test]
fn a_dry_run_prints_the_plan_and_starts_nothing() {
    let world = World::new();
    let plan = world.plan(&["--", "touch", "ran"]);
    assert_eq!((&plan["backend"], &plan["git_filter"]), (&json!("native"), &json!("none")));
    assert_eq!(plan["project"], world.project.to_str().unwrap());
    let names =
        ["home", "writes", "environment", "git", "sockets", "processes", "network", "carve-outs", "commands"];
    assert_eq!(
        plan["guarantees"],
        names.iter().map(|name| (*name, "enforced")).collect::<serde_json::Value>()
    );
    let text = world.pinfold(&["run", "--dry-run", "touch", "ran"]);
    assert!(text.succeeds().is_quiet().stdout.contains(&format!("write    {}", world.project.display())));
    assert!(!world.exists("ran"));
    world.inside_with(&["--strict"], "echo ran").prints("ran").is_quiet();
}

#[test]
fn an_older_landlock_holds_the_rest_and_says_what_it_lacks() {
    for (abi, processes) in [(8, "enforced"), (5, "partial"), (2, "partial")] {
        let mut world = World::new();
        world.write("~/.netrc", SECRET);
        let guarantees = &world.with_landlock_abi(abi).plan(&[])["guarantees"];
        assert_eq!(
            (&guarantees["sockets"], &guarantees["processes"]),
            (&json!("enforced"), &json!(processes))
        );
        world.without_listener();
        world
            .inside("mkdir a b && touch a/x && ln a/x b/x")
            .succeeds()
            .says("`sockets` guarantee is partial");
        world.inside("cat ~/.netrc || touch ../beside").is_denied();
        world.inside_with(&["--strict"], "echo ran").is_refused("sockets");
    }
    World::new().set("PINFOLD_TEST_LANDLOCK_ABI", "1").inside("echo ran").is_refused("Linux 5.19");
}

/// What the plan says of a path is what the kernel does, for seeded mixes of flags.
#[test]
fn the_plan_agrees_with_the_real_sandbox() {
    let folders = ["a", "a/b", "a/b/c", "d", "~/x", "~/x/y", "~/code/lib", "~/.cache/pip", "~/.cache/pip/z"];
    let mut seed = 2_u64;
    let mut below = |bound: usize| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (seed >> 33) as usize % bound
    };
    for _ in 0..60 {
        let world = World::new();
        let files = folders.map(|folder| world.write(format!("{folder}/file"), "real").display().to_string());
        let mut flags = [&[][..], &[], &["--read-only"], &["--read-confine"]][below(4)].to_vec();
        for _ in 0..below(6) {
            let index = below(folders.len());
            flags.extend([
                ["-r", "-w", "--hide", "--protect"][below(4)],
                [folders[index], &files[index]][below(3) / 2],
            ]);
        }
        let plan = world.plan(&flags);
        let script: String =
            files.iter().map(|file| format!("echo \"$(cat '{file}')\"; echo new > '{file}'\n")).collect();
        let outcome = world.inside_with(&flags, &format!("{script} true"));
        for (file, seen) in files.iter().zip(outcome.succeeds().stdout.lines()) {
            let paths = plan["paths"].as_array().unwrap();
            let entry = paths
                .iter()
                .rfind(|entry| std::path::Path::new(file).starts_with(entry["path"].as_str().unwrap()))
                .unwrap();
            let readable =
                entry["access"] == "read" || entry["access"] == "write" || entry["reason"] == "pip";
            let expected = (readable, entry["access"] == "write");
            assert_eq!(
                (seen == "real", world.read(file) != "real"),
                expected,
                "{file} with {flags:?}: {entry}"
            );
        }
    }
}

#[test]
fn completions_name_the_commands_and_flags() {
    let world = World::new();
    for shell in ["bash", "zsh", "fish"] {
        assert!(world.pinfold(&["completions", shell]).succeeds().stdout.contains("read-confine"));
    }
    world.write("script", world.pinfold(&["completions", "bash"]).stdout);
    let complete = "bash -c '. ./script; COMP_WORDS=(pinfold rev) COMP_CWORD=1; _pinfold pinfold rev pinfold; echo $COMPREPLY'";
    world.outside(complete).prints("review");
}
