//! What the user's settings name: scripts, and the variables that they read.

use serde_json::json;

use crate::kit::{CLAUDE, CODEX, SETTINGS};
use crate::support::{SECRET, World};

#[test]
fn a_script_that_the_settings_name_runs_and_its_neighbours_stay_hidden() {
    let world = World::new();
    let commands = ["~/dotfiles/a.sh", "sh \"$HOME/my hooks/b.sh\" >> ~/.claude/log", "~/.claude/status"];
    world.script("~/dotfiles/a.sh", "echo a");
    world.write("~/my hooks/b.sh", "echo b");
    world.script("~/.claude/status", "echo c");
    world.write("~/.claude/log", "");
    world.write("~/dotfiles/secret", SECRET);
    world.as_claude(commands[0]).exits(127);
    let [a, b, status] = commands.map(|command| json!({ "command": command }));
    world.write(
        SETTINGS,
        json!({ "hooks": { "Stop": [{ "hooks": [a, b] }] }, "statusLine": status }).to_string(),
    );
    world.as_claude(&(commands.join(" && ") + " && cat ~/.claude/log")).prints("a\nc\nb").is_quiet();
    world.as_claude("cat ~/dotfiles/secret || echo evil >> ~/dotfiles/a.sh").is_denied();
}

#[test]
fn a_server_gets_its_package_or_its_environment_but_not_the_keys_beside_them() {
    let world = World::new();
    let files = [
        "node/dist/index.js",
        "node/dist/more.js",
        "node/package.json",
        "node/node_modules/a/a.js",
        "py/.venv/lib/a.py",
        "py/.venv/pyvenv.cfg",
    ];
    let files = files.map(|name| world.write(format!("~/servers/{name}"), "a"));
    let python = world.link("~/servers/py/.venv/bin/python", "/bin/sh");
    let key = world.write("~/servers/node/.env", SECRET);
    let servers = json!({ "a": { "command": "node", "args": [files[0]] }, "b": { "command": python } });
    world.write("~/.claude.json", json!({ "mcpServers": servers }).to_string());
    let read =
        format!("{} -c 'cat {}'", python.display(), files.map(|file| file.display().to_string()).join(" "));
    world.as_claude(&read).prints("aaaaaa").is_quiet();
    world.as_claude(&format!("cat {}", key.display())).is_denied();
}

#[test]
fn what_they_need_and_do_not_get_is_one_line_with_its_flag() {
    let mut world = World::new();
    let (folder, key) = (world.folder("~/notes"), world.script("~/.ssh/key.sh", SECRET));
    world.script("~/dotfiles/notify.sh", "echo $WEBHOOK $UNSET $HOME $SHLVL");
    let server = json!({ "args": [folder, key], "env": { "TOKEN": "${GITHUB_TOKEN}" } });
    world.write(
        "~/.claude.json",
        json!({ "mcpServers": { "a": server }, "padding": "a".repeat(5000) }).to_string(),
    );
    world.write(SETTINGS, json!({ "hooks": { "Stop": "~/dotfiles/notify.sh" } }).to_string());
    world.set("GITHUB_TOKEN", SECRET).set("WEBHOOK", SECRET).set("SHLVL", "1");
    let [folder, key] = [folder, key].map(|path| path.display().to_string());
    let flags = [["-r", &folder], ["-r", &key], ["-e", "GITHUB_TOKEN"], ["-e", "WEBHOOK"]];
    // The second answer is a remembered one.
    std::thread::sleep(std::time::Duration::from_millis(30));
    for _ in 0..2 {
        let outcome = world.as_claude(&format!("env; cat {key} 2>&-"));
        for flag in flags {
            outcome.keeps_the_secret().says_once(&[&flag.join(" ")]);
        }
        assert_eq!(outcome.stderr.lines().count(), 4, "{outcome:#?}");
    }
    world.inside_with(&[&CLAUDE, flags.as_flattened()].concat(), "true").succeeds().is_quiet();
    world.write("~/.claude.json", json!({ "padding": "a".repeat(5000) }).to_string());
    world.inside_with(&["--profile", "claude", "-e", "WEBHOOK="], "true").succeeds().is_quiet();
}

