//! `pinfold log`, and what is written to it.

use serde_json::{Value, json};

use crate::support::{SECRET, World, eventually, on_each_backend};

const LOG: &str = "~/.local/state/pinfold/log.jsonl";

fn entries(world: &World, filters: &[&str]) -> Vec<Value> {
    serde_json::from_value(world.pinfold(&[&["log", "--json"], filters].concat()).succeeds().json()).unwrap()
}

/// `fields` of each entry, in one list.
fn picked(entries: &[Value], fields: &[&str]) -> Value {
    entries.iter().flat_map(|entry| fields.iter().filter_map(|field| entry.get(field).cloned())).collect()
}

#[test]
fn runs_verdicts_and_refusals_are_logged_and_filtered() {
    let mut world = World::new().on("native");
    world.rules(&[], &[], &["Bash(touch denied)"]);
    world.inside("pinfold check -- ls; touch denied; exit 3").exits(3);
    world.pinfold(&["check", "--", "touch denied"]).exits(2);
    world.plan(&[]);
    world.move_to("~/code/other").inside_with(&["-r", "absent"], "true").exits(125);
    world
        .outside(r#"echo '{"tool_name": "Read", "tool_input": {"file_path": "a"}}' | pinfold hook claude"#)
        .succeeds();

    let (all, fields) = (entries(&world, &[]), ["kind", "exit_status", "verdict", "agent", "topic"]);
    let of_app = json!(["run", 3, "verdict", "safe", null, "refusal", "command", "verdict", "deny", null]);
    assert_eq!(picked(&entries(&world, &["--project", "../app"]), &fields), of_app);
    assert_eq!(picked(&all[4..], &fields), json!(["run", 125, "verdict", "safe", "claude"]));
    assert!(all[0]["run"].is_string() && all[2]["run"] == all[0]["run"] && all[3]["run"].is_null());
    assert!(all[4]["error"].as_str().unwrap().contains("absent does not exist"));
    assert_eq!(
        picked(&entries(&world, &["--kind", "run,refusal"]), &["kind"]),
        json!(["run", "refusal", "run"])
    );
    let time = all[4]["time"].as_str().unwrap();
    for (filters, count) in [
        (["--since", time], 2),
        (["--until", time], 4),
        (["--since", "1h"], 6),
        (["--until", "2001-01-01"], 0),
    ] {
        assert_eq!(entries(&world, &filters).len(), count, "{filters:?}");
    }
    let table = world.pinfold(&["log"]);
    assert_eq!(table.tells(&["KIND", "exit 3", "Bash touch denied"]).is_quiet().stdout.lines().count(), 7);
    world.pinfold(&["log", "--since", "soon"]).exits(2).says("such as 30m");
}

#[test]
fn a_run_whose_pinfold_is_killed_is_there_with_no_status() {
    let world = World::new();
    let session = world.session(&[]);
    eventually("the run is logged", || world.exists(LOG) && !world.read(LOG).is_empty());
    session.kill();
    assert_eq!(picked(&entries(&world, &[]), &["command", "exit_status"]), json!([["sh"], null]));
}

#[test]
fn it_holds_no_variables_value_and_no_token() {
    let mut world = World::new().on("native");
    let token = "ghp_A1b2C3d4E5f6G7h8I9j0K1l2M3n4O5p6Q7r8";
    world.set("MINE", "plain words here").rules(&[], &[], &["Bash(curl)"]);
    world.config(format!("[run]\nenv = ['SAVED={SECRET}-saved']"));
    let script = format!(
        "true {token} {SECRET}-flag {SECRET}-saved 'plain words here'
         pinfold check -- \"curl -u me:{SECRET} $GIVEN $SAVED\"; pinfold check --tool Write --args \
         '{{\"file_path\": \"a\", \"content\": \"'$(echo RFVNTVktU0VDUkVU | base64 -d)'\"}}'"
    );
    let script = script.replace(&format!("me:{SECRET}"), "me:$(echo RFVNTVktU0VDUkVU | base64 -d)");
    world.inside_with(&["-e", &format!("GIVEN={SECRET}-flag")], &script).exits(1);
    for line in [
        format!("A={SECRET} make"),
        format!("export B='a {SECRET}'"),
        format!("curl --password 'a {SECRET}'"),
        format!("curl https://me:{SECRET}@a.test -H 'Authorization: {token}'"),
    ] {
        assert!(!world.pinfold(&["check", "--", &line]).status.success());
    }
    world
        .inside_with(&["-e", &format!("a.b={SECRET}-early"), "-r", "absent"], &format!("{SECRET}-early"))
        .exits(125);
    let log = world.read(LOG);
    assert!(![SECRET, &token[4..], "plain words"].iter().any(|secret| log.contains(secret)), "{log}");
    assert!(
        log.contains("GIVEN=***") && log.contains("curl -u me:***") && log.contains("A=*** make"),
        "{log}"
    );
}

#[test]
fn the_sandbox_can_neither_read_nor_forge_it() {
    on_each_backend(|backend| {
        let mut world = World::new().on(backend);
        let state = world.folder(world.root.join("state"));
        world.set("XDG_STATE_HOME", &state).pinfold(&["check", "--", "echo earlier"]).succeeds();
        let log = state.join("pinfold/log.jsonl");
        world.outside(&format!("grep earlier {0} && echo >> {0}", log.display())).succeeds();
        let forged = r#"{"version":1,"data":{"time":1,"folder":"/","kind":"refusal","topic":"","subject":"","reason":""}}"#;
        world.write("forged", format!("\n{forged}\n"));
        let script = format!(
            "! grep earlier {0} && ! pinfold log && {{ cat forged >> {0}; rm {0}; pinfold check -- \"$(cat forged)\"; true; }}",
            log.display()
        );
        // Landlock cannot guard a folder inside a writable one, and refuses such a run.
        let grant = if backend == "landlock" { "-r" } else { "-w" };
        world.inside_with(&[grant, state.to_str().unwrap()], &script).succeeds().says("cannot read the log");
        assert_eq!(picked(&entries(&world, &[]), &["kind"]), json!(["verdict", "run", "verdict"]));
        world.outside(&format!("cat forged >> {}", log.display())).succeeds();
        assert_eq!(entries(&world, &["--kind", "refusal"]).len(), 1);
    });
}

#[test]
fn one_run_cannot_push_the_others_out() {
    let world = World::new().on("native");
    world.write("line", "echo word ".repeat(199));
    // Each entry has about 2 kB.
    let ask = r#"printf '{"Decide":{"call":{"name":"Bash","line":"%s","reads":[],"writes":[],"hosts":[],
        "switches_hooks_off":false},"working_directory":"/","auto_approve":true,"plan_mode":false}}' "$(cat line)" > call"#;
    world.install_probe();
    world
        .inside(&format!("{ask}; ./probe send-often /dev/pinfold call 1100; pinfold check -- 'rm -rf /'"))
        .exits(2);
    let all = entries(&world, &[]);
    assert!(all[0]["unlogged"].as_u64().unwrap() > 50 && world.read(LOG).len() < 2_200_000, "{}", all[0]);
    assert_eq!(all.last().unwrap()["verdict"], "deny");
}

