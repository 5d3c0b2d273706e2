//! The project's conversations pass both ways, and no other's do.

use serde_json::json;

use crate::kit::{CLAUDE, CODEX, save};
use crate::support::{SECRET, World};

const DAY: &str = "~/.codex/sessions/2026/01/02";

fn foreign(folder: impl serde::Serialize) -> String {
    json!({ "cwd": folder, "payload": { "cwd": folder }, "text": SECRET }).to_string()
}

#[test]
fn a_conversation_grows_on_both_sides_and_keeps_its_time() {
    let world = World::new();
    let file = world.transcripts() + "/a.jsonl";
    world.write(&file, world.said("one") + "\n");
    world.outside(&format!("touch -d @1000000 {file}")).succeeds();
    world
        .as_claude(&format!("stat -c %Y {file} && echo two >> {file} && touch -d @2000000 {file}"))
        .prints("1000000")
        .is_quiet();
    world.outside(&format!("stat -c %Y {file} && echo three >> {file}")).prints("2000000");
    world
        .as_claude(&format!("tail -2 {file} && touch -d 'next year' {file}"))
        .prints("two\nthree")
        .is_quiet();
    assert!(world.path(file).metadata().unwrap().modified().unwrap() <= std::time::SystemTime::now());
}

#[test]
fn other_projects_conversations_are_unreadable_and_cannot_be_planted() {
    let world = World::new();
    let (own, alike) = (world.transcripts(), foreign(world.path("~/code-app")));
    // Claude Code gives `~/code-app` the same folder as `~/code/app`.
    for file in [
        &format!("{own}/a-l-i-k-e.jsonl"),
        "~/.claude/projects/-other/a.jsonl",
        &format!("{DAY}/rollout-a.jsonl"),
    ] {
        world.write(file, &alike);
    }
    for file in
        [&format!("{own}/a-l-i-k-e/tool-results/a.txt"), "~/.claude/history.jsonl", "~/.codex/history.jsonl"]
    {
        world.write(file, SECRET);
    }
    world.write(format!("{own}/mine.jsonl"), world.said("MINE"));
    world.write(format!("{DAY}/rollout-b.jsonl"), world.said("MINE"));
    let survey = "cd ~ && find .claude .codex -type f -exec cksum {} + | sort";
    let before = world.outside(survey).stdout;
    let plants = [
        save("~/.claude/projects/-other/b.jsonl", &world.said("a")),
        save(&format!("{own}/a-l-i-k-e.jsonl"), &world.said("a")),
        save(&format!("{own}/planted.jsonl"), &foreign("/other")),
        save(&format!("{own}/hook.sh"), "a"),
        save(&format!("{own}/memory/subagents/a.md"), "a"),
        save(&format!("{own}-two/a.jsonl"), &world.said("a")),
        save(&format!("{DAY}/rollout-a.jsonl"), &world.said("a")),
        save(&format!("{DAY}/rollout-c.jsonl"), &foreign(world.path("../other"))),
        save(&format!("{DAY}/rollout-d.jsonl"), "no owner"),
    ];
    for profile in [CLAUDE, CODEX] {
        let read = format!(
            "grep -Rhs text ~/.claude ~/.codex {0}/.claude {0}/.codex; grep -Rs {SECRET} ~/.c*; true",
            world.home.display()
        );
        assert!(world.inside_with(&profile, &read).keeps_the_secret().stdout.contains("MINE"));
        world.inside_with(&profile, &plants.join(" && ")).succeeds();
    }
    assert_eq!(world.outside(survey).stdout, before);
}

#[test]
fn a_conversation_that_is_open_outside_loses_nothing() {
    let world = World::new();
    let (file, first) = (format!("{DAY}/rollout-a.jsonl"), world.said("one") + "\n");
    let mut open = std::fs::File::options().append(true).open(world.write(&file, &first)).unwrap();
    for change in ["touch", "echo two >>", ": >"] {
        world.inside_with(&CODEX, &format!("{change} {file}")).succeeds().is_quiet();
    }
    std::io::Write::write_all(&mut open, b"three\n").unwrap();
    assert_eq!(world.read(file), first + "two\nthree\n");
}

#[test]
fn the_parts_of_a_conversation_pass_and_so_does_one_in_a_worktree_that_claude_made() {
    let world = World::new();
    let own = world.transcripts();
    let files = [format!("{own}/a-b-c-d-e/subagents/a.jsonl"), format!("{own}--claude-worktrees-a/a.jsonl")];
    world.as_claude(&files.each_ref().map(|file| save(file, &world.said("a"))).join(" && ")).succeeds();
    assert!(files.iter().all(|file| world.exists(file)));
}

