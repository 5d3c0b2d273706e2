//! What `pinfold why` says. `agreement` checks that it is true.

use std::os::unix::net::UnixListener;

use crate::support::{Outcome, SECRET, World, on_each_backend};

fn why(world: &World, line: &str) -> Outcome {
    world.pinfold(&Vec::from_iter(["why"].into_iter().chain(line.split(' '))))
}

#[test]
fn a_hidden_path_gets_the_flag_and_the_line_that_saves_it() {
    let world = World::new().on("native");
    let file = world.write("~/code/it's here/notes", "text");
    let flag = format!(r"-r '{}/code/it'\''s here/notes'", world.home.display());
    let answer = world.pinfold(&["why", "../it's here/notes"]);
    answer.tells(&["none: ", "built in: the project's parent", &flag]).is_quiet();
    world.inside("cat ../it*/notes").is_denied();
    let line = answer.stdout.lines().find_map(|line| line.split_once("to save that: ")).unwrap().1;
    world.outside(line).succeeds();
    world.inside("cat ../it*/notes").prints("text");
    assert_eq!(world.pinfold(&["why", "--json", file.to_str().unwrap()]).json()["access"], "read");
}

#[test]
fn no_flag_is_offered_for_a_way_back_out_of_a_hidden_folder() {
    let world = World::new().on("native");
    world.write_each(&["~/docs/file", "~/docs/deep/file"], "text");
    world.link("~/notes/link", "../docs/deep");
    why(&world, "~/notes/link/file").tells(&["-r ", "/notes/link/file"]);
    let answer = why(&world, "--json ~/notes/link/../file").succeeds().json();
    assert!(answer["reason"].as_str().unwrap().contains("/docs/deep, which is no folder"), "{answer:#}");
    assert_eq!(answer["offers"], serde_json::json!([]));
}

#[test]
fn the_source_is_a_flag_the_profile_or_a_line_of_the_config() {
    let world = World::new();
    world.write_each(&["~/a/file", "~/b/file", "~/c/file", "keys", "~/.claude/skills/file"], "");
    let text = "\u{feff}# Mine.\r\n[run]\r\nread = [\r\n  '~/a',\r\n  '~/b',\r\n]\r\n[profile.mine]\r\nwrite = ['~/c']\r\n\
                env = ['A', 'MY_*']\r\n[project.'~/code/app']\r\nhide = ['keys']\r\nallow_hosts = ['*.a.test']\r\n";
    let config = world.config(text).display().to_string();
    for (line, access, source) in [
        ("~/b/file", "read", format!("`read` under [run] in {config}, line 5")),
        ("--profile mine ~/c/new", "write", format!("`write` under [profile.mine] in {config}, line 8")),
        ("keys", "none", format!("`hide` under [project.\"~/code/app\"] in {config}, line 11")),
        ("--profile mine --variable MY_KEY", "allowed", "line 9".into()),
        ("--host https://www.A.test/x", "allowed", "*.a.test is allowed by `allow_hosts`".into()),
        ("--host a.test", "none", "line 12".into()),
        ("-w ~/b ~/b/file", "write", "granted by the flag --write".into()),
        ("--read-only new", "read", "the flag --read-only".into()),
        ("--read-confine /var/lib", "none", "the flag --read-confine".into()),
        ("--profile claude ~/.claude/skills/file", "read", "the profile claude".into()),
        ("--profile claude --host api.anthropic.com", "allowed", "the profile claude".into()),
        ("--profile claude --variable ANTHROPIC_API_KEY", "allowed", "the built-in profile claude".into()),
        ("/usr/bin/env", "read", "built in: the system".into()),
    ] {
        let answer = why(&world, &format!("--json {line}")).succeeds().json();
        assert!(
            answer["access"] == access && answer["reason"].as_str().unwrap().contains(&source),
            "{line}: {answer:#}"
        );
    }
}

#[test]
fn no_flag_is_offered_for_home_for_pinfolds_files_or_against_the_users_own_limits() {
    let world = World::new();
    world.config("[run]\nhide = ['.env']\nprotect = ['fixed']");
    world.write_each(&["~/.config/other", ".env", "fixed"], "");
    for line in ["~", "~/.config", "~/new", "/", "/tmp", "~/.config/pinfold/config.toml", ".env", "fixed"] {
        let answer = why(&world, &format!("--json {line}")).succeeds().json();
        assert!(answer["offers"][0].is_null() && answer["advice"][0].is_string(), "{line}: {answer:#}");
    }
    assert!(why(&world, "--json ~/.config/other").json()["offers"][0].is_object());
}

#[test]
fn a_credential_is_marked_and_a_socket_needs_the_flag_for_writing() {
    let world = World::new();
    world.write("~/.aws/credentials", SECRET);
    assert_eq!(why(&world, "--json ~/.aws/credentials").json()["offers"][0]["caution"], "credential");
    why(&world, "~/.aws").tells(&["a credential"]).keeps_the_secret();
    let _server = UnixListener::bind(world.path("~/db")).unwrap();
    let offers = why(&world, "--json ~/db").json()["offers"].take();
    assert_eq!(
        (&offers[0]["flag"], &offers[1]),
        (&format!("-w {}/db", world.home.display()).into(), &().into())
    );
}

