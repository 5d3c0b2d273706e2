//! The command's IP sockets, where it has no network of its own.
//!
//! Landlock knows ports and no addresses, so it refuses every bind and connect, and the supervisor makes those that
//! are allowed. It makes the sockets too, each tied to the loopback interface, so that no other machine reaches a
//! server inside.

use std::collections::VecDeque;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::os::fd::{AsFd, OwnedFd};
use std::sync::Arc;

use pinfold_policy::Refusal;
use pinfold_policy::network::{Bar, Destination, HostName};
use pinfold_proxy::Expected;
use rustix::fs;
use rustix::io::Errno;
use rustix::net::{self, AddressFamily, SocketFlags, SocketType};
use rustix::process::Pid;

use super::caller::{Caller, socket_flags};
use super::connect::in_good_time;
use super::{DONE, Outcome};
use crate::Launch;
use crate::linux::Setup;
use crate::linux::fault::Result;
use crate::linux::processes::take_descriptor;
use crate::linux::refusals::Sink;
use crate::linux::ruleset::FIRST_ABI_WITH_TCP;
use crate::linux::sockets;
use crate::passages::Passages;
use crate::sys::network::tie_to_loopback;

/// Of the sockets that are held, and of those that are known to be the run's. The oldest is forgotten first.
const MOST_REMEMBERED: usize = 256;

pub struct Loopback {
    init: Pid,
    proxy: Option<SocketAddr>,
    host_servers: Vec<SocketAddr>,
    expected: Expected,
    sink: Arc<Sink>,
    /// A bind to a link-local address unties an IPv6 socket, and before this ABI a race could get one past.
    has_ipv6: bool,
    /// Those that are neither bound nor connected yet, by inode, where none can be taken from the command.
    held: Option<VecDeque<(u64, OwnedFd)>>,
    own_listeners: VecDeque<u64>,
}

/// `None` for a `sockaddr` of another family. Its scope and its flow label are dropped.
pub fn ip_address(bytes: &[u8]) -> Option<rustix::io::Result<SocketAddr>> {
    let address = match i32::from(u16::from_ne_bytes(*bytes.first_chunk()?)) {
        libc::AF_INET => bytes.get(4..).and_then(<[u8]>::first_chunk::<4>).map(|it| IpAddr::from(*it)),
        libc::AF_INET6 => bytes.get(8..).and_then(<[u8]>::first_chunk::<16>).map(|it| IpAddr::from(*it)),
        _ => return None,
    };
    Some(address.map(|ip| SocketAddr::new(ip, u16::from_be_bytes([bytes[2], bytes[3]]))).ok_or(Errno::INVAL))
}

/// The address on loopback that the kernel takes `address` for.
pub fn on_loopback(address: SocketAddr) -> Option<SocketAddr> {
    let ip = match address.ip().to_canonical() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => Ipv4Addr::LOCALHOST.into(),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => Ipv6Addr::LOCALHOST.into(),
        other => other,
    };
    ip.is_loopback().then(|| SocketAddr::new(ip, address.port()))
}

/// `ip` as a socket of the same family as `model` takes it.
fn spelt_like(model: SocketAddr, ip: IpAddr) -> IpAddr {
    match ip {
        IpAddr::V4(ip) if model.is_ipv6() => ip.to_ipv6_mapped().into(),
        _ => ip,
    }
}

fn remember<T>(list: &mut VecDeque<T>, item: T) {
    list.truncate(MOST_REMEMBERED - 1);
    list.push_front(item);
}

impl Loopback {
    pub fn new(launch: &Launch<'_>, setup: &Setup, init: Pid, passages: &Passages, sink: Arc<Sink>) -> Self {
        Self {
            init,
            proxy: launch.plan.proxy.as_ref().map(|proxy| (Ipv4Addr::LOCALHOST, proxy.address.port).into()),
            host_servers: launch.policy.network.host_servers.clone(),
            expected: passages.expected.clone(),
            sink,
            has_ipv6: setup.landlock_abi >= FIRST_ABI_WITH_TCP,
            held: setup.holds_sockets.then(VecDeque::new),
            own_listeners: VecDeque::new(),
        }
    }

