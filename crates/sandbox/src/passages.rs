//! The ways that pinfold carries a run's traffic: the proxy, and the ports that lead to the host and from it.

use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::time::Duration;

use pinfold_policy::network::{Destination, LOOPBACK, Network, ProxyAddress};
use pinfold_policy::{Backend, Facts, Policy};
use pinfold_proxy::{Admission, Door, Expected, Limits, OnRefusal, Service, Settings, Upstream};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::{Error, Launch};

/// In a network of the run's own. It lies above the ports that Linux hands out, and no usual server wants it.
const PROXY_PORT: u16 = 61080;
/// The kernel lowers it to its own limit.
pub(crate) const BACKLOG: i32 = 4096;
/// Enough for every connection that the proxy takes, and the most that macOS allows.
const DESCRIPTORS: u64 = 10240;

pub(crate) struct Proxy {
    pub address: ProxyAddress,
    upstream: Upstream,
    /// On the host's loopback, where the run has no network of its own. The plan must name its port.
    listener: Option<TcpListener>,
    plain_servers: Vec<SocketAddr>,
}

impl Proxy {
    pub fn plan(policy: &Policy, facts: &Facts) -> Result<Option<Self>, Error> {
        if !policy.network.has_proxy() {
            return Ok(None);
        }
        let anywhere = SocketAddr::from((Ipv4Addr::LOCALHOST, 0));
        let on_host =
            || listen(anywhere).and_then(|listener| Ok((listener.local_addr()?.port(), Some(listener))));
        let (port, listener) = match has_own_network(policy) {
            true => (free_port(&policy.network), None),
            false => on_host().map_err(cannot_listen(anywhere, "for the proxy"))?,
        };
        let password = (policy.backend == Backend::Seatbelt || policy.network.is_open())
            .then(|| Admission::new_password().ok_or(Error::NoRandomness))
            .transpose()?;
        let (address, plain_servers) = (ProxyAddress { port, password }, plain_servers(policy));
        Ok(Some(Self { address, upstream: Upstream::new(facts)?, listener, plain_servers }))
    }
}

pub(crate) fn has_own_network(policy: &Policy) -> bool {
    policy.backend.can_substitute() && !policy.network.is_open()
}

/// Nothing proves who speaks plain HTTP, so only those addresses of lent servers on loopback get a secret that way at
/// which the command cannot come to listen itself. A port that merely cannot be bound now may be free in a minute.
fn plain_servers(policy: &Policy) -> Vec<SocketAddr> {
    let lent = policy.network.lending.iter().flat_map(|lending| lending.hosts());
    let is_out_of_reach = |address: &SocketAddr| {
        has_own_network(policy) && !policy.network.published.contains(&address.port())
            || TcpStream::connect_timeout(address, Duration::from_secs(1)).is_ok()
    };
    lent.flat_map(Destination::on_loopback).filter(is_out_of_reach).collect()
}

fn free_port(network: &Network) -> u16 {
    let is_taken = |port: &u16| {
        network.published.contains(port) || network.host_servers.iter().any(|it| it.port() == *port)
    };
    (PROXY_PORT..=u16::MAX).find(|port| !is_taken(port)).unwrap_or(PROXY_PORT)
}

pub(crate) fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let listener = TcpListener::bind(address)?;
    rustix::net::listen(&listener, BACKLOG)?;
    Ok(listener)
}

/// Where the run shares the host's loopback, the command would take another program's server for its own.
pub(crate) fn require_published_ports_free(policy: &Policy) -> Result<(), Error> {
    let ports = policy.network.published.iter().filter(|_| !policy.backend.can_substitute());
    for address in ports.flat_map(|port| LOOPBACK.map(|address| SocketAddr::new(address, *port))) {
        if let Err(cause) = TcpListener::bind(address)
            && cause.kind() == io::ErrorKind::AddrInUse
        {
            return Err(cannot_listen(address, "for --publish")(cause));
        }
    }
    Ok(())
}

pub(crate) fn cannot_listen(address: SocketAddr, purpose: &'static str) -> impl FnOnce(io::Error) -> Error {
    move |cause| Error::CannotListen { address, purpose, cause }
}

#[derive(Default)]
pub(crate) struct Passages {
    /// A connection waits in its socket's queue until they are opened.
    pub doors: Vec<(TcpListener, Door)>,
    pub expected: Expected,
    service: Option<Service>,
}

impl Passages {
    /// Comes once the command's process exists, which is to have the caller's limits.
    pub fn open(&mut self, launch: &Launch<'_>, on_refusal: OnRefusal) -> io::Result<()> {
        let (proxy, mut admission) = (launch.plan.proxy.as_ref(), Admission::Anyone);
        if let Some(Proxy { listener: Some(listener), address, .. }) = proxy {
            self.doors.push((listener.try_clone()?, Door::Proxy));
            admission = address
                .password
                .clone()
                .map_or(Admission::Expected(self.expected.clone()), Admission::Password);
        }
        if self.doors.is_empty() {
            return Ok(());
        }
        allow_more_descriptors();
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        crate::sys::network::resolve_without_plugins();
        if launch.policy.network.lending.is_some() {
            // A crash must not write the secrets to a file.
            setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) })?;
        }
        let log = launch.log.clone();
        let settings = Settings {
            network: launch.policy.network.clone(),
            upstream: proxy.map(|proxy| proxy.upstream.clone()).unwrap_or_default(),
            admission,
            limits: Limits::default(),
            on_refusal,
            plain_servers: proxy.map(|proxy| proxy.plain_servers.clone()).unwrap_or_default(),
            on_use: Box::new(move |to, method, path| log.login(to, method, path)),
        };
        self.service = Some(Service::start(std::mem::take(&mut self.doors), settings)?);
        Ok(())
    }

    /// Comes when the run has no process left. Returns why they closed before that, if they did.
    pub fn close(self) -> Option<(crate::Service, io::Error)> {
        Some((crate::Service::Proxy, self.service?.finish().err()?))
    }
}

/// If it fails, the proxy takes fewer connections, and says so to the one that is too many.
fn allow_more_descriptors() {
    let limit = getrlimit(Resource::Nofile);
    let wanted = limit.maximum.map_or(DESCRIPTORS, |most| most.min(DESCRIPTORS));
    let _ =
        setrlimit(Resource::Nofile, Rlimit { current: limit.current.map(|now| now.max(wanted)), ..limit });
}
