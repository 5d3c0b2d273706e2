//! The relays for ports. With one network for both sides, 127.0.0.1 is the door's and ::1 the server's.

use std::io::{self, ErrorKind, Read};
use std::net::{Ipv6Addr, TcpListener, TcpStream};
use std::sync::Arc;

use pinfold_proxy::Door;
use rustix::net::{AddressFamily, SocketType, socket};

use crate::support::{Peer, Proxy, Server, allowing};

fn on_one_port() -> (TcpListener, Server) {
    let pair = |_| {
        let door = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = TcpListener::bind((Ipv6Addr::LOCALHOST, door.local_addr().unwrap().port())).ok()?;
        Some((door, Server::on(server)))
    };
    (0..20).find_map(pair).expect("these tests need ::1 on loopback")
}

fn to_host(door: TcpListener, server: &Server) -> Proxy {
    let mut settings = allowing(&[]);
    settings.network.host_servers = vec![server.address()];
    Proxy::at(door, Door::ToHost, settings)
}

fn to_run(door: TcpListener, _: &Server) -> Proxy {
    let inside = Arc::new(|address: std::net::IpAddr| {
        if address.is_ipv4() {
            return Err(ErrorKind::AddrNotAvailable.into());
        }
        let socket = socket(AddressFamily::INET6, SocketType::STREAM, None)?;
        rustix::io::ioctl_fionbio(&socket, true)?;
        io::Result::Ok(socket)
    });
    Proxy::at(door, Door::ToRun(inside), allowing(&[]))
}

/// The reset can come before `connect` has returned.
#[track_caller]
fn assert_resets(relay: &Proxy) {
    let read = TcpStream::connect(relay.address).and_then(|client| Peer::new(client).stream().read(&mut [0]));
    assert_eq!(read.map_err(|error| error.kind()), Err(ErrorKind::ConnectionReset));
}

#[test]
fn a_port_is_relayed_unread_to_whichever_loopback_address_listens() {
    for start in [to_host, to_run] {
        let (door, server) = on_one_port();
        let relay = start(door, &server);
        let (mut client, mut far) = (relay.ask(""), server.accept());
        far.assert_joined_to(&mut client);
        client.half_close();
        assert_eq!(far.rest(), b"");
        far.send("answer");
        drop(far);
        assert_eq!(client.rest(), b"answer");
    }
}

#[test]
fn a_client_is_reset_when_nothing_listens() {
    for start in [to_host, to_run] {
        let (door, server) = on_one_port();
        let relay = start(door, &server);
        relay.ask("").assert_joined_to(&mut server.accept());
        drop(server);
        assert_resets(&relay);
    }
}

#[test]
fn a_server_of_the_host_is_reached_only_if_it_is_listed() {
    let (door, server) = on_one_port();
    let unlisted = Proxy::at(door.try_clone().unwrap(), Door::ToHost, allowing(&[]));
    assert_resets(&unlisted);
    unlisted.service.finish().unwrap();
    server.assert_unvisited();
    let listed = to_host(door, &server);
    listed.ask("").assert_joined_to(&mut server.accept());
}

#[test]
fn bytes_sent_to_the_host_just_before_the_end_arrive() {
    let (door, server) = on_one_port();
    Peer::to(door.local_addr().unwrap()).send("last");
    to_host(door, &server).service.finish().unwrap();
    assert_eq!(server.accept().rest(), b"last");
}
