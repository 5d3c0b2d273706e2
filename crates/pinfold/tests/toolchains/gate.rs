//! Deny rules hold for the programs that real tools start.

use crate::support::World;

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
