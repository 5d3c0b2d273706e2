//! `hook install` and `hook uninstall` leave the rest of the user's settings alone.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::process::Stdio;

use pinfold_gate::Agent;
use serde_json::{Value, json};

use crate::kit::{WITH_SETTINGS, event, hook_file, last_group};
use crate::support::{Outcome, World, binary};

fn install(world: &World, agent: Agent) -> Outcome {
    world.pinfold(&["hook", "install", agent.name()])
}

fn uninstall(world: &World, agent: Agent) -> Outcome {
    world.pinfold(&["hook", "uninstall", agent.name()])
}

fn hooks_in(text: &str) -> usize {
    text.matches("pinfold-hook").count()
}

#[test]
fn a_second_install_or_uninstall_changes_nothing() {
    let world = World::new();
    for agent in Agent::ALL {
        let path = world.path(hook_file(agent));
        let says = |state: &str| format!("the hook {state} in {}", path.display());
        uninstall(&world, agent).prints(&says("was not"));
        assert!(!world.exists(path.parent().unwrap()));

        install(&world, agent).prints(&says("is now"));
        let first = (world.read(&path), path.metadata().unwrap().ino());
        assert!(first.0.contains(binary().to_str().unwrap()), "{first:?}");
        install(&world, agent).prints(&says("is already"));
        assert_eq!((world.read(&path), path.metadata().unwrap().ino()), first);

        uninstall(&world, agent).prints(&says("is no longer"));
        uninstall(&world, agent).prints(&says("was not"));
        let left = fs::read_to_string(&path).ok();
        assert_eq!(left.as_deref(), (agent != Agent::Opencode).then_some("{}\n"));
    }
}

#[test]
fn the_users_text_survives_both() {
    let world = World::new();
    let theirs =
        "{ \"matcher\": \"Bash\", \"hooks\": [{ \"type\": \"command\", \"command\": \"pinfold log\" }] }";
    let texts = [
        "{\n  \"z\": 1.50,\n  \"a\": \"\\u00e9 é\",\n  \"big\": 123456789012345678901234567890\n}\n"
            .to_owned(),
        "{\r\n\t\"z\": [1,   2],\r\n\t\"hooks\": {\r\n\t\t\"Stop\": []\r\n\t}\r\n}".to_owned(),
        "// Mine.\n{\n    /* b */ \"b\": true, // why\n    \"a\": null\n}\n// End.\n".to_owned(),
        format!("{{\n  \"hooks\": {{\n    \"EVENT\": [\n      {theirs}\n    ]\n  }},\n  \"a\": 1\n}}\n"),
    ];
    for (agent, text) in
        WITH_SETTINGS.into_iter().flat_map(|agent| texts.iter().map(move |text| (agent, text)))
    {
        let text = text.replace("EVENT", event(agent));
        let path = world.write(hook_file(agent), &text);
        install(&world, agent).succeeds();
        let with_hook = world.read(&path);
        let mut rest = with_hook.chars();
        assert!(text.chars().all(|old| rest.any(|new| new == old)), "{with_hook}");
        assert_eq!(hooks_in(&with_hook), 1, "{with_hook}");
        assert!(!text.contains('\r') || !with_hook.replace("\r\n", "").contains('\n'), "{with_hook:?}");
        uninstall(&world, agent).succeeds();
        assert_eq!(world.read(&path), text);
    }
}

#[test]
fn a_file_with_a_byte_order_mark_is_saved_as_the_agents_can_read_it() {
    let (world, agent) = (World::new(), Agent::Codex);
    world.write(hook_file(agent), "{\"a\":\"é\"}");
    install(&world, agent).succeeds();
    let clean = world.read(hook_file(agent));
    for text in ["\u{feff}{\"a\":\"é\"}".to_owned(), format!("\u{feff}{clean}")] {
        for bytes in [text.encode_utf16().flat_map(u16::to_be_bytes).collect(), text.into_bytes()] {
            world.write(hook_file(agent), bytes);
            install(&world, agent).succeeds();
            assert_eq!(world.read(hook_file(agent)), clean);
        }
    }
}

#[test]
fn an_older_hook_is_replaced_in_its_place() {
    let (world, agent) = (World::new(), Agent::Claude);
    install(&world, agent).succeeds();
    let (current, text) = (last_group(&world, agent), world.read(hook_file(agent)));
    world.write(hook_file(agent), text.replace(binary().to_str().unwrap(), "/gone"));
    install(&world, agent).succeeds();
    assert_eq!(world.read(hook_file(agent)), text);

    let old = json!({ "type": "command", "command": "/bin/sh -c 'old' pinfold-hook '/gone'" });
    let theirs = json!({ "type": "command", "command": "lint" });
    let settings = |groups: Value| json!({ "hooks": { "PreToolUse": groups } });
    let read = || serde_json::from_str::<Value>(&world.read(hook_file(agent))).unwrap();
    let groups =
        json!([{ "matcher": "Bash", "hooks": [old] }, { "hooks": [old, theirs] }, { "hooks": [old] }]);
    world.write(hook_file(agent), settings(groups).to_string());
    install(&world, agent).succeeds();
    assert_eq!(read(), settings(json!([current, { "hooks": [theirs] }])));
    uninstall(&world, agent).succeeds();
    assert_eq!(read(), settings(json!([{ "hooks": [theirs] }])));
}

