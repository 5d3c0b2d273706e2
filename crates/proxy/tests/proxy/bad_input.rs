//! Requests that are malformed, oversized, slow or too many.

use std::time::Duration;

use crate::support::{Proxy, Server, allowing, connect, get};

const TLS_HELLO: &[u8] = b"\x16\x03\x01\x02\x00\x01\x00\x01\xfc\x03\x03";

/// The client stays connected, and another is served meanwhile.
#[track_caller]
fn assert_turned_away(proxy: &Proxy, server: &Server, request: &[u8], status: u16) -> String {
    let mut client = proxy.ask(request);
    let (given, text) = client.reply();
    assert_eq!((given, client.rest()), (status, vec![]), "{:.80}", String::from_utf8_lossy(request));
    server.assert_unvisited();
    proxy.assert_serves(server);
    text
}

#[test]
fn what_is_not_http_is_refused_without_waiting_for_more() {
    let server = Server::new();
    let proxy = Proxy::start(allowing(&[&server]));
    let socks = b"\x05\x01\x00";
    for garbage in [TLS_HELLO, socks, b"\xff\xfe\0\0", b"SSH-2.0-OpenSSH\r\n", b"GET / HTTP/9.9\r\n\r\n"] {
        assert_turned_away(&proxy, &server, garbage, 400);
    }
}

#[test]
fn a_malformed_target_is_refused_with_its_cause() {
    let server = Server::new();
    let (proxy, port) = (Proxy::start(allowing(&[&server])), server.address().port());
    for (start, cause) in [
        ("GET /".into(), "this is a proxy"),
        (format!("CONNECT http://{server}/"), "this is a proxy"),
        (format!("GET https://{server}/"), "have the client use CONNECT"),
        ("CONNECT refused.test".into(), "a port is a number"),
        (format!("CONNECT 127.0.0.1:{}", u32::from(port) + 65536), "a port is a number"),
        (format!("CONNECT 127.1:{port}"), "four decimal numbers"),
        (format!("GET http://0x7f000001:{port}/"), "four decimal numbers"),
        (format!("CONNECT me@{server}"), "only letters"),
        ("CONNECT a..test:443".into(), "two in a row"),
    ] {
        let text = assert_turned_away(&proxy, &server, format!("{start} HTTP/1.1\r\n\r\n").as_bytes(), 400);
        assert!(text.starts_with("pinfold: ") && text.contains(cause), "{start}: {text}");
    }
}

#[test]
fn a_request_whose_end_is_unclear_is_refused() {
    let server = Server::new();
    let proxy = Proxy::start(allowing(&[&server]));
    for headers in [
        "Content-Length: 1\r\nContent-Length: 2",
        "Content-Length: +1",
        "Content-Length : 1",
        "X: a\r\n Content-Length: 1",
        "X: a\rContent-Length: 1",
        "Transfer-Encoding: chunked, identity",
        "Transfer-Encoding: identity, chunked",
        "Transfer-Encoding: identity\r\nTransfer-Encoding: chunked",
    ] {
        let request = format!("POST http://{server}/ HTTP/1.1\r\n{headers}\r\n\r\n0\r\n\r\n");
        assert_turned_away(&proxy, &server, request.as_bytes(), 400);
    }
}

#[test]
fn a_head_has_at_most_32_kib_and_256_headers() {
    let server = Server::new();
    let proxy = Proxy::start(allowing(&[&server]));
    let with = |headers: String| format!("GET http://{server}/ HTTP/1.1\r\n{headers}\r\n");
    let of_size = |size: usize| with(format!("X: {}\r\n", "a".repeat(size - with("X: \r\n".into()).len())));
    let of_count = |count| with("X: a\r\n".repeat(count));
    for request in [of_size(32 << 10), of_count(256)] {
        let mut client = proxy.ask(request);
        server.answer();
        assert_eq!(client.reply().0, 200);
    }
    for request in [of_size((32 << 10) + 1), of_size(1 << 20), of_count(257)] {
        assert_turned_away(&proxy, &server, request.as_bytes(), 431);
    }
}

#[test]
fn an_unfinished_request_keeps_no_other_waiting() {
    let server = Server::new();
    let proxy = Proxy::start(allowing(&[&server]));
    let request = get(&server);
    let (start, end) = request.split_at(20);
    let (_silent, mut slow) = (proxy.ask(""), proxy.ask(start));
    proxy.assert_serves(&server);
    slow.send(end);
    server.answer();
    assert_eq!(slow.reply().0, 200);
}

#[test]
fn the_time_limit_ends_a_slow_head_and_an_idle_connection_but_no_tunnel_or_slow_reply() {
    let server = Server::new();
    let mut settings = allowing(&[&server]);
    settings.limits.request_head = Duration::from_millis(700);
    let proxy = Proxy::start(settings);
    let (mut client, mut far) = proxy.tunnel(&server);
    let (mut waiting, slow_server) = (proxy.ask(get(&server)), server.accept());
    let [mut idle, mut resumed] = ["", "GET http"].map(|more| {
        let mut client = proxy.ask(get(&server) + more);
        server.answer();
        assert_eq!(client.reply().0, 200);
        client
    });
    for slow in [&mut proxy.ask(""), &mut proxy.ask("CONNECT "), &mut resumed] {
        assert_eq!(slow.reply(), (408, "pinfold: no whole request came within 700ms\n".into()));
    }
    assert_eq!(idle.rest(), b"");
    client.assert_joined_to(&mut far);
    slow_server.send("HTTP/1.1 204 No Content\r\n\r\n");
    assert_eq!(waiting.reply().0, 204);
}

#[test]
fn a_connection_over_the_limit_is_told_so_until_another_closes() {
    let server = Server::new();
    let mut settings = allowing(&[&server]);
    settings.limits.connections = 2;
    let proxy = Proxy::start(settings);
    let ((mut client, mut far), other) = (proxy.tunnel(&server), proxy.tunnel(&server));
    let told = "pinfold: the run has 2 connections open; close some\n";
    assert_eq!(proxy.ask(connect(&server)).reply(), (503, told.into()));
    server.assert_unvisited();
    client.assert_joined_to(&mut far);

    drop(other);
    // Nothing tells when the proxy has seen the other close.
    let mut statuses = (0..1000).map(|_| proxy.ask(connect(&server)).head().status());
    assert_eq!(statuses.find(|status| *status != 503), Some(200));
}
