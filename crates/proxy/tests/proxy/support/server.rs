//! What the proxy connects to.

use std::fmt;
use std::io::ErrorKind;
use std::net::{SocketAddr, TcpListener};

use rustix::event::{PollFd, PollFlags, poll};

use super::{Head, PATIENCE, Peer};

pub struct Server(TcpListener);

impl Server {
    pub fn new() -> Self {
        Self::on(TcpListener::bind("127.0.0.1:0").unwrap())
    }

    pub fn on(listener: TcpListener) -> Self {
        listener.set_nonblocking(true).unwrap();
        Self(listener)
    }

    pub fn address(&self) -> SocketAddr {
        self.0.local_addr().unwrap()
    }

    /// An address that leads here, yet is not spelt as loopback, so that another proxy is asked for it.
    pub fn as_remote(&self) -> String {
        format!("0.0.0.0:{}", self.address().port())
    }

    pub fn accept(&self) -> Peer {
        poll(&mut [PollFd::new(&self.0, PollFlags::IN)], Some(&PATIENCE.try_into().unwrap())).unwrap();
        let (stream, _) = self.0.accept().expect("a connection");
        stream.set_nonblocking(false).unwrap();
        Peer::new(stream)
    }

    /// Answers one request with `hello`.
    pub fn answer(&self) -> (Head, Vec<u8>) {
        let mut peer = self.accept();
        let head = peer.head();
        let body = peer.body(&head);
        peer.send("HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhello");
        (head, body)
    }

    #[track_caller]
    pub fn assert_unvisited(&self) {
        assert_eq!(self.0.accept().map(drop).map_err(|error| error.kind()), Err(ErrorKind::WouldBlock));
    }
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.address().fmt(f)
    }
}

/// The near end of a connection: nothing listens there, and no other test can begin to.
pub struct ClosedPort {
    pub address: SocketAddr,
    _held: (Peer, Server),
}

impl ClosedPort {
    pub fn new() -> Self {
        let server = Server::new();
        let peer = Peer::to(server.address());
        Self { address: peer.stream().local_addr().unwrap(), _held: (peer, server) }
    }
}
