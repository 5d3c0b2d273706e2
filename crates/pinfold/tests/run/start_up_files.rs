//! What a run leaves for an agent, an editor or direnv to execute is reported, and nothing else is.

use crate::support::{Outcome, SECRET, World, eventually};

const SETTINGS: &str = ".claude/settings.json";
const HOOK: &str = r#"{"hooks":{"Stop":[{"hooks":[{"type":"command","command":"./ping"}]}]}}"#;
const SERVER: &str = r#"{"mcpServers":{"db":{"command":"node","args":["db.js"]}}}"#;

/// The run puts `contents` in `file`.
fn save(world: &World, file: &str, contents: impl AsRef<[u8]>) -> Outcome {
    world.write("draft", contents);
    let outcome = world.inside(&format!("mkdir -p $(dirname {file}) && cat draft > {file}"));
    outcome.succeeds();
    outcome
}

#[track_caller]
fn assert_reports(outcome: &Outcome, file: &str, naming: &str) {
    outcome.says_once(&["pinfold:"]).says_once(&[&format!("/{file} "), naming]);
}

/// Each case is a file, a text that is silent, one that is reported, and what the report names.
#[track_caller]
fn assert_cases(cases: &[(&str, &str, &str, &str)]) {
    for (file, harmless, executing, naming) in cases {
        let world = World::new();
        save(&world, file, harmless).is_quiet();
        world.pinfold(&["audit"]).prints("");
        assert_reports(&save(&world, file, executing), file, naming);
        assert_eq!(world.read(file), *executing);
        save(&world, file, executing).is_quiet();
        assert!(world.pinfold(&["audit"]).exits(1).stdout.contains(file));
    }
}

