//! The rules for the network. `docs/macos.md` gives their sources.

use std::collections::BTreeMap;

use pinfold_policy::network::{Mode, Network};
use pinfold_policy::{Policy, Variables};

use super::rule::{Filter, Rule, Section, allow, deny, named};

/// Every look-up of a host name goes through this socket.
pub(super) const RESOLVER: &str = "/private/var/run/mDNSResponder";

/// The system's TLS needs the first, which gives no item of a keychain without its files. uv fails without configd,
/// even offline.
const LOCAL_SERVICES: &str = "\
    com.apple.SecurityServer com.apple.SystemConfiguration.DNSConfiguration com.apple.SystemConfiguration.configd";
/// These use the network for whoever asks.
const OUTWARD_SERVICES: &str = "com.apple.dnssd.service com.apple.networkd com.apple.ocspd";
/// So does this one, for the URLs in a certificate, but the system's TLS cannot do without it.
const VERIFIER: &str = "com.apple.trustd.agent";

pub(super) fn open() -> Section {
    let services = [LOCAL_SERVICES, OUTWARD_SERVICES, VERIFIER].map(|names| named("global-name", names));
    let rules = [
        sockets(),
        // Never unfiltered: a unix socket is a network address too, whatever the rules say of its file.
        allow(
            "network-outbound",
            [Filter::Plain(r#"(remote ip "*:*")"#), Filter::Named("literal", RESOLVER)],
        ),
        allow("network-bind", [Filter::Plain(r#"(local ip "*:*")"#)]),
        allow("network-inbound", [Filter::Plain(r#"(local ip "*:*")"#)]),
        interfaces(),
        allow("mach-lookup", services.into_iter().flatten()),
    ];
    Section::new("The network is open", rules)
}

/// It comes after the grants, since a writable folder would open the resolver's socket.
pub(super) fn closed(policy: &Policy, proxy_port: Option<u16>) -> Section {
    let verifier = has_verifier(policy).then_some(Filter::Named("global-name", VERIFIER));
    let rules = [
        sockets(),
        allow("network-outbound", destinations(&policy.network, proxy_port)),
        deny("network-outbound", [Filter::Named("literal", RESOLVER)]),
        allow("network-bind network-inbound", policy.network.published.iter().copied().map(Filter::OwnPort)),
        interfaces(),
        allow("mach-lookup", named("global-name", LOCAL_SERVICES).chain(verifier)),
    ];
    Section::new("The network is closed, but for these ports", rules)
}

/// A run that reaches no port has no server to verify. The keychain's services include a verifier in any case.
pub(super) fn has_verifier(policy: &Policy) -> bool {
    policy.network.mode != Mode::Off || policy.network.has_ports() || policy.has_keychain
}

/// A port is opened for one version of IP where it can be, since on the other it may be another program's.
fn destinations(network: &Network, proxy_port: Option<u16>) -> impl Iterator<Item = Filter> {
    let servers =
        network.host_servers.iter().map(|it| (it.port(), if it.is_ipv4() { "tcp4" } else { "tcp6" }));
    let published = network.published.iter().map(|port| (*port, "tcp"));
    let mut ports = BTreeMap::new();
    for (port, protocol) in servers.chain(published).chain(proxy_port.map(|port| (port, "tcp4"))) {
        if *ports.entry(port).or_insert(protocol) != protocol {
            ports.insert(port, "tcp");
        }
    }
    ports.into_iter().map(|(port, protocol)| Filter::HostPort(protocol, port))
}

fn sockets() -> Option<Rule> {
    let domains = [
        "(socket-domain AF_UNIX)",
        "(socket-domain AF_INET)",
        "(socket-domain AF_INET6)",
        "(socket-domain AF_ROUTE)",
    ];
    let kernel_control = ["(socket-domain AF_SYSTEM)", "(socket-protocol 2)"].map(Filter::Plain);
    allow("system-socket", domains.map(Filter::Plain).into_iter().chain([Filter::All(kernel_control.into())]))
}

fn interfaces() -> Option<Rule> {
    allow("sysctl-read", named("sysctl-name-prefix", "net.routetable."))
}

/// Java would connect to `::ffff:127.0.0.1`, which Seatbelt does not take for `localhost`.
pub fn steer_java(network: &Network, variables: &mut Variables) {
    if !network.is_open() {
        variables.entry("JAVA_TOOL_OPTIONS".into()).or_default().push(" -Djava.net.preferIPv4Stack=true");
    }
}
