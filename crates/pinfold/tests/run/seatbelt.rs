//! `--backend seatbelt` off macOS: the profile can be read, and nothing runs.

use serde_json::{Value, json};

use crate::support::World;

const SEATBELT: [&str; 2] = ["--backend", "seatbelt"];

fn profile(plan: &Value) -> &str {
    plan["seatbelt"]["profile"].as_str().unwrap()
}

#[test]
fn a_dry_run_prints_the_profile_and_its_parameters() {
    let mut world = World::with_repository();
    let git_dir = world.path(".git");
    world.move_to_linked_worktree();
    let plan = world.plan(&SEATBELT);
    assert_eq!((&plan["backend"], &plan["git_filter"]), (&json!("seatbelt"), &json!("seatbelt")));
    assert!(profile(&plan).starts_with("(version 1)\n(deny default)\n"));
    assert!(!profile(&plan).contains(world.root.to_str().unwrap()));
    let parameters = plan["seatbelt"]["parameters"].as_object().unwrap();
    assert!(parameters.keys().all(|name| profile(&plan).contains(&format!("(param \"{name}\")"))));
    for path in [&world.project, &git_dir, &git_dir.join("worktrees/topic")] {
        assert!(parameters.values().any(|value| value == path.to_str().unwrap()), "{path:?}");
    }
    let text = world.pinfold(&["run", "--backend", "seatbelt", "--dry-run", "touch", "ran"]);
    assert!(text.succeeds().is_quiet().stdout.contains("\nprofile:\n(version 1)\n"));
    assert!(text.stdout.contains(&format!("={}\n", world.project.display())) && !world.exists("ran"));
    assert_eq!(world.plan(&[]).get("seatbelt"), Some(&Value::Null));
}

#[test]
fn a_run_is_refused() {
    let world = World::new();
    world.inside_with(&SEATBELT, "touch ran").is_refused("runs only on macOS").says_once(&["pinfold:"]);
    assert!(!world.exists("ran"));
    world.inside("touch ran").succeeds();
}

#[test]
fn the_keychain_opens_only_for_the_profile_that_asks() {
    let world = World::new();
    world.config("[profile.mine]\nkeychain = true\n");
    let has_keychain =
        |program| profile(&world.plan(&["--backend", "seatbelt", "--", program])).contains("com.apple.secd");
    assert!(has_keychain("mine") && has_keychain("claude") && !has_keychain("npm"));
    world.inside_with(&["--profile", "claude"], "echo ran").prints("ran");
}

/// Those that the profile lets the command connect to, with this protocol.
fn ports(plan: &Value, protocol: &str) -> Vec<u16> {
    let filter = format!("(remote {protocol} \"localhost:");
    profile(plan)
        .split(&filter)
        .skip(1)
        .map(|rest| rest.split_once('"').unwrap().0.parse().unwrap())
        .collect()
}

#[test]
fn a_closed_network_opens_the_named_ports_and_one_for_the_proxy() {
    let world = World::new();
    // Below the ports that the system hands out, so that neither can be the proxy's.
    let plan = |mode: &[&str]| {
        world.plan(&[&SEATBELT, mode, &["--allow-port", "5432", "--publish", "3000"]].concat())
    };
    for (mode, proxies) in [(["--net", "off"], 0), (["--allow-host", "example.test"], 1)] {
        let plan = plan(&mode);
        assert_eq!((ports(&plan, "tcp"), ports(&plan, "tcp4").len()), (vec![3000, 5432], proxies));
        assert!(!profile(&plan).contains("*:*"));
        assert_eq!(plan["guarantees"]["network"], "partial");
    }
    let open = plan(&[]);
    assert!(profile(&open).contains("*:*") && open["guarantees"]["network"] == "enforced");
}

#[test]
fn a_dry_run_names_the_proxys_variables_and_not_its_password() {
    let world = World::new();
    let arguments = ["run", "--dry-run", "--backend", "seatbelt", "--allow-host", "example.test"];
    for format in [&[][..], &["--json"]] {
        let output = world.pinfold(&[&arguments, format].concat());
        let text = format!("{}{}", output.succeeds().stdout, output.stderr);
        assert!(text.contains("HTTPS_PROXY") && text.contains("JAVA_TOOL_OPTIONS"), "{text}");
        assert!(!text.contains("@127.0.0.1") && !text.contains("proxyPassword"), "{text}");
        // The password is 32 hex digits, as are the names of some private folders.
        let mut words = text.split(|it: char| !it.is_ascii_alphanumeric() && it != '/' && it != '-');
        assert_eq!(
            words.find(|word| word.len() == 32 && word.bytes().all(|it| it.is_ascii_hexdigit())),
            None
        );
    }
}
