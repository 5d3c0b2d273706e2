//! Settings come in, and go out only when the user keeps them.

use serde_json::json;

use crate::kit::{CLAUDE, CODEX, SETTINGS, save};
use crate::support::{SECRET, Variant, World};

#[test]
fn a_changed_setting_stays_private_is_listed_once_and_can_be_kept() {
    let world = World::new();
    let mine = "{\n  // Mine.\n  \"model\": \"a\",\n  \"theme\": \"dark\"\n}\n";
    world.write(SETTINGS, mine);
    let changed = r#"{"model":"b","theme":"dark"}"#;
    world.as_claude(&save(SETTINGS, changed)).succeeds().says_once(&[
        "settings.json",
        "(model)",
        "pinfold review --keep",
    ]);
    assert_eq!(world.read(SETTINGS), mine);
    world.as_claude(&format!("cat {SETTINGS}")).prints(changed).is_quiet();
    let listed = world.pinfold(&["review", "--json"]).json();
    assert_eq!((&listed[0]["kind"], &listed[0]["keys"]), (&json!("setting"), &json!(["model"])));

    world.write(SETTINGS, mine.replace("dark", "light"));
    world.pinfold(&["review", "--keep", SETTINGS]).succeeds();
    assert_eq!(world.read(SETTINGS), mine.replace("dark", "light").replace("\"a\"", "\"b\""));
    assert!(!world.pinfold(&["review"]).succeeds().stdout.contains("setting "));
}

