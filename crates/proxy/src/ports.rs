//! Carries a connection from one side's loopback to the same port on the other's.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::os::fd::OwnedFd;
use std::sync::Arc;

use pinfold_policy::network::{LOOPBACK, Network};
use tokio::net::{TcpSocket, TcpStream};

use crate::relay::{Undelivered, relay};

/// Makes a TCP socket that does not block, for this kind of address, in the run's own network. It may block.
pub type SocketInside = Arc<dyn Fn(IpAddr) -> io::Result<OwnedFd> + Send + Sync>;

/// `localhost` means either address, and a server may listen on only one. The client's own choice comes first.
fn either(asked: SocketAddr) -> impl Iterator<Item = SocketAddr> {
    let other =
        LOOPBACK.into_iter().filter(move |other| *other != asked.ip() && LOOPBACK.contains(&asked.ip()));
    [asked.ip()].into_iter().chain(other).map(move |address| SocketAddr::new(address, asked.port()))
}

pub async fn to_host(client: TcpStream, network: &Network, undelivered: Undelivered) -> io::Result<()> {
    for address in either(client.local_addr()?).filter(|address| network.host_servers.contains(address)) {
        if let Ok(server) = TcpStream::connect(address).await {
            relay(client, server, undelivered).await;
            return Ok(());
        }
    }
    reset(client)
}

pub async fn to_run(
    client: TcpStream,
    socket_inside: &SocketInside,
    undelivered: Undelivered,
) -> io::Result<()> {
    for address in either(client.local_addr()?) {
        let make = socket_inside.clone();
        let Ok(socket) = tokio::task::spawn_blocking(move || make(address.ip())).await? else { continue };
        if let Ok(server) = TcpSocket::from_std_stream(socket.into()).connect(address).await {
            relay(server, client, undelivered).await;
            return Ok(());
        }
    }
    reset(client)
}

/// Nothing listens, and it is too late to refuse. A reset is the nearest to that.
fn reset(client: TcpStream) -> io::Result<()> {
    client.set_zero_linger()
}
