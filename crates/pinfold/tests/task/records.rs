//! What `list` and `show` tell, and records that are old or damaged.

use pinfold_policy::RealPath;
use serde_json::json;

use crate::kit::{COMMIT, MCP, cloned, column};
use crate::support::{SECRET, World, eventually};

fn record_of(world: &World, name: &str) -> String {
    format!("~/.local/state/pinfold/tasks/{}/{name}.json", RealPath::assume(world.path(".git")).key())
}

#[test]
fn a_task_whose_pinfold_died_is_interrupted_and_resumes_where_it_was() {
    let world = cloned();
    let mut task = world.task_session("fix");
    assert!(task.ask(&format!("{COMMIT} && echo draft > draft && echo kept > ~/.note")).0);
    assert_eq!(world.listed("fix", "status"), "running");
    assert_eq!(column(&world.shown("fix")["uncommitted"], "path"), ["draft"]);
    world.resume("fix", "echo ran").is_refused("is running");
    world.task(&["remove", "fix", "--force"]).exits(1).says("is running");
    task.kill();
    eventually("it is seen to be dead", || world.listed("fix", "status") == "interrupted");
    world.task(&["pr", "fix"]).exits(1).says("was interrupted");
    world.resume("fix", "cat draft ~/.note; git log -1 --format=%s").prints("draft\nkept\nmore");
    assert_eq!(world.listed("fix", "status"), "complete");
}

#[test]
fn show_has_the_commits_the_diffstat_uncommitted_work_refusals_and_findings() {
    let world = cloned();
    world.start("other", "! git tag theirs").succeeds();
    let script =
        format!("{COMMIT}; printf '\\0' > data; git add data; git commit -qm data; {MCP}; ! git tag mine");
    world.start("fix", &script).succeeds();
    let shown = world.shown("fix");
    assert_eq!(column(&shown["commits"], "subject"), ["more", "data"]);
    let changes = json!([
        { "path": "data", "added": null, "removed": null },
        { "path": "tracked", "added": 1, "removed": 0 },
    ]);
    assert_eq!(shown["changes"], changes);
    assert_eq!(shown["uncommitted"], json!([{ "git_status": "??", "path": ".mcp.json" }]));
    assert!(
        matches!(column(&shown["refused"], "reason")[..], [only] if only.contains("refs/tags/mine")),
        "{shown}"
    );
    assert_eq!(column(&shown["audit"], "kind"), ["start-up"]);
    let texts =
        ["complete", " more\n", "2 files changed, +1 -0", "?? .mcp.json", "refs/tags/mine", "`./serve`"];
    world.task(&["show", "fix"]).tells(&texts).is_quiet();
    world.task(&["list"]).tells(&["other  complete  origin/main", "fix    complete"]);
    // Looking is no run.
    assert_eq!(world.pinfold(&["log", "--json", "--kind", "run"]).json().as_array().unwrap().len(), 2);
}

#[test]
fn what_a_task_has_named_cannot_steer_the_terminal_and_secrets_are_masked() {
    let world = cloned();
    let script =
        r#"N=$(printf 'a\033[2J\r\377b'); touch "$N" "$N.new"; git add "$N"; git commit -qm "$N" 2>&-"#;
    world.start_with("fix", &["-e", &format!("API_TOKEN={SECRET}")], script).succeeds();
    let text = world.task(&["show", "fix"]).keeps_the_secret().succeeds().stdout.clone();
    assert!(text.matches(r"a\x1b[2J\x0d").count() == 3 && !text.contains(['\x1b', '\r']), "{text}");
    world.task(&["show", "fix", "--json"]).keeps_the_secret().succeeds();
    world.resume("fix", "echo $API_TOKEN").prints(SECRET);
}

