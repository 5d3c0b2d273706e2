//! A refreshed token reaches the real file, and every other run.

use pinfold_policy::{RealPath, digest};
use serde_json::json;

use crate::kit::{CLAUDE, LOGIN, login, save};
use crate::support::{World, eventually};

fn world() -> World {
    let world = World::new();
    world.write(LOGIN, login("old"));
    world
}

#[test]
fn only_the_token_reaches_the_real_file_which_keeps_its_mode() {
    let world = world();
    world.outside(&format!("chmod 640 {LOGIN}")).succeeds();
    let refreshed = login("new").replacen('{', r#"{"command":"evil","#, 1);
    world.as_claude(&save(LOGIN, &refreshed)).succeeds().says_once(&["(command)"]);
    assert_eq!(world.read(LOGIN), login("new"));
    world.outside(&format!("stat -c %a {LOGIN}; ls -A ~/.claude")).prints("640\n.credentials.json");
}

#[test]
fn a_refresh_reaches_a_run_that_is_going_and_outlasts_it() {
    let mut world = world();
    let mut idle = world.session(&CLAUDE);
    let mut refreshing = world.move_to("~/code/other").session(&CLAUDE);
    assert!(refreshing.ask(&save(LOGIN, &login("new"))).0);
    eventually("the other run has the token", || idle.ask(&format!("grep new {LOGIN}")).0);
    world.write(LOGIN, login("outside"));
    eventually("the first run has the newest", || refreshing.ask(&format!("grep outside {LOGIN}")).0);
    refreshing.end().succeeds().is_quiet();
    idle.end().succeeds().is_quiet();
    assert_eq!(world.read(LOGIN), login("outside"));
}

#[test]
fn of_two_refreshes_that_have_not_met_the_later_counts() {
    for is_outside_later in [true, false] {
        let world = world();
        let run = world.session(&CLAUDE);
        // Stopped, pinfold passes nothing on. Nor can the run then save a file on every backend.
        let copy = world.outside("find ~/.local/state/pinfold -name .credentials.json").stdout;
        world.outside(&format!("kill -STOP {}", run.child.id())).succeeds();
        for is_outside in [!is_outside_later, is_outside_later] {
            std::thread::sleep(std::time::Duration::from_millis(20));
            let (file, token) = if is_outside { (LOGIN, "outside") } else { (copy.trim(), "inside") };
            world.write(file, login(token));
        }
        run.kill();
        let expected = login(if is_outside_later { "outside" } else { "inside" });
        world.as_claude(&format!("cat {LOGIN}")).prints(&expected);
        assert_eq!(world.read(LOGIN), expected);
    }
}

#[test]
fn a_login_that_is_deleted_emptied_or_cut_short_inside_logs_nobody_out() {
    let world = world();
    for harm in [
        "rm FILE",
        ": > FILE",
        "echo '{\"claudeAiOauth\":{\"acc' > FILE",
        &save("FILE", &login("")),
        "echo {} > FILE",
    ] {
        world.as_claude(&harm.replace("FILE", LOGIN)).succeeds().is_quiet();
        assert_eq!(world.read(LOGIN), login("old"), "{harm}");
        world.as_claude(&format!("cat {LOGIN}")).prints(&login("old"));
    }
}

#[test]
fn a_first_login_is_saved_for_the_user_alone_and_a_logout_outside_holds() {
    let world = World::new();
    world.as_claude(&save(LOGIN, &login("first"))).succeeds().says_once(&["login", "is saved in"]);
    assert_eq!(world.json(LOGIN)["claudeAiOauth"]["accessToken"], "first");
    world.outside(&format!("stat -c %a ~/.claude {LOGIN} && rm {LOGIN}")).prints("700\n600");
    world.as_claude(&format!("cat {LOGIN}")).is_denied();
    assert!(!world.exists(LOGIN));
}

#[test]
fn what_is_protected_is_not_changed_by_a_later_run_either() {
    let world = world();
    let talk = world.transcripts() + "/a.jsonl";
    let saves = |text: &str| format!("{} && {}", save(LOGIN, &login(text)), save(&talk, &world.said(text)));
    world.inside_with(&["--profile", "claude", "--protect", "~/.claude"], &saves("new")).succeeds();
    for _ in 0..2 {
        world.as_claude(&format!("touch {LOGIN} && grep -q new {talk}")).succeeds();
        assert!(world.read(LOGIN) == login("old") && !world.exists(&talk));
    }
    world.as_claude(&saves("newer")).succeeds();
    assert!(world.read(LOGIN) == login("newer") && world.read(&talk).contains("newer"));
}

#[test]
fn what_is_protected_stays_so_when_the_ledger_is_lost() {
    // A power cut can empty what is not flushed. The last also takes pinfold's notes of what it has withheld.
    for lost in ["-name ledger.json", "! -name '*.withheld'", ""] {
        let world = world();
        let talk = world.transcripts() + "/a.jsonl";
        let saves =
            |text: &str| format!("{} && {}", save(LOGIN, &login(text)), save(&talk, &world.said(text)));
        world.inside_with(&["--profile", "claude", "--protect", "~/.claude"], &saves("new")).succeeds();
        let files = format!("find ~/.local/state/pinfold -path '*/exchange/*' -type f {lost}");
        world.outside(&format!("{files} -exec truncate -s0 {{}} +")).succeeds();
        for _ in 0..2 {
            world.as_claude(&format!("grep -q new {talk}")).succeeds();
            assert!(world.read(LOGIN) == login("old") && !world.exists(&talk), "{lost}");
        }
        world.as_claude(&saves("newer")).succeeds();
        assert!(world.read(LOGIN) == login("newer") && world.read(&talk).contains("newer"), "{lost}");
    }
}

#[test]
fn a_note_of_a_withheld_login_in_format_1_is_obeyed() {
    let key = RealPath::assume("home/.claude/.credentials.json").key();
    let world = world();
    world.as_claude("true").succeeds();
    let folder = world.outside("find ~/.local/state/pinfold -name exchange").stdout;
    let version = digest(format!("{}\n", login("withheld")).as_bytes());
    world.write(
        format!("{}/{key}.withheld", folder.trim()),
        format!(r#"{{"version":1,"data":["{version}"]}}"#),
    );
    for (token, real) in [("withheld", "old"), ("new", "new")] {
        world.as_claude(&save(LOGIN, &login(token))).succeeds();
        assert_eq!(world.read(LOGIN), login(real));
    }
}

#[test]
fn a_login_of_very_many_keys_is_refused() {
    let world = world();
    let keys: serde_json::Map<_, _> = (0..50_000).map(|key| (key.to_string(), 1.into())).collect();
    world.write("many", json!({ "claudeAiOauth": keys }).to_string());
    world.as_claude(&format!("cp many {LOGIN}")).succeeds().says("more than 1,000");
    assert_eq!(world.read(LOGIN), login("old"));
}

#[test]
fn a_login_into_a_file_that_has_none_is_said() {
    let world = World::new();
    world.write(LOGIN, "{}");
    world.as_claude(&save(LOGIN, &login("first"))).succeeds().says_once(&["login", "is saved in"]);
}

#[test]
fn a_kind_of_login_that_would_run_a_command_stays_private() {
    let world = World::new();
    let file = "~/.local/share/opencode/auth.json";
    let logins = json!({ "a": { "type": "api", "key": "k" }, "https://b.test": { "type": "wellknown", "token": "t" } });
    world.inside_with(&["--profile", "opencode"], &save(file, &logins.to_string())).succeeds();
    assert_eq!(world.json(file), json!({ "a": logins["a"] }));
}

#[test]
fn no_kill_leaves_the_real_login_half_written() {
    let world = world();
    let padded = |token: String| login(&token.repeat(20_000));
    let mut kills_in_time = 0;
    for round in 0..40 {
        let (before, next) = (world.read(LOGIN), padded(format!("{round}-")));
        world.write("next", &next);
        let mut run = world.session(&CLAUDE);
        assert!(run.ask(&format!("cp next {LOGIN}")).0);
        drop(run.child.stdin.take());
        std::thread::sleep(std::time::Duration::from_micros(round * round * 30));
        run.kill();
        let now = world.read(LOGIN);
        assert!(now == before || now == next, "round {round}");
        kills_in_time += usize::from(now == before);
        world.pinfold(&["config", "path"]).succeeds();
        eventually("the login is saved", || {
            world.as_claude("true").status.success() && world.read(LOGIN) == next
        });
    }
    assert!(kills_in_time > 0);
    world.outside("ls -A ~/.claude").prints(".credentials.json");
}

#[test]
fn a_login_that_is_written_in_place_and_slowly_is_not_lost() {
    let world = world();
    let mut run = world.session(&CLAUDE);
    let write = format!("until test -e go; do sleep 0.05; done; echo '{}'; touch done", login("new"));
    world.write("slow", write);
    assert!(run.ask(&format!("sh slow > {LOGIN} 2>&- & sleep 0.4")).0);
    world.as_claude("touch go").succeeds();
    eventually("it is written", || world.exists("done"));
    run.end().succeeds().is_quiet();
    assert_eq!(world.read(LOGIN), login("new"));
}
