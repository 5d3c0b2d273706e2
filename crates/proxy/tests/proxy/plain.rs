//! Plain HTTP to an allowed server.

use std::thread;

use crate::support::{Proxy, Server, allowing, get, pattern};

const UPGRADE: &str = "Connection: keep-alive, Upgrade\r\nUpgrade: websocket\r\n";
const SWITCH: &str = "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n";

fn start() -> (Server, Proxy) {
    let server = Server::new();
    let proxy = Proxy::start(allowing(&[&server]));
    (server, proxy)
}

#[test]
fn the_path_and_the_query_arrive_as_they_were_written() {
    let (server, proxy) = start();
    for path in ["/a/../%2f%0d%0a?b=%20&c", "//refused.test/a", "/@refused.test", "/?"] {
        let mut client = proxy.ask(format!("GET http://{server}{path} HTTP/1.1\r\n\r\n"));
        assert_eq!(server.answer().0.line, format!("GET {path} HTTP/1.1"));
        assert_eq!(client.reply(), (200, "hello".into()));
    }
}

#[test]
fn headers_for_one_hop_stop_at_the_proxy_and_the_others_keep_their_spelling() {
    let (server, proxy) = start();
    let headers = "Connection: X-Hop, keep-alive\r\nX-Hop: 1\r\nKeep-Alive: timeout=5\r\nTE: trailers\r\n\
                   Proxy-Connection: keep-alive\r\nProxy-Authorization: Basic DUMMY\r\nProxy-Authenticate: Basic\r\n\
                   X-kePT: 1\r\nX-kePT: 2\r\n";
    let mut client = proxy.ask(format!("GET http://{server}/ HTTP/1.1\r\n{headers}\r\n"));
    let mut far = server.accept();
    let mut arrived = far.head().headers;
    arrived.retain(|header| !header.eq_ignore_ascii_case("connection: close"));
    assert_eq!(arrived, ["X-kePT: 1", "X-kePT: 2", &format!("host: {server}")]);
    far.send(format!("HTTP/1.1 204 No Content\r\n{headers}\r\n"));
    assert_eq!(client.head().headers, ["X-kePT: 1", "X-kePT: 2"]);
}

#[test]
fn a_body_stays_a_body_however_it_is_framed() {
    let ((server, proxy), refused) = (start(), Server::new());
    let inner = get(&refused);
    let (length, chunks) = (inner.len(), format!("{:x}\r\n{inner}\r\n0\r\n\r\n", inner.len()));
    for framed in [
        format!("Content-Length: {length}\r\nConnection: Content-Length\r\n\r\n{inner}"),
        format!("Content-Length: {length}\r\nContent-Length: {length}\r\n\r\n{inner}"),
        format!("Transfer-Encoding: chunked\r\nConnection: Transfer-Encoding\r\n\r\n{chunks}"),
        format!("Content-Length: 3\r\nTransfer-Encoding: chunked\r\n\r\n{chunks}"),
        format!("Transfer-Encoding: chunked\r\nContent-Length: 3\r\n\r\n{chunks}"),
    ] {
        let mut client = proxy.ask(format!("GET http://{server}/ HTTP/1.1\r\n{framed}"));
        assert_eq!(server.answer().1, inner.as_bytes(), "{framed}");
        assert_eq!(client.reply().0, 200);
    }
    refused.assert_unvisited();
}

#[test]
fn chunks_are_passed_on_as_they_come_in_both_directions() {
    let (server, proxy) = start();
    let mut client =
        proxy.ask(format!("POST http://{server}/ HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n"));
    client.send("3;note=1\r\none\r\n");
    let mut far = server.accept();
    let head = far.head();
    assert_eq!(far.chunk().unwrap(), b"one");
    client.send("3\r\ntwo\r\n0\r\n\r\n");
    assert_eq!(far.body(&head), b"two");

    far.send("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nthree\r\n");
    let head = client.head();
    assert_eq!(client.chunk().unwrap(), b"three");
    far.send("4\r\nfour\r\n0\r\n\r\n");
    assert_eq!(client.body(&head), b"four");
}

#[test]
fn a_reply_that_is_cut_short_does_not_look_whole() {
    let (server, proxy) = start();
    let (mut client, mut far) = (proxy.ask(get(&server)), server.accept());
    far.head();
    far.send("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n3\r\none\r\n");
    client.head();
    assert_eq!(client.chunk().unwrap(), b"one");
    drop(far);
    assert_eq!(client.rest(), b"");
}

