//! `Command`

use std::ffi::OsStr;
use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::Stdio;

use pinfold::{Backend, Command, Network};
use serde_json::{Value, json};

use crate::kit::run;
use crate::support::{Outcome, SECRET, World};

/// Each could be taken for a flag, a value or home, or be lost in a conversion.
const ODD: [&[u8]; 9] = [b"-r", b"--", b"--net=open", b"=a=b", b"~", b"~x", b"a b\n*", b"$HOME", b"\xff\xfe"];

fn odd_names() -> impl Iterator<Item = &'static OsStr> {
    ODD.into_iter().map(OsStr::from_bytes)
}

/// What pinfold makes of the command's flags.
fn plan(world: &World, command: &mut Command) -> Value {
    let prepared = command.prepare().unwrap();
    let mut dry_run = world.pinfold_command(&["run", "--dry-run", "--json"]);
    Outcome::of(dry_run.args(prepared.get_args().skip(1))).succeeds().json()
}

#[test]
fn home_is_closed_until_it_is_granted() {
    let world = World::new();
    let file = world.write("~/notes/secret", SECRET);
    run(&mut world.shell("cat ~/notes/secret")).is_denied();
    run(world.shell("cat ~/notes/secret").read(&file)).prints(SECRET);
    run(world.shell("echo new > ~/notes/secret").read(&file)).is_denied();
    run(world.shell("echo new > ~/notes/secret").write(&file)).succeeds();
    assert_eq!(world.read(file), "new\n");
}

#[test]
fn the_project_is_open_until_it_is_restricted() {
    let world = World::new();
    world.write("file", SECRET);
    run(world.shell("cat file").hide("file")).is_denied();
    run(world.shell("echo >> file").protect("file")).is_denied();
    run(world.shell("cat file").protect("file")).prints(SECRET);
    run(world.shell("touch new").read_only()).is_denied();
    run(&mut world.shell("echo >> file && touch new")).succeeds();
}

