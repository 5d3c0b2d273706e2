//! Passages into a network namespace. A socket stays in the network in which it was made, so init makes them, and
//! the supervisor uses them from outside.
//!
//! The supervisor binds them too: it owns the user namespace, and so may take a port below 1024 there.

use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener};
use std::os::fd::{AsFd, OwnedFd};
use std::sync::{Arc, Mutex, PoisonError};

use pinfold_policy::network::LOOPBACK;
use pinfold_proxy::{Door, SocketInside};
use rustix::net::{self, AddressFamily, SocketFlags, SocketType};

use super::channel::Channel;
use crate::passages::{BACKLOG, Passages, cannot_listen, has_own_network, listen};
use crate::{Error, Launch};

pub fn has_passages(launch: &Launch<'_>) -> bool {
    let is_published = launch.policy.backend.can_substitute() && !launch.policy.network.published.is_empty();
    is_published || doors_inside(launch).next().is_some()
}

pub fn doors_inside<'a>(launch: &Launch<'a>) -> impl Iterator<Item = (SocketAddr, Door)> + 'a {
    let has_own_network = has_own_network(launch.policy);
    let proxy =
        launch.plan.proxy.iter().map(|proxy| ((Ipv4Addr::LOCALHOST, proxy.address.port).into(), Door::Proxy));
    let network = &launch.policy.network;
    let to_host = network.host_servers.iter().map(|server| {
        let mut lent = network.lending.iter().flat_map(|lending| lending.hosts());
        (*server, lent.find(|to| to.on_loopback().contains(server)).cloned().map_or(Door::ToHost, Door::Lent))
    });
    proxy.chain(to_host).filter(move |_| has_own_network)
}

/// Init's answer to a request. It comes with no socket if none can be made.
pub fn supply(line: &Channel<(), IpAddr>, address: IpAddr) -> io::Result<()> {
    let family = if address.is_ipv4() { AddressFamily::INET } else { AddressFamily::INET6 };
    net::socket_with(family, SocketType::STREAM, SocketFlags::CLOEXEC | SocketFlags::NONBLOCK, None)
        .map_err(io::Error::from)
        .and_then(|socket| line.send_with(&(), socket.as_fd()))
        .or_else(|_| line.send(&()))
}

/// The command must not start before this returns, or it could take a door's port.
pub fn lay_passages(
    launch: &Launch<'_>,
    line: Channel<IpAddr, ()>,
    passages: &mut Passages,
) -> Result<(), Error> {
    let mut add = |address: SocketAddr, listener: io::Result<TcpListener>, door, purpose| match listener {
        Ok(listener) => {
            passages.doors.push((listener, door));
            Ok(())
        }
        Err(_) if address.is_ipv6() && TcpListener::bind((address.ip(), 0)).is_err() => Ok(()),
        Err(cause) => Err(cannot_listen(address, purpose)(cause)),
    };
    for (address, door) in doors_inside(launch) {
        // Init has failed, and says why on its own line.
        let Some(socket) = line.receive_with().transpose() else { return Ok(()) };
        add(address, socket.and_then(|((), socket)| listen_with(socket, address)), door, "inside the run")?;
    }
    let line = Mutex::new(line);
    let socket_inside: SocketInside = Arc::new(move |address| {
        let line = line.lock().unwrap_or_else(PoisonError::into_inner);
        line.send(&address)?;
        Ok(line.receive_with()?.ok_or(io::ErrorKind::NotConnected)?.1)
    });
    for &port in &launch.policy.network.published {
        for address in LOOPBACK.map(|address| SocketAddr::new(address, port)) {
            add(address, listen(address), Door::ToRun(socket_inside.clone()), "for --publish")?;
        }
    }
    let for_logins = launch.policy.network.login_ports.iter().map(|port| SocketAddr::new(LOOPBACK[0], *port));
    // Another run may have the port, and most runs log nobody in.
    let free = for_logins.filter_map(|address| listen(address).ok());
    passages.doors.extend(free.map(|listener| (listener, Door::ToRun(socket_inside.clone()))));
    Ok(())
}

fn listen_with(socket: OwnedFd, address: SocketAddr) -> io::Result<TcpListener> {
    net::bind(&socket, &address)?;
    net::listen(&socket, BACKLOG)?;
    Ok(socket.into())
}