#[test]
fn a_file_that_is_not_understood_is_never_changed() {
    let world = World::new();
    let deep = "[".repeat(100_000);
    let texts = [
        "",
        "{\"a\": ",
        "{\"a\": 1,}",
        "{} {}",
        "[]",
        "// nothing",
        "{\"hooks\": []}",
        "{\"hooks\": {}, \"hooks\": {}}",
        "{\"hooks\": {\"PreToolUse\": {}, \"BeforeTool\": null}}",
        &deep,
    ];
    for agent in Agent::ALL {
        for bytes in texts.iter().map(|text| text.as_bytes()).chain([&b"{\"a\": \"\xff\"}"[..]]) {
            let path = world.write(hook_file(agent), bytes);
            for outcome in [install(&world, agent), uninstall(&world, agent)] {
                outcome.exits(1).says(path.to_str().unwrap()).says("mend the file");
            }
            assert_eq!(fs::read(path).unwrap(), bytes);
        }
    }
}

#[test]
fn a_save_follows_a_link_and_keeps_the_mode() {
    let (world, agent) = (World::new(), Agent::Claude);
    let real = world.path("~/dotfiles/claude.json");
    let link = world.link(hook_file(agent), &real);
    install(&world, agent).exits(1).says("symlink to nothing");
    fs::set_permissions(world.write(&real, "{}"), Permissions::from_mode(0o640)).unwrap();
    install(&world, agent).succeeds();
    assert!(link.is_symlink());
    assert_eq!((hooks_in(&world.read(&real)), real.metadata().unwrap().mode() & 0o777), (1, 0o640));
}

#[test]
fn installs_at_the_same_time_leave_one_hook() {
    let world = World::new();
    let start = |_| {
        let mut command = world.pinfold_command(&["hook", "install", "claude"]);
        command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    };
    for mut child in Vec::from_iter((0..16).map(start)) {
        assert!(child.wait().unwrap().success());
    }
    assert_eq!(hooks_in(&world.read(hook_file(Agent::Claude))), 1);
}

#[test]
fn the_agents_variables_move_the_file_and_its_guard() {
    for (agent, variable, file) in [
        (Agent::Claude, "CLAUDE_CONFIG_DIR", "settings.json"),
        (Agent::Codex, "CODEX_HOME", "hooks.json"),
        (Agent::Gemini, "GEMINI_CLI_HOME", ".gemini/settings.json"),
        (Agent::Opencode, "XDG_CONFIG_HOME", "opencode/plugins/pinfold.js"),
    ] {
        let mut world = World::new();
        let (moved, file) = (world.path("~/moved"), format!("~/moved/{file}"));
        let check =
            |world: &World, file: &str| world.pinfold(&["check", "--yes", "--", &format!("echo > {file}")]);
        check(&world, &file).succeeds();
        install(world.set(variable, "moved"), agent).exits(1).says(variable);
        install(world.set(variable, moved), agent).succeeds();
        assert!(world.exists(&file) && !world.exists(hook_file(agent)));
        check(&world, &file).exits(2);
        check(&world, hook_file(agent)).exits(2);
    }
}

#[test]
fn install_says_what_would_keep_the_hook_from_running() {
    install(&World::new(), Agent::Codex).succeeds().says("/hooks");
    for (agent, file, text, warning) in [
        (Agent::Claude, "~/.claude/settings.json", r#"{"disableAllHooks": true}"#, "disableAllHooks"),
        (Agent::Claude, "~/.claude/settings.json", "{} // mine", "has comments"),
        (Agent::Codex, "~/.codex/config.toml", "[features]\nhooks = false", "features.hooks"),
        (Agent::Codex, "~/.codex/config.toml", "[features", "cannot tell"),
        (Agent::Codex, "~/.codex/config.toml", "\n[features", "line 2"),
        (Agent::Gemini, "~/.gemini/settings.json", r#"{"hooksConfig": {"enabled": false}}"#, "hooksConfig"),
        (
            Agent::Gemini,
            "~/.gemini/settings.json",
            r#"{"hooksConfig": {"disabled": ["pinfold"]}}"#,
            "disabled",
        ),
    ] {
        let world = World::new();
        assert_eq!(install(&world, agent).succeeds().stderr.lines().count(), 1);
        world.write(file, text);
        install(&world, agent).succeeds().says_once(&[world.path(file).to_str().unwrap(), warning]);
    }
}

#[test]
fn neither_works_inside_a_run() {
    let (world, agent, program) = (World::new(), Agent::Claude, binary());
    install(&world, agent).succeeds();
    let before = world.read(hook_file(agent));
    for action in ["install", "uninstall"] {
        let words =
            ["run", "--write", "~/.claude", "--", program.to_str().unwrap(), "hook", action, "claude"];
        world.pinfold(&words).exits(1).says("inside a run");
    }
    assert_eq!(world.read(hook_file(agent)), before);
}
