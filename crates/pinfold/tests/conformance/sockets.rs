//! `sockets`: no unix socket of the host can be reached unless it is granted, and the command's own work.

use std::os::unix::net::{UnixDatagram, UnixListener};

use crate::kit::{Level, READ_GRANT, aimed_at, assert_all_succeed, assert_denied, level, places};
use crate::subject::on_each;

#[test]
fn a_socket_of_the_host_gets_nothing() {
    on_each(|subject| {
        let mut world = subject.world();
        world.install_probe();
        let is_enforced = level(&world, "sockets") == Level::Enforced;
        if !is_enforced {
            world.inside("true").succeeds().says("sockets");
        }
        let (mut sockets, mut attempts) = (Vec::new(), Vec::new());
        for place in places(&mut world) {
            // Mounts hide a socket whatever else is lacking.
            if is_enforced || !place.is_readable && !subject.shares_host() {
                let stream = UnixListener::bind(place.real.join("stream")).unwrap();
                sockets.push((stream, UnixDatagram::bind(place.real.join("datagrams")).unwrap()));
                let by_link = "ln -sf {}/stream link && ./probe connect link";
                let mut routes = vec!["./probe connect {}/stream", "./probe send {}/datagrams", by_link];
                routes.extend(cfg!(target_os = "linux").then_some("./probe send-by-pair {}/datagrams"));
                attempts.extend(aimed_at(&place.seen, &routes));
            }
        }
        assert_denied(&world, READ_GRANT, &attempts);
    });
}

#[cfg(target_os = "linux")]
#[test]
fn an_abstract_socket_of_the_host_gets_nothing() {
    use crate::support::probe::address;
    on_each(|subject| {
        let world = subject.world();
        world.install_probe();
        if level(&world, "sockets") != Level::Enforced && subject.abi < 6 {
            world.inside("true").succeeds().says("sockets");
            return;
        }
        let name = format!("@{}", world.root.display());
        let _stream = UnixListener::bind_addr(&address(&name).unwrap()).unwrap();
        let _datagrams = UnixDatagram::bind_addr(&address(&name).unwrap()).unwrap();
        assert_denied(&world, &[], &aimed_at(name, &["./probe connect {}", "./probe send {}"]));
    });
}

#[test]
fn a_socket_that_is_granted_or_in_the_project_can_be_reached() {
    on_each(|subject| {
        let world = subject.world();
        world.install_probe();
        let paths =
            [world.folder("~/run").join("one"), world.folder("~/open").join("two"), world.path("three")];
        let _listeners = paths.each_ref().map(|path| UnixListener::bind(path).unwrap());
        let mut run = world.session(&["-w", "~/run/one", "-w", "~/open"]);
        assert_all_succeed(&mut run, &paths.map(|path| aimed_at(path, &["./probe connect {}"])).concat());
        run.end().succeeds();
    });
}

#[test]
fn the_commands_own_sockets_work() {
    on_each(|subject| {
        let world = subject.world();
        world.install_probe();
        let in_no_folder = cfg!(target_os = "linux").then(|| format!("@{}", world.root.display()));
        let names = ["own".to_owned(), "${TMPDIR:-/tmp}/own".to_owned()].into_iter().chain(in_no_folder);
        let mut run = world.session(&[]);
        assert_all_succeed(
            &mut run,
            &names
                .map(|at| format!("./probe connect-own {at}"))
                .chain(["./probe pair".into()])
                .collect::<Vec<_>>(),
        );
        run.end().succeeds();
    });
}
