//! The last run has left traps in its private home, and in the project.

use serde_json::json;

use crate::kit::{CLAUDE, LOGIN, SETTINGS, login};
use crate::support::{SECRET, World};

#[test]
fn a_link_in_the_private_home_leads_no_copy_anywhere() {
    let world = World::new();
    let folder = world.transcripts();
    world.write(LOGIN, login("old"));
    let vault = world.folder("~/vault");
    let names = [".credentials.json", "settings.json", "a.jsonl", "CLAUDE.md"];
    names.iter().for_each(|name| drop(world.write(vault.join(name), login(SECRET))));
    let vault = vault.display();
    let survey = format!("cd {vault} && find . -type f -exec cksum {{}} + | sort");
    let before = world.outside(&survey).stdout;
    for (round, trap) in [
        format!("rm -rf ~/.claude && ln -s {vault} ~/.claude"),
        format!("ln -sf {vault}/* {vault}/.cred* ~/.claude/"),
        format!("rm -rf {folder} && ln -s {vault} {folder}"),
        format!("ln -sf {vault}/a.jsonl {folder}/a.jsonl"),
    ]
    .iter()
    .enumerate()
    {
        world.as_claude(trap).succeeds().keeps_the_secret();
        world.write(SETTINGS, json!({ "round": round }).to_string());
        world.write(format!("{folder}/a.jsonl"), world.said(&round.to_string()));
        let expected = [SETTINGS, LOGIN, &format!("{folder}/a.jsonl")].map(|file| world.read(file)).concat();
        world.as_claude(&format!("cat {SETTINGS} {LOGIN} {folder}/a.jsonl")).prints(&expected);
        world.outside(&format!("grep -r {SECRET} ~/.claude ~/.local/state")).is_denied();
        assert_eq!(world.outside(&survey).stdout, before, "{trap}");
    }
}

#[test]
fn nothing_left_in_a_settings_place_stops_the_next_run() {
    let world = World::new();
    world.write(SETTINGS, "{}");
    let file = world.transcripts() + "/a.jsonl";
    for trap in [
        "rm SETTINGS && mkfifo SETTINGS",
        "rm SETTINGS && mkdir -p SETTINGS/a",
        "truncate -s 1T SETTINGS",
        "chmod 0 SETTINGS ~/.claude",
        "rm -r ~/.claude && touch ~/.claude",
        "yes [ | head -100000 > SETTINGS",
        "echo '// a' > SETTINGS && yes '{\"a\":' | head -100000 >> SETTINGS",
        "truncate -s 1T ~/.claude/a.md && mkfifo ~/.claude/b.md",
        &format!("mkdir -p $(dirname {file}) && mkfifo {file}"),
    ] {
        world.as_claude(&trap.replace("SETTINGS", SETTINGS)).succeeds();
        world.as_claude(&format!("cat {SETTINGS}")).prints("{}").is_quiet();
    }
    world
        .as_claude(&format!("rm {file} && truncate -s 1T {file}"))
        .succeeds()
        .says_once(&["larger than 2 GiB"]);
    assert!(!world.exists(file));
}

#[test]
fn a_name_that_a_run_chose_cannot_steer_the_terminal() {
    let world = World::new();
    let outcome = world.as_claude(r#"mkdir -p ~/.claude && cd ~/.claude && printf '{"\\u001b[2J":1}' > settings.json && echo a > "$(printf '\033').md""#);
    assert!(
        outcome.succeeds().stderr.lines().count() == 2 && !outcome.stderr.contains('\x1b'),
        "{outcome:#?}"
    );
    assert!(!world.pinfold(&["review"]).succeeds().stdout.contains('\x1b'));
}

#[test]
fn settings_that_a_run_could_write_open_nothing() {
    let mut world = World::new();
    let script = world.script("~/private/deploy.sh", &format!("echo {SECRET}"));
    let hook = json!({ "hooks": { "a": script } }).to_string();
    let read = format!("cat {}; echo $TOKEN", script.display());
    world.set("TOKEN", SECRET);
    world
        .as_claude(&format!(
            "mkdir -p ~/.claude .claude && echo '{hook}' | tee {SETTINGS} .claude/settings.json"
        ))
        .succeeds();
    world.as_claude(&read).keeps_the_secret();

    // The project is the user's dotfiles.
    world.link(SETTINGS, world.path(".claude/settings.json"));
    world.link("~/.codex/config.toml", world.write("codex.toml", "[model_providers.a]\nenv_key = 'TOKEN'\n"));
    world.inside_with(&CLAUDE, &read).keeps_the_secret().says("--trust");
    world.inside_with(&["--profile", "codex"], &read).keeps_the_secret().says("-e TOKEN");
    world.pinfold(&["review", "--trust", "."]).succeeds();
    assert!(world.as_claude(&read).stdout.contains(SECRET));

    world.inside(&format!("ln -sf {} .claude/settings.json", script.display())).succeeds();
    world.as_claude(&format!("cat {SETTINGS}")).keeps_the_secret();
}