#[test]
fn each_repository_has_its_own_tasks_and_outside_any_all_are_found() {
    let mut world = cloned();
    world.start("fix", "true").succeeds();
    world.start("only", "true").succeeds();
    world.move_to("~/theirs").start("fix", "true").succeeds();
    assert_eq!(world.tasks().len(), 1);
    world.task(&["remove", "only"]).exits(1).says("no task only");
    world.cwd = world.home.clone();
    assert_eq!(world.tasks().len(), 3);
    world.task(&["remove", "fix"]).exits(1).says("several repositories");
    world.task(&["remove", "fix", "--project", "theirs"]).succeeds();
    world.cwd = world.listed("only", "path").into();
    assert_eq!(world.tasks().len(), 2);
}

#[test]
fn a_damaged_record_is_named_and_leaves_the_other_tasks_usable() {
    let world = cloned();
    world.start("good", COMMIT).succeeds();
    world.start("bad", COMMIT).succeeds();
    let (record, path) = (record_of(&world, "bad"), world.listed("bad", "path"));
    let whole = world.read(&record);
    let elsewhere = whole.replace(&path, world.project.to_str().unwrap());
    for damage in ["", &whole[..whole.len() / 2], "[]", &world.read(record_of(&world, "good")), &elsewhere] {
        world.write(&record, damage);
        let listed = world.task(&["list", "--json"]);
        assert_eq!(
            column(&listed.succeeds().says_once(&["bad.json", "remove --force bad"]).json(), "name"),
            ["good"]
        );
        for action in ["show", "pr", "remove"] {
            world.task(&[action, "bad"]).exits(1).says("bad.json");
        }
        world.resume("bad", "echo ran").is_refused("bad.json");
        world.start("bad", "echo ran").is_refused("bad.json");
        assert!(world.exists(&path));
    }
    world.task(&["pr", "good"]).succeeds();
    world.write(&record, r#"{"version":2,"data":0}"#);
    world.task(&["remove", "bad", "--force"]).exits(1).says("upgrade pinfold");
    world.write(&record, "{");
    world.task(&["remove", "bad", "--force"]).succeeds();
    world.task(&["remove", "good"]).succeeds();
    world.has_no_trace_of_tasks();
}

#[test]
fn a_record_in_format_1_opens() {
    let world = cloned();
    let (tree, project) = (world.path("~/tasks/a-b-c14cddc0"), world.project.display());
    let commit = world.outside("git worktree add -qb a/b ~/tasks/a-b-c14cddc0; git rev-parse HEAD").stdout;
    let (tree, commit) = (tree.display(), commit.trim());
    let stages = [
        (r#"{"removing":null}"#, "interrupted"),
        (r#"{"removing":"0123456789abcdef0123456789abcdef01234567"}"#, "interrupted"),
        (r#"{"killed":null}"#, "interrupted"),
        (r#""starting""#, "interrupted"),
        (r#""rebuilding""#, "interrupted"),
        (r#""running""#, "interrupted"),
        (r#"{"killed":130}"#, "interrupted"),
        (r#"{"exited":3}"#, "failed"),
        (r#"{"exited":0}"#, "complete"),
    ];
    for (stage, status) in stages {
        let record = format!(
            r#"{{"version":1,"data":{{"branch":"a/b","path":"{tree}","common_dir":"{project}/.git","main":"{project}",
                "checkout":"{project}","remote":"origin","base":{{"name":"origin/main","commit":"{commit}",
                "branch":"refs/remotes/origin/main","is_given":false}},"flags":["-e",[65,61,255]],
                "command":["sh","-c","printf %s $A | od -An -tx1"],"profile":"none","stage":{stage},"started":1000,
                "ended":2000,"built_on":"{commit}","pushed":"{commit}","pull_request":"https://forge.test/1"}}}}"#
        );
        world.write(record_of(&world, "a~b"), record);
        assert_eq!(world.listed("a/b", "status"), status);
    }
    assert_eq!(world.shown("a/b")["ended"], "1970-01-01T00:00:02.000Z");
    world.task(&["resume", "a/b"]).prints(" ff");
}
