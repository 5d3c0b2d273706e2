//! Where `--credential` finds a login, and what stops the launch. The `lending` suite has the requests.

use serde_json::{Value, json};

use crate::support::{Outcome, SECRET, Session, World, eventually};

const FLAG: [&str; 2] = ["--credential", "forge.test"];

/// Any `gh` of this machine's gives way to one that knows nothing.
fn world() -> World {
    let mut world = World::with_repository();
    world.script("~/bin/gh", "exit 1");
    world.prepend_to_path("~/bin");
    world
}

fn launch(world: &World) -> Outcome {
    world.inside_with(&FLAG, "echo started")
}

/// Where the login for `forge.test` comes from.
fn origins(world: &World) -> Value {
    let lent = world.plan(&FLAG)["credentials"].take();
    lent.as_array().unwrap().iter().find(|it| it["host"] == "forge.test").unwrap()["from"].clone()
}

fn name_helper(world: &World, scope: &str, helper: &str) {
    world.outside(&format!("git config {scope} credential.helper '{helper}'")).succeeds();
}

/// It leaves `~/started` behind.
fn helper_script() -> String {
    format!("touch ~/started; echo username=me; echo password={SECRET}")
}

#[test]
fn a_login_is_found_in_each_tools_own_place() {
    for (file, text) in [
        ("~/.netrc", "machine forge.test login me password @"),
        ("~/.npmrc", "//forge.test/npm/:_authToken=@"),
        ("~/.config/pnpm/auth.ini", "//forge.test/:_authToken=@"),
        ("~/.config/pip/pip.conf", "[global]\nindex-url = https://me:@%forge.test/simple"),
        ("~/.config/uv/uv.toml", "[[index]]\nurl = 'https://me:@%forge.test/simple'"),
        ("~/.cargo/config.toml", "[registries.own]\nindex = 'sparse+https://forge.test/'\ntoken = '@'"),
    ] {
        let world = world();
        launch(&world).is_refused("found no login to lend for forge.test");
        let path = world.write(file, text.replace('@', SECRET).replace('%', "@"));
        assert_eq!(origins(&world), json!([path]));
        launch(&world).prints("started").is_quiet();
        world
            .inside_with(&["--credential", "other.test"], "true")
            .is_refused(path.to_str().unwrap())
            .keeps_the_secret();
    }
}

#[test]
fn gh_is_asked_first_and_then_gits_helper() {
    let world = world();
    world.write("~/.git-credentials", format!("https://me:{SECRET}@forge.test\n"));
    name_helper(&world, "--global", "store");
    assert_eq!(origins(&world), json!(["git's credential helper"]));
    world.script("~/bin/gh", &format!("[ \"$*\" = 'auth token --hostname forge.test' ] && echo {SECRET}"));
    assert_eq!(origins(&world), json!(["gh"]));
}

#[test]
fn ghs_token_for_an_enterprise_is_lent_to_that_host_alone() {
    let mut world = world();
    world.script("~/bin/gh", "printenv GH_ENTERPRISE_TOKEN");
    launch(world.set("GH_ENTERPRISE_TOKEN", SECRET).set("GH_HOST", "github.corp.test"))
        .is_refused("found no login");
    assert_eq!(origins(world.set("GH_HOST", "forge.test")), json!(["gh"]));
}

#[test]
fn with_no_login_the_message_names_each_place() {
    let world = world();
    world.write("~/.cargo/credentials.toml", format!("token = {SECRET}"));
    let outcome = launch(&world);
    outcome.is_refused("--credential forge.test=VARIABLE").keeps_the_secret();
    let places = [
        "gh",
        "git's credential helper",
        ".netrc (missing)",
        ".npmrc",
        "pip.conf",
        "uv.toml",
        "not valid TOML",
    ];
    outcome.says_once(&places);
}

#[test]
fn a_variable_that_is_unset_or_unusable_stops_the_launch() {
    let mut world = world();
    let run = |world: &World| world.inside_with(&["--credential", "forge.test=KEY"], "echo started");
    run(&world).is_refused("the variable KEY is unset or empty");
    run(world.set("KEY", " ")).is_refused("the variable KEY is unset or empty");
    run(world.set("KEY", format!("{SECRET}\r\nHost: other.test"))).is_refused("one line").keeps_the_secret();
    run(world.set("KEY", SECRET.repeat(2000))).is_refused("16 KiB").keeps_the_secret();
    run(world.set("KEY", format!("{SECRET}\r\n"))).prints("started");
}

