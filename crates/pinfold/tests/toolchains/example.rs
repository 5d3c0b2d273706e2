//! The example that asks the gate from Python.

use std::path::Path;

use crate::support::{Outcome, World, binary};

fn ask(world: &World, pinfold: &Path, call: &[&str]) -> Outcome {
    let example = include_str!("../../examples/check.py");
    Outcome::of(world.command("python3").args(["-c", example]).arg(pinfold).args(call))
}

#[test]
fn the_python_example_gives_each_verdict() {
    let world = World::new();
    world.rules(&[], &[], &["Bash(git push)", "Read(.env)"]);
    for (call, status, verdict) in [
        (&["ls"][..], 0, "safe: "),
        (&["--help"], 1, "confirm: "),
        (&["git push"], 2, "deny: "),
        (&["Read", r#"{"file_path": "notes"}"#], 0, "safe: "),
        (&["Read", r#"{"file_path": ".env"}"#], 2, "deny: "),
    ] {
        let outcome = ask(&world, &binary(), call);
        let printed = &outcome.exits(status).is_quiet().stdout;
        assert!(printed.starts_with(verdict) && !printed.contains("no verdict"), "{outcome:#?}");
    }
}

#[test]
fn the_python_example_denies_without_a_whole_answer() {
    let world = World::new();
    let safe = r#"echo '{"verdict": "safe", "reason": "r", "rule": null, "danger": null}'"#;
    ask(&world, &world.script("whole", safe), &["ls"]).prints("safe: r");
    let broken = ["true", "echo '[]'", &format!("{safe}; exit 1")].map(|body| body.to_owned());
    let broken = broken.iter().zip(["a", "b", "c"]).map(|(body, name)| world.script(name, body));
    for pinfold in broken.chain([world.path("missing"), "./whole".into()]) {
        assert!(ask(&world, &pinfold, &["ls"]).exits(2).is_quiet().stdout.starts_with("deny: "));
    }
}
