//! The private home, `pinfold review` and `pinfold clean`.

use crate::support::{SECRET, World};

#[test]
fn a_dotfile_lasts_for_its_project_and_never_reaches_the_real_home() {
    let mut world = World::new();
    world.write("~/.zshrc", SECRET);
    world
        .inside("mkdir -p ~/.config/tool && echo a > ~/.config/tool/rc && echo b > ~/.zshrc")
        .succeeds()
        .is_quiet();
    world.inside("cat ~/.config/tool/rc ~/.zshrc").prints("a\nb");
    assert!(!world.exists("~/.config/tool") && world.read("~/.zshrc") == SECRET);
    world.cwd = world.folder("~/code/other");
    world.inside("cat ~/.config/tool/rc || cat ~/.local/state/pinfold/projects/*/home/.zshrc").is_denied();
}

#[test]
fn what_is_left_in_home_is_listed_once_with_where_it_really_is() {
    let world = World::new();
    let outcome =
        world.inside("echo text > ~/report.md; echo x > ~/.dotfile; mkdir -p ~/go/pkg; touch ~/go/pkg/mod");
    let listed = world.pinfold(&["review", "--json"]).json();
    let kinds: Vec<_> =
        listed.as_array().unwrap().iter().map(|item| (&item["kind"], &item["path"])).collect();
    let expected = [("dotfile", "~/.dotfile"), ("left", "~/report.md")]
        .map(|(kind, path)| (kind.into(), world.path(path).to_str().into()));
    assert_eq!(kinds, expected.iter().map(|(kind, path)| (kind, path)).collect::<Vec<_>>());
    let stored_at = listed[1]["stored_at"].as_str().unwrap();
    assert_eq!(world.read(stored_at), "text\n");
    assert_eq!(outcome.succeeds().says(stored_at).stderr.lines().count(), 1);
    world.inside("cat ~/report.md").prints("text").is_quiet();
    assert!(world.pinfold(&["review"]).succeeds().stdout.contains("report.md"));
}

#[test]
fn a_flood_of_leftovers_is_listed_in_a_few_lines() {
    let world = World::new();
    let outcome = world.inside("cd; mkdir tree; for n in $(seq 300); do echo > tree/$n; echo > top$n; done");
    assert_eq!(outcome.says("and 281 more").stderr.lines().count(), 21);
}

#[test]
fn keep_makes_a_file_or_folder_real_and_overwrites_nothing() {
    let world = World::new();
    world.write("~/taken", "real");
    world.inside("cd; mkdir -p out/deep; echo a > out/deep/a; echo b > b; echo private > taken").succeeds();
    world.pinfold(&["review", "--keep", "~/out", "--keep", world.path("~/b").to_str().unwrap()]).succeeds();
    assert_eq!(world.read("~/out/deep/a") + &world.read("~/b"), "a\nb\n");
    world.pinfold(&["review", "--keep", "~/taken"]).exits(1).says("move it away first");
    world.pinfold(&["review", "--keep", "~/b"]).exits(1).says("no run of this project left");
    assert_eq!(world.read("~/taken"), "real");
    world.inside("cat ~/taken").prints("private");
}

#[test]
fn keep_follows_no_link_and_never_writes_pinfolds_config() {
    let world = World::new();
    world.write("~/.ssh/key", SECRET);
    world.inside("cd; ln -s ~/.ssh/key note; ln -s ~/.ssh dir; mkdir .config/pinfold; echo > .config/pinfold/config.toml").succeeds();
    world.pinfold(&["review", "--keep", "~/note"]).exits(1).says("symlink");
    world.pinfold(&["review", "--keep", "~/dir/key"]).exits(1);
    world.pinfold(&["review", "--keep", "~/.config"]).exits(1).says("pinfold's own files");
    assert!(!world.exists("~/note") && !world.exists("~/dir") && !world.exists("~/.config/pinfold"));
    assert_eq!(world.read("~/.ssh/key"), SECRET);
}

#[test]
fn a_link_from_the_project_into_private_storage_is_reported() {
    let world = World::new();
    let script = "mkdir -p ~/.tools .venv/bin && touch ~/.tools/python && ln -s ~/.tools/python .venv/bin && ln -s /bin/sh sh";
    let outcome = world.inside(script);
    assert_eq!(outcome.says(".venv/bin/python links to").stderr.lines().count(), 1);
}

#[test]
fn clean_frees_caches_and_spares_what_it_could_not_ask_about() {
    let world = World::new();
    world.write("~/.cargo/registry/real", "real");
    world.inside("cd; mkdir -p .cargo/registry/new/a .cache/x; chmod -R a-w .cargo/registry/new; echo work > report").succeeds();
    world.pinfold(&["clean"]).succeeds().says("report").says("--yes");
    world.inside("ls ~/.cargo/registry; test ! -e ~/.cache && cat ~/report").prints("real\nwork");
    world.pinfold(&["clean", "--yes"]).succeeds();
    world.inside("cat ~/report").is_denied();
    assert_eq!(world.read("~/.cargo/registry/real"), "real");
}

#[test]
fn clean_all_reaches_every_project_but_one_in_use() {
    let mut world = World::new();
    let mut session = world.session(&[]);
    assert!(session.ask("touch ~/.state").0);
    world.cwd = world.folder("~/code/other");
    world.inside("touch ~/.state").succeeds();
    world.pinfold(&["clean", "--all"]).exits(1).says("still going");
    world.inside("test -e ~/.state").exits(1);
    assert!(session.ask("test -e ~/.state").0);
    session.end().succeeds();
    world.pinfold(&["clean", "--all"]).succeeds();
    world.cwd = world.project.clone();
    world.inside("test -e ~/.state").exits(1);
}