#[test]
fn a_secret_that_is_typed_in_place_of_a_name_is_neither_shown_nor_logged() {
    let (mut world, like_a_name) = (world(), "DUMMY_SECRET_0123");
    world.set("KEY", like_a_name);
    for given in [
        format!("forge.test={SECRET}"),
        format!("me:{SECRET}@forge.test"),
        format!("forge.test={like_a_name}"),
    ] {
        world
            .inside_with(&["--credential", &given], "true")
            .exits(125)
            .keeps_the_secret()
            .never_shows(like_a_name);
    }
    world.write("~/.netrc", format!("machine forge.test password {SECRET}"));
    world.inside_with(&FLAG, &format!("true {SECRET}")).succeeds();
    world.pinfold(&["log", "--json"]).tells(&["true ***"]).keeps_the_secret().never_shows(like_a_name);
}

#[test]
fn a_helper_that_hangs_stops_the_launch_and_is_ended_even_if_pinfold_is_killed() {
    let mut world = world();
    name_helper(&world, "--global", "!touch ~/started; sleep 600; true");
    let run = format!("{} run --credential forge.test true", crate::support::binary().display());
    let [started, ended] = ["until rm ~/started 2> /dev/null", "while grep -qs ^sleep.600 /proc/*/cmdline"]
        .map(|wait| format!("timeout 20 sh -c '{wait}; do :; done'"));
    world.with_own_processes();
    let outcome = world.outside(&format!("{run}; echo $?; {started} && {ended}"));
    outcome.prints("125").says("git's credential helper gave no login");
    world.outside(&format!("{run} & {started} && sleep 0.2 && kill -KILL $! && {ended}")).succeeds();
}

#[test]
fn git_asks_no_program_for_a_password() {
    let mut world = world();
    name_helper(&world, "--global", "!true");
    let asker = world.script("~/bin/asker", &format!("echo {SECRET}"));
    world.set("GIT_ASKPASS", &asker).set("SSH_ASKPASS", &asker);
    world.outside("printf 'url=https://forge.test' | git credential fill").tells(&[SECRET]);
    launch(&world).is_refused("git's credential helper (it gives none without a prompt)");
}

#[test]
fn the_projects_own_settings_are_never_consulted() {
    let world = world();
    name_helper(&world, "--local", &format!("!f() {{ {}; }}; f", helper_script()));
    world.write_each(
        &[".npmrc", ".netrc"],
        &format!("//forge.test/:_authToken={SECRET}\nmachine forge.test password a"),
    );
    world.write(".cargo/config.toml", "[registries.own]\nindex = 'sparse+https://forge.test/'");
    world.write("~/.cargo/credentials.toml", format!("[registries.own]\ntoken = '{SECRET}'"));
    launch(&world).is_refused("found no login");
    assert!(!world.exists("~/started"));
    world.outside("printf 'url=https://forge.test' | git credential fill").tells(&[SECRET]);
}

#[test]
fn nothing_that_a_run_could_have_written_is_started_or_read() {
    type Plant = fn(&mut World, &str);
    let routes: [Plant; 8] = [
        |world, tree| {
            _ = (
                world.script(format!("{tree}/gh"), &format!("touch ~/started; echo {SECRET}")),
                world.prepend_to_path(tree),
            )
        },
        |world, tree| {
            name_helper(world, "--global", &format!("!\"{}\"", world.path(tree).join("helper").display()))
        },
        |world, tree| name_helper(world, "--global", &format!("!cd \"$HOME{}\" && ./helper", &tree[1..])),
        |world, tree| {
            world.link("~/bin/git-credential-own", world.path(tree).join("helper"));
            name_helper(world, "--global", "own");
        },
        |world, tree| {
            world.write(
                format!("{tree}/included"),
                format!("[credential]\nhelper = \"!f() {{ {}; }}; f\"", helper_script()),
            );
            world.outside(&format!("git config --global include.path '{tree}/included'")).succeeds();
        },
        |world, tree| {
            let script = world.path(tree).join("helper");
            name_helper(world.set("START_UP", script), "--global", "!\"$START_UP\"");
        },
        |world, tree| {
            let file = world.write(format!("{tree}/netrc"), format!("machine forge.test password {SECRET}"));
            world.set("NETRC", file);
        },
        |world, tree| {
            world.write(format!("{tree}/npmrc"), format!("//forge.test/:_authToken={SECRET}"));
            world.link("~/.npmrc", world.path(tree).join("npmrc"));
        },
    ];
    for (number, plant) in routes.iter().enumerate() {
        println!("route {number}");
        for (tree, flags, was_granted) in
            [("~/of mine", &[][..], false), ("~/now", &["-w", "~/now"], false), ("~/once", &[], true)]
        {
            let mut world = world();
            world.folder(tree);
            if was_granted {
                world.inside_with(&["-w", tree], "true").succeeds();
            }
            world.script(format!("{tree}/helper"), &helper_script());
            plant(&mut world, tree);
            let outcome = world.inside_with(&[&FLAG, flags].concat(), "true");
            match tree {
                "~/of mine" => _ = outcome.succeeds(),
                _ => assert!(
                    !world.exists("~/started") && outcome.is_refused("found no login").stdout.is_empty()
                ),
            }
        }
    }
}

