//! The service under test.

use std::fmt::Display;
use std::net::{SocketAddr, TcpListener};
use std::sync::mpsc::{Receiver, channel};

use pinfold_policy::Refusal;
use pinfold_policy::network::{Mode, Network};
use pinfold_proxy::{Admission, Door, Limits, Service, Settings, Upstream};

use super::{PATIENCE, Peer, Server};

pub fn get(host: impl Display) -> String {
    format!("GET http://{host}/ HTTP/1.1\r\nHost: {host}\r\n\r\n")
}

pub fn connect(host: impl Display) -> String {
    format!("CONNECT {host} HTTP/1.1\r\nHost: {host}\r\n\r\n")
}

/// Its time limits outlast a test's patience, so that none of them can end a stall unnoticed.
pub fn allowing(hosts: &[&dyn Display]) -> Settings {
    let mut network = Network::default();
    network.mode = Mode::Allowlist;
    network.hosts = hosts.iter().map(|host| host.to_string().parse().unwrap()).collect();
    Settings {
        network,
        upstream: Upstream::default(),
        admission: Admission::Anyone,
        limits: Limits { connections: 64, request_head: PATIENCE * 2, dial: PATIENCE * 2 },
        on_refusal: Box::new(|_, _| {}),
        plain_servers: Vec::new(),
        on_use: Box::new(|_, _, _| {}),
    }
}

pub struct Proxy {
    pub address: SocketAddr,
    pub service: Service,
    refusals: Receiver<Refusal>,
}

impl Proxy {
    pub fn start(settings: Settings) -> Self {
        Self::at(TcpListener::bind("127.0.0.1:0").unwrap(), Door::Proxy, settings)
    }

    pub fn at(listener: TcpListener, door: Door, mut settings: Settings) -> Self {
        let (address, (sender, refusals)) = (listener.local_addr().unwrap(), channel());
        let given = settings.on_refusal;
        settings.on_refusal = Box::new(move |refusal, client| {
            drop(sender.send(refusal.clone()));
            given(refusal, client);
        });
        Self { address, service: Service::start(vec![(listener, door)], settings).unwrap(), refusals }
    }

    /// Those since the last call.
    pub fn refusals(&self) -> Vec<Refusal> {
        self.refusals.try_iter().collect()
    }

    pub fn ask(&self, request: impl AsRef<[u8]>) -> Peer {
        let client = Peer::to(self.address);
        client.send(request);
        client
    }

    /// The client's end and the server's.
    pub fn tunnel(&self, server: &Server) -> (Peer, Peer) {
        let mut client = self.ask(connect(server));
        assert_eq!(client.head().status(), 200);
        (client, server.accept())
    }

    #[track_caller]
    pub fn assert_serves(&self, server: &Server) {
        let mut client = self.ask(get(server));
        assert_eq!(server.answer().0.line, "GET / HTTP/1.1");
        assert_eq!(client.reply(), (200, "hello".into()));
    }
}