#[test]
fn a_log_that_cannot_be_written_changes_no_verdict_and_no_status() {
    let world = World::new().on("native");
    world.rules(&[], &[], &["Bash(touch denied)"]);
    world.inside("true").succeeds();
    let hook = r#"echo '{"tool_name": "Bash", "tool_input": {"command": "ls"}}' | pinfold hook claude"#;
    let checks =
        "for line in ls 'touch a' 'touch denied'; do pinfold check -- \"$line\" >/dev/null; echo $?; done";
    for harm in ["mkdir $log", "mkfifo $log", "ln -s /dev/full $log", "ulimit -f 0"] {
        let harm = format!("log={}; rm -rf $log; {harm}", world.path(LOG).display());
        world.outside(&format!("{harm}; {checks}")).prints("0\n1\n2").says("cannot add to the log");
        world.outside(&format!("{harm}; {hook}")).succeeds().is_quiet();
    }
    world.outside(&format!("log={}; rm $log; mkdir $log", world.path(LOG).display())).succeeds();
    world.inside(&format!("{checks}; exit 4")).exits(4).says_once(&["cannot add to the log"]);
    assert_eq!(world.inside(checks).stdout, "0\n1\n2\n");
}

#[test]
fn writers_at_the_same_time_and_a_torn_line_lose_no_other_entry() {
    let world = World::new().on("native");
    world.write(LOG, "{\"version\":2,\"data\":[]}\n{\"version\":1,\"data\":{\"ti");
    world.outside("for n in $(seq 24); do pinfold check -- \"echo $n\" & done; wait").succeeds();
    let outcome = world.pinfold(&["log", "--json"]);
    assert_eq!(
        outcome
            .says_once(&["torn", ": 1"])
            .says_once(&["newer pinfold", ": 1"])
            .json()
            .as_array()
            .unwrap()
            .len(),
        24
    );
}

#[test]
fn a_runs_profile_is_the_one_that_its_plan_names() {
    let world = World::new();
    world.config("[profile.mine]\nenv = ['A=1']\n");
    world.inside_with(&["--profile", "mine"], "true").succeeds();
    assert_eq!(world.pinfold(&["log", "--json"]).json()[0]["profile"], "mine");
}
