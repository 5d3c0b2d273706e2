//! The names in each `--json` output. Scripts rely on them, so none may change or go, and the docs list each.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::{SECRET, World};

const REFERENCE: &str = include_str!("../../../../docs/reference.md");
const EXPLAINING: &str = include_str!("../../../../docs/explaining.md");
const GATE: &str = include_str!("../../../../docs/gate.md");
const TASKS: &str = include_str!("../../../../docs/tasks.md");

/// The names in these are data.
const MAPS: [&str; 3] = ["guarantees", "shortfalls", "parameters"];
const GUARANTEES: &str = "carve-outs commands environment git home network processes sockets writes";
const LENT: [&str; 2] = ["--credential", "forge.test=KEY"];

/// With a dot between the names on the way to each. The objects of one list must all have the same.
fn fields(value: &Value) -> BTreeSet<String> {
    let names = |item: &Value| item.as_object().map(|object| Vec::from_iter(object.keys().cloned()));
    match value {
        Value::Array(items) => {
            assert!(items.iter().all(|item| names(item) == names(&items[0])), "{value:#}");
            items.iter().flat_map(fields).collect()
        }
        Value::Object(object) => {
            let outer = object.iter().filter(|(name, _)| !MAPS.contains(&name.as_str()));
            let inner = outer
                .flat_map(|(name, value)| fields(value).into_iter().map(move |it| format!("{name}.{it}")));
            object.keys().cloned().chain(inner).collect()
        }
        _ => BTreeSet::new(),
    }
}

/// `page` names each field below `heading`.
#[track_caller]
fn assert_fields(outputs: Value, (page, heading): (&str, &str), expected: &str) {
    assert_eq!(fields(&outputs), expected.split_whitespace().map(String::from).collect(), "{outputs:#}");
    let section = page.split_once(&format!("\n## {heading}\n")).unwrap().1.split("\n## ").next().unwrap();
    for name in expected.split_whitespace().flat_map(|field| field.split('.')) {
        assert!(section.contains(&format!("`{name}`")), "the docs lack `{name}` under {heading}");
    }
}

fn world() -> World {
    let mut world = World::with_repository();
    world.set("KEY", SECRET);
    world
}

#[track_caller]
fn ask(world: &World, words: &[&str]) -> Value {
    world.pinfold(&[words, &["--json"]].concat()).json()
}

#[test]
fn the_plan() {
    let world = world();
    let plans =
        [&[][..], &LENT, &["--profile", "claude"], &["--backend", "seatbelt"]].map(|it| world.plan(it));
    assert_eq!([&plans[0]["profile"], &plans[2]["profile"]], [&json!(null), &json!("claude")]);
    assert_eq!(Vec::from_iter(fields(&plans[0]["guarantees"])).join(" "), GUARANTEES);
    let expected =
        "backend project repository profile private_home git_filter guarantees shortfalls variables
        network network.mode network.allow_hosts network.allow_ports network.publish
        credentials credentials.host credentials.from paths paths.path paths.access paths.reason
        agent agent.settings agent.logins agent.history seatbelt seatbelt.profile seatbelt.parameters";
    assert_fields(json!(plans), (REFERENCE, "JSON"), expected);
}

#[test]
fn why() {
    let world = world();
    world.write("~/notes", "");
    let questions = [&["~/notes"][..], &["--variable", "KEY"], &["--host", "forge.test", LENT[0], LENT[1]]];
    let answers = questions.map(|question| ask(&world, &[&["why"], question].concat()));
    let expected = "access reason advice resume offers offers.flag offers.allow offers.caution
        credentials credentials.host credentials.from";
    assert_fields(json!(answers), (EXPLAINING, "`pinfold why`"), expected);
}