#[test]
#[cfg(feature = "fuse")]
fn what_the_git_filter_refuses_is_not_called_writable() {
    let world = World::with_repository();
    for (path, access) in
        [(".git/hooks/pre-commit", "read"), (".git/config", "read"), (".git/ORIG_HEAD", "write")]
    {
        assert_eq!(why(&world, &format!("--json {path}")).json()["access"], access, "{path}");
        assert_eq!(
            world.inside(&format!("echo '[core] pager = x' >> {path}")).status.success(),
            access == "write"
        );
    }
}

#[test]
fn hosts_and_variables_get_their_flags_and_no_value_is_shown() {
    let mut world = World::new();
    world.set("MY_TOKEN", SECRET);
    why(&world, "--host a.test").tells(&["allowed: ", "the network is open"]);
    why(&world, "--allow-host b.test --host a.test:8080")
        .tells(&["none: ", "pinfold allow --allow-host a.test:8080"]);
    why(&world, "--net off --host localhost:5432")
        .tells(&["the flag --net", "pinfold allow --allow-port 5432"]);
    why(&world, "--net off --host localhost:2375").tells(&["could run programs outside"]);
    why(&world, "--net off --host a.test").tells(&["in place of --net off"]);
    why(&world, "--net off --allow-port 80 --host 127.0.0.1:80").tells(&["allowed: ", "--allow-port"]);
    why(&world, "--variable MY_TOKEN")
        .tells(&["none: ", "a credential", "allow -e MY_TOKEN"])
        .keeps_the_secret();
    why(&world, "--variable SSH_AUTH_SOCK").tells(&["pinfold allow --ssh-agent"]);
    why(&world, "-e MY_* --variable MY_TOKEN").tells(&["allowed: ", "--env"]).keeps_the_secret();
    why(&world, &format!("-e A={SECRET} --variable A")).tells(&["allowed: A is set"]).keeps_the_secret();
    why(&world, "--variable PATH").tells(&["allowed: ", "built in"]);
}

#[test]
fn bad_questions_name_the_cause() {
    let world = World::new();
    world.pinfold(&["why"]).exits(2).says("--host");
    why(&world, "a --host b").exits(2);
    why(&world, "--host a..b").exits(1).says("two in a row");
    why(&world, "--variable A=b").exits(1).says("one name");
    world.link("loop", "loop");
    why(&world, "loop").tells(&["none: ", "too many links"]);
    why(&world, "/etc/passwd/x").tells(&["none: ", "no folder"]);
    world.config("[run]\nraed = []");
    why(&world, "a").exits(1).says("line 2");
}

#[test]
fn inside_it_is_about_that_run_and_tells_nothing_of_the_hidden_home() {
    on_each_backend(|backend| {
        let mut world = World::new().on(backend);
        world.write("~/notes/file", "");
        let home = world.home.display().to_string();
        let flags = ["-r", "~/notes", "--allow-host", "a.test"];
        let ask = |world: &World| {
            let script = format!(
                "for name in .ssh/id_rsa .ssh other/x.pem code/lib link .ssh/../code/app; do pinfold why ~/$name; pinfold why {home}/$name; done
                 pinfold why --variable MINE"
            );
            world.inside_with(&flags, &script).succeeds().stdout.clone()
        };
        let before = ask(&world);
        world.write_each(&["~/.ssh/id_rsa", "~/other/x.pem", "~/code/lib/file"], SECRET);
        world.set("MINE", SECRET).link("~/link", "other");
        assert_eq!(ask(&world), before);
        assert_eq!(before.lines().filter(|line| line.starts_with("none: ")).count(), 13, "{before}");
        assert!(before.contains(&format!("pinfold allow -r {home}/.ssh/id_rsa --project {home}/code/app")));

        let script = "pinfold why ~/notes/file; pinfold why --host a.test; echo > ~/.own; pinfold why ~/.own";
        world.inside_with(&flags, script).tells(&[
            "read: ",
            "the flag --read",
            "allowed: a.test:443",
            "private: ",
        ]);
        world.inside("pinfold why -r / /etc").exits(1).says("leave the run flags out");
    });
}

#[test]
fn the_agents_command_to_resume_is_given_inside_and_after_the_run() {
    let mut world = World::new().on("native");
    world.write("~/code/lib/file", "");
    world.write("a b", "");
    let agent = world.script(world.root.join("bin/claude"), "pinfold why ../lib");
    let resume = "then resume:  pinfold run --hide 'a b' claude --continue\n";
    assert!(!why(&world, "../lib").succeeds().stdout.contains("resume"));
    why(&world, "--profile codex ../lib").tells(&["pinfold run --profile codex codex resume --last"]);
    world.pinfold(&["run", "--hide", "a b", agent.file_name().unwrap().to_str().unwrap()]).tells(&[resume]);
    world.inside("true").succeeds();
    why(&world, "../lib").tells(&[resume]);
    world.pinfold(&["run", "-e", "A=b", "claude"]).tells(&["pinfold run -e 'A=b' claude --continue"]);
    assert!(!why(&world, "../lib").tells(&["as you did, and add: --continue"]).stdout.contains("***"));
    world.move_to("~/code/other");
    assert!(!why(&world, "../lib").succeeds().stdout.contains("resume"));
}