#[test]
fn why_doctor_and_the_plan_say_where_the_login_comes_from_and_never_what_it_is() {
    let mut world = world();
    let netrc = world.write("~/.netrc", format!("machine github.com login {SECRET} password x-oauth-basic"));
    world
        .set("KEY", SECRET)
        .pinfold(&["allow", "--credential", "github.com", "--credential", "api.test:8=KEY"])
        .succeeds();
    let ask = |words: &[&str]| world.pinfold(words).succeeds().keeps_the_secret().stdout.clone();
    let from = format!("the login from {}", netrc.display());
    for words in [&["why", "--host", "api.github.com"][..], &["doctor"], &["run", "--dry-run"]] {
        assert!(ask(words).contains(&from), "{words:?}");
    }
    assert!(
        ask(&["why", "--net", "allowlist", "--host", "media.githubusercontent.com"])
            .contains("a lent login needs it")
    );
    assert!(ask(&["why", "--host", "media.githubusercontent.com"]).contains("no login is lent"));
    assert!(ask(&["why", "--variable", "KEY"]).starts_with("none: KEY holds only a placeholder"));
    assert_eq!(
        world.pinfold(&["why", "--json", "--host", "api.test:8"]).json()["credentials"],
        json!([{ "host": "api.test:8", "from": ["the variable KEY"] }])
    );

    world.write("~/.netrc", "");
    let logins = &world.pinfold(&["doctor", "--json"]).json()["credentials"];
    assert!(logins[0]["problem"].as_str().unwrap().contains("found no login"), "{logins}");
    assert_eq!(
        [&logins[1]["host"], &logins[1]["from"]],
        [&json!("api.test:8"), &json!(["the variable KEY"])]
    );
}

#[test]
fn with_the_network_off_nothing_is_lent_and_the_variable_still_stays_outside() {
    let mut world = world();
    world.set("KEY", SECRET).inside_with(&["-e", "KEY"], "echo $KEY").prints(SECRET);
    world.config("[run]\ncredentials = ['forge.test', 'api.test=KEY']\n");
    world.inside_with(&["--net", "off", "-e", "KEY"], "echo ${KEY-unset}").prints("unset");
    world
        .inside_with(&["--net", "off", "--credential", "api.test=KEY"], "true")
        .is_refused("needs a network");
}

#[test]
fn a_supervisor_that_holds_a_secret_can_dump_no_core() {
    let mut world = world();
    world.set("KEY", SECRET);
    let may_dump = |session: &Session| {
        let limits = std::fs::read_to_string(format!("/proc/{}/limits", session.child.id())).unwrap();
        let line = limits.lines().find_map(|line| line.strip_prefix("Max core file size")).unwrap();
        line.split_whitespace().take(2).any(|limit| limit != "0")
    };
    let control = world.session(&["--allow-host", "forge.test"]);
    let mut lending = world.session(&["--credential", "forge.test=KEY"]);
    eventually("its limit is 0", || !may_dump(&lending));
    assert!(may_dump(&control));
    assert_eq!(lending.ask("ulimit -H -c").1, world.outside("ulimit -H -c").stdout);
    lending.end().succeeds();
    control.end().succeeds();
}

#[test]
fn a_variable_takes_the_place_of_the_search() {
    let mut world = world();
    world.config("[run]\ncredentials = ['forge.test']\n");
    let plan = world.set("KEY", SECRET).plan(&["--credential", "https://Forge.Test/=KEY"]);
    assert_eq!(plan["credentials"], json!([{ "host": "forge.test", "from": ["the variable KEY"] }]));
}

#[test]
fn a_source_that_a_grant_opens_is_told_and_its_secret_is_not_copied() {
    for (file, text) in [
        ("~/.netrc", format!("machine forge.test password {SECRET}")),
        ("~/.git-credentials", format!("https://me:{SECRET}@forge.test\n")),
    ] {
        let world = world();
        name_helper(&world, "--global", "store");
        world.write(file, text);
        let outcome = world.inside_with(&[&FLAG[..], &["-r", file]].concat(), "cat $NETRC");
        outcome.succeeds().says("and so the secret that it is lent").keeps_the_secret();
    }
}

