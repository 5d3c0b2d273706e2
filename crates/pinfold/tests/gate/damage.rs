//! A policy that cannot be read stops everything, until it is repaired.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::kit::{PUSH, assert_reason};
use crate::support::{RULES, World};

/// Each is run in the config folder, after a good save.
const DAMAGE: [(&str, &str); 20] = [
    (": > $F", "empty"),
    ("printf ' \\n' > $F", "empty"),
    ("truncate -s -9 $F", "ends too early"),
    ("head -c 64 /dev/zero > $F", "not a JSON object"),
    ("echo '[]' > $F", "not a JSON object"),
    ("echo null > $F", "not a JSON object"),
    ("sed -i '2i // mine' $F", "line 2: JSON has no comments"),
    ("echo '{} {}' > $F", "trailing characters"),
    (r#"echo '{"deny": null}' > $F"#, "line 1"),
    (r#"echo '{"deny": "Bash"}' > $F"#, "line 1"),
    (r#"echo '{"deny": [1]}' > $F"#, "line 1"),
    (r#"printf '{\n"Deny": []}' > $F"#, "line 2: unknown"),
    (r#"printf '{"deny": ["Bash"],\n"deny": []}' > $F"#, "line 2: repeated key"),
    (r#"printf '{"allow": [\n\n"Bash(ls"]}' > $F"#, "line 3: bad rule"),
    (r#"printf '{"deny": ["Bash(\377)"]}' > $F"#, "UTF-8"),
    ("truncate -s 1G $F", "4 MiB"),
    ("rm $F && mkdir $F", "not a regular file"),
    ("rm $F && mkfifo $F", "not a regular file"),
    ("ln -sf /dev/null $F", "not a regular file"),
    ("ln -sf gone $F", "symlink to nothing"),
];

fn damaged(damage: &str) -> World {
    let world = World::new();
    world.pinfold(&["rules", "deny", PUSH]).succeeds();
    world.judges(&["--yes"], "safe", &["ls"]);
    world.outside(&format!("cd ~/.config/pinfold && F=permissions.json && {damage}")).succeeds();
    world
}

#[track_caller]
fn stops_everything(world: &World, naming: &[&str]) {
    for text in naming {
        assert_reason(&world.check(&["--yes"], "git push"), "deny", text);
        assert_reason(&world.check_tool(&[], "Read", &json!({ "file_path": "a" })), "deny", text);
        world.inside("echo ran").is_refused(text);
    }
}

#[test]
fn a_damaged_rule_file_stops_everything_is_never_saved_over_and_can_be_repaired() {
    for (damage, naming) in DAMAGE {
        let world = damaged(damage);
        let describe = |name: &str| {
            world
                .outside(&format!("stat -c '%i %s %F %y' ~/.config/pinfold/{name}"))
                .succeeds()
                .stdout
                .clone()
        };
        let before = describe("permissions.json");
        stops_everything(&world, &[naming, world.path(RULES).to_str().unwrap(), "pinfold rules repair"]);
        for action in [&["rules", "allow", "Bash(ls)"][..], &["rules", "remove", PUSH], &["rules", "list"]] {
            world.pinfold(action).exits(1).says(naming);
        }
        assert_eq!(describe("permissions.json"), before, "{damage}");

        world.pinfold(&["rules", "repair"]).succeeds().says("permissions.json.damaged-1");
        assert_eq!(describe("permissions.json.damaged-1"), before, "{damage}");
        world.judges(&["--yes"], "deny", &["git push"]).judges(&[], "safe", &["ls"]);
    }
}

#[test]
fn a_rule_file_cut_at_any_byte_denies() {
    let world = damaged("true");
    let whole = world.read(RULES);
    for length in 0..whole.trim_end().len() {
        world.write(RULES, &whole[..length]);
        world.judges(&["--yes"], "deny", &["ls"]);
    }
}

#[test]
fn a_rule_file_that_the_user_may_not_read_denies() {
    let world = damaged("chmod 0 $F");
    if rustix::process::geteuid().is_root() {
        world.judges(&["--yes"], "deny", &["git push"]).judges(&[], "safe", &["ls"]);
        return;
    }
    stops_everything(&world, &["Permission denied"]);
    world.pinfold(&["rules", "repair"]).succeeds();
    world.judges(&[], "safe", &["ls"]);
    fs::set_permissions(world.path("~/.config/pinfold"), fs::Permissions::from_mode(0o600)).unwrap();
    stops_everything(&world, &["Permission denied"]);
}

#[test]
fn a_damaged_config_denies_too_so_that_plan_mode_is_not_lost() {
    let world = World::new();
    for text in
        ["", "plan_mode = tr", "plan_mod = true", "plan_mode = true\nplan_mode = false", "plan_mode = 1"]
    {
        stops_everything(&world, &[world.config(text).to_str().unwrap()]);
        world.pinfold(&["rules", "repair"]).exits(1).says("config.toml");
    }
}

#[test]
fn a_repair_shows_what_it_undoes_and_keeps_each_damaged_file() {
    let world = damaged("true");
    world.pinfold(&["rules", "repair"]).prints("").says("needs no repair");
    let edited = world.read(RULES).replace("push)\"", "push)\"\n    \"Bash(rm)\x1b[2J\"");
    for number in 1..=2 {
        world.write(RULES, &edited);
        let outcome = world.pinfold(&["rules", "repair"]);
        let removed: Vec<_> = outcome.stdout.lines().filter(|line| line.starts_with("- ")).collect();
        assert!(
            matches!(removed[..], [line] if line.contains("Bash(rm)") && !line.contains('\x1b')),
            "{outcome:?}"
        );
        assert_eq!(world.read(format!("{RULES}.damaged-{number}")), edited);
    }
    fs::remove_file(world.path(RULES)).unwrap();
    world.pinfold(&["rules", "repair"]).succeeds();
    assert_eq!(world.saved()["deny"], json!([PUSH]));
}

#[test]
fn with_no_good_copy_a_repair_changes_nothing() {
    for damage in ["rm $F.last-good", ": > $F.last-good"] {
        let world = damaged(&format!("printf '{{' > $F && {damage}"));
        world.pinfold(&["rules", "repair"]).exits(1).says("by hand");
        assert_eq!(world.read(RULES), "{");
    }
}

#[test]
fn a_rule_file_as_other_systems_save_it_means_the_same() {
    let world = World::new();
    let text = "\u{feff}{\r\n\t\"deny\" : [ \"Bash(git push)\", \"Read(é)\" ]\r\n}\r\n";
    let wide = |to_bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(to_bytes).collect::<Vec<_>>();
    for bytes in [text.into(), wide(u16::to_le_bytes), wide(u16::to_be_bytes)] {
        world.write(RULES, bytes);
        world.judges(&["--yes"], "deny", &["git push", "cat é"]).judges(&[], "safe", &["ls"]);
        world.pinfold(&["rules", "deny", "Write"]).succeeds();
        assert_eq!(world.saved()["deny"], json!([PUSH, "Read(é)", "Write"]));
    }
}
