//! The end of a run. Nothing is passed on after `finish`, so what a server reads had left by then.

use std::net::TcpListener;
use std::thread;

use pinfold_proxy::Door;

use crate::support::{Peer, Proxy, Server, allowing, connect, get, pattern};

#[test]
fn the_last_bytes_in_a_tunnel_reach_a_server_that_is_behind() {
    let (server, bytes) = (Server::new(), pattern(32 << 20));
    let proxy = Proxy::start(allowing(&[&server]));
    let (client, mut far) = proxy.tunnel(&server);
    let sent = client.send_until_full(&bytes);
    drop(client);
    thread::scope(|scope| {
        scope.spawn(|| proxy.service.finish().unwrap());
        assert!(far.rest() == bytes[..sent]);
    });
}

/// The client has come, sent and gone before the proxy starts.
fn finish_after(request: String, server: &Server) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    Peer::to(listener.local_addr().unwrap()).send(request);
    Proxy::at(listener, Door::Proxy, allowing(&[server])).service.finish().unwrap();
}

#[test]
fn a_request_sent_just_before_the_end_arrives() {
    let server = Server::new();
    let request = format!("POST http://{server}/ HTTP/1.1\r\nContent-Length: 4\r\n\r\nlast");
    thread::scope(|scope| {
        scope.spawn(|| finish_after(request, &server));
        assert_eq!(server.answer().1, b"last");
    });
}

#[test]
fn a_tunnel_asked_for_just_before_the_end_delivers_its_bytes() {
    let server = Server::new();
    finish_after(connect(&server) + "last", &server);
    assert_eq!(server.accept().rest(), b"last");
}

#[test]
fn a_server_that_never_answers_does_not_keep_the_run_from_ending() {
    let server = Server::new();
    let proxy = Proxy::start(allowing(&[&server]));
    let (client, mut far) = (proxy.ask(get(&server)), server.accept());
    far.head();
    drop(client);
    let finishing = thread::spawn(|| proxy.service.finish());
    assert_eq!(far.rest(), b"");
    finishing.join().unwrap().unwrap();
}
