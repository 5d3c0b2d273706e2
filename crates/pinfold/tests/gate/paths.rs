//! What a `Read(...)` or `Edit(...)` rule matches.

use crate::support::World;

#[test]
fn a_path_rule_reads_as_gitignore_does() {
    let world = World::new();
    let cases: [(&str, &[&str], &[&str]); 9] = [
        (".env", &[".env", "a/b/.env", "./a/../.env", ".env/key"], &[".env.example", "~/.env"]),
        ("./.env", &[".env"], &["a/.env"]),
        ("/docs/*.md", &["docs/a.md"], &["docs/a/b.md", "a/docs/b.md", "/docs/a.md"]),
        ("*.pem", &["a.pem", "a/.b.pem"], &["a.pem.txt"]),
        ("secrets/", &["secrets/a", "x/secrets/a/b"], &["secrets.txt"]),
        ("src/**/gen-?.rs", &["src/gen-a.rs", "src/a/b/gen-b.rs"], &["src/gen-ab.rs"]),
        ("~/.ssh/**", &["~/.ssh/id", "../../.ssh/a/b"], &[".ssh/id", "~/.sshd"]),
        ("//etc/host[s]", &["/etc/hosts", "/etc/../etc//hosts"], &["etc/hosts"]),
        ("my file (1).txt", &["my file (1).txt"], &["my file 1.txt"]),
    ];
    for (pattern, matched, others) in cases {
        world.rules(&[], &[], &[&format!("Read({pattern})")]);
        world.judges_paths(&[], "Read", "deny", matched).judges_paths(&[], "Read", "safe", others);
    }
}

#[test]
fn a_relative_rule_starts_at_the_project_wherever_the_call_is_made() {
    let mut world = World::with_repository();
    world.rules(&[], &["Edit(db/schema.sql)"], &[]);
    world.cwd = world.folder("db");
    world.judges_paths(&["--yes"], "Edit", "confirm", &["schema.sql"]);
    world.judges_paths(&["--yes"], "Edit", "safe", &["db/schema.sql"]);
}

#[test]
fn a_deny_rule_matches_a_link_or_its_target_and_an_allow_rule_needs_both() {
    let world = World::new();
    world.link("src/to-key", world.write("keys/a", ""));
    world.link("keys/to-source", world.write("src/a", ""));
    world.link("vault", world.folder("~/vault"));
    world.rules(&["Edit(src/**)"], &[], &["Read(keys/**)", "Read(/vault/**)"]);
    world.judges_paths(&[], "Read", "deny", &["src/to-key", "keys/to-source", "~/vault/a"]);
    world.judges_paths(&[], "Read", "safe", &["src/a"]).judges_paths(
        &[],
        "Edit",
        "safe",
        &["src/a", "src/new"],
    );
    world.judges_paths(&[], "Edit", "confirm", &["src/to-key", "keys/to-source"]);
}

#[test]
fn a_path_rule_holds_for_the_files_that_a_shell_line_plainly_names() {
    let world = World::new();
    world.write(".env", "");
    world.rules(&[], &[], &["Read(.env)", "Edit(Cargo.lock)"]);
    let denied = [
        "cat .env",
        "cat .e*",
        "grep KEY ./.env",
        "wc < .env",
        "cd sub && cp ../.env x",
        "echo > Cargo.lock",
        "sed -i s/a/b/ Cargo.lock",
        "rm Cargo.lock",
    ];
    let others = ["cat *", "ls .env", "grep .env notes", "echo .env >> .gitignore", "git add Cargo.lock"];
    world.judges(&["--yes"], "deny", &denied).judges(&["--yes"], "safe", &others);
}

#[test]
fn a_path_that_cannot_be_followed_is_never_safe() {
    let world = World::new();
    world.link("loop", "loop");
    world.judges_paths(&["--yes"], "Write", "deny", &["loop/a", &"a/".repeat(3000)]);
}

#[test]
fn a_deny_rule_matches_whether_an_accent_is_composed_or_not() {
    let world = World::new();
    let names = ["caf\u{e9}", "cafe\u{301}"];
    for name in names {
        world.rules(&[], &[], &[&format!("Read({name})"), &format!("Bash(touch {name})")]);
        world.judges_paths(&[], "Read", "deny", &names).judges_paths(&[], "Read", "safe", &["cafe"]);
        for name in names {
            world.judges(&["--yes"], "deny", &[&format!("touch {name}")]);
            world.inside(&format!("touch cafe && touch {name}")).is_denied().says("deny rule");
        }
    }
}
