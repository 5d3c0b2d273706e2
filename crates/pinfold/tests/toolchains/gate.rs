//! What of the gate takes real tools to show.

use crate::support::{Outcome, World, binary};

#[test]
fn a_denied_program_starts_from_neither_make_nor_python_nor_node() {
    let world = World::new();
    world.write("Makefile", "all:\n\t@git version\n");
    for script in [
        "make",
        r#"python3 -c 'import subprocess; subprocess.run(["git", "version"], check=True)'"#,
        r#"python3 -c 'import os; os.posix_spawnp("git", ["other", "version"], {}); os.wait()'"#,
        r#"node -e 'child_process.execFileSync("git", ["version"], { stdio: "inherit" })'"#,
    ] {
        world.rules(&[], &[], &["Bash(git gc)"]);
        assert!(world.inside(script).succeeds().stdout.starts_with("git version"), "{script}");
        world.rules(&[], &[], &["Bash(git version)"]);
        assert_eq!(world.inside(script).is_denied().says("Bash(git version)").stdout, "", "{script}");
    }
}

/// Only a power cut would show a missing flush, so this looks at the system calls.
#[test]
fn a_save_flushes_both_files_before_it_renames_one_and_the_folder_after_each() {
    let world = World::new();
    let mut strace = world.command("strace");
    strace.args(["-y", "-e", "trace=fsync,/^rename"]).arg(binary()).args(["rules", "deny", "Bash"]);
    let outcome = Outcome::of(&mut strace);
    let step = |call: &str| match call.split_once('(')? {
        ("fsync", file) if file.contains(".pinfold-new>") => Some("flush file"),
        ("fsync", file) => file.contains("/.config/pinfold>").then_some("flush folder"),
        _ => Some("rename"),
    };
    let steps: Vec<_> = outcome.succeeds().stderr.lines().filter_map(step).collect();
    assert_eq!(steps, ["flush file", "flush file", "rename", "flush folder", "rename", "flush folder"]);
}
