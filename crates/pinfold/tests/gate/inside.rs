//! The gate from inside a run, where the supervisor answers.

use crate::kit::PUSH;
use crate::support::{RULES, SECRET, World, binary};

fn world() -> World {
    let world = World::new();
    world.script("pinfold", &format!("exec '{}' \"$@\"", binary().display()));
    world.pinfold(&["rules", "deny", PUSH]).succeeds();
    world
}

#[test]
fn the_real_rules_answer_whatever_the_command_does_to_its_home_and_variables() {
    let world = world();
    let decoy =
        "mkdir -p /tmp/pinfold && echo {} > /tmp/pinfold/permissions.json && env -i XDG_CONFIG_HOME=/tmp";
    for start in ["", "env -i", "HOME=/tmp", decoy] {
        world.inside(&format!("{start} ./pinfold check --yes -- 'git push'")).exits(2);
        world.inside(&format!("{start} ./pinfold check --yes -- 'git pull'")).succeeds();
        world.inside(&format!("{start} ./pinfold rules list")).prints("deny   Bash(git push)");
    }
}

#[test]
fn a_change_outside_counts_at_once_and_so_does_damage() {
    let world = world();
    world.pinfold(&["rules", "remove", PUSH]).succeeds();
    let mut session = world.session(&[]);
    let mut check = || session.ask("./pinfold check --yes -- make");
    assert!(check().0);
    world.pinfold(&["config", "set", "plan_mode", "true"]).succeeds();
    assert!(check().1.starts_with("deny: plan mode"));
    world.pinfold(&["config", "set", "plan_mode", "false"]).succeeds();
    assert!(check().0);
    world.write(RULES, "{");
    assert!(matches!(check(), (false, said) if said.starts_with("deny") && said.contains("rules repair")));
    session.end().succeeds();
}

#[test]
fn the_rules_cannot_be_changed_whatever_was_granted() {
    let world = world();
    let before = world.read(RULES);
    world.write("more.json", r#"{"allow": ["Bash"]}"#);
    for grant in ["~", "~/.config"] {
        let inside = |script: &str| world.inside_with(&["-w", grant], script);
        inside("touch ~/.config/control").succeeds();
        for action in ["remove 'Bash(git push)'", "import more.json", "repair"] {
            inside(&format!("./pinfold rules {action}")).exits(1).says("inside a run");
        }
        inside("./pinfold config set a 1").exits(2).says("inside a run");
        for script in
            ["echo {} > $F", "rm $F", "echo {} > $F.last-good", "mv ~/.config/pinfold ~/.config/old"]
        {
            inside(&format!("F={RULES}; {script}")).is_denied();
        }
    }
    assert_eq!(world.read(RULES), before);
}

#[test]
fn review_and_clean_are_refused_and_do_not_seem_to_work() {
    let world = world();
    world.inside("touch ~/left").succeeds();
    for action in ["review", "review --json", "review --trust .", "review --keep ~/left", "clean --yes"] {
        let line = format!("./pinfold {action}");
        assert_eq!(world.inside(&line).exits(1).says_once(&["pinfold:"]).says("inside a run").stdout, "");
        world.outside(&line).succeeds();
    }
    assert!(world.exists("~/left"));
}

#[test]
fn a_write_tool_may_be_aimed_at_the_runs_grants() {
    let world = world();
    world.folder("~/notes");
    let check = r#"./pinfold check --yes --tool Write --args '{"file_path": "~/notes/a"}'"#;
    world.inside(check).exits(2);
    world.inside_with(&["-w", "~/notes"], check).succeeds();
}

#[test]
fn an_answer_tells_nothing_of_the_hidden_home() {
    let world = world();
    world.link("~/hidden", format!("/etc/{SECRET}"));
    let check = r#"./pinfold check --tool Write --args '{"file_path": "~/hidden"}'"#;
    assert!(world.outside(check).exits(2).stdout.contains(SECRET));
    world.inside(check).exits(2).keeps_the_secret();
}

#[test]
fn a_bad_or_silent_client_holds_no_other_up() {
    let world = world();
    world.install_probe();
    let mut session = world.session(&[]);
    for request in ["echo garbage", "true", "head -c 9000000 /dev/zero"] {
        let (_, reply) = session.ask(&format!("{request} | ./probe exchange /dev/pinfold"));
        assert!(reply.starts_with(r#"{"Err""#), "{reply}");
    }
    session.ask("for n in 1 2 3 4 5; do sleep 100 | ./probe exchange /dev/pinfold & done > /dev/null 2>&1");
    assert!(session.ask("./pinfold check -- ls").0);
    session.end().succeeds();
}
