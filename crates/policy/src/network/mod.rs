//! What of the network a run may reach.

mod address;
mod clients;
mod host;
mod rule;

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use self::address::Range;
pub use self::clients::ProxyAddress;
pub use self::host::{Destination, HostName, Malformed, Port};
pub use self::rule::HostRule;
use crate::lending::Lending;
use crate::{Cause, Mend, Refusal};

pub const LOOPBACK: [IpAddr; 2] = [IpAddr::V4(Ipv4Addr::LOCALHOST), IpAddr::V6(Ipv6Addr::LOCALHOST)];
/// The first argument that makes pinfold ssh's `ProxyCommand`. It is no command of pinfold's, and may change.
pub const TUNNEL_ERRAND: &str = "--as-tunnel-for-ssh";

/// From the widest to the narrowest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    #[default]
    Open,
    Allowlist,
    #[serde(alias = "none")]
    Off,
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// The lists are empty where the mode has no use for them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Network {
    pub mode: Mode,
    pub hosts: Vec<HostRule>,
    /// The servers on the host's loopback that the command reaches at the same address.
    pub host_servers: Vec<SocketAddr>,
    /// The run's ports that the host's loopback reaches.
    pub published: Vec<u16>,
    /// The same for a login's callback, in a network of the run's own, and only where the host's port is free.
    pub login_ports: Vec<u16>,
    /// Variables that must name the proxy, beyond the usual ones, since a tool's own settings name another.
    pub(crate) overrides: Vec<String>,
    pub lending: Option<Arc<Lending>>,
    /// Whether pinfold stands at a lent server's address on loopback, so that no client need be led to the proxy.
    pub(crate) has_own_loopback: bool,
}

/// Why a connection is not made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bar {
    Unlisted,
    /// The name is allowed, and leads only to such addresses as this one.
    Address(IpAddr, Range),
}

impl Network {
    pub fn off() -> Self {
        Self { mode: Mode::Off, ..Self::default() }
    }

    pub fn is_open(&self) -> bool {
        self.mode == Mode::Open
    }

    /// Whether a single port is let in or out.
    pub fn has_ports(&self) -> bool {
        !self.host_servers.is_empty() || !self.published.is_empty()
    }

    pub fn has_proxy(&self) -> bool {
        self.mode == Mode::Allowlist || self.lending.is_some()
    }

    /// For the hosts that the user has not listed, and needs. One on loopback is the host's.
    pub(crate) fn allow(&mut self, rules: impl IntoIterator<Item = HostRule>) {
        for rule in rules {
            let by_name =
                rule.localhost_ports().iter().flat_map(|port| LOOPBACK.map(|it| SocketAddr::new(it, *port)));
            let servers = rule.loopback_servers().chain(by_name);
            self.host_servers.extend(servers.filter(|server| !self.published.contains(&server.port())));
            self.hosts.push(rule);
        }
        self.hosts.sort();
        self.hosts.dedup();
        self.host_servers.sort();
        self.host_servers.dedup();
    }

    /// Comes before the name is resolved, so that no refused name reaches a name server.
    pub fn check_name(&self, to: &Destination) -> Result<(), Refusal> {
        let is_host_server = self.host_servers.iter().any(|server| match &to.host {
            HostName::Address(address) => *server == SocketAddr::new(*address, to.port),
            name => name.is_loopback() && server.port() == to.port,
        });
        let is_allowed = self.is_open() || is_host_server || self.hosts.iter().any(|rule| rule.covers(to));
        if is_allowed { Ok(()) } else { Err(Refusal::of_host(to.clone(), Bar::Unlisted)) }
    }

    /// Those of the addresses `found` for an allowed name that may be dialled. It is refused if none of them may.
    pub fn check_addresses(&self, to: &Destination, found: &[IpAddr]) -> Result<Vec<SocketAddr>, Refusal> {
        let is_named = self.hosts.iter().any(|rule| !rule.is_wildcard() && rule.covers(to));
        let is_allowed = |address: &IpAddr| match Range::of(*address) {
            Range::Public => true,
            Range::Private if is_named => true,
            _ => self.check_name(&Destination { host: HostName::Address(*address), port: to.port }).is_ok(),
        };
        let (allowed, barred): (Vec<_>, Vec<_>) =
            found.iter().map(IpAddr::to_canonical).partition(is_allowed);
        match barred.into_iter().min().filter(|_| allowed.is_empty()) {
            Some(address) => Err(Refusal::of_host(to.clone(), Bar::Address(address, Range::of(address)))),
            None => Ok(allowed.into_iter().map(|address| SocketAddr::new(address, to.port)).collect()),
        }
    }
}

impl Refusal {
    pub fn of_host(to: Destination, bar: Bar) -> Self {
        let flag = |to: &Destination| format!("--allow-host {}", HostRule::narrowest_for(to));
        let mend = match bar {
            Bar::Unlisted if to.host.is_usual_loopback() => format!("--allow-port {}", to.port),
            Bar::Unlisted | Bar::Address(_, Range::Private) => flag(&to),
            // The usual ports would open more of such an address than was asked for.
            Bar::Address(address, _) => {
                format!("--allow-host {}", HostRule::only(HostName::Address(address), to.port))
            }
        };
        // A shell would take an address in brackets for a pattern.
        let mend = match mend.split_once(" [") {
            Some((flag, rest)) => format!("{flag} '[{rest}'"),
            None => mend,
        };
        Self { subject: crate::Subject::Host(to), origin: Cause::Network(bar), mend: Mend::Flag(mend.into()) }
    }
}

#[cfg(test)]
mod tests;
