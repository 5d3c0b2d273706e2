//! Which `pinfold` is started.

use std::io::ErrorKind;

use pinfold::{Command, Gate};

use crate::example::judge_and_run;
use crate::kit::errand;
use crate::support::{SECRET, World};

const PLANTED: &str = r#": > "$HOME/planted-ran""#;

#[test]
fn a_named_binary_must_be_absolute_and_there() {
    let world = World::new();
    world.script("pinfold", PLANTED);
    for (path, kind) in [
        ("pinfold".into(), ErrorKind::InvalidInput),
        ("./pinfold".into(), ErrorKind::InvalidInput),
        (world.path("missing"), ErrorKind::NotFound),
        (world.write("plain", ""), ErrorKind::NotFound),
    ] {
        let error = world.shell("touch ran").binary(&path).status().unwrap_err();
        assert!(error.kind() == kind && error.to_string().contains(path.to_str().unwrap()), "{error}");
        assert_eq!(world.gate().binary(&path).check_line("ls").unwrap_err().kind(), kind);
    }
    assert!(!world.exists("ran"));
    assert!(world.shell("touch ran").status().unwrap().success() && world.exists("ran"));
}

#[test]
fn nothing_that_the_last_run_could_plant_on_path_is_started() {
    if errand().is_some() {
        eprintln!("gate: {:?}", Gate::new().check_line("ls").map(|decision| decision.verdict));
        let status = Command::new("/bin/sh").args(["-c", "exit 7"]).status();
        return eprintln!("run: {:?}", status.map(|status| status.code()));
    }
    let mut world = World::with_repository();
    let installed = world.install_binary();
    for planted in ["sub/pinfold", "sub/bin/pinfold", ".venv/bin/pinfold", "~/elsewhere/pinfold"] {
        world.script(planted, PLANTED);
    }
    world.link("leads-out", world.path("~/elsewhere"));
    world.link("~/leads-in", world.path(".venv/bin"));
    world.link("~/links/pinfold", world.path(".venv/bin/pinfold"));
    world.cwd = world.path("sub");
    let absolute = [".venv/bin", "leads-out", "~/leads-in", "~/links"].map(|entry| world.path(entry));
    let absolute = std::env::join_paths(absolute).unwrap().into_string().unwrap();
    let path = format!(":.:bin:../../../elsewhere:{absolute}");

    world.set("PATH", &path);
    world.again("").succeeds().says_once(&["gate: Err", "on PATH"]).says_once(&["run: Err", "on PATH"]);
    world.set("PATH", format!("{path}:{}", installed.parent().unwrap().display()));
    world.again("").succeeds().says("gate: Ok(Safe)").says("run: Ok(Some(7))");
    assert!(!world.exists("~/planted-ran"));

    world.prepend_to_path("~/elsewhere").again("").succeeds();
    assert!(world.exists("~/planted-ran"));
}

#[test]
fn a_planted_working_directory_does_not_make_the_project_trusted() {
    if let Some(folder) = errand() {
        return eprintln!("{:?}", Command::new("true").current_dir(folder).prepare());
    }
    let mut world = World::with_repository();
    world.script("bin/pinfold", PLANTED);
    world.link("leads-out", world.folder("~/elsewhere"));
    world.set("PATH", world.path("bin"));
    world.cwd = world.home.clone();
    world.again("code/app/leads-out").succeeds().says("no pinfold is on PATH");
    world.again("elsewhere").succeeds().says("Ok(");
}

#[test]
fn a_binary_in_home_serves_from_home_but_not_for_a_project_that_holds_it() {
    if let Some(project) = errand() {
        let command = Command::new("true").project(project).prepare();
        return eprintln!("{:?}", command.map(|command| command.get_program().to_owned()));
    }
    let mut world = World::new();
    let installed = world.script("~/tools/bin/pinfold", PLANTED);
    world.set("PATH", installed.parent().unwrap());
    world.cwd = world.home.clone();
    world.again("code/app").succeeds().says(&format!("Ok({installed:?})"));
    world.again("tools").succeeds().says("no pinfold is on PATH");
}

#[test]
fn the_example_runs_confined_what_the_gate_lets_through() {
    if let Some(line) = errand() {
        return eprintln!("succeeded: {}", judge_and_run(&line).unwrap());
    }
    let mut world = World::new();
    let installed = world.install_binary();
    world.prepend_to_path(installed.parent().unwrap().to_str().unwrap());
    world.rules(&["Bash(touch allowed)"], &[], &["Bash(touch denied)"]);
    world.write("~/.netrc", SECRET);
    world.again("touch allowed").says("succeeded: true");
    world.again("touch denied").says("denied: ").says("succeeded: false");
    world.again("touch unconfirmed").says("Run it?").says("succeeded: false");
    world.outside("ls").prints("allowed");
    world.again("cat ~/.netrc").says("No such file").says("succeeded: false").keeps_the_secret();
}
