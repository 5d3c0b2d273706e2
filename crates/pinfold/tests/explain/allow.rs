//! `pinfold allow`

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use crate::support::{Outcome, World};

const CONFIG: &str = "~/.config/pinfold/config.toml";

fn allow(world: &World, line: &str) -> Outcome {
    world.pinfold(&Vec::from_iter(["allow"].into_iter().chain(line.split(' '))))
}

#[test]
fn saved_flags_give_the_plan_that_the_flags_give_in_this_project_alone() {
    let mut world = World::new();
    world.write_each(&["~/code/lib/file", "~/out/file", "sub/keys", "sub/~/odd"], "");
    world.set("MY_A", "").cwd = world.path("sub");
    let line = "--project .. -r ../../lib -w ~/out --hide keys --protect ./~/odd -e MY_* -e B=c --allow-host a.test:8 \
                --allow-port 8 --publish 61999 --read-confine --backend native --trace";
    let plan = |world: &World, flags: &str| {
        let mut plan = world.plan(&Vec::from_iter(flags.split_whitespace()));
        plan["paths"].as_array_mut().unwrap().iter_mut().for_each(|path| path["reason"] = ().into());
        plan
    };
    let (by_flags, without) = (plan(&world, line), plan(&world, "--project ../../lib"));
    allow(&world, &line.split_whitespace().collect::<Vec<_>>().join(" "))
        .tells(&["saved under"])
        .says("now an allowlist");
    assert_eq!(plan(&world, "--project .."), by_flags);
    assert_eq!(plan(&world, "--project ../../lib"), without);
}

#[test]
fn comments_and_the_projects_own_table_are_kept_and_nothing_is_saved_twice() {
    let world = World::new();
    world.write_each(&["~/a/file", "~/b/file"], "");
    let text = |more: &str, net: &str| {
        format!(
            "# Mine.\n[project.'{}/'] # The app.\nread = [\n  '~/a', # Needed.\n{more}]\nnet = {net} # Closed.\n",
            world.project.display()
        )
    };
    world.config(text("", "'off'") + "\n# Last.\n[run]\n");
    allow(&world, "-r ~/a -r ~/b --allow-host a.test").succeeds().is_quiet();
    let expected = text("  \"~/b\",\n", "\"allowlist\"") + "allow_hosts = [\"a.test\"]\n\n# Last.\n[run]\n";
    assert_eq!(world.read(CONFIG), expected);
    allow(&world, "-r ../../b/").tells(&["already saved"]);
    assert_eq!(world.read(CONFIG), expected);
    allow(&world, "--net open").succeeds().says("is now open");
}

#[test]
fn what_is_saved_in_one_worktree_holds_in_the_others() {
    let mut world = World::with_repository();
    world.write_each(&["~/notes", "keys"], "");
    world.move_to_linked_worktree().write("keys", "");
    allow(&world, "-r ~/notes --hide keys").succeeds();
    world.move_to("~/code/app").inside("cat ~/notes && ! cat keys").succeeds();
}

#[test]
fn nothing_is_saved_that_would_stop_the_next_run_or_have_no_effect() {
    let world = World::new();
    world.write("~/keys/file", "");
    world.config("[run]\nhide = ['~/keys']");
    world.inside("ln -s ~/notes planted").succeeds();
    world.write("~/notes", "");
    let odd = world.write(world.home.join(OsStr::from_bytes(b"\xff")), "");
    Outcome::of(world.pinfold_command(&["allow", "-r"]).arg(odd)).exits(1).says("is not UTF-8");
    for (line, cause) in [
        ("-r ~/absent", "does not exist"),
        ("-r planted", "could have planted"),
        ("-r ~/keys", "line 2"),
        ("-w ~/.config/pinfold", "no effect"),
        ("--net off --allow-host a.test", "leave one of the two out"),
        ("--profile claude -r ~/notes", "leave --profile out"),
        ("--project .", "no flag is given"),
    ] {
        allow(&world, line).exits(1).says(cause);
    }
    assert_eq!(world.read(CONFIG), "[run]\nhide = ['~/keys']");
    world.config("[run");
    allow(&world, "-r ~/notes").exits(1).says("line 1");
    assert_eq!(world.read(CONFIG), "[run");
}

#[test]
fn a_confined_command_cannot_allow_itself_anything() {
    let world = World::new().on("native");
    world.write("~/notes", "");
    let before = world.read(CONFIG);
    world.inside("pinfold allow -r /etc").exits(1).says("only the user can");
    assert_eq!(world.read(CONFIG), before);
    world.pinfold(&["check", "--yes", "--", "pinfold allow -r ~/notes"]).exits(2);
    world.pinfold(&["check", "--", "pinfold why ~/notes"]).exits(0);
    world.outside("pinfold allow -r /etc").succeeds();
}

#[test]
fn saves_at_the_same_time_lose_nothing() {
    let world = World::new().on("native");
    world.outside("for n in 1 2 3 4 5 6; do pinfold allow -e NAME$n & done; wait").succeeds();
    assert_eq!(world.read(CONFIG).matches("NAME").count(), 6);
}

#[test]
fn a_file_keeps_its_line_ends_and_its_heading_and_a_variable_has_one_value() {
    let world = World::new();
    world.config("# Mine.\r\n");
    for line in ["-e A=1", "-e A=2", "-e A=1"] {
        allow(&world, line).succeeds();
    }
    assert_eq!(world.read(CONFIG), "# Mine.\r\n[project.\"~/code/app\"]\r\nenv = [\"A=1\"]\r\n");
    world.write("~/.ssh/id_rsa", "");
    allow(&world, "-r ~/.ssh").succeeds().says("[a credential]");
}
