//! A save is whole or nothing, whoever else saves and whatever goes wrong.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::kit::PUSH;
use crate::support::{Outcome, RULES, World, binary};

#[test]
fn forty_writers_lose_no_rule_and_a_reader_never_sees_half_a_file() {
    let world = World::new();
    let rules: Vec<_> = (10..50).map(|number| format!("Bash(tool-{number})")).collect();
    let start = |rule: &String| world.pinfold_command(&["rules", "deny", rule]).spawn().unwrap();
    for mut writer in rules.iter().map(start).collect::<Vec<_>>() {
        world.judges(&[], "safe", &["ls"]);
        assert!(writer.wait().unwrap().success());
    }
    let mut saved: Vec<String> = serde_json::from_value(world.saved()["deny"].take()).unwrap();
    saved.sort();
    assert_eq!(saved, rules);
    assert_eq!(world.read(RULES), world.read(format!("{RULES}.last-good")));
}

/// Breaks `action` at each of its system calls in turn, and each time finds the old file or the new one.
fn break_at_each_step(fault: &str, action: &[&str], set_up: impl Fn(&World)) {
    let world = World::new();
    world.install_probe();
    world.pinfold(&["rules", "deny", PUSH]).succeeds();
    let (copy, good) = (format!("{RULES}.last-good"), world.read(RULES));
    let reset = || {
        world.write(&copy, &good);
        world.write(RULES, &good);
        set_up(&world);
        world.read(RULES)
    };
    let old = reset();
    world.pinfold(action).succeeds();
    let new = world.read(RULES);
    let mut failures = [0, 0];
    for step in 1.. {
        reset();
        let mut probe = world.command(world.path("probe"));
        let outcome = Outcome::of(probe.args(["fault", fault, &step.to_string()]).arg(binary()).args(action));
        let now = world.read(RULES);
        assert!(now == new || now == old && !outcome.status.success(), "{now:?} after {outcome:?}");
        assert!([&good, &new].contains(&&world.read(&copy)), "{outcome:?}");
        failures[usize::from(now == new)] += usize::from(!outcome.status.success());
        if !outcome.stdout.contains("broken") {
            break;
        }
    }
    assert!(failures.iter().all(|count| *count > 0), "no fault fell on both sides of the save: {failures:?}");
    world
        .outside("ls -A ~/.config/pinfold | grep -v damaged")
        .prints("permissions.json\npermissions.json.last-good");
}

#[test]
fn a_kill_or_a_full_disk_at_any_step_of_a_save_leaves_a_whole_file() {
    for fault in ["kill", "full"] {
        break_at_each_step(fault, &["rules", "deny", "Write"], |_| {});
    }
}

#[test]
fn a_kill_or_a_full_disk_at_any_step_of_a_repair_never_looks_like_a_first_run() {
    for fault in ["kill", "full"] {
        break_at_each_step(fault, &["rules", "repair"], |world| {
            world
                .outside("cd ~/.config/pinfold && rm -f *damaged* && printf '{' > permissions.json")
                .succeeds();
        });
    }
}

#[test]
fn a_save_on_a_disk_that_is_really_full_fails_and_loses_nothing() {
    let mut world = World::new();
    let folder = world.folder("~/.config/pinfold");
    world.change_host("small-disk", &["size=64k".as_ref(), folder.as_ref()]).set("PINFOLD", binary());
    let script = "cd ~/.config/pinfold; $PINFOLD rules deny Bash; cat /dev/zero > filler
        $PINFOLD rules deny Write || $PINFOLD rules list; rm filler; $PINFOLD rules deny Read && $PINFOLD rules list";
    world.outside(script).prints("deny   Bash\ndeny   Bash\ndeny   Read").says("pinfold: cannot save");
}

#[test]
fn a_save_follows_a_symlink_and_keeps_the_mode() {
    let world = World::new();
    let real = world.write("~/dotfiles/rules.json", r#"{"deny": ["Bash(git push)"]}"#);
    fs::set_permissions(&real, Permissions::from_mode(0o640)).unwrap();
    let link = world.link(RULES, "../../dotfiles/rules.json");
    world.pinfold(&["rules", "deny", "Write"]).succeeds();
    world.write(&real, "{");
    world.pinfold(&["rules", "repair"]).succeeds();
    assert!(link.is_symlink());
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(world.saved()["deny"], json!([PUSH, "Write"]));
}

#[test]
fn a_save_after_the_file_has_gone_keeps_the_earlier_rules_and_says_where() {
    let world = World::new();
    world.pinfold(&["rules", "deny", PUSH]).succeeds().is_quiet();
    std::fs::remove_file(world.path(RULES)).unwrap();
    world.pinfold(&["rules", "list"]).prints("").says("pinfold rules repair");
    let kept = world.path(format!("{RULES}.earlier-1"));
    let kept = kept.to_str().unwrap();
    world.pinfold(&["rules", "allow", "Bash(ls)"]).succeeds().says_once(&["pinfold rules import", kept]);
    world.pinfold(&["rules", "import", kept]).succeeds().is_quiet();
    world.judges(&["--yes"], "deny", &["git push"]);
}
