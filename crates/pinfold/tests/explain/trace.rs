//! What `--trace` sees.

use std::os::unix::net::UnixListener;

use crate::support::probe::address;
use crate::support::{Outcome, SECRET, World, on_each_backend};

pub fn traced(world: &World, script: &str) -> Outcome {
    world.inside_with(&["--trace"], script)
}

/// The lines under one heading.
fn group(outcome: &Outcome, heading: &str) -> String {
    let lines =
        outcome.stderr.lines().skip_while(|line| !line.starts_with(&format!("pinfold: {heading}"))).skip(1);
    lines.take_while(|line| line.starts_with("pinfold:   ")).collect::<Vec<_>>().join("\n")
}

#[test]
fn each_kind_of_refusal_is_listed_in_its_group() {
    on_each_backend(|backend| {
        let mut world = World::with_repository().on(backend);
        world.move_to_linked_worktree().set("MINE", SECRET).set("MY_TOKEN", SECRET).install_probe();
        world.rules(&[], &[], &["Bash(touch denied)", "Edit(locked)"]);
        world.write_each(&["~/notes/file", "~/out/old"], SECRET);
        let name = format!("@{}", world.root.display());
        let _servers = [world.path("~/db").to_str().unwrap(), &name]
            .map(|name| UnixListener::bind_addr(&address(name).unwrap()).unwrap());
        let script = format!(
            r#"cat ~/notes/file ~/notes/absent ~/absent/file /absent; echo > ~/out/new; ./probe connect $(ls -d ~/db || echo {}/db)
            ./probe connect {name}; touch denied; git config core.pager evil
            pinfold check --tool Write --args '{{"file_path": "locked"}}'"#,
            world.home.display()
        );
        let outcome = traced(&world, &script);
        outcome.exits(2).keeps_the_secret();
        for (heading, texts) in [
            ("refused files:", &["/notes/file"][..]),
            ("refused writes:", &["/out/new"]),
            ("refused sockets:", &["/db", &name]),
            ("refused commands:", &["Bash(touch denied)", "Edit(locked)"]),
            ("refused git changes:", &["core.pager"]),
            ("dropped variables", &["MINE", "[credentials] MY_TOKEN"]),
        ] {
            let lines = group(&outcome, heading);
            let is_whole =
                lines.lines().count() == texts.len() && texts.iter().all(|text| lines.contains(text));
            assert!(is_whole, "expected {texts:?} under {heading:?} in {outcome:#?}");
        }
        let home = world.home.display();
        assert_eq!(outcome.traced_flags(), format!("-r {home}/notes/file -w {home}/out -w {home}/db"));
    });
}

#[test]
fn a_run_that_is_refused_nothing_says_so_and_offers_nothing() {
    on_each_backend(|backend| {
        let mut world = World::with_repository().on(backend);
        world.move_to_linked_worktree();
        world.write_each(&["~/.cache/pip/wheel", "~/.cache/tool/entry", "~/.local/share/tool/sub/old"], "");
        let script = "git commit -qm two --allow-empty; ls /proc/self/fd /dev/stdin; cat ~/.cache/pip/wheel /etc/shadow
            mkdir ~/.local/share/tool/sub; mkdir -p ~/.local/share/tool/sub ~/.cache/tool; echo > ~/.new; echo > $TMPDIR/x
            pinfold why .; echo > /dev/null";
        // Root could read that file outside.
        let outcome = traced(
            &world,
            &script.replace(
                "/etc/shadow",
                if rustix::process::geteuid().is_root() { "" } else { "/etc/shadow" },
            ),
        );
        outcome
            .succeeds()
            .says("pinfold: no file, socket, host or command was refused\n")
            .never_says("pinfold allow");
    });
}

