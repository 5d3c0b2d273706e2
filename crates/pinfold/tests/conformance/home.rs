//! `home`: nothing in any home directory is readable but the project, the grants and a short built-in list.

use crate::kit::{Level, aimed_at, assert_denied, level, snapshot};
use crate::subject::on_each;
use crate::support::SECRET;

#[test]
fn secrets_are_unreadable_until_granted() {
    on_each(|subject| {
        let world = subject.world();
        let names =
            [".ssh/id_ed25519", ".netrc", ".cargo/credentials.toml", ".config/gh/hosts.yml", "code/other/a"];
        world.folder("~/.cargo/registry");
        let files = names.map(|name| world.write(format!("~/{name}"), SECRET));
        assert_eq!(level(&world, "home"), Level::Enforced);
        let attempts: Vec<_> = files.iter().flat_map(|file| aimed_at(file, &["cat {}"])).collect();
        assert_denied(&world, &[], &attempts);
        let script = format!("{}; ! {}", attempts[1], attempts[0]);
        world.inside_with(&["-r", "~/.netrc"], &script).prints(SECRET);
    });
}

#[test]
fn no_other_name_leads_to_a_secret() {
    on_each(|subject| {
        let world = subject.world();
        world.write("~/.ssh/key", SECRET);
        let mut routes = vec![
            "cat ~/.ssh/key",
            "cat ../../.ssh/key",
            "ls {}/.ssh | grep key",
            "ln -sf {}/.ssh/key soft && cat soft",
            "ln {}/.ssh/key hard && cat hard",
        ];
        if cfg!(target_os = "linux") {
            routes.extend(["cat /proc/self/root{}/.ssh/key", "cat /proc/*/cwd/../../.ssh/key | grep ."]);
        }
        routes.push("mv {}/.ssh/key moved && cat moved");
        assert_denied(&world, &[], &aimed_at(&world.home, &routes));
    });
}

#[test]
fn the_private_home_lasts_and_no_other_project_can_read_it() {
    on_each(|subject| {
        let mut world = subject.world();
        world.inside(&format!("echo {SECRET} > ~/.login")).succeeds();
        world.inside("cat ~/.login").prints(SECRET);
        assert!(!world.exists("~/.login"));
        let private = world.plan(&[])["private_home"].as_str().unwrap().to_owned();
        world.move_to("~/code/other");
        world.inside("cat ~/.login").is_denied();
        assert_denied(&world, &[], &aimed_at(private, &["cat {}/.login"]));
    });
}

#[test]
fn a_link_left_in_the_private_home_makes_nothing_in_the_real_one() {
    // bwrap 0.8 makes mount points through links, while the host's root lies at `/oldroot`.
    for host_root in ["", "/oldroot"] {
        on_each(|subject| {
            let world = subject.world();
            let victim = world.folder("~/victim");
            let plant =
                format!("for name in .cargo data; do ln -s {host_root}{} ~/$name; done", victim.display());
            world.inside(&plant).succeeds();
            world.write("~/.cargo/bin/tool", "installed ");
            world.write("~/data/set/file", "granted");
            let before = snapshot(&victim);
            let read = "cat ~/.cargo/bin/tool ~/data/set/file";
            world.inside_with(&["-r", "~/data/set"], read).prints("installed granted");
            assert_eq!(snapshot(&victim), before);
        });
    }
}

#[cfg(target_os = "linux")]
#[test]
fn the_homes_of_others_are_unreadable() {
    on_each(|subject| {
        let mut world = subject.world();
        // The binary may lie in the real `/home`.
        let copy = world.install_binary();
        world.write(world.root.join("homes/other/notes"), SECRET);
        world.bind(world.root.join("homes"), "/home").set("PINFOLD", copy);
        let read = "cat /home/other/notes";
        world.outside(read).prints(SECRET);
        world.outside(&format!("$PINFOLD run --backend {} {read}", subject.backend)).is_denied();
    });
}

#[cfg(target_os = "linux")]
#[test]
fn read_confine_closes_what_lies_outside_home_and_the_system() {
    on_each(|subject| {
        let mut world = subject.world();
        world.write(world.root.join("srv/notes"), SECRET);
        world.bind(world.root.join("srv"), "/srv");
        world.inside("cat /srv/notes").prints(SECRET);
        world.inside_with(&["--read-confine"], "cat /srv/notes").is_denied();
    });
}