#[test]
fn an_old_client_and_an_old_server_each_get_a_framing_that_they_know() {
    let (server, proxy) = start();
    let (mut client, mut far) = (proxy.ask(get(&server)), server.accept());
    far.head();
    far.send("HTTP/1.0 200 OK\r\n\r\nhello");
    drop(far);
    assert_eq!(client.reply(), (200, "hello".into()));

    client.send(format!("GET http://{server}/ HTTP/1.0\r\n\r\n"));
    let mut far = server.accept();
    far.head();
    far.send("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nhello\r\n0\r\n\r\n");
    assert_eq!(client.head().values("transfer-encoding"), [""; 0]);
    assert_eq!(client.rest(), b"hello");
}

#[test]
fn the_reply_to_head_keeps_its_length() {
    let (server, proxy) = start();
    let mut client = proxy.ask(format!("HEAD http://{server}/ HTTP/1.1\r\nConnection: close\r\n\r\n"));
    server.answer();
    assert_eq!(client.head().values("content-length"), ["5"]);
    assert_eq!(client.rest(), b"");
}

#[test]
fn a_client_that_waits_for_leave_to_send_its_body_gets_it() {
    let (server, proxy) = start();
    let mut client = proxy
        .ask(format!("PUT http://{server}/ HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 4\r\n\r\n"));
    assert_eq!(client.head().status(), 100);
    client.send("body");
    assert_eq!(server.answer().1, b"body");
    assert_eq!(client.reply().0, 200);
}

#[test]
fn a_client_that_half_closes_still_gets_its_reply() {
    let (server, proxy) = start();
    let mut client = proxy.ask(get(&server));
    client.half_close();
    server.answer();
    assert_eq!(client.reply(), (200, "hello".into()));
}

#[test]
fn a_large_reply_waits_for_a_slow_reader_and_arrives_whole() {
    let ((server, proxy), bytes) = (start(), pattern(32 << 20));
    let (mut client, mut far) = (proxy.ask(get(&server)), server.accept());
    far.head();
    far.send(format!("HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n", bytes.len()));
    let sent = far.send_until_full(&bytes);
    assert!(sent < bytes.len(), "the proxy holds it all");
    proxy.assert_serves(&server);
    thread::scope(|scope| {
        scope.spawn(|| far.send(&bytes[sent..]));
        let head = client.head();
        assert!(client.body(&head) == bytes);
    });
}

#[test]
fn a_websocket_carries_bytes_both_ways_from_the_first() {
    let (server, proxy) = start();
    let mut client = proxy.ask(format!("GET http://{server}/ HTTP/1.1\r\n{UPGRADE}\r\nearly"));
    let mut far = server.accept();
    let request = far.head();
    far.send(format!("{SWITCH}greeting"));
    let reply = client.head();
    assert_eq!(reply.status(), 101);
    for head in [request, reply] {
        assert_eq!([head.values("connection"), head.values("upgrade")], [["Upgrade"], ["websocket"]]);
    }
    assert_eq!((far.take(5), client.take(8)), (b"early".into(), b"greeting".into()));
    client.assert_joined_to(&mut far);
}

#[test]
fn after_an_upgrade_that_is_declined_requests_are_still_judged() {
    let ((server, proxy), refused) = (start(), Server::new());
    let mut client = proxy.ask(format!("GET http://{server}/ HTTP/1.1\r\n{UPGRADE}\r\n{}", get(&refused)));
    server.answer();
    assert_eq!([client.reply().0, client.reply().0], [200, 403]);
    refused.assert_unvisited();
}

#[test]
fn a_reply_that_is_not_http_or_switches_unasked_is_blamed_on_the_server() {
    let (server, proxy) = start();
    let oversized = format!("HTTP/1.1 200 OK\r\nX: {}\r\n\r\n", "a".repeat(64 << 10));
    for reply in ["SSH-2.0-\x1b[2J\r\n", &oversized, SWITCH] {
        let (mut client, mut far) = (proxy.ask(get(&server)), server.accept());
        far.head();
        far.send(reply);
        let (status, text) = client.reply();
        assert_eq!(status, 502, "{reply:.20}");
        assert!(text.starts_with(&format!("pinfold: {server} ")) && !text.contains('\x1b'), "{text}");
    }
}
