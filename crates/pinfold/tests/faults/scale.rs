//! Ten times the usual grants, rules and refs.

use crate::kit::{ATTEMPTS, guarded};
use crate::support::{SECRET, World, on_each_backend};

const GRANTS: usize = 1000;
const RULES: usize = 2000;
const REFS: usize = 50_000;

#[test]
fn a_thousand_grants_hold_whatever_the_soft_limit_on_descriptors() {
    on_each_backend(|backend| {
        let world = guarded(backend);
        let mut flags = String::new();
        for number in 0..=GRANTS {
            world.write(format!("~/many/{number}/file"), if number == 0 { SECRET } else { "open\n" });
            if number > 0 {
                flags += &format!(" -{} ~/many/{number}", if number % 100 == 0 { 'w' } else { 'r' });
            }
        }
        let many = world.path("~/many");
        let script = format!(
            "M={}; cat $(seq -f $M/%g/file 0 {GRANTS}) | uniq -c; ulimit -n; touch $M/999/new $M/1000/new",
            many.display()
        );
        let outcome = world.outside(&format!("ulimit -Sn 256; pinfold run {flags} -- sh -c '{script}'"));
        assert_eq!(Vec::from_iter(outcome.is_denied().stdout.split_whitespace()), ["1000", "open", "256"]);
        assert!(world.exists("~/many/1000/new") && !world.exists("~/many/999/new"));
    });
}

#[test]
fn two_thousand_rules_are_saved_and_the_last_one_holds() {
    let world = guarded("native");
    let rules: Vec<_> = (1..=RULES).map(|number| format!("Bash(tool-{number})")).collect();
    world
        .pinfold(&Vec::from_iter(["rules", "deny"].into_iter().chain(rules.iter().map(String::as_str))))
        .succeeds();
    assert_eq!(
        world.pinfold(&["rules", "list", "--json"]).json()["deny"].as_array().unwrap().len(),
        RULES + 1
    );
    let [denied, other] = [RULES, RULES + 1].map(|number| world.script(format!("tool-{number}"), "echo ran"));
    world.inside(denied.to_str().unwrap()).exits(126);
    world.inside(other.to_str().unwrap()).prints("ran");
    world.pinfold(&["check", "--yes", "--", &format!("tool-{RULES}")]).exits(2);
    world.pinfold(&["check", "--yes", "--", &format!("tool-{}", RULES + 1)]).succeeds();
    world.outside(ATTEMPTS).prints("confined");
}

fn head(world: &World) -> String {
    world.outside("git rev-parse HEAD").succeeds().stdout.trim_end().to_owned()
}

#[test]
fn git_works_among_fifty_thousand_loose_refs() {
    let world = guarded("native");
    let (head, tags) = (head(&world), world.path(".git/refs/tags"));
    (0..REFS)
        .for_each(|number| std::fs::write(tags.join(format!("t{number}")), format!("{head}\n")).unwrap());
    let work = "git commit -q --allow-empty -m x && git tag new t49999 && ls .git/refs/tags | wc -l";
    world.outside(&format!("ulimit -n 1024; pinfold run sh -c '{work}'")).prints("50001").is_quiet();
    world.inside("git config core.pager x").is_denied();
}

/// With names so long that the file is larger than one that the filter would check.
#[test]
fn git_and_tasks_work_among_fifty_thousand_packed_refs() {
    let world = guarded("native");
    let (head, stem) = (head(&world), "release-".repeat(6));
    let lines = (0..REFS).map(|number| format!("{head} refs/tags/{stem}{number:05}\n"));
    assert!(world.write(".git/packed-refs", lines.collect::<String>()).metadata().unwrap().len() > 4 << 20);
    world.inside(&format!("git tag -d {stem}00000 >/dev/null && git tag | wc -l")).prints("49999").is_quiet();
    let work = format!("git commit -q --allow-empty -m x && ! git tag -d {stem}00001");
    world.pinfold(&["task", "start", "fix", "--", "sh", "-c", &work]).succeeds();
    world.pinfold(&["task", "remove", "--force", "fix"]).succeeds();
    world.outside("git tag | wc -l").prints("49999");
}