#[test]
fn a_login_that_a_run_has_stored_for_gits_helper_is_not_lent() {
    let world = world();
    name_helper(&world, "--global", "store");
    world.write("~/.git-credentials", format!("https://me:{SECRET}@forge.test\n"));
    launch(&world).succeeds();
    world
        .inside_with(
            &["-w", "~/.git-credentials"],
            "echo https://run:planted@forge.test > ~/.git-credentials",
        )
        .succeeds();
    launch(&world).is_refused("review --trust");
}

#[test]
fn git_writes_no_trace_that_a_run_has_asked_for() {
    let world = world();
    world.write("included", format!("[trace2]\nnormalTarget = {}\n", world.path("~/trace").display()));
    world.write("~/.gitconfig", format!("[include]\npath = {}\n", world.path("included").display()));
    launch(&world).is_refused("found no login");
    assert!(!world.exists("~/trace"));
    world.outside("git version && test -s ~/trace").succeeds();
}

#[test]
fn a_variable_loses_the_secret_in_the_spelling_in_which_it_was_stored() {
    let mut world = world();
    world.set("PIP_INDEX_URL", "https://me:DUMMY%2DSECRET@forge.test").set("ENCODED", "bWU6RFVNTVktU0VDUkVU");
    let script = "echo $PIP_INDEX_URL $ENCODED";
    let passing = ["-e", "PIP_INDEX_URL", "-e", "ENCODED"];
    world.inside_with(&passing, script).tells(&["DUMMY", "bWU6"]);
    world
        .inside_with(&[&FLAG[..], &passing].concat(), script)
        .succeeds()
        .never_shows("DUMMY")
        .never_shows("bWU6");
}

#[test]
fn whoever_misses_a_file_of_logins_is_told_of_the_flag() {
    let world = world();
    world.write("~/.config/gh/hosts.yml", SECRET);
    world.pinfold(&["why", "~/.config/gh/hosts.yml"]).tells(&["--credential HOST"]);
    world.inside_with(&["--trace"], "cat ~/.config/gh/hosts.yml").is_denied().says("--credential HOST");
    world.pinfold(&["why", "~/notes"]).succeeds().never_shows("--credential");
}

#[test]
fn a_password_that_is_part_of_a_path_changes_no_path() {
    let mut world = world();
    world.write("~/.netrc", "machine forge.test password code/app");
    world.set("PIP_INDEX_URL", "https://me:code/app@forge.test");
    let outcome = world.set("PYTHONPATH", world.path(".")).inside_with(
        &[&FLAG[..], &["-e", "PIP_INDEX_URL"]].concat(),
        "cd $PYTHONPATH && echo $PIP_INDEX_URL",
    );
    outcome.tells(&["https://me:pinfold-"]);
}

#[test]
fn the_config_is_named_and_never_quoted() {
    let world = world();
    world.config(format!("[run]\ncredentials = 'forge.test={SECRET}'\n"));
    world.inside("true").is_refused("line 2").says("expected a list").keeps_the_secret();
    world.config("[run]\ncredentials = ['forge.test']\n");
    world.write("~/.npmrc", b"; caf\xe9\n//forge.test/:_authToken=${TOKEN}\n");
    world.inside("true").is_refused("under [run] in config.toml").says("it names a variable that is not set");
}

#[test]
fn the_log_and_a_task_keep_the_flag_as_it_was_given() {
    let mut world = world();
    world
        .set("KEY", SECRET)
        .inside_with(&["--credential", "api.test=KEY"], "true --credential hunter2")
        .succeeds();
    world.pinfold(&["log"]).tells(&["api.test=KEY"]).never_shows("hunter2");
    let task = |words: &str| world.pinfold(&Vec::from_iter(["task"].into_iter().chain(words.split(' '))));
    task("start job --base HEAD --credential api.test=KEY -- printenv KEY").tells(&["placeholder"]);
    task("resume job --net off -- printenv KEY").is_denied();
    task("resume job --net open").tells(&["placeholder"]);
    task("show job").tells(&["api.test=KEY"]).keeps_the_secret();
}

#[test]
fn a_trusted_folder_reaches_a_helper_only_until_a_run_can_write_it_again() {
    let mut world = world();
    world.script("~/bin/helper", &format!("echo ${{LIBRARY:+set}} > ~/seen; {}", helper_script()));
    name_helper(&world, "--global", "!~/bin/helper");
    world.set("LIBRARY", world.folder("lib"));
    let helper_gets_it = || {
        origins(&world);
        world.read("~/seen") == "set\n"
    };
    let trust = || world.pinfold(&["review", "--trust", "."]).succeeds().status;
    assert!(!helper_gets_it());
    trust();
    assert!(helper_gets_it());
    let run = world.session(&[]);
    assert!(!helper_gets_it());
    trust();
    run.end().succeeds();
    assert!(!helper_gets_it(), "the run could still write when the folder was trusted");
    trust();
    assert!(helper_gets_it());
}
