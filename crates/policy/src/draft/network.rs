//! The network's mode and lists, from the flags and the config.

use std::ffi::OsStr;
use std::net::SocketAddr;
use std::os::unix::ffi::OsStrExt;

use super::Draft;
use crate::layers::Layers;
use crate::network::{LOOPBACK, Mode, Network};
use crate::{Error, Purpose, Request};

fn sorted<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    Vec::from_iter(std::collections::BTreeSet::from_iter(items))
}

pub(super) fn choose(layers: &Layers, request: &Request<'_>) -> Result<Network, Error> {
    // Not even the allowed ports are open to an errand.
    let Request { purpose: Purpose::Command, flags, .. } = request else { return Ok(Network::off()) };
    if let Some(mode @ (Mode::Open | Mode::Off)) = flags.net.filter(|_| flags.allow_hosts.is_some()) {
        return Err(Error::HostsWithoutAllowlist(mode));
    }
    let mode = layers.network_mode();
    if mode == Mode::Open {
        return Ok(Network::default());
    }
    let hosts = layers.list(|set| set.allow_hosts.as_deref().unwrap_or_default());
    let hosts = sorted(hosts.map(|(_, rule)| rule.clone()).filter(|_| mode == Mode::Allowlist));
    let ports = layers.list(|set| &set.allow_ports);
    let by_port = ports.flat_map(|(_, port)| LOOPBACK.map(|address| SocketAddr::new(address, port.0)));
    let host_servers = sorted(by_port.chain(hosts.iter().flat_map(|rule| rule.loopback_servers())));
    let published = sorted(layers.list(|set| &set.publish).map(|(_, port)| port.0));
    match host_servers.iter().find(|server| published.contains(&server.port())) {
        Some(server) => Err(Error::PortBothWays(server.port())),
        None => Ok(Network { mode, hosts, host_servers, published, ..Network::default() }),
    }
}

impl Draft<'_> {
    pub(super) fn override_other_proxies(&mut self) {
        let network = &self.policy.network;
        if !network.has_proxy() {
            return;
        }
        let is_reached = |port: &u16| network.host_servers.iter().any(|server| server.port() == *port);
        if network.hosts.iter().any(|rule| !rule.localhost_ports().iter().all(is_reached)) {
            let notice =
                "inside, localhost is the run's own; to reach a server of the host's, add --allow-port PORT";
            self.policy.notices.push(notice);
        }
        let named =
            self.git_settings().filter(|setting| setting.key == "proxy" && setting.section != "alias");
        for key in sorted(named.map(|setting| setting.name())) {
            let variable = self.set_in_git(OsStr::from_bytes(&key), "");
            self.policy.network.overrides.push(variable);
        }
        // With it pip heeds no exception, so it is set only where it must be.
        if self.pip_names_proxy {
            self.policy.network.overrides.push("PIP_PROXY".into());
        }
    }
}
