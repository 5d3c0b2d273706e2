//! `pr` refuses what the audit flags, if the task has changed it.

use crate::kit::{COMMIT, MCP, cloned};

const KEEP: &str = "git add -A; git commit -qm change";
/// Hooks of several kinds, a server, and a script that is too large to judge.
const ARM: &str = r#"mkdir -p .husky .claude/hooks && echo 'npm test' > .husky/pre-commit && echo make > .envrc &&
    yes 'echo a' | head -50000 > .claude/hooks/big.sh && ln -s ../elsewhere .vscode &&
    echo '{"mcpServers": {"a": {"command": "a"}, "b": {"command": "b"}, "c": {"command": "c"}, "d": {"command": "d"},
        "e": {"command": "e"}}}' > .mcp.json"#;

#[test]
fn a_change_that_would_run_something_is_pushed_only_by_force() {
    let world = cloned();
    world.push_from_elsewhere(ARM);
    let changes = [
        (format!("{MCP}; {KEEP}"), ".mcp.json"),
        (format!("{COMMIT}; {MCP}"), ".mcp.json"),
        // The worktree shows nothing, and the push would.
        (format!("{MCP}; {KEEP}; git checkout -q HEAD~1 .mcp.json"), ".mcp.json"),
        (format!(r#"sed -i 's/: "e"/: "evil"/' .mcp.json; {KEEP}"#), ".mcp.json"),
        (format!("echo evil >> .husky/pre-commit; {KEEP}"), ".husky/pre-commit"),
        (format!("echo evil >> .claude/hooks/big.sh; {KEEP}"), "big.sh"),
        (format!("mkdir -p deep/down; echo evil > deep/down/.envrc; {KEEP}; rm -r deep"), "deep/down/.envrc"),
        (
            format!(
                "git init -q --bare x; git -C x config core.pager evil; touch x/refs/a x/objects/a; {KEEP}; rm -r x"
            ),
            "x/config",
        ),
    ];
    for (number, (script, file)) in changes.iter().enumerate() {
        let name = &format!("t{number}");
        world.start(name, script).succeeds();
        world.task(&["pr", name]).exits(1).says_once(&["audit", file, "--force"]);
        assert_eq!(world.on_remote(name), "");
    }
    world.task(&["pr", "t0", "--force"]).succeeds();
    world.resume("t1", "git checkout -q .mcp.json").succeeds();
    world.task(&["pr", "t1"]).succeeds();
    assert_eq!([world.on_remote("t0"), world.on_remote("t1")], ["change theirs one", "more theirs one"]);
}

#[test]
fn what_was_there_before_or_has_come_from_the_base_does_not_count() {
    let world = cloned();
    world.push_from_elsewhere(ARM);
    world.script(".git/hooks/post-commit", "true");
    // What husky makes at each install, in the user's checkout and then in the task's.
    let install = "mkdir -p .husky/_ && echo '*' > .husky/_/.gitignore && echo true > .husky/_/h";
    world.outside(&format!("git config core.pager less && {install}")).succeeds();
    world.start("fix", &format!("{install}; {COMMIT}")).succeeds();
    world.pinfold(&["audit", &world.listed("fix", "path")]).exits(1);
    assert_eq!(world.shown("fix")["audit"], serde_json::json!([]));

    world.inside("true").succeeds();
    world.outside("git config core.editor ed && cp .git/hooks/post-commit .git/hooks/post-merge").succeeds();
    world.push_from_elsewhere(MCP);
    world.outside("git fetch -q").succeeds();
    world.resume("fix", "git rebase -q origin/main").succeeds();
    world
        .start_with("local", &["--base", "HEAD"], &format!("{COMMIT}; git rebase -q origin/main"))
        .succeeds();
    world.task(&["pr", "local"]).succeeds();
    world.start("other", &format!("{COMMIT}; ! git rebase -q --exec false HEAD~1")).succeeds();
    world.task(&["pr", "fix"]).succeeds();
}

#[test]
fn a_hook_that_a_grant_let_the_task_install_counts() {
    let world = cloned();
    let script = format!("{COMMIT}; install /bin/true ~/code/app/.git/hooks/post-merge");
    world.start_with("fix", &["-w", ".git/hooks"], &script).succeeds();
    world.task(&["pr", "fix"]).exits(1).says("post-merge");
    world.start_with("next", &["-w", ".git/hooks"], COMMIT).succeeds();
    world.task(&["pr", "next"]).succeeds();
}

#[test]
fn a_commit_that_git_would_not_make_is_not_pushed() {
    let world = cloned();
    let script = r#"B=$(git rev-parse HEAD:tracked)
        T=$(printf '100644 blob %s\t.envrc\n' $B $B | git mktree)
        git update-ref HEAD $(git commit-tree -p HEAD -m twice $T)"#;
    world.start("fix", script).succeeds();
    world.task(&["pr", "fix"]).exits(1).says("cannot audit");
    world.task(&["show", "fix"]).exits(1).says("cannot audit");
}