#[test]
fn a_deletion_outside_reaches_the_run_and_one_inside_stays_there() {
    let world = World::new();
    let folder = world.transcripts();
    for name in ["a", "b"] {
        world.write(format!("{folder}/{name}.jsonl"), world.said(name));
    }
    world.as_claude(&format!("rm {folder}/a.jsonl")).succeeds();
    world.outside(&format!("cd {folder} && rm b.jsonl && ls")).prints("a.jsonl");
    world.as_claude(&format!("ls {folder}")).prints("");
}

#[test]
fn a_conversation_that_went_two_ways_loses_neither() {
    let world = World::new();
    let file = world.transcripts() + "/a.jsonl";
    world.write(&file, world.said("one") + "\n");
    let mut run = world.session(&CLAUDE);
    assert!(run.ask(&format!("echo inside >> {file}")).0);
    world.outside(&format!("echo outside >> {file}")).succeeds();
    let outcome = run.end();
    outcome.says_once(&["cannot be merged"]);
    assert!(world.read(&file).ends_with("\noutside\n"));
    assert!(world.read(outcome.stderr.split_whitespace().last().unwrap()).ends_with("\ninside\n"));
}

#[test]
fn a_killed_runs_conversation_is_saved_even_with_the_ledger_lost() {
    let world = World::new();
    let file = world.transcripts() + "/a.jsonl";
    world.write(&file, world.said("one") + "\n");
    let mut run = world.session(&CLAUDE);
    assert!(run.ask(&format!("echo two >> {file}")).0);
    run.kill();
    world
        .outside("find ~/.local/state/pinfold -path '*/exchange/*' -type f -exec truncate -s0 {} +")
        .succeeds();
    world.pinfold(&["config", "path"]).succeeds().is_quiet();
    assert!(world.read(file).ends_with("\ntwo\n"));
}

#[test]
fn what_happens_outside_among_many_conversations_reaches_the_next_run() {
    let world = World::new();
    let file = |day: usize| format!("~/.codex/sessions/2026/01/{day:02}/rollout-{day}.jsonl");
    (1..=30).for_each(|day| drop(world.write(file(day), world.said("old") + "\n")));
    world.write("~/.codex/state_5.sqlite-wal", "");
    let count = |expected| {
        world.inside_with(&CODEX, "grep -r new ~/.codex/sessions | wc -l").prints(expected).is_quiet().status
    };
    count("0");
    count("0");
    world.write(file(31), world.said("new"));
    count("1");
    world.write("~/.codex/sessions/2027/01/01/rollout-a.jsonl", world.said("new"));
    count("2");
    world.outside(&format!("echo new >> {} && echo >> ~/.codex/state_5.sqlite-wal", file(1))).succeeds();
    count("3");
}

#[test]
fn each_worktree_passes_its_own_conversations() {
    let mut world = World::with_repository();
    let [main, topic] = ["a", "b"].map(|name| format!("{DAY}/rollout-{name}.jsonl"));
    world.move_to_linked_worktree();
    world.inside_with(&CODEX, &save(&topic, &world.said("topic"))).succeeds();
    world.move_to("~/code/app");
    world.inside_with(&CODEX, &save(&main, &world.said("main"))).succeeds().is_quiet();
    world
        .move_to("~/trees/topic")
        .inside_with(&CODEX, &format!("echo more >> {topic} && cat {main}"))
        .succeeds()
        .is_quiet();
    assert!(world.read(main).contains("main") && world.read(topic).ends_with("more\n"));
}

/// Whoever writes the ledger has looked at every conversation, or read a settings file.
#[test]
fn a_launch_with_nothing_new_leaves_the_ledger_alone() {
    for (profile, folder, name) in [
        ("codex", "~/.codex/sessions/2026/01/01", "rollout-a.jsonl"),
        ("gemini", "$(echo ~/.gemini/tmp/*)/chats", "session-a.jsonl"),
    ] {
        let world = World::new();
        let run = |script: &str| world.inside_with(&["--profile", profile], script);
        let ledger = || {
            world
                .outside("find ~/.local/state/pinfold -name ledger.json -printf %C@")
                .succeeds()
                .stdout
                .clone()
        };
        run(&format!("sleep 0.1; mkdir -p {folder} && echo '{}' > {folder}/{name}", world.said("one")))
            .succeeds();
        let before = ledger();
        run("true").succeeds();
        assert!(!before.is_empty() && ledger() == before, "{profile}");
    }
}
