use serde_json::json;

use super::*;

fn call(name: &str, input: Value) -> Call {
    Call::new(name, &input).unwrap()
}

#[test]
fn a_line_and_its_folder_are_found_under_each_spelling() {
    for (name, input, folder) in [
        ("Bash", json!({ "command": "ls" }), None),
        ("Monitor", json!({ "command": "ls" }), None),
        ("bash", json!({ "command": "ls", "workdir": "a", "dir_path": "b" }), Some("a")),
        ("run_shell_command", json!({ "command": "ls", "workdir": "a", "dir_path": "b" }), Some("b")),
        ("exec_command", json!({ "cmd": "ls", "workdir": null }), None),
    ] {
        let call = call(name, input);
        assert_eq!((call.line.as_deref(), call.folder.as_deref()), (Some("ls"), folder), "{name}");
    }
}

#[test]
fn a_list_of_arguments_keeps_its_words() {
    let words = ["echo", "it's; $(x)", "", "a\nb *"];
    let line = crate::shell::parse(&call("shell", json!({ "command": words })).line.unwrap());
    let [command] = line.commands.as_slice() else { panic!("{line:?}") };
    assert_eq!(Vec::from_iter(command.words.iter().map(|word| word.text().unwrap())), words);
}

#[test]
fn a_known_tool_needs_its_essential_argument() {
    for (name, input) in [
        ("Bash", json!({})),
        ("Bash", json!(null)),
        ("Bash", json!({ "command": 1 })),
        ("Bash", json!({ "command": "ls", "cmd": "git push" })),
        ("shell", json!({ "command": [] })),
        ("shell", json!({ "command": ["ls", 1] })),
        ("Monitor", json!({})),
        ("Write", json!({ "content": "x" })),
        ("Write", json!({ "file_path": "" })),
        ("Write", json!({ "file_path": { "a": 1 }, "path": "a" })),
        ("Read", json!({})),
        ("apply_patch", json!({ "command": "*** Begin Patch\n*** End Patch" })),
        ("WebFetch", json!({ "prompt": "https://example.test" })),
        ("web_fetch", json!({ "prompt": "no address" })),
        ("download_file", json!({ "path": "a" })),
    ] {
        assert!(Call::new(name, &input).is_err(), "{name} {input}");
    }
    assert_eq!(call("mcp__db__run", json!({ "command": "ls", "path": "a" })).line, None);
}

#[test]
fn paths_are_found_under_each_spelling() {
    for (name, key) in [
        ("Edit", "file_path"),
        ("NotebookEdit", "notebook_path"),
        ("write", "filePath"),
        ("file_editor_str_replace", "path"),
        ("delete_file", "path"),
    ] {
        assert_eq!(call(name, json!({ key: "a" })).writes, ["a"], "{name}");
    }
    for (name, input, reads) in [
        ("file_editor_view", json!({ "path": "a" }), &["a"][..]),
        ("list_directory", json!({ "dir_path": "a" }), &["a"]),
        ("read_many_files", json!({ "include": ["a", "b/**"] }), &["a", "b/**"]),
        ("Grep", json!({ "pattern": "/x" }), &["."]),
        ("Grep", json!({ "pattern": "x", "path": "a", "glob": ".env" }), &["a", "a/.env"]),
        ("Grep", json!({ "pattern": "x", "glob": "!.env" }), &["."]),
        ("Glob", json!({ "pattern": "~/.ssh/*" }), &[".", "~/.ssh/*"]),
        ("Read", json!({ "file_path": "a " }), &["a ", "a"]),
        ("read_file", json!({ "file_path": "@%2eenv" }), &["@%2eenv", "@.env", ".env"]),
        ("read_file", json!({ "file_path": "100%" }), &["100%"]),
    ] {
        assert_eq!(call(name, input).reads, reads, "{name}");
    }
}

#[test]
fn a_patch_names_every_file_that_it_changes() {
    let patch = "*** Begin Patch\r\n*** Add File: a b\r\n+*** Add File: text\n  *** Delete File: c\n\
                 *** Update File: d\n*** Move to: /e\n@@\n-x\n+y\n*** End Patch";
    for input in [json!({ "command": patch }), json!({ "patchText": patch }), json!(patch)] {
        assert_eq!(call("apply_patch", input).writes, ["a b", "c", "d", "/e"]);
    }
    let in_shell = |start: &str| Call::shell(format!("{start} <<'EOF'\n{patch}\nEOF")).writes;
    assert_eq!(in_shell("cd x && apply_patch"), ["x/a b", "x/c", "x/d", "/e"]);
    assert_eq!(in_shell("cat"), [""; 0]);
}