#[test]
fn doctor() {
    let mut world = world();
    world.with_own_processes().without_namespaces().config("[run]\ncredentials = ['forge.test=KEY']\n");
    let found = ask(&world, &["doctor"]);
    let backends = found["backends"].as_array().unwrap().iter();
    let backends = Value::from_iter(backends.map(|it| json!([it["name"], it["problem"].is_null()])));
    assert_eq!(backends, json!([["native", false], ["bubblewrap", false], ["landlock", true]]));
    let expected = "backend cures notes rules rules.path rules.problem config config.path config.problem
        state state.path state.problem
        backends backends.name backends.problem backends.git_filter backends.guarantees backends.shortfalls
        credentials credentials.host credentials.from credentials.table credentials.problem";
    assert_fields(found, (REFERENCE, "pinfold doctor"), expected);
}

#[test]
fn review() {
    let world = world();
    world.write("~/.claude/settings.json", "{}");
    let many = Value::from_iter((1..=9).map(|number| (format!("key{number}"), number)));
    let script = format!("touch ~/left; echo '{many}' > ~/.claude/settings.json");
    world.inside_with(&["--profile", "claude"], &script).succeeds();
    let listed = ask(&world, &["review"]);
    let of_kind = |kind| listed.as_array().unwrap().iter().find(|item| item["kind"] == kind).unwrap();
    let keys =
        |kind| (of_kind(kind)["keys"].as_array().unwrap().len(), of_kind(kind)["has_more_keys"] == true);
    assert_eq!([keys("setting"), keys("left")], [(8, true), (0, false)]);
    assert_fields(listed, (REFERENCE, "JSON"), "kind path stored_at keys has_more_keys");
}

#[test]
fn audit_rules_and_check() {
    let world = world();
    world.script(".git/hooks/pre-commit", "true");
    assert_fields(ask(&world, &["audit"]), (REFERENCE, "JSON"), "kind path reason");
    assert_fields(ask(&world, &["rules", "list"]), (REFERENCE, "JSON"), "allow ask deny");
    let checks = ["ls", "rm -rf ."].map(|line| world.pinfold(&["check", "--json", "--", line]).json());
    assert_fields(json!(checks), (GATE, "The verdict"), "verdict reason rule danger");
}

#[test]
fn the_log() {
    let world = world();
    world.pinfold(&["check", "--", "ls"]).succeeds();
    world.inside("touch .git/hooks/pre-commit").is_denied();
    // The suite `lending` has real ones, which take a server.
    let used = r#""time":1,"folder":"/a","kind":"login","host":"a.test","method":"GET","path":"/""#;
    world.write("~/.local/state/pinfold/log.1.jsonl", format!("{{\"version\":1,\"data\":{{{used}}}}}\n"));
    for (kind, own) in [
        ("run", "flags command profile backend exit_status milliseconds error unlogged"),
        ("verdict", "verdict agent tool call reason rule"),
        ("refusal", "topic subject reason"),
        ("credential", "host method path"),
    ] {
        let entries = ask(&world, &["log", "--kind", kind]);
        assert_eq!(entries[0]["kind"], kind);
        assert_fields(
            entries,
            (EXPLAINING, "`pinfold log`"),
            &format!("kind time run repository folder {own}"),
        );
    }
}

#[test]
fn tasks_which_share_their_repository_with_the_plan_and_the_log() {
    let world = world();
    let script = "echo more >> tracked && git commit -qam more && echo ls > .envrc && ! git tag mine";
    world.pinfold(&["task", "start", "fix", "--", "sh", "-c", script]).succeeds();
    let (listed, logged) = (ask(&world, &["task", "list"]), ask(&world, &["log"]));
    let plan = world.plan(&["--project", listed[0]["path"].as_str().unwrap()]);
    assert_eq!(plan["project"], listed[0]["path"]);
    assert_eq!([&listed[0], &logged[0], &plan].map(|it| &it["repository"]), [&json!(world.project); 3]);

    let common = "name branch path base status repository";
    assert_fields(listed, (TASKS, "JSON"), common);
    let more = "base_commit flags command started ended exit_status pull_request
        commits commits.id commits.subject commits_on_no_branch stopped unpushed_submodules
        changes changes.path changes.added changes.removed uncommitted uncommitted.path uncommitted.git_status
        refused refused.topic refused.reason audit audit.kind audit.path audit.reason";
    assert_fields(ask(&world, &["task", "show", "fix"]), (TASKS, "JSON"), &format!("{common} {more}"));
}
