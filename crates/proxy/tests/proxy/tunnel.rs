//! CONNECT to an allowed server.

use std::io::{ErrorKind, Write};
use std::thread;

use crate::support::{Proxy, Server, allowing, pattern};

#[test]
fn bytes_sent_before_the_tunnel_opens_arrive_first() {
    let server = Server::new();
    let proxy = Proxy::start(allowing(&[&server]));
    // More than the proxy reads with the head, and with a start that HTTP would skip.
    let early = [b"\r\n", &*pattern(50_000)].concat();
    for ending in ["HTTP/1.1", "HTTP/1.0", "HTTP/1.1\r\nConnection: close", "HTTP/1.1\r\nContent-Length: 0"] {
        let mut client =
            proxy.ask([format!("CONNECT {server} {ending}\r\n\r\n").as_bytes(), &early].concat());
        let mut far = server.accept();
        assert!(far.take(early.len()) == early, "{ending}");
        assert_eq!(client.head().status(), 200);
        client.assert_joined_to(&mut far);
    }
}

#[test]
fn either_side_can_half_close_and_go_on_reading() {
    let server = Server::new();
    let proxy = Proxy::start(allowing(&[&server]));
    let (one, other) = (proxy.tunnel(&server), proxy.tunnel(&server));
    for (mut first, mut second) in [one, (other.1, other.0)] {
        first.send("question");
        first.half_close();
        assert_eq!(second.rest(), b"question");
        second.send("answer");
        drop(second);
        assert_eq!(first.rest(), b"answer");
    }
}

#[test]
fn a_large_transfer_waits_for_a_slow_reader_and_arrives_whole() {
    let (server, bytes) = (Server::new(), pattern(32 << 20));
    let proxy = Proxy::start(allowing(&[&server]));
    let (one, other) = (proxy.tunnel(&server), proxy.tunnel(&server));
    for (writer, mut reader) in [one, (other.1, other.0)] {
        let sent = writer.send_until_full(&bytes);
        assert!(sent < bytes.len(), "the proxy holds it all");
        proxy.assert_serves(&server);
        let unsent = &bytes[sent..];
        thread::scope(|scope| {
            scope.spawn(move || writer.send(unsent));
            assert!(reader.rest() == bytes);
        });
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_servers_reset_reaches_the_client_after_all_that_the_proxy_had_taken() {
    use std::io::Read;

    use rustix::event::{PollFd, PollFlags, poll};
    use rustix::net::sockopt::set_socket_linger;

    let (server, bytes) = (Server::new(), pattern(300_000));
    let proxy = Proxy::start(allowing(&[&server]));
    let (client, far) = proxy.tunnel(&server);
    far.send(&bytes);
    // It closes only when the proxy has taken everything, which the client has not.
    socket2::SockRef::from(far.stream()).set_tcp_notsent_lowat(1).unwrap();
    poll(&mut [PollFd::new(far.stream(), PollFlags::OUT)], None).unwrap();
    set_socket_linger(far.stream(), Some(std::time::Duration::ZERO)).unwrap();
    drop(far);
    proxy.assert_serves(&server);
    let mut arrived = Vec::new();
    let ended = client.stream().read_to_end(&mut arrived).map_err(|error| error.kind());
    assert_eq!((ended, arrived.len()), (Err(ErrorKind::ConnectionReset), bytes.len()));
}

#[test]
fn a_writer_is_not_left_waiting_for_a_peer_that_has_gone() {
    let (server, bytes) = (Server::new(), pattern(32 << 20));
    let proxy = Proxy::start(allowing(&[&server]));
    let (one, other) = (proxy.tunnel(&server), proxy.tunnel(&server));
    for (gone, mut left) in [one, (other.1, other.0)] {
        gone.send_until_full(&bytes);
        left.send_until_full(&bytes);
        drop(gone);
        // As an echo does, it reads again only once its write has ended.
        let written = left.stream().write_all(&bytes).map_err(|error| error.kind());
        assert_ne!(written, Err(ErrorKind::WouldBlock));
        assert!(bytes.starts_with(&left.rest_or_reset()));
    }
}