#[test]
fn arguments_and_values_arrive_as_they_are() {
    let world = World::new();
    let mut command =
        world.shell(r#"printf '%s\0' "$@" "$V0" "$V1" "$V2" "$V3" "$V4" "$V5" "$V6" "$V7" "$V8""#);
    command.arg("sh").args(odd_names());
    for (number, value) in odd_names().enumerate() {
        command.env(format!("V{number}"), value);
    }
    let expected = [ODD.join(&0), vec![0]].concat().repeat(2);
    assert_eq!(command.output().unwrap().stdout, expected);
}

#[test]
fn a_program_named_like_a_flag_is_a_program() {
    let mut world = World::new();
    world.script("bin/--dry-run", "echo ran");
    world.prepend_to_path("bin");
    run(&mut world.confined("--dry-run")).prints("ran");
}

#[test]
fn paths_arrive_as_they_are() {
    let world = World::new();
    for name in odd_names() {
        let file = world.write(Path::new(".").join(name).join("file"), SECRET);
        run(world.confined("cat").arg(&file)).prints(SECRET);
        run(world.confined("cat").arg(&file).hide(name)).is_denied();
        run(world.confined("touch").arg(&file).read_only().project(name)).is_denied();
        run(world.confined("touch").arg(&file).project(name)).succeeds();
    }
    world.write("~/.netrc", SECRET);
    run(world.shell("cat ~/.netrc").read("~")).is_denied();
    run(world.shell("true").write("")).is_refused("--write");
}

#[test]
fn only_the_named_variable_passes() {
    let mut world = World::new();
    world.set("ONE", "1").set("ONE_MORE", SECRET);
    run(world.shell("echo $ONE$ONE_MORE").pass_env("ONE")).prints("1");
    let spoil: [fn(&mut Command) -> &mut Command; 4] = [
        |command| command.pass_env("ONE*"),
        |command| command.pass_env("ONE=2"),
        |command| command.env("ONE=2", "3"),
        |command| command.credential("api.test=ONE_MORE", None),
    ];
    for spoil in spoil {
        assert_eq!(
            spoil(&mut world.shell("touch ran")).status().unwrap_err().kind(),
            ErrorKind::InvalidInput
        );
    }
    assert!(!world.exists("ran"));
}

#[test]
fn each_method_gives_the_plan_of_its_flag() {
    let mut world = World::new();
    world.config("[profile.mine]\nenv = ['MINE=1']\n");
    let socket = world.path("~/agent");
    let _agent = std::os::unix::net::UnixListener::bind(&socket).unwrap();
    world.set("SSH_AUTH_SOCK", socket).set("KEY", SECRET);
    type Method = fn(&mut Command) -> &mut Command;
    let cases: [(Method, &[&str]); 9] = [
        (|it| it.read_confine(), &["--read-confine"]),
        (|it| it.profile("other").profile("mine"), &["--profile", "mine"]),
        (|it| it.net(Network::Open).net(Network::Off), &["--net", "off"]),
        (|it| it.net(Network::Allowlist), &["--net", "allowlist"]),
        (
            |it| it.allow_host("a.test").allow_host("b.test:8"),
            &["--allow-host=a.test", "--allow-host=b.test:8"],
        ),
        (|it| it.net(Network::Off).allow_port(8123), &["--net", "off", "--allow-port", "8123"]),
        (|it| it.ssh_agent(), &["--ssh-agent"]),
        (|it| it.credential("api.test", Some("KEY")), &["--credential", "api.test=KEY"]),
        (|it| it.backend(Backend::Native).backend(Backend::Landlock), &["--backend", "landlock"]),
    ];
    let plain = plan(&world, world.confined("true").net(Network::Open).backend(Backend::Auto));
    assert_eq!(plain, world.plan(&[]));
    for (method, flags) in cases {
        let planned = plan(&world, method(&mut world.confined("true")));
        assert_eq!(planned, world.plan(flags));
        assert_ne!(planned, plain, "{flags:?}");
    }
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let published = plan(&world, world.confined("true").net(Network::Off).publish(port));
    assert_eq!(published["network"]["publish"], json!([port]));
}

#[test]
fn a_refusal_is_a_status_and_nothing_runs() {
    let world = World::with_repository();
    run(world.shell("touch ran").read("missing")).is_refused("missing");
    run(world.shell("touch ran").backend(Backend::Seatbelt)).is_refused("seatbelt");
    run(world.shell("touch ran").backend(Backend::Landlock).strict()).is_refused("strict");
    run(&mut world.confined("no-such-program")).exits(127);
    let error = world.shell("touch ran").current_dir(world.path("gone")).status().unwrap_err();
    assert!(error.to_string().contains("gone") && !world.exists("ran"), "{error}");
    run(world.shell("touch ran; exit 3").backend(Backend::Landlock)).exits(3);
    assert!(world.exists("ran"));
}

#[test]
fn a_working_directory_that_the_last_run_redirected_is_refused() {
    let world = World::new();
    world.write("~/.ssh/key", SECRET);
    run(&mut world.shell("ln -s ~/.ssh planted")).succeeds();
    let mut cat = world.shell("cat key");
    run(cat.current_dir(world.path("planted"))).is_refused("cd -P");
    run(cat.current_dir(world.link("~/mine", ".ssh"))).prints(SECRET);
}

#[test]
fn streams_are_the_commands_and_a_kill_ends_it() {
    let world = World::new();
    let mut command =
        world.shell("read word; echo out $word; echo err $word >&2; echo done; exec sleep 1000");
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    writeln!(child.stdin.as_ref().unwrap(), "in").unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(lines.by_ref().take(2).collect::<Vec<_>>(), ["out in", "done"]);
    child.kill().unwrap();
    assert!(!child.wait().unwrap().success());
    // The pipes close only when `sleep` is gone.
    assert_eq!(lines.next(), None);
    let mut stderr = String::new();
    child.stderr.unwrap().read_to_string(&mut stderr).unwrap();
    assert!(stderr.ends_with("err in\n"), "{stderr}");
}

#[test]
fn a_second_start_never_falls_back_on_the_callers_stream() {
    let world = World::new();
    let mut command = world.shell("echo x >> runs");
    assert!(command.status().unwrap().success() && command.stdin(Stdio::null()).status().unwrap().success());
    assert_eq!(command.status().unwrap_err().kind(), ErrorKind::InvalidInput);
    assert!(command.stdin(Stdio::null()).status().unwrap().success());
    assert_eq!(world.read("runs"), "x\nx\nx\n");
}

#[test]
fn threads_run_commands_at_once() {
    let world = World::new();
    let commands: Vec<_> = (0..8).map(|number| (number, world.shell(&format!("exit {number}")))).collect();
    std::thread::scope(|scope| {
        for (number, mut command) in commands {
            scope.spawn(move || assert_eq!(run(&mut command).status.code(), Some(number)));
        }
    });
}
