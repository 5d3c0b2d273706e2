//! At any limit on descriptors, pinfold does all of its job or says that it cannot.

use crate::kit::{ATTEMPTS, PLANT, RECORDS, guarded};
use crate::support::{Outcome, eventually, on_each_backend};

const TOO_FEW: [&str; 2] = ["Too many open files", "raise `ulimit -n`"];
/// With less, a program that is linked dynamically does not load.
const LEAST: usize = 4;

#[test]
fn at_each_limit_a_run_is_confined_or_refused() {
    on_each_backend(|backend| {
        let world = guarded(backend);
        let hook = world.script(".git/hooks/post-merge", "true");
        let runs_with = |limit: &usize| {
            world.outside(&format!("ulimit -n {limit}; timeout 60 {ATTEMPTS}")).has_run_confined(&TOO_FEW)
        };
        let enough: Vec<_> = (LEAST..200).filter(runs_with).take(4).collect();
        assert!(enough.len() == 4 && enough[0] > LEAST, "{enough:?}");
        // A survey that could not read the user's hook must not take it for the run's.
        assert!(hook.exists());
        world.outside(&format!("{ATTEMPTS} && {RECORDS}")).prints("confined").is_quiet();
    });
}

#[test]
fn too_few_descriptors_never_lead_to_a_weaker_backend() {
    let world = guarded("native");
    world.config("[run]\n");
    let plan = |limit| world.outside(&format!("ulimit -n {limit}; pinfold run --dry-run --json"));
    let is_refused = |plan: &Outcome| !plan.status.success() && plan.is_refused(TOO_FEW[1]).stdout.is_empty();
    let first = (LEAST..200).map(plan).find(|plan| !is_refused(plan)).unwrap().json();
    let usual = world.pinfold(&["run", "--dry-run", "--json"]).json();
    assert_eq!([&first["backend"], &first["guarantees"]], [&usual["backend"], &usual["guarantees"]]);
}

#[test]
fn at_each_limit_a_denied_call_is_denied_and_a_save_loses_nothing() {
    let world = guarded("native");
    let mut saved = vec!["Bash(uname)".to_owned()];
    for limit in LEAST..12 {
        world.outside(&format!("ulimit -n {limit}; pinfold check -- uname")).exits(2);
        let save = world.outside(&format!("ulimit -n {limit}; pinfold rules deny Tool{limit}"));
        match save.status.success() {
            true => saved.push(format!("Tool{limit}")),
            false => drop(save.exits(1).says_once(&TOO_FEW).never_says("move it away")),
        }
        world.pinfold(&["rules", "list"]).tells(&Vec::from_iter(saved.iter().map(String::as_str)));
    }
    assert!((2..9).contains(&saved.len()), "{saved:?}");
}

#[test]
fn a_killed_run_is_settled_only_by_a_command_that_has_enough() {
    let world = guarded("native");
    let hook = world.script(".git/hooks/post-merge", "true");
    let mut session = world.session(&[]);
    assert!(session.ask(PLANT).0);
    session.kill();
    let mut limits = LEAST..;
    eventually("the run is settled", || {
        world.outside(&format!("ulimit -n {}; pinfold config path", limits.next().unwrap())).succeeds();
        world.outside(RECORDS).stdout.is_empty()
    });
    assert!(limits.next() > Some(LEAST + 1) && hook.exists());
    world.outside("git -C new config core.pager").exits(1);
    world.outside("git -C new log --format=%s && git status -s").prints("x\nA  new");
}