    pub fn make(&mut self, family: i32, kind: i32, protocol: i32) -> Result<Outcome> {
        let family = match family {
            libc::AF_INET => AddressFamily::INET,
            libc::AF_INET6 if self.has_ipv6 => AddressFamily::INET6,
            _ => return Err(Errno::AFNOSUPPORT.into()),
        };
        let flags = socket_flags(kind);
        // Each datagram can name its own address, and Landlock governs no other kind of stream.
        if kind as u32 != libc::SOCK_STREAM as u32 | flags.bits()
            || !matches!(protocol, 0 | libc::IPPROTO_TCP)
        {
            return Err(Errno::PROTONOSUPPORT.into());
        }
        let file = net::socket_with(family, SocketType::STREAM, flags | SocketFlags::CLOEXEC, None)?;
        tie_to_loopback(file.as_fd())?;
        self.hold(&file)?;
        Ok(Outcome::Opened { file, number: None, flags: flags.bits() })
    }

    pub fn bind(&mut self, caller: &Caller<'_>, fd: i32, address: SocketAddr) -> Result<Outcome> {
        let socket = self.take(caller, fd)?;
        let bound =
            on_loopback(address).ok_or(Errno::ADDRNOTAVAIL).and_then(|_| net::bind(&socket, &address));
        // It may try the next port.
        if bound.is_err() {
            self.hold(&socket)?;
        }
        Ok(bound.map(|()| DONE)?)
    }

    pub fn connect(&mut self, caller: &Caller<'_>, fd: i32, address: SocketAddr) -> Result<Outcome> {
        let socket = self.take(caller, fd)?;
        let server = on_loopback(address).ok_or(Errno::NETUNREACH)?;
        // The kernel would take an unspecified address for whichever the socket is bound to.
        let address = SocketAddr::new(spelt_like(address, server.ip()), server.port());
        if Some(server) == self.proxy {
            self.announce(&socket, address)?;
        } else if !self.host_servers.contains(&server) {
            self.require_own(server, caller)?;
        }
        in_good_time(socket, move |socket| Ok(net::connect(socket, &address)?))
    }

    fn hold(&mut self, socket: &OwnedFd) -> io::Result<()> {
        if let Some(held) = &mut self.held {
            remember(held, (fs::fstat(socket)?.st_ino, socket.try_clone()?));
        }
        Ok(())
    }

    /// A copy that was held is given up, since it would keep the port or the connection after the command's close.
    fn take(&mut self, caller: &Caller<'_>, fd: i32) -> io::Result<OwnedFd> {
        let socket = match &mut self.held {
            None => take_descriptor(caller.thread, fd)?,
            Some(held) => {
                let wanted = caller.describe(fd)?.st_ino;
                let place = held.iter().position(|(inode, _)| *inode == wanted);
                place.and_then(|place| held.remove(place)).ok_or(Errno::ACCESS)?.1
            }
        };
        caller.confirm()?;
        Ok(socket)
    }

    /// Tells the proxy where the connection will come from.
    fn announce(&self, socket: &OwnedFd, proxy: SocketAddr) -> io::Result<()> {
        let source = || io::Result::Ok(SocketAddr::try_from(net::getsockname(socket)?)?);
        if source()?.port() == 0 {
            net::bind(socket, &SocketAddr::new(proxy.ip(), 0))?;
        }
        let source = source()?;
        let is_open = source.ip().to_canonical().is_unspecified();
        self.expected.add(if is_open { SocketAddr::new(proxy.ip(), source.port()) } else { source });
        Ok(())
    }

    /// To the command, a port that a program outside listens on is closed.
    fn require_own(&mut self, server: SocketAddr, caller: &Caller<'_>) -> io::Result<()> {
        let mut unknown = sockets::listening_on_tcp_port(server.port(), self.init)?;
        if unknown.is_empty() {
            return Err(Errno::CONNREFUSED.into());
        }
        unknown.retain(|inode| !self.own_listeners.contains(inode));
        if !unknown.is_empty() && !sockets::are_open_in_run(unknown.clone(), self.init)? {
            let to = Destination { host: HostName::Address(server.ip()), port: server.port() };
            self.sink.refuse(Refusal::of_host(to, Bar::Unlisted), caller.number_inside(self.init));
            return Err(Errno::CONNREFUSED.into());
        }
        unknown.into_iter().for_each(|inode| remember(&mut self.own_listeners, inode));
        Ok(())
    }
}