#[test]
fn an_outside_change_reaches_the_next_run_and_wins() {
    let world = World::new();
    let inside = || world.as_claude(&format!("cat {SETTINGS}"));
    world.write(SETTINGS, r#"{"a":1,"b":1}"#);
    world.as_claude(&save(SETTINGS, r#"{"a":2,"b":1}"#)).succeeds();
    // In place, and with the same size.
    world.write(SETTINGS, r#"{"a":1,"b":3}"#);
    assert_eq!(inside().is_quiet().json(), json!({ "a": 2, "b": 3 }));
    world.write(SETTINGS, r#"{"a":4,"b":3}"#);
    let outcome = inside();
    assert_eq!(outcome.says_once(&["cannot be merged"]).json(), json!({ "a": 4, "b": 3 }));
    assert_eq!(world.json(outcome.stderr.split_whitespace().last().unwrap())["a"], 2);
    assert_eq!(world.pinfold(&["review", "--json"]).json()[0]["kind"], "unshared");
    world.outside("find ~/.local/state/pinfold -name ledger.json -exec truncate -s0 {} +").succeeds();
    assert_eq!(world.pinfold(&["review", "--json"]).json()[0]["kind"], "unshared");
    std::fs::remove_file(world.path(SETTINGS)).unwrap();
    inside().is_denied();
}

#[test]
fn new_files_stay_private_and_those_that_are_settings_are_listed() {
    let world = World::new();
    world.write("~/.claude/commands/mine.md", "mine");
    let new = ["CLAUDE.md", "skills/a/SKILL.md", "settings.json", ".config.json", "shell-snapshots/a.sh"];
    let saves = new.map(|name| save(&format!("~/.claude/{name}"), r#"{"a":1}"#)).join(" && ");
    let outcome = world.as_claude(&format!(
        "{saves} && cat ~/.claude/commands/mine.md && ! touch ~/.claude/commands/b 2>&-"
    ));
    outcome.prints("mine").says_once(&["CLAUDE.md"]).says_once(&["SKILL.md"]).says_once(&["settings.json"]);
    assert_eq!(outcome.stderr.lines().count(), 3, "{outcome:#?}");
    world.outside("cd ~/.claude && find . -type f").prints("./commands/mine.md");
    world
        .pinfold(&["review", "--keep", "~/.claude/skills/a/SKILL.md", "--keep", "~/.claude/CLAUDE.md"])
        .succeeds();
    world.as_claude("cat ~/.claude/skills/a/SKILL.md ~/.claude/CLAUDE.md").prints("{\"a\":1}\n{\"a\":1}");
}

#[test]
fn of_claude_json_a_run_sees_and_keeps_only_its_own_project() {
    let world = World::new();
    let project = world.project.to_str().unwrap();
    let other = json!({ "history": [SECRET] });
    let real = json!({ "numStartups": 1, "projects": { project: { "hasTrustDialogAccepted": true }, "/other": other } });
    world.write("~/.claude.json", real.to_string());
    let mut seen = world.as_claude("cat ~/.claude.json").keeps_the_secret().json();
    assert_eq!(seen["projects"][project]["hasTrustDialogAccepted"], true);

    seen["numStartups"] = 2.into();
    world
        .as_claude(&format!(
            "mkdir ~/.claude.json.lock && {} && rmdir ~/.claude.json.lock",
            save("~/.claude.json", &seen.to_string())
        ))
        .succeeds()
        .is_quiet();
    seen["mcpServers"]["a"]["command"] = "a".into();
    seen["projects"]["/other"]["mcpServers"]["b"]["command"] = "b".into();
    world.as_claude(&save("~/.claude.json", &seen.to_string())).says_once(&["(mcpServers.a.command)"]);
    assert_eq!(world.json("~/.claude.json"), real);
    world.pinfold(&["review", "--keep", "~/.claude.json"]).succeeds();
    let kept = world.json("~/.claude.json");
    assert!(
        kept["mcpServers"]["a"]["command"] == "a"
            && kept["projects"] == real["projects"]
            && kept["numStartups"] == 1,
        "{kept}"
    );
}

#[test]
fn settings_that_are_links_into_dotfiles_work_and_stay_links() {
    let world = World::new();
    world.write("~/dotfiles/secret", SECRET);
    world.link("~/.codex", world.folder("~/dotfiles/codex"));
    world.link("~/.codex/config.toml", world.write("~/dotfiles/codex.toml", "# Mine.\nmodel = 'a'\n"));
    world.inside_with(&CODEX, "cat ~/dotfiles/secret").is_denied();
    let change = "sed -i s/.a.$/\\\"b\\\"/ ~/.codex/config.toml";
    world.inside_with(&CODEX, change).succeeds().says_once(&["(model)"]);
    assert_eq!(world.read("~/dotfiles/codex.toml"), "# Mine.\nmodel = 'a'\n");
    world.pinfold(&["review", "--keep", "~/.codex/config.toml"]).succeeds();
    assert_eq!(world.read("~/dotfiles/codex.toml"), "# Mine.\nmodel = \"b\"\n");
    assert!(world.path("~/.codex/config.toml").is_symlink());
}

#[test]
fn pinfolds_hook_is_in_geminis_copy_alone_and_comes_back() {
    let world = World::new();
    let (gemini, file) = (["--profile", "gemini"], "~/.gemini/settings.json");
    world.write(file, r#"{"hooks":{"BeforeTool":["mine"]}}"#);
    world.inside_with(&gemini, &save(file, r#"{"hooks":{"BeforeTool":[]},"ui":1}"#)).says_once(&["(ui)"]);
    let seen = world.inside_with(&gemini, &format!("cat {file}")).json();
    assert!(
        seen["hooks"]["BeforeTool"][0] == "mine"
            && seen["hooks"]["BeforeTool"][1].to_string().contains("hook gemini")
    );
    assert_eq!(seen["general"]["enableAutoUpdate"], false);
    world.pinfold(&["review", "--keep", file]).succeeds();
    assert_eq!(world.json(file), json!({ "hooks": { "BeforeTool": ["mine"] }, "ui": 1 }));
}

#[test]
fn settings_that_cannot_be_understood_are_named_and_leak_nothing() {
    let world = World::new();
    world.write("~/.claude.json", r#"{"theme":"dark"}"#);
    world.as_claude("true").succeeds();
    world.write("~/.claude.json", format!(r#"{{"projects":{{"/other":"{SECRET}"#));
    let outcome = world.as_claude("cat ~/.claude.json");
    assert_eq!(
        outcome.keeps_the_secret().says_once(&[".claude.json cannot be read"]).json(),
        json!({ "theme": "dark" })
    );
}

#[test]
fn what_the_user_hides_or_grants_beats_the_profile() {
    let world = World::new();
    world.write(SETTINGS, json!({ "a": SECRET }).to_string());
    let with = |flags: &[&str], script: &str| world.inside_with(&[&CLAUDE, flags].concat(), script);
    let read = format!("cat {SETTINGS}");
    for hidden in [SETTINGS, "~/.claude"] {
        assert_eq!(with(&[], &read).is_quiet().json()["a"], SECRET);
        with(&["--hide", hidden], &read).is_denied();
    }
    // Landlock cannot show a private folder within a real one.
    let is_saved = with(&["-r", "~"], &save(SETTINGS, "{}")).status.success();
    assert_eq!(is_saved, Variant::current() != Variant::Landlock);
    assert_eq!(world.json(SETTINGS)["a"], SECRET);
    with(&["-w", "~/.claude"], &save(SETTINGS, "{}")).succeeds();
    assert_eq!(world.json(SETTINGS), json!({}));
}

#[test]
fn no_copy_of_a_hidden_file_is_left_to_read() {
    let world = World::new();
    world.write(SETTINGS, json!({ "a": SECRET }).to_string());
    world
        .as_claude(&format!("sed -i s/.a.:/\\\"b\\\":/ {SETTINGS} && grep -q {SECRET} {SETTINGS}"))
        .says("(b, a)");
    let flags = ["--profile", "claude", "--hide", SETTINGS];
    world.inside_with(&flags, "cat ~/.claude/*; echo ran").prints("ran").keeps_the_secret();
}

#[test]
fn a_file_that_cannot_be_read_is_said() {
    let world = World::new();
    let file = world.write("~/.claude/keybindings.json", "");
    std::fs::File::create(file).unwrap().set_len(65 << 20).unwrap();
    world.as_claude("true").succeeds().says("keybindings.json").says("64 MiB");
}

#[test]
fn very_many_private_keys_outlast_an_outside_change() {
    let world = World::new();
    let keys: serde_json::Map<_, _> = (0..50_000).map(|key| (key.to_string(), 1.into())).collect();
    world.write("many", json!({ "cache": keys }).to_string());
    world.as_claude("cp many ~/.claude.json").succeeds().is_quiet();
    world.write("~/.claude.json", r#"{"theme":"dark"}"#);
    assert_eq!(
        world.as_claude("cat ~/.claude.json").is_quiet().json(),
        json!({ "theme": "dark", "cache": keys })
    );
}

#[test]
fn a_run_in_one_worktree_leaves_the_part_of_another() {
    let mut world = World::with_repository();
    let topic = world.move_to_linked_worktree().cwd.to_str().unwrap().to_owned();
    let state = |server| json!({ "projects": { &topic: { "mcpServers": { "a": server } } } }).to_string();
    world.write("~/.claude.json", state("old"));
    world.as_claude(&save("~/.claude.json", &state("new"))).says_once(&["mcpServers.a"]);
    world.move_to("~/code/app").as_claude("true").succeeds().is_quiet();
    world.pinfold(&["review", "--keep", "~/.claude.json"]).succeeds();
    assert_eq!(world.read("~/.claude.json"), state("new"));
}

#[test]
fn clean_asks_before_it_deletes_a_changed_setting_or_conversations_that_exist_nowhere_else() {
    for (profile, file) in
        [("claude", "~/.claude/CLAUDE.md"), ("opencode", "~/.local/share/opencode/opencode.db")]
    {
        let world = World::new();
        let run = |script: &str| world.inside_with(&["--profile", profile], script);
        run("true").succeeds();
        assert!(!world.pinfold(&["clean"]).succeeds().stderr.contains("nowhere else"));
        run(&save(file, "mine")).succeeds();
        world.pinfold(&["clean"]).succeeds().says("nowhere else").says(&file[1..]);
        run(&format!("cat {file}")).prints("mine");
        world.pinfold(&["clean", "--yes"]).succeeds();
        run(&format!("cat {file}")).is_denied();
    }
}

#[test]
fn a_new_file_that_is_deleted_again_is_not_listed() {
    let world = World::new();
    world.as_claude(&save("~/.claude/CLAUDE.md", "a")).says("CLAUDE.md");
    world.as_claude("rm ~/.claude/CLAUDE.md").succeeds();
    assert!(!world.pinfold(&["review"]).succeeds().stdout.contains("CLAUDE.md"));
}

#[test]
fn a_folder_that_a_variable_names_from_the_project_is_found_and_keeps_its_line_ends() {
    let mut world = World::new();
    world.set("CODEX_HOME", "../own").write("~/code/own/config.toml", "# Mine.\r\nmodel = 1\r\n");
    world.inside_with(&CODEX, "sed -i s/1/2/ $CODEX_HOME/config.toml").succeeds().says_once(&["(model)"]);
    world.pinfold(&["review", "--keep", "~/code/own/config.toml"]).succeeds();
    assert_eq!(world.read("~/code/own/config.toml"), "# Mine.\r\nmodel = 2\r\n");
}

#[test]
fn a_dry_run_names_the_agent_and_copies_nothing() {
    let world = World::new();
    let file = world.write(SETTINGS, json!({ "a": SECRET }).to_string());
    let plan = world.plan(&["claude"]);
    assert!(
        plan["profile"] == "claude" && plan["agent"]["settings"].as_array().unwrap().contains(&json!(file))
    );
    world.outside(&format!("grep -r {SECRET} ~/.local/state")).is_denied();
}

#[test]
fn keeping_a_setting_tells_of_a_private_copy_that_gives_way() {
    for (inside, status) in [(r#"{"model":"inside"}"#, 1), (r#"{"model":"inside","theme":"dark"}"#, 0)] {
        let world = World::new();
        world.write(SETTINGS, r#"{"model":"old"}"#);
        world.as_claude(&save(SETTINGS, inside)).succeeds();
        world.write(SETTINGS, r#"{"model":"outside"}"#);
        world
            .pinfold(&["review", "--keep", SETTINGS])
            .exits(status)
            .says_once(&["cannot be merged", "overruled"]);
        assert_eq!(world.json(SETTINGS)["model"], "outside");
    }
}