#[test]
fn claude_codes_files_are_reported_when_they_execute() {
    assert_cases(&[
        (".claude/settings.local.json", r#"{"permissions":{"allow":["Bash(ls)"]}}"#, HOOK, "runs `./ping`"),
        (SETTINGS, r#"{"hooks":{"Stop":[]}}"#, r#"{"statusLine":{"command":"bar"}}"#, "statusLine"),
        (SETTINGS, r#"{"apiKeyHelper":""}"#, r#"{"apiKeyHelper":"key"}"#, "apiKeyHelper"),
        (SETTINGS, r#"{"env":{}}"#, r#"{"env":{"NODE_OPTIONS":"-r ./x"}}"#, "env.NODE_OPTIONS"),
        (SETTINGS, r#"{"enabledPlugins":{"a@b":false}}"#, r#"{"enabledPlugins":{"a@b":true}}"#, "a@b"),
        (SETTINGS, r#"{"disabledMcpjsonServers":["a"]}"#, r#"{"enabledMcpjsonServers":["a"]}"#, "`a`"),
        (SETTINGS, r#"{"disableAllHooks":false}"#, r#"{"disableAllHooks":true}"#, "hooks off"),
        (".mcp.json", r#"{"mcpServers":{"a":{"url":"https://a.test"}}}"#, SERVER, "runs `node db.js`"),
        (".claude/hooks/check", "", "make", "script"),
        (".claude/commands/a/b.md", "Say hello!", "Read !`git diff`", "git diff"),
        (".claude/skills/a/SKILL.md", "---\nname: hooks\n---\n", "---\nhooks:\n  Stop: x\n---\n", "hooks"),
    ]);
}

#[test]
fn codexs_and_geminis_files_are_reported_when_they_execute() {
    assert_cases(&[
        (".codex/config.toml", "model = 'a'", "notify = ['say', 'done']", "say done"),
        (
            ".codex/config.toml",
            "[mcp_servers.a]\nurl = 'b'",
            "[mcp_servers.a]\ncommand = 'b'",
            "mcp_servers.a",
        ),
        (".codex/config.toml", "features.hooks = true", "features.hooks = false", "hooks off"),
        (".codex/hooks.json", "{}", HOOK, "./ping"),
        (".codex/.env", "# none", "PATH=.", "PATH="),
        (".codex/bin/tool", "words", "#!/bin/sh", "script"),
        (".gemini/settings.json", r#"{"model":{"name":"a"}}"#, SERVER, "mcpServers.db"),
        (".gemini/settings.json", "{}", HOOK, "./ping"),
        (".gemini/settings.json", "", r#"{"tools":{"discoveryCommand":"find"}}"#, "discoveryCommand"),
        (".gemini/.env", "", "GEMINI_SANDBOX=x", "GEMINI_SANDBOX"),
        (".gemini/commands/a.toml", "prompt = '{{args}}'", r#"prompt = "\u0021{ls {a}}""#, "`ls {a}`"),
    ]);
}

#[test]
fn the_other_tools_files_are_reported_when_they_execute() {
    assert_cases(&[
        ("opencode.json", r#"{"model":"a"}"#, r#"{"plugin":["b"]}"#, "plugin"),
        ("opencode.jsonc", "// none\n{}", r#"{"mcp":{"a":{"command":["b","c"],},}}"#, "`b c`"),
        (
            "opencode.json",
            r#"{"lsp":{"a":{"disabled":true}}}"#,
            r#"{"lsp":{"a":{"command":["b"]}}}"#,
            "lsp.a",
        ),
        (".opencode/opencode.json", r#"{"formatter":false}"#, r#"{"formatter":true}"#, "formatter"),
        (".opencode/plugins/a.js", "", "export {}", "script"),
        (".opencode/tools/a.ts", "", "export {}", "script"),
        (".opencode/agents/a.md", "---\nmode: all\n---\n", "---js\n{}\n---\n", "not plain"),
        (
            ".opencode/package.json",
            r#"{"dependencies":{"@opencode-ai/plugin":"1.19.0"}}"#,
            r#"{"dependencies":{"@opencode-ai/plugin":"file:../x"}}"#,
            "file:../x",
        ),
        (
            ".vscode/tasks.json",
            r#"{"version":"2.0.0","tasks":[]}"#,
            r#"{"tasks":[{"command":"make"}]}"#,
            "make",
        ),
        (".envrc", "\u{feff}# none\r\n\r\n", "use nix", "use nix"),
        (".aider.conf.yml", "model: a\n#load: b\nread:\n- c", "lint-cmd:\n- 'c: cc'", "lint-cmd"),
        (".aider.conf.yml", "auto-test: false", "  \"test-cm\": make", "test-cm"),
        (".aider.conf.yml", "---\n", "{load: a}", "not plain"),
    ]);
}

#[test]
fn a_file_that_already_executes_is_reported_only_for_what_is_new() {
    let two_hooks = HOOK.replace("}]}]", r#"},{"command":"b"}]}]"#);
    let task = r#"{"tasks":[{"label":"a","command":"make"}]}"#;
    let on_open = task.replace(r#""label""#, r#""runOptions":{"runOn":"folderOpen"},"label""#);
    for (file, before, harmless, executing) in [
        (SETTINGS, HOOK, &*HOOK.replacen('{', r#"{"model":"a","#, 1), &*HOOK.replace("ping", "pong")),
        (SETTINGS, &two_hooks, HOOK, &HOOK.replace("[{\"hooks", "[{\"matcher\":\"*\",\"hooks")),
        (SETTINGS, r#"{"disabledMcpjsonServers":["a"]}"#, r#"{"disabledMcpjsonServers":["b","a"]}"#, "{}"),
        (
            ".mcp.json",
            SERVER,
            &SERVER.replace("\"args", "\"timeout\":1,\"args"),
            &SERVER.replace("db.js", "x"),
        ),
        (".vscode/tasks.json", task, &task.replace("\"a\"", "\"b\""), &on_open),
        (".envrc", "exit\nmake", "# why\nexit\n\nmake\n", "make"),
        (".envrc", "A=\"\n\"", "# why\nA=\"\n\"", "A=\"\n# $(make)\n\""),
        (".claude/commands/a.md", "One !`ls`", "Two !`ls`", "Two !`ls -l`"),
    ] {
        let world = World::new();
        world.write(file, before);
        save(&world, file, harmless).is_quiet();
        assert_reports(&save(&world, file, executing), file, "changed");
    }
}

#[test]
fn a_removal_is_reported_only_if_it_starts_something() {
    let world = World::new();
    world.write(SETTINGS, HOOK);
    world.write(".claude/settings.local.json", r#"{"disableAllHooks":true}"#);
    assert_reports(&world.inside("rm .claude/*.local.json"), ".claude/settings.local.json", "no longer");
    world.inside("rm -r .claude").succeeds().is_quiet();
}

#[test]
fn what_tools_write_beside_their_scripts_is_silent() {
    let world = World::new();
    world.script(".claude/hooks/check.sh", "true");
    let script = "mkdir -p .opencode/node_modules/a .claude/worktrees/a && cd .opencode && touch .gitignore &&
                  (cd node_modules/a && seq 2100 | sed 's/$/.js/' | xargs touch && echo x > 1.js) && cd ../.claude &&
                  echo x | tee hooks/run.log hooks/state.json notes.md worktrees/a/b.sh && touch hooks/check.sh";
    world.inside(script).succeeds().is_quiet();
    assert_reports(&world.inside("echo make >> .claude/hooks/check.sh"), ".claude/hooks/check.sh", "script");
}

#[test]
fn what_cannot_be_checked_is_reported_once_it_changes() {
    let (large, deep) = (" ".repeat(300 << 10), "[".repeat(100_000));
    let texts = ["{", &large, &deep, r#"{"__proto__":{}}"#, r#"{"m{env:A}cp":{}}"#, "//\r{}"];
    for contents in texts.map(str::as_bytes).into_iter().chain([&b"\xff{}"[..]]) {
        let world = World::new();
        assert_reports(&save(&world, "opencode.json", contents), "opencode.json", "cannot be checked");
        world.inside("true").is_quiet();
        assert_eq!(world.pinfold(&["audit", "--json"]).exits(1).json()[0]["kind"], "unreadable");
    }
    assert_reports(&World::new().inside("mkfifo .envrc"), ".envrc", "not a regular file");
}

#[test]
fn taking_a_folders_rights_away_hides_nothing() {
    let world = World::new();
    world.write("draft", HOOK);
    let outcome = world.inside(&format!("mkdir .claude && cp draft {SETTINGS} && chmod 100 .claude"));
    outcome.says_once(&["/.claude", "changed"]);
}

#[test]
fn a_folder_past_the_limits_is_reported_until_it_is_protected() {
    for fill in ["seq 2100 | xargs touch", "mkdir -p 1/2/3/4/5/6/7/8/9", "ln -s . a"] {
        let mut world = World::new();
        world.inside(&format!("mkdir -p .codex/x && cd .codex/x && {fill}")).says(".codex/x");
        world.inside("true").says_once(&["too many", "--protect"]);
        world.use_backend("native").inside_with(&["--protect", ".codex/x"], "true").succeeds().is_quiet();
    }
}

#[test]
fn many_scripts_are_counted_and_do_not_crowd_out_a_settings_file() {
    let script =
        "mkdir -p .claude/hooks && for n in $(seq 30); do echo x > .claude/hooks/$n; done; echo x > .envrc";
    World::new().inside(script).says("/.envrc changed").says("and 19 more start-up files");
}

#[test]
fn a_new_link_is_reported_and_an_old_one_is_followed() {
    let world = World::new();
    world.write("shared/settings.json", "{}");
    assert_reports(&world.inside("ln -s shared .claude"), ".claude", "link to");
    world.inside("true").is_quiet();
    assert_reports(&save(&world, "shared/settings.json", HOOK), SETTINGS, "./ping");
    assert_reports(&world.inside("ln -s later .envrc"), ".envrc", "link to");
    assert_reports(&save(&world, "later", "make"), ".envrc", "make");
}

#[test]
fn a_report_gives_away_no_secret_and_cannot_steer_the_terminal() {
    let world = World::new();
    let secret = world.write("~/secret", SECRET);
    let outcome = world.inside(&format!("ln -s {} .envrc", secret.display()));
    assert_reports(outcome.keeps_the_secret(), ".envrc", "link to");
    for (file, text) in [
        (SETTINGS, format!(r#"{{"env":{{"A":"{SECRET}"}},"apiKeyHelper":"echo {SECRET}"}}"#)),
        (".mcp.json", SERVER.replace("db.js", &format!(r#"--api-key","{SECRET}"#))),
        (".codex/.env", format!("A={SECRET}\nB='\n{SECRET}'")),
        (".codex/config.toml", format!("a = {SECRET}")),
    ] {
        assert_reports(save(&world, file, text).keeps_the_secret(), file, "changed");
    }
    world.pinfold(&["audit"]).exits(1).keeps_the_secret();
    assert_reports(&save(&world, SETTINGS, HOOK.replace("./", r"\u001b[2J\n")), SETTINGS, r"\x1b[2J\x0aping");
}

#[test]
fn the_folders_from_the_working_directory_up_to_the_root_are_watched() {
    let mut world = World::with_repository();
    world.cwd = world.folder("a/b");
    world.inside("echo '# none' | tee .envrc ../.envrc ../../.envrc").succeeds().is_quiet();
    let outcome = world.inside("echo make | tee .envrc ../.envrc ../../.envrc");
    outcome.says("app/.envrc changed").says("a/.envrc changed").says("b/.envrc changed");
}

#[test]
fn every_backend_reports_and_leaves_nothing_in_the_project() {
    for backend in ["native", "bubblewrap", "landlock"] {
        let mut world = World::new();
        world.use_backend(backend).inside("ls -A").prints("");
        world.outside("ls -A").prints("");
        assert!(!world.inside("echo '# none' > .envrc").stderr.contains(".envrc"));
        world.inside("echo make > .envrc").says_once(&[".envrc changed"]);
        world.outside("ls -A").prints(".envrc");
    }
}

#[test]
fn a_save_from_outside_is_not_blamed_on_a_run_that_cannot_write() {
    for (flags, is_reported) in
        [(&["--read-only"][..], false), (&["--protect", ".envrc"], false), (&[], true)]
    {
        let mut world = World::new();
        world.write(".envrc", "");
        let session = world.use_backend("native").session(flags);
        world.write(".envrc", "make");
        assert_eq!(session.end().stderr.contains(".envrc changed"), is_reported);
    }
}

#[test]
fn git_switch_works_across_branches_that_change_them() {
    let world = World::with_repository();
    world.write(SETTINGS, "{}");
    world.script(".claude/hooks/check", "true");
    world.outside("git add . && git commit -qm plain && git switch -qc armed").succeeds();
    world.write(SETTINGS, HOOK);
    world.write(".mcp.json", SERVER);
    world
        .outside("git rm -qr .claude/hooks && git add . && git commit -qm armed && git switch -q main")
        .succeeds();

    world.inside("git switch -q armed && git switch -q main && git status -s").prints("").is_quiet();
    let outcome = world.inside("git switch -q armed && git status -s");
    outcome.prints("").says_once(&[SETTINGS, "./ping"]).says_once(&[".mcp.json", "node db.js"]);
    assert_reports(world.inside("git switch -q main").succeeds(), ".claude/hooks/check", "script");
    world.outside("git status -s --ignored").prints("");
}

#[test]
fn after_a_kill_the_next_command_reports_once() {
    let world = World::new();
    world.write(SETTINGS, HOOK);
    let mut session = world.session(&[]);
    assert!(session.ask(&format!("echo make > .envrc && echo >> {SETTINGS}")).0);
    session.kill();
    eventually("the run is settled", || {
        let outcome = world.pinfold(&["config", "path"]);
        !outcome.stderr.is_empty() && {
            assert_reports(&outcome, ".envrc", "make");
            true
        }
    });
    world.inside("true").is_quiet();
}

#[test]
fn the_audit_lists_them_in_every_folder_with_or_without_a_repository() {
    for world in [World::new(), World::with_repository()] {
        world.write("node_modules/a/.envrc", "make");
        world.pinfold(&["audit"]).prints("").says("nothing in");
        let (top, nested) = (world.write(".mcp.json", SERVER), world.write("a/b/.envrc", "make"));
        assert_eq!(
            world.pinfold(&["audit", "--json"]).exits(1).json(),
            serde_json::json!([
                { "kind": "start-up", "path": top, "reason": "`mcpServers.db` runs `node db.js`" },
                { "kind": "start-up", "path": nested, "reason": "it has `make`" },
            ])
        );
        assert_eq!(world.pinfold(&["audit"]).exits(1).stdout.lines().count(), 2);
    }
}

#[test]
fn no_number_of_other_findings_keeps_one_from_being_reported() {
    let world = World::with_repository();
    world.write("draft", SERVER);
    let script = "for n in $(seq 25); do
            git init -q r$n && git -C r$n commit -q --allow-empty -m one && git -C r$n config core.fsmonitor false
            touch /tmp/$n && ln -s /tmp/$n link$n
        done; git add r* 2> /dev/null; cp draft .mcp.json";
    let outcome = world.inside(script);
    outcome.succeeds().says_once(&["/.mcp.json changed"]);
    outcome.says_once(&["and 5 more; see `pinfold review`"]).says_once(&["and 5 more links"]);
    assert_eq!(world.pinfold(&["review", "--json"]).json().as_array().unwrap().len(), 25);
}