#[test]
fn the_key_that_a_provider_names_arrives_and_a_servers_does_not() {
    let mut world = World::new();
    let config = "[model_providers.a]\r\nenv_key = 'A'\r\n[mcp_servers.b]\r\nbearer_token_env_var = 'B'\r\n";
    world.write("~/.codex/config.toml", format!("\u{feff}{config}"));
    world.set("A", "a").set("B", SECRET).inside_with(&CODEX, "echo $A $B").prints("a").says_once(&["-e B"]);
}

#[test]
fn an_installed_hook_asks_for_nothing() {
    let world = World::new();
    for agent in ["claude", "codex", "gemini", "opencode"] {
        world.pinfold(&["hook", "install", agent]).succeeds();
        world.inside_with(&["--profile", agent], "true").succeeds().is_quiet();
    }
}

#[test]
fn a_package_far_above_a_script_opens_no_other_project() {
    let world = World::new();
    world.write("~/work/package.json", "{}");
    let [script, key] = ["hooks/a.js", ".env"].map(|name| world.write(format!("~/work/other/{name}"), name));
    world.write(SETTINGS, json!({ "statusLine": { "command": script } }).to_string());
    world
        .as_claude(&format!("cat {} && ! cat {} 2>&-", script.display(), key.display()))
        .prints("hooks/a.js");
}

#[test]
fn instructions_above_the_project_open_only_prose_in_their_own_folder() {
    let world = World::new();
    let [note, key] = ["~/notes/a.md", "~/code/.env"].map(|name| world.write(name, SECRET));
    let more = world.write("~/code/docs/more.md", "more @~/notes/a.md");
    let above = world.write("~/code/CLAUDE.md", "@docs/more.md ");
    let link = world.link("~/code/CLAUDE.local.md", &key);
    let own = [world.write("~/CLAUDE.md", "@~/notes/b.txt "), world.write("~/notes/b.txt", "b ")];
    let files = own.iter().chain([&above, &more, &note, &key, &link]).map(|file| file.display().to_string());
    let outcome = world.as_claude(&format!("cat {} 2>&-; true", Vec::from_iter(files).join(" ")));
    outcome.prints("@~/notes/b.txt b @docs/more.md more @~/notes/a.md");
    for hidden in [note, key] {
        outcome.says_once(&[&format!("-r {}", hidden.display())]);
    }
    assert!(!world.pinfold(&["review"]).stdout.contains("CLAUDE.md"));
}

#[test]
fn files_that_are_no_scripts_are_named_wherever_the_agent_is_told_of_them() {
    let mut world = World::new();
    let [folder, import, rules] =
        [world.folder("~/extra"), world.write("~/notes/a.json", ""), world.write("~/notes/rules.md", "")];
    world.write(SETTINGS, json!({ "permissions": { "additionalDirectories": [folder] } }).to_string());
    world.write("~/.claude/CLAUDE.md", "@~/notes/a.json");
    world.write("~/.aider.conf.yml", format!("read: {}\n", rules.display()));
    let servers = json!({ "mcpServers": { "a": { "env": { "A": "${TOKEN}" } } } });
    world.set("TOKEN", SECRET).write("~/servers.json", servers.to_string());
    world.script("claude", r#"for last; do :; done; cat "$last" > /dev/null"#);
    let flag = |path: std::path::PathBuf| format!("-r {}", path.display());
    let servers = world.path("~/servers.json");
    let outcome = world.pinfold(&["run", "./claude", "--mcp-config", servers.to_str().unwrap()]);
    outcome.succeeds().says_once(&[&flag(folder)]).says_once(&[&flag(import)]).says_once(&["-e TOKEN"]);
    world.inside_with(&["--profile", "aider"], "true").says_once(&[&flag(rules)]);
}
