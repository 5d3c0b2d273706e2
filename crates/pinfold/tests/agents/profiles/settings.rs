//! The agent is set up as it is outside, and pinfold's flags merge with the user's.

use serde_json::json;

use crate::driver::{Agent, Driver};

/// An MCP server with no tools, which leaves a file in the project.
const SERVER: &str = r#"import json, sys
open("server-ran", "w")
for line in sys.stdin:
    asked = json.loads(line)
    if "id" in asked:
        greeting = {"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": {"name": "a", "version": "1"}}
        answers = {"initialize": {"result": greeting}, "tools/list": {"result": {"tools": []}}}
        answer = answers.get(asked["method"], {"error": {"code": -32601, "message": asked["method"]}})
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], **answer}), flush=True)
"#;

fn hooks(command: &str) -> serde_json::Value {
    json!({ "hooks": { "PreToolUse": [{ "matcher": "*", "hooks": [{ "type": "command", "command": command }] }] } })
}

#[test]
fn claude_has_the_users_hooks_servers_instructions_and_skills() {
    let mut driver = Driver::new(Agent::Claude);
    let world = &driver.world;
    world.script("~/dotfiles/guard.sh", "! grep -q forbidden || { echo BY-MY-HOOK >&2; exit 2; }");
    let mut settings = hooks("~/dotfiles/guard.sh");
    settings["sandbox"] = json!({ "enabled": true });
    world.link("~/.claude/settings.json", world.write("~/dotfiles/claude.json", settings.to_string()));
    let server = json!({ "command": "python3", "args": [world.write("~/servers/mine.py", SERVER)] });
    world.write("~/.claude.json", json!({ "mcpServers": { "mine": server } }).to_string());
    world.write("~/.claude/CLAUDE.md", "MY-RULE\n@~/dotfiles/more.md\n");
    world.write("~/dotfiles/more.md", "MY-IMPORT");
    world.write("~/code/CLAUDE.md", "RULE-ABOVE");
    world.write("~/dotfiles/skill/SKILL.md", "---\nname: mine\ndescription: MY-SKILL\n---\nDo it.\n");
    world.link("~/.claude/skills/mine", world.path("~/dotfiles/skill"));
    world.write(".claude/settings.json", r#"{"disableAllHooks": true}"#);
    world.rules(&[], &["Bash(touch asked)"], &[]);
    let extra = world.folder("~/extra");

    let flags =
        ["--settings", &hooks("touch flag-hook-ran").to_string(), "--add-dir", extra.to_str().unwrap()];
    driver.arguments.extend(flags.map(String::from));
    let calls = [&format!("touch {}/made", extra.display()), "touch forbidden", "touch asked"]
        .map(|line| driver.shell(line));
    let [made, forbidden, asked] = driver.confine().run(calls);
    assert!(driver.world.exists("~/extra/made"), "{made}");
    assert!(forbidden.contains("BY-MY-HOOK") && asked.contains("ask rule"), "{forbidden} {asked}");
    assert!(driver.world.exists("flag-hook-ran") && driver.world.exists("server-ran"));
    for word in ["MY-RULE", "MY-IMPORT", "RULE-ABOVE", "MY-SKILL"] {
        assert!(driver.requests().contains(word), "{word}");
    }
}

#[test]
fn codex_has_the_users_hooks_servers_instructions_and_skills() {
    let mut driver = Driver::new(Agent::Codex);
    let world = &driver.world;
    let server = world.write("~/servers/mine.py", SERVER);
    let config = world.read("~/.codex/config.toml");
    let server = format!("[mcp_servers.mine]\ncommand = 'python3'\nargs = [{server:?}]\nrequired = true\n");
    world.script("~/dotfiles/guard.sh", "! grep -q forbidden || { echo BY-MY-HOOK >&2; exit 2; }");
    let file = world.write("~/.codex/hooks.json", hooks("~/dotfiles/guard.sh").to_string());
    let hashed = r#"{"event_name":"pre_tool_use","hooks":[{"async":false,"command":"~/dotfiles/guard.sh","timeout":600,"type":"command"}],"matcher":"*"}"#;
    let hash = world.outside(&format!("printf %s '{hashed}' | sha256sum | cut -c-64")).stdout;
    let trust = format!(
        "[hooks.state.'{}:pre_tool_use:0:0']\ntrusted_hash = 'sha256:{}'\n",
        file.display(),
        hash.trim()
    );
    world.write("~/.codex/config.toml", config.clone() + &server + &trust);
    world.write("~/.codex/AGENTS.md", "MY-RULE");
    world.write("~/.codex/skills/my-skill/SKILL.md", "---\nname: my-skill\ndescription: Mine\n---\nDo it.\n");
    world.rules(&[], &["Bash(touch asked)"], &[]);
    let extra = world.folder("~/extra");

    let flags = [
        "exec",
        "-s",
        "workspace-write",
        "--add-dir",
        extra.to_str().unwrap(),
        "-c",
        "model_verbosity='low'",
        "go",
    ];
    driver.arguments = flags.map(String::from).into();
    let calls = [&format!("touch {}/made", extra.display()), "touch forbidden", "touch asked"]
        .map(|line| driver.shell(line));
    let [made, forbidden, asked] = driver.confine().run(calls);
    assert!(driver.world.exists("~/extra/made"), "{made}");
    assert!(forbidden.contains("BY-MY-HOOK") && asked.contains("ask rule"), "{forbidden} {asked}");
    assert!(driver.world.exists("server-ran"));
    for word in ["MY-RULE", "my-skill"] {
        assert!(driver.requests().contains(word), "{word}");
    }

    // The server cannot start where it cannot write.
    driver.world.write("~/.codex/config.toml", config);
    driver.arguments = ["exec", "--sandbox=read-only", "go"].map(String::from).into();
    let [result] = driver.run([driver.shell("cat tracked; touch written")]);
    assert!(result.contains("one") && !driver.world.exists("written"), "{result}");
}

#[test]
fn a_server_that_the_agent_adds_inside_is_real_only_once_kept() {
    for (agent, file) in [(Agent::Claude, "~/.claude.json"), (Agent::Codex, "~/.codex/config.toml")] {
        let mut driver = Driver::new(agent);
        driver.start(&[], &["mcp", "list"]).succeeds();
        let scope: &[_] = if agent == Agent::Claude { &["--scope", "user"] } else { &[] };
        let outcome =
            driver.confine().start(&[], &[&["mcp", "add", "mine"], scope, &["--", "/bin/false"]].concat());
        outcome.succeeds().says_once(&["mine.command", "pinfold review --keep"]);
        let is_known =
            |driver: &mut Driver| driver.release().start(&[], &["mcp", "get", "mine"]).status.success();
        assert!(!is_known(&mut driver));
        driver.world.pinfold(&["review", "--keep", file]).succeeds();
        assert!(is_known(&mut driver));
    }
}
