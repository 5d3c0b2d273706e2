//! Rules that name a tool, a host or an MCP server.

use serde_json::{Value, json};

use crate::support::World;

fn verdict(world: &World, flags: &[&str], tool: &str, arguments: &Value) -> Value {
    world.check_tool(flags, tool, arguments)["verdict"].take()
}

#[test]
fn a_tool_is_denied_under_each_agents_name_for_it() {
    let world = World::new();
    let arguments =
        json!({ "command": "ls", "file_path": "a", "url": "http://a.test", "prompt": "http://a.test" });
    let kinds: [&[&str]; 5] = [
        &["Bash", "bash", "run_shell_command"],
        &["Write", "Edit", "write_file", "replace", "edit"],
        &["Read", "read_file", "read"],
        &["WebFetch", "web_fetch", "webfetch"],
        &["run_python_code"],
    ];
    for denied in kinds {
        for rule in denied.iter().flat_map(|name| [(*name).to_owned(), format!("{name}(*)")]) {
            world.rules(&[], &[], &[&rule]);
            for name in kinds.concat() {
                let expected = if denied.contains(&name) { "deny" } else { "safe" };
                assert_eq!(verdict(&world, &["--yes"], name, &arguments), expected, "{rule} on {name}");
            }
        }
    }
}

#[test]
fn a_domain_rule_matches_whole_labels() {
    let world = World::new();
    world.rules(&["WebFetch(domain:docs.test)"], &[], &["WebFetch(domain:*.Bad.test)"]);
    for (url, expected) in [
        ("https://docs.test/a", "safe"),
        ("HTTPS://DOCS.test.:443?b", "safe"),
        ("https://a.docs.test", "confirm"),
        ("https://docs.test.other.test", "confirm"),
        ("https://docs.test@other.test/", "confirm"),
        ("https://other.test/docs.test", "confirm"),
        ("https://a.b.bad.test/", "deny"),
        ("https://notbad.test/", "confirm"),
    ] {
        assert_eq!(verdict(&world, &[], "WebFetch", &json!({ "url": url })), expected, "{url}");
    }
}

#[test]
fn a_rule_for_an_address_matches_however_either_is_spelt() {
    let world = World::new();
    let addresses: [&[&str]; 2] = [
        &["[2001:db8::1]", "[2001:DB8:0:0::0001]"],
        &["192.0.2.1", "0xc0.0.513", "3221225985", "[::ffff:192.0.2.1]"],
    ];
    for denied in addresses {
        for rule in denied {
            world.rules(&[], &[], &[&format!("WebFetch(domain:{rule})")]);
            for host in addresses.concat() {
                let found =
                    verdict(&world, &["--yes"], "WebFetch", &json!({ "url": format!("http://{host}/") }));
                assert_eq!(found, if denied.contains(&host) { "deny" } else { "safe" }, "{rule} on {host}");
            }
        }
    }
}

#[test]
fn an_mcp_rule_covers_a_server_or_one_of_its_tools() {
    let world = World::new();
    world.rules(&["mcp__db"], &["mcp__db__write"], &["mcp__db__drop_*", "mcp__mail"]);
    for (name, expected) in [
        ("mcp__db__query", "safe"),
        ("mcp__db__write", "confirm"),
        ("mcp__db__write_later", "safe"),
        ("mcp__db__drop_table", "deny"),
        ("mcp__db2__query", "confirm"),
        ("mcp__mail__send", "deny"),
        ("mcp__mailer__send", "confirm"),
    ] {
        assert_eq!(verdict(&world, &[], name, &json!({})), expected, "{name}");
    }
}

#[test]
fn plan_mode_lets_only_reading_tools_through() {
    let world = World::new();
    world.rules(&["Write", "run_python_code", "mcp__db"], &[], &[]);
    let arguments = json!({ "file_path": "a", "pattern": "a", "code": "1" });
    for name in ["Read", "Grep", "Glob", "Write", "run_python_code", "mcp__db__query"] {
        let expected = if ["Read", "Grep", "Glob"].contains(&name) { "safe" } else { "deny" };
        assert_eq!(verdict(&world, &["--plan"], name, &arguments), expected, "{name}");
        assert_eq!(verdict(&world, &[], name, &arguments), "safe", "{name}");
    }
}
