//! What a `Read(...)` or `Edit(...)` rule matches.

use crate::support::{World, binary};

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
fn a_path_rule_holds_for_the_files_that_git_and_editors_in_place_are_given() {
    let world = World::new();
    world.rules(&[], &[], &["Read(.env)", "Edit(/sub/lock)"]);
    let denied = [
        "git diff --no-index /dev/null .env",
        "git show HEAD:.env",
        "git log -p .env",
        "git grep KEY -- .env",
        "mv .env plain",
        "grep -f .env x",
        "git rm sub/lock",
        "git -C sub mv lock old",
        "git checkout -- sub/lock",
        "git restore -s HEAD~ sub/lock",
        "perl -pi -e s/a/b/ sub/lock",
        "sort -o sub/lock x",
        "cp --target-directory=sub lock",
    ];
    let others = [
        "git log --all -- .env",
        "git diff -- . ':!.env'",
        "git grep .env",
        "git rm --cached .env sub/lock",
        "git restore --staged sub/lock",
        "git diff sub/lock",
        "perl -pe s/a/b/ sub/lock",
    ];
    world.judges(&["--yes"], "deny", &denied).judges(&["--yes"], "safe", &others);
}

#[test]
fn a_pattern_or_an_options_value_is_no_file() {
    let world = World::new();
    world.rules(&[], &[], &["Read(.env)"]);
    for start in [
        "grep -rn TODO . --exclude .env",
        "grep -C 2 .env",
        "grep -e a -e .env",
        "rg -t py .env",
        "rg -g '!.env' KEY",
        "jq --arg k v .env",
        "awk -F , -v a=1 .env",
        "rsync -a --exclude .env",
    ] {
        world.judges(&["--yes"], "safe", &[&format!("{start} notes copy")]);
        world.judges(&["--yes"], "deny", &[&format!("{start} .env copy")]);
    }
}

#[test]
fn a_guarded_file_does_not_go_with_its_folder() {
    let world = World::new();
    for file in ["config/prod.yml", "config/cache/a", "migrations/1.sql", "sub/a.lock"] {
        world.write(file, "");
    }
    world.rules(
        &[],
        &[],
        &["Edit(config/prod.yml)", "Edit(migrations/*.sql)", "Edit(*.lock)", "Edit(build/absent)"],
    );
    let denied = [
        "rm -rf config",
        "rm -rf config/*",
        "mv config old",
        "git rm -r migrations",
        "rm -r .",
        "rm -rf sub/*",
    ];
    let others =
        ["rm -rf config/cache", "rm -rf build", "cp -r config old", "mv notes config", "mkdir -p config"];
    world.judges(&["--yes"], "deny", &denied).judges(&["--yes"], "safe", &others);
}

#[test]
fn a_path_known_only_in_part_needs_a_yes_if_that_part_matches() {
    let world = World::new();
    world.write(".env", "");
    let doubtful = [
        "cd sub && ls && cd - && cat .env",
        "pushd sub; popd; cat .env",
        "cat \"$(git rev-parse --show-toplevel)/.env\"",
        "cat < $root/.e*",
        "git -C \"$root\" show HEAD:.env",
        "for f in notes .env; do cat \"$f\"; done",
        "f=.env; cat \"./$f\"",
        "cd \"$(git rev-parse --show-toplevel)\" && sed -i s/a/b/ config/prod.yml",
    ];
    world.judges(&["--yes"], "safe", &doubtful);
    world.rules(&[], &[], &["Read(.env)", "Edit(config/prod.yml)"]);
    world.judges(&["--yes"], "confirm", &doubtful).judges(&["--yes"], "deny", &["cat \"$(pwd)/.env\""]);
    let others = [
        "cat \"$file\" \"$name.env\" \"$root/notes\"",
        "for f in *; do cat \"$f\"; done",
        "cd \"$folder\" && rm -rf build",
        "rm -rf \"$folder/\"",
    ];
    world.judges(&["--yes"], "safe", &others);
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

#[test]
fn a_long_folder_with_many_names_in_it_takes_little_memory_and_is_never_safe() {
    let mut world = World::new();
    world.rules(&[], &[], &["Read(.env)"]);
    world.set("LONG", "a".repeat(60_000)).set("MANY", "x ".repeat(30_000));
    for line in ["cp $MANY $LONG", "git -C $LONG diff $MANY", "cd $LONG; cat $MANY"] {
        let script = format!("ulimit -v 500000; '{}' check --yes -- \"{line}\"", binary().display());
        assert!(world.outside(&script).exits(2).stdout.contains("more than 200000 names"), "{line}");
    }
}
