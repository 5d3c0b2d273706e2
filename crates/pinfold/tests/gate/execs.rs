//! Deny rules at each exec inside a run. `git version` stands for whatever the user forbids.

use crate::kit::PUSH;
use crate::support::{Outcome, RULES, World, binary, landlock_guards_sockets};

const VERSION: &str = "Bash(git version)";

#[test]
fn a_denied_push_never_reaches_the_remote() {
    let world = World::with_repository();
    world.outside("git init -q --bare ~/remote && git remote add origin ~/remote").succeeds();
    let (grant, pushed) = (["-w", "~/remote"], "git -C ~/remote rev-parse -q --verify main");
    world.rules(&[], &[], &[PUSH]);
    let outcome = world.inside_with(&grant, "git status -s && verb=push && git $verb origin main");
    outcome.is_denied().says_once(&["pinfold: ", PUSH, "pinfold rules remove"]);
    world.pinfold(&["run", "-w", "~/remote", "git", "push", "origin", "main"]).exits(126).says_once(&[PUSH]);
    world.outside(pushed).exits(1);
    world.rules(&[], &[], &[VERSION]);
    world.inside_with(&grant, "git push -q origin main").succeeds();
    world.outside(pushed).succeeds();
}

#[test]
fn a_denied_program_starts_by_no_route() {
    let world = World::new();
    world.install_probe();
    world.script("script", "exec git version");
    world.outside("git=$(readlink -f $(command -v git)) && ln -s $git real && cp $git copy").succeeds();
    for script in [
        "a=gi b=sion; ${a}t ver$b",
        "./script",
        "echo version | xargs git",
        "git --no-pager -C / version",
        "git -c alias.v=version v",
        "git -c 'alias.v=!git version' v",
        "./real version",
        "ln -sf $PWD/real /tmp/other && cd /tmp && ./other version",
        "./copy version",
        "ln copy link && ./link version && rm link",
        "./probe exec-descriptor real version",
        "./probe undumpable ./real version",
        "exec 3< real; /proc/self/fd/3 version",
    ] {
        world.rules(&[], &[], &["Bash(git gc)"]);
        assert!(world.inside(script).succeeds().stdout.starts_with("git version"), "{script}");
        world.rules(&[], &[], &[VERSION]);
        let outcome = world.inside(script);
        assert_eq!(outcome.is_denied().says(VERSION).stdout, "", "{script}");
    }
}

#[test]
fn a_denied_script_starts_neither_alone_nor_through_its_interpreter() {
    let world = World::new();
    world.script("deploy.sh", "echo ran");
    world.rules(&[], &[], &["Bash(./deploy.sh prod)"]);
    for start in ["./deploy.sh", "sh deploy.sh", "sh -e $PWD/deploy.sh", "sh -eo nounset deploy.sh"] {
        world.inside(&format!("{start} test")).prints("ran");
        world.inside(&format!("{start} prod")).is_denied().says("deploy.sh prod");
    }
    world.inside("sh -n deploy.sh prod").prints("").is_quiet();
}

#[test]
fn only_a_deny_rule_that_names_a_program_applies_at_an_exec() {
    let world = World::new();
    world.rules(&[], &[VERSION], &["Bash", "Read(*)", "Bash(*version*)", "Bash(git gc)"]);
    world.inside("git version > /dev/null && env echo git gc").prints("git gc").is_quiet();
    world.inside("gc").exits(127);
}

#[test]
fn denying_one_applet_leaves_the_others_of_its_program_working() {
    let mut world = World::new();
    let program = world.script("bin/busybox", "echo ${0##*/}");
    world.link("bin/wget", "busybox");
    world.link("bin/unzip", "busybox");
    std::fs::hard_link(world.script("bin/zap", "echo ${0##*/}"), world.path("bin/zip")).unwrap();
    world.prepend_to_path("bin").rules(&[], &[], &["Bash(wget)", "Bash(zap)"]);
    world.inside("unzip && zip").prints("unzip\nzip");
    for script in ["wget", "zap", &format!("{} wget", program.display())] {
        world.inside(script).is_denied().says("deny rule");
    }
}

#[test]
fn a_change_to_the_rules_counts_at_the_next_exec_and_damage_stops_them_all() {
    let world = World::new();
    world.pinfold(&["rules", "deny", PUSH]).succeeds();
    let mut session = world.session(&[]);
    assert!(session.ask("git version").0);
    world.pinfold(&["rules", "deny", VERSION]).succeeds();
    assert!(!session.ask("git version").0 && session.ask("ls").0);
    world.write(RULES, "{");
    let (ran, printed) = session.ask("ls");
    assert!(!ran && printed.contains("pinfold rules repair"), "{printed}");
    world.pinfold(&["rules", "repair"]).succeeds();
    world.pinfold(&["rules", "remove", VERSION]).succeeds();
    assert!(session.ask("git version").0);
    session.end().succeeds();
}

#[test]
fn a_run_takes_the_listener_only_if_it_needs_it() {
    let world = World::new();
    world.install_probe();
    // A process tree can have only one.
    let listen = "./probe fault kill 1000000 true";
    world.rules(&["Bash(make)"], &[PUSH], &["Read(.env)", "Bash"]);
    assert_eq!(world.inside(listen).status.success(), landlock_guards_sockets());
    world.rules(&[], &[], &[PUSH]);
    world.inside(listen).is_denied().says("busy");
    assert_eq!(world.plan(&[])["guarantees"]["commands"], "enforced");
}

#[test]
fn a_listener_that_is_already_taken_is_a_shortfall() {
    let mut world = World::new();
    world.acknowledging(&[]).install_probe();
    let under_a_listener = |words: &[&str]| {
        let mut probe = world.command(world.path("probe"));
        Outcome::of(probe.args(["fault", "kill", "1000000", binary().to_str().unwrap(), "run"]).args(words))
    };
    under_a_listener(&["echo", "ran"]).prints("ran").is_quiet();
    world.rules(&[], &[], &[PUSH]);
    under_a_listener(&["echo", "ran"]).prints("ran").says_once(&["`commands` guarantee is none"]);
    under_a_listener(&["--strict", "echo", "ran"]).is_refused("commands");
}

#[test]
fn an_exec_with_many_or_odd_arguments_is_judged_like_any_other() {
    let world = World::new();
    world.rules(&[], &[], &["Bash(printf * forbidden)"]);
    let many = "env printf '%.0s' \"$(printf '\\377')\" '' $(seq 50000)";
    world.inside(many).succeeds().is_quiet();
    world.inside(&format!("{many} forbidden")).is_denied();
}