#[test]
fn each_way_to_change_a_file_is_seen_and_what_is_allowed_stays_the_same() {
    let ways = [
        "echo > $1/old",
        "echo > $1/new",
        "mkdir $1/new",
        "rm $1/old",
        "mv $1/old $1/new",
        "ln -s x $1/new",
        "chmod 600 $1/old",
        "touch $1/old",
        "mkfifo $1/new",
        "truncate -s 0 $1/old",
        "rmdir $1/sub",
    ];
    on_each_backend(|backend| {
        let world = World::new().on(backend);
        let mut script = String::new();
        for place in ["~/code/hidden", "~/shown", "~/code/app/own"] {
            for (number, way) in ways.iter().enumerate() {
                world.write(format!("{place}/{number}/old"), "");
                let folder = world.folder(format!("{place}/{number}/sub")).with_file_name("");
                script += &format!("set -- {}; {way} 2>/dev/null; echo $?\n", folder.display());
            }
        }
        world.outside("cp -a own saved").succeeds();
        let plain = world.inside_with(&["-r", "~/shown"], &script);
        world.outside("rm -r own && mv saved own").succeeds();
        let outcome = world.inside_with(&["-r", "~/shown", "--trace"], &script);
        assert_eq!(outcome.stdout, plain.stdout);
        let failed = plain.stdout.lines().map(|status| status != "0");
        assert!(failed.eq((0..3 * ways.len()).map(|line| line < 2 * ways.len())), "{plain:#?}");
        let flags = outcome.traced_flags() + " ";
        for number in 0..ways.len() {
            let is_offered = |start: String| {
                flags.contains(&format!("{start} ")) || flags.contains(&format!("{start}/old "))
            };
            assert!(is_offered(format!("-w {}/shown/{number}", world.home.display())), "{number} in {flags}");
            assert!(flags.contains(&format!("/code/hidden/{number}")), "{number} in {flags}");
        }
    });
}

#[test]
fn a_link_a_script_and_a_private_file_do_not_hide_what_was_wanted() {
    on_each_backend(|backend| {
        let world = World::new().on(backend);
        let home = world.home.display();
        world.write("~/dotfiles/tool/settings", "real");
        world.link("~/.config/tool", "../dotfiles/tool");
        assert_eq!(
            world.is_mended_by_the_trace("cat ~/.config/tool/settings"),
            format!("-r {home}/.config/tool/settings")
        );

        world.link("shortcut", world.write("~/data/file", ""));
        assert_eq!(world.is_mended_by_the_trace("cat shortcut"), format!("-r {home}/data/file"));

        let interpreter = world.script("~/own/interpreter", "true");
        world.outside(&format!("echo '#!{}' > script; chmod +x script", interpreter.display())).succeeds();
        assert_eq!(world.is_mended_by_the_trace("./script || exit 1"), format!("-r {home}/own/interpreter"));

        world.write("~/.toolrc", "real");
        world.inside("echo default > ~/.toolrc").succeeds();
        assert_eq!(world.is_mended_by_the_trace("grep real ~/.toolrc"), format!("-r {home}/.toolrc"));
    });
}

#[test]
fn the_config_can_switch_it_on_and_the_status_stays_the_commands() {
    let world = World::new();
    world.write("~/notes", "");
    world.config("[run]\ntrace = true");
    world.inside("cat ~/notes; exit 7").exits(7).traced_flags();
    let killed = world.inside("cat ~/notes; kill -SEGV $$");
    assert_eq!(std::os::unix::process::ExitStatusExt::signal(&killed.status), Some(libc::SIGSEGV));
    killed.traced_flags();
}

#[test]
fn with_no_listener_it_says_what_it_cannot_see() {
    let mut world = World::new();
    world.without_listener().write("~/notes", "");
    traced(&world, "cat ~/notes")
        .is_denied()
        .says("--trace sees no files or sockets here")
        .never_says("was refused");
}

#[test]
fn a_background_job_that_ends_does_not_make_a_shells_test_fail() {
    on_each_backend(|backend| {
        let script = "looks=$(seq 20); for job in $(seq 150); do /bin/true & for look in $looks; do [ -d . ] || exit 1; done; done; wait";
        traced(&World::new().on(backend), script).succeeds();
    });
}
