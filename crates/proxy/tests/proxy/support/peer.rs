//! One end of a connection. It reads HTTP by itself, so that it shares no mistake with the proxy.

use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpStream};

use super::PATIENCE;

pub struct Peer(BufReader<TcpStream>);

#[derive(Debug)]
pub struct Head {
    pub line: String,
    pub headers: Vec<String>,
}

impl Head {
    pub fn status(&self) -> u16 {
        self.line.split(' ').nth(1).unwrap().parse().unwrap()
    }

    pub fn values(&self, name: &str) -> Vec<&str> {
        let pairs = self.headers.iter().map(|header| header.split_once(':').unwrap());
        pairs.filter(|(given, _)| given.eq_ignore_ascii_case(name)).map(|(_, value)| value.trim()).collect()
    }
}

/// Its period is a prime, so a piece that is lost or repeated shows.
pub fn pattern(length: usize) -> Vec<u8> {
    let mut bytes = Vec::from_iter(0..251).repeat(length / 251 + 1);
    bytes.truncate(length);
    bytes
}

impl Peer {
    pub fn new(stream: TcpStream) -> Self {
        // macOS refuses these once the connection is reset, and then nothing can block.
        let _ = stream.set_read_timeout(Some(PATIENCE));
        let _ = stream.set_write_timeout(Some(PATIENCE));
        let _ = stream.set_nodelay(true);
        Self(BufReader::new(stream))
    }

    pub fn to(address: SocketAddr) -> Self {
        Self::new(TcpStream::connect(address).unwrap())
    }

    pub fn stream(&self) -> &TcpStream {
        self.0.get_ref()
    }

    pub fn send(&self, bytes: impl AsRef<[u8]>) {
        self.stream().write_all(bytes.as_ref()).unwrap();
    }

    /// Returns how much it took to fill every queue on the way.
    pub fn send_until_full(&self, bytes: &[u8]) -> usize {
        self.stream().set_write_timeout(Some(PATIENCE / 200)).unwrap();
        let mut sent = 0;
        while let Ok(more @ 1..) = self.stream().write(&bytes[sent..]) {
            sent += more;
        }
        self.stream().set_write_timeout(Some(PATIENCE)).unwrap();
        sent
    }

    pub fn half_close(&self) {
        self.stream().shutdown(Shutdown::Write).unwrap();
    }

    pub fn take(&mut self, length: usize) -> Vec<u8> {
        let mut bytes = vec![0; length];
        self.0.read_exact(&mut bytes).unwrap();
        bytes
    }

    pub fn rest(&mut self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.0.read_to_end(&mut bytes).unwrap();
        bytes
    }

    /// What comes before the connection is closed or reset.
    pub fn rest_or_reset(&mut self) -> Vec<u8> {
        let mut bytes = Vec::new();
        if let Err(error) = self.0.read_to_end(&mut bytes) {
            assert_eq!(error.kind(), ErrorKind::ConnectionReset);
        }
        bytes
    }

    fn line(&mut self) -> String {
        let mut line = String::new();
        self.0.read_line(&mut line).unwrap();
        line.strip_suffix("\r\n").expect("a whole line").into()
    }

    pub fn head(&mut self) -> Head {
        let line = self.line();
        Head {
            line,
            headers: std::iter::repeat_with(|| self.line()).take_while(|it| !it.is_empty()).collect(),
        }
    }

    pub fn body(&mut self, head: &Head) -> Vec<u8> {
        match (&*head.values("content-length"), &*head.values("transfer-encoding")) {
            ([], []) => Vec::new(),
            ([length], []) => self.take(length.parse().unwrap()),
            ([], ["chunked"]) => std::iter::from_fn(|| self.chunk()).collect::<Vec<_>>().concat(),
            _ => panic!("the body's end is unclear: {head:?}"),
        }
    }

    pub fn chunk(&mut self) -> Option<Vec<u8>> {
        let length = usize::from_str_radix(&self.line(), 16).unwrap();
        let chunk = self.take(length);
        assert_eq!(self.line(), "");
        (length > 0).then_some(chunk)
    }

    /// The status and the body.
    pub fn reply(&mut self) -> (u16, String) {
        let head = self.head();
        (head.status(), String::from_utf8(self.body(&head)).unwrap())
    }

    #[track_caller]
    pub fn assert_joined_to(&mut self, other: &mut Self) {
        self.send("ping");
        assert_eq!(other.take(4), b"ping");
        other.send("pong");
        assert_eq!(self.take(4), b"pong");
    }
}
