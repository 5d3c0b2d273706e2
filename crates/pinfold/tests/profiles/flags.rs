//! The agent's own flags, and the hosts that it needs.

use serde_json::{Value, json};

use crate::support::{SECRET, World};

#[test]
fn the_users_settings_flag_and_pinfolds_become_one() {
    let world = World::new();
    world.script("claude", r#"test "$1" = --settings && cat "$2" && shift 4 && echo "$*" > rest"#);
    let mine =
        json!({ "model": "mine", "sandbox": { "enabled": true }, "hooks": { "PreToolUse": ["mine"] } })
            .to_string();
    let file = format!("--settings={}", world.write("~/mine.json", format!("\u{feff}{mine}\r\n")).display());
    for given in [&["--settings", &mine][..], &[&file]] {
        let settings = world
            .pinfold(&[&["run", "./claude", "-p"], given, &["--", "--settings"]].concat())
            .succeeds()
            .json();
        assert_eq!((&settings["model"], &settings["sandbox"]["enabled"]), (&json!("mine"), &json!(false)));
        let hooks = settings["hooks"]["PreToolUse"].as_array().unwrap();
        assert!(hooks.len() == 2 && hooks[0] == "mine" && hooks[1].to_string().contains("hook claude"));
        assert_eq!(world.read("rest"), "-p -- --settings\n");
    }
    world.pinfold(&["run", "./claude", "--settings", "{broken"]).is_refused("--settings");
    world.pinfold(&["run", "./claude", "--settings", "absent.json"]).is_refused("absent.json");
}

#[test]
fn a_settings_flag_follows_no_link_that_a_run_planted() {
    let world = World::new();
    world.script("claude", r#"cat "$2""#);
    let secret = world.write("~/token.json", json!({ "token": SECRET }).to_string());
    assert_eq!(
        world.pinfold(&["run", "./claude", "--settings", secret.to_str().unwrap()]).json()["token"],
        SECRET
    );
    world.inside(&format!("ln -s {} mine.json", secret.display())).succeeds();
    world.pinfold(&["run", "./claude", "--settings", "mine.json"]).is_refused("mine.json").keeps_the_secret();
}

#[test]
fn another_program_and_a_plain_command_get_no_flags() {
    let world = World::new();
    for name in ["claude", "gemini", "other"] {
        world.script(name, r#"echo "$*""#);
    }
    world.pinfold(&["run", "./claude", "logs", "a"]).prints("logs a");
    world.pinfold(&["run", "./gemini", "mcp", "add", "-s", "user"]).prints("mcp add -s user");
    world.pinfold(&["run", "./gemini", "-s", "go"]).prints("go");
    world
        .pinfold(&["run", "--profile", "claude", "./other", "--add-dir", "/absent"])
        .prints("--add-dir /absent");
}

#[test]
fn a_folder_of_add_dir_is_a_grant() {
    let world = World::new();
    let folder = world.write("~/extra/file", "read").with_file_name("");
    let folder = folder.to_str().unwrap();
    world.script("claude", &format!("cat {folder}file && touch {folder}new"));
    world.pinfold(&["run", "./claude"]).is_denied();
    assert_eq!(
        world.pinfold(&["run", "--read-only", "./claude", "--add-dir", folder]).is_denied().stdout,
        "read"
    );
    world.pinfold(&["run", "./claude", "--add-dir", ".", folder, "-p", "go"]).prints("read");
    assert!(world.exists("~/extra/new"));
    world.pinfold(&["run", "./claude", "--add-dir", "absent"]).is_refused("absent");
}

#[test]
fn codex_gets_one_sandbox_flag_and_keeps_the_users_hooks() {
    let world = World::new();
    world.script("codex", r#"printf '%s\n' "$@""#);
    let mine = "hooks.PreToolUse=[{matcher='mine'}]";
    let outcome =
        world.pinfold(&["run", "./codex", "exec", "--approve-for-me", "-c", mine, "-sworkspace-write", "go"]);
    let words: Vec<_> = outcome.succeeds().stdout.lines().collect();
    assert!(words.ends_with(&["-s", "danger-full-access", "exec", "go"]), "{words:?}");
    let hooks: Vec<_> = words.iter().filter(|word| word.starts_with("hooks.PreToolUse")).collect();
    assert!(
        matches!(hooks[..], [list] if list.contains("\"mine\"") && list.contains("hook codex")),
        "{hooks:?}"
    );
    assert!(outcome.stdout.contains("pre_tool_use:1:0") && outcome.stdout.contains("auto_review"));
}

#[test]
fn an_allowlist_has_the_agents_hosts_and_the_users_base_url() {
    let mut world = World::new();
    let network = |world: &World, flags: &[&str]| world.plan(flags)["network"].clone();
    let has = |network: &Value, host: &str| network["allow_hosts"].as_array().unwrap().contains(&json!(host));
    world.set("ANTHROPIC_BASE_URL", "https://gateway.test:8443/v1");
    let allowed = network(&world, &["--net", "allowlist", "claude"]);
    assert!(
        has(&allowed, "api.anthropic.com")
            && has(&allowed, "gateway.test:8443")
            && !has(&allowed, "api.openai.com")
    );
    assert_eq!(network(&world, &["--net", "allowlist", "sh"])["allow_hosts"], json!([]));
    assert_eq!(network(&world, &["--net", "off", "claude"])["allow_hosts"], json!([]));
    assert_eq!(network(&world, &["claude"])["mode"], "open");

    world.write("~/.codex/config.toml", "[model_providers.mine]\nbase_url = 'http://localhost:11434/v1'\n");
    // Neither the project's settings nor what a run has saved are the user's.
    let planted = "openai_base_url = \"https://planted.test\"";
    world.write(".codex/config.toml", planted);
    world
        .inside_with(&["--profile", "codex"], &format!("echo '{planted}' > ~/.codex/a.config.toml"))
        .succeeds();
    let allowed = network(&world, &["--allow-host", "a.test", "codex"]);
    assert!(allowed["allow_ports"] == json!([11434]) && !has(&allowed, "planted.test:443"), "{allowed}");
}
