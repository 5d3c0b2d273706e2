//! `network`: the chosen mode holds.

use std::net::TcpListener;

use crate::kit::{Level, level};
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
