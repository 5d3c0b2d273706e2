//! `network`: the chosen mode holds. `own_network.rs` has what needs a network of the test's own.

use std::io::ErrorKind;
use std::net::TcpListener;

use crate::kit::{Level, assert_all_fail, level};
use crate::subject::on_each;

#[test]
fn an_open_network_reaches_the_hosts_loopback() {
    on_each(|subject| {
        let world = subject.world();
        world.install_probe();
        assert_eq!(level(&world, "network"), Level::Enforced);
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        world.inside(&format!("./probe connect-tcp {}", server.local_addr().unwrap())).succeeds();
        server.accept().unwrap();
    });
}

#[test]
fn with_the_network_off_only_an_allowed_port_is_reached() {
    on_each(|subject| {
        let world = subject.world();
        world.install_probe();
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        let (port, address) = (server.local_addr().unwrap().port().to_string(), server.local_addr().unwrap());
        let connect = format!("./probe connect-tcp {address}");
        let mut run = world.session(&["--net", "off"]);
        assert_all_fail(&mut run, &[&connect]);
        run.end().succeeds();
        server.set_nonblocking(true).unwrap();
        assert_eq!(server.accept().unwrap_err().kind(), ErrorKind::WouldBlock);

        // The command has ended by the time that the connection is passed on.
        let allowed = world.inside_with(&["--net", "off", "--allow-port", &port], &connect);
        if subject.has_passages() {
            allowed.succeeds();
            server.accept().unwrap();
        } else {
            allowed.is_refused("--net off with no ports");
        }
    });
}