#[test]
fn a_host_is_the_one_that_would_be_reached() {
    let hosts =
        |url: &str| Call::new("WebFetch", &json!({ "url": url })).ok().map(|call| call.hosts.join(" "));
    for (url, expected) in [
        ("HTTPS://A.Test.:8443/x", "a.test"),
        ("a.test:80/x?to=http://b.test", "a.test"),
        ("https://b.test:x@y@a.test/", "a.test"),
        ("https://a.test#@b.test", "a.test"),
        ("https://a.test?@b.test", "a.test"),
        (r"https://a.test\@b.test/", "a.test b.test"),
        (" https:a.te\nst", "a.test"),
        (r"https:\\/a%2Etest", "a.test"),
        ("http://0xc0.0.01001", "192.0.2.1"),
        ("http://3221225985/", "192.0.2.1"),
        ("http://[2001:DB8:0::1]:80/", "2001:db8::1"),
        ("http://[::ffff:192.0.2.1]/", "192.0.2.1"),
    ] {
        assert_eq!(hosts(url).as_deref(), Some(expected), "{url}");
    }
    for url in ["https://", "file:///etc/passwd", "https://ａ.test", "https://a%zz.test", "http://[::1"] {
        assert_eq!(hosts(url), None, "{url}");
    }
}

#[test]
fn only_geminis_prompt_holds_addresses() {
    let prompt = "compare (https://a.test), <HTTP://b.test/x>\u{feff}https://c.test.";
    assert_eq!(call("web_fetch", json!({ "prompt": prompt })).hosts, ["a.test", "b.test", "c.test"]);
    assert_eq!(call("WebFetch", json!({ "url": "https://d.test", "prompt": prompt })).hosts, ["d.test"]);
}

#[test]
fn a_write_that_switches_hooks_off_is_told_from_one_that_does_not() {
    for (path, off, harmless) in [
        (".claude/settings.json", r#"{"disableAllHooks": true}"#, r#"{"disableAllHooks": false, "a": true}"#),
        ("/a/.claude/x/../settings.local.json", r#"{"\u0064isableAllHooks":true}"#, r#"{"a": "\u00e9"}"#),
        (".claude/settings.json", r#"{"env": {"CLAUDE_CODE_SHELL_PREFIX": "a"}}"#, r#"{"env": {"A": "a"}}"#),
        (".codex/config.toml", "[features]\nhooks = false", "[features]\nhooks = true\nother = false"),
        (".gemini/settings.json", r#"{"hooksConfig": {"enabled": false}}"#, r#"{"ide": {"enabled": false}}"#),
        (".gemini/settings.json", r#"{"hooksConfig": {"disabled": ["pinfold"]}}"#, r#"{"hooksConfig": {}}"#),
    ] {
        let ways = |path: &str, text: &str| {
            let patch = format!(
                "*** Begin Patch\n*** Add File: {path}\n+{}\n*** End Patch",
                text.replace('\n', "\n+")
            );
            [
                call("Write", json!({ "file_path": path, "content": text })),
                call("apply_patch", json!({ "command": patch })),
                Call::shell(format!("echo '{text}' > {path}")),
                Call::shell(format!("apply_patch <<'EOF'\n{patch}\nEOF")),
            ]
            .map(|call| call.switches_hooks_off)
        };
        assert_eq!(ways(path, off), [true; 4], "{off}");
        assert_eq!(ways(path, harmless), [false; 4], "{harmless}");
        assert_eq!(ways("notes/settings.json", off), [false; 4], "{off}");
        assert!(!Call::shell(format!("grep '{off}' {path} > found")).switches_hooks_off, "{off}");
    }
    let edit = |new: &str| {
        let input = json!({ "file_path": ".claude/settings.json", "edits": [{ "new_string": new }] });
        call("MultiEdit", input).switches_hooks_off
    };
    assert_eq!([": true", "disableAllHooks", r#""verbose": true"#].map(edit), [true, true, false]);
}
