//! The network's modes. The control for most denials is the open profile.

use std::ffi::OsStr;
use std::net::SocketAddr;

use pinfold_policy::network::{Mode, Port};
use pinfold_policy::{Guarantee, Level, Settings};
use pinfold_sandbox::seatbelt::lower_guarantees;

use crate::evaluator::Subject::{File, Local, Named, Remote, Socket};
use crate::evaluator::{Evaluator, OWN_ADDRESS};
use crate::mac::{AGENT, APP, CONTROL, PROXY_PORT, SCRATCH, confine, paths};

const ELSEWHERE: &str = "203.0.113.9";
const RESOLVER: &str = "/private/var/run/mDNSResponder";
const DATABASE: u16 = 5432;
const DEV_SERVER: u16 = 3000;

fn open() -> Settings {
    Settings::default()
}

fn off() -> Settings {
    Settings { net: Some(Mode::Off), ..Settings::default() }
}

fn allowing(host: &str) -> Settings {
    Settings { allow_hosts: Some(vec![host.parse().unwrap()]), ..Settings::default() }
}

fn with_ports(flags: Settings) -> Settings {
    Settings { allow_ports: vec![Port(DATABASE)], publish: vec![Port(DEV_SERVER)], ..flags }
}

pub fn with_each_passage() -> Settings {
    with_ports(allowing("example.test"))
}

fn closed() -> [Settings; 4] {
    [off(), with_ports(off()), allowing("example.test"), with_each_passage()]
}

fn under(flags: Settings) -> Evaluator {
    confine(APP, flags).seatbelt
}

fn at(host: &str, port: u16) -> SocketAddr {
    SocketAddr::new(host.parse().unwrap(), port)
}

impl Evaluator {
    fn reaches(&self, protocol: &str, host: &str, port: u16) -> bool {
        self.allows("network-outbound", Remote(protocol, at(host, port)))
    }

    fn serves(&self, protocol: &str, host: &str, port: u16) -> bool {
        let [binds, listens] = ["network-bind", "network-inbound"]
            .map(|operation| self.allows(operation, Local(protocol, at(host, port))));
        assert_eq!(binds, listens, "{protocol} {host} {port}");
        binds
    }

    fn looks_up(&self, service: &str) -> bool {
        self.allows("mach-lookup", Named("global-name", &format!("com.apple.{service}")))
    }
}

#[test]
fn no_other_machine_is_reached_on_any_port() {
    let (open, closed) = (under(open()), closed().map(under));
    for host in [ELSEWHERE, "2001:db8::9", "::ffff:203.0.113.9"] {
        for port in [53, 443, DATABASE, DEV_SERVER, PROXY_PORT] {
            for protocol in ["tcp", "udp"] {
                assert!(open.reaches(protocol, host, port));
                assert!(
                    !closed.iter().any(|it| it.reaches(protocol, host, port)),
                    "{protocol} {host} {port}"
                );
            }
        }
    }
}

#[test]
fn an_allowlist_opens_the_proxys_port_for_ipv4_and_no_other() {
    let seatbelt = under(allowing("example.test"));
    assert!(seatbelt.reaches("tcp", "127.0.0.1", PROXY_PORT));
    assert!(!seatbelt.reaches("tcp", "::1", PROXY_PORT));
    for port in [80, 443, PROXY_PORT + 1] {
        assert!(!seatbelt.reaches("tcp", "127.0.0.1", port), "{port}");
    }
    assert!(!under(off()).reaches("tcp", "127.0.0.1", PROXY_PORT));
}

#[test]
fn a_port_on_loopback_is_reached_only_if_allowed_or_published() {
    for flags in [off(), allowing("example.test")] {
        let (without, with) = (under(flags.clone()), under(with_ports(flags)));
        for host in ["127.0.0.1", "::1"] {
            for port in [DATABASE, DEV_SERVER] {
                assert!(
                    with.reaches("tcp", host, port) && !without.reaches("tcp", host, port),
                    "{host} {port}"
                );
                assert!(!with.reaches("tcp", host, port + 1), "{host} {port}");
            }
        }
    }
}

#[test]
fn an_allowed_loopback_address_opens_its_own_version_of_ip() {
    for (rule, own, other) in [("127.0.0.1:5432", "127.0.0.1", "::1"), ("[::1]:5432", "::1", "127.0.0.1")] {
        let seatbelt = under(allowing(rule));
        assert!(
            seatbelt.reaches("tcp", own, DATABASE) && !seatbelt.reaches("tcp", other, DATABASE),
            "{rule}"
        );
    }
}

#[test]
fn java_is_kept_from_mapped_addresses_only_where_they_are_closed() {
    let uses_ipv4 = |flags| {
        let options = &confine(APP, flags).environment[OsStr::new("JAVA_TOOL_OPTIONS")];
        options.to_string_lossy().ends_with(" -Djava.net.preferIPv4Stack=true")
    };
    assert!(closed().into_iter().all(uses_ipv4) && !uses_ipv4(open()));
}

#[test]
fn udp_is_closed_on_the_ports_that_are_open_to_tcp() {
    let (open, closed) = (under(open()), under(with_each_passage()));
    for port in [DATABASE, DEV_SERVER, PROXY_PORT] {
        assert!(open.reaches("udp", "127.0.0.1", port) && open.serves("udp", "127.0.0.1", port));
        assert!(closed.reaches("tcp", "127.0.0.1", port));
        assert!(
            !closed.reaches("udp", "127.0.0.1", port) && !closed.serves("udp", "127.0.0.1", port),
            "{port}"
        );
    }
}

#[test]
fn the_command_listens_only_on_published_ports() {
    let (open, off, closed) = (under(open()), under(off()), under(with_each_passage()));
    for host in ["127.0.0.1", "::1", "::ffff:127.0.0.1", "0.0.0.0", "::"] {
        assert!(closed.serves("tcp", host, DEV_SERVER) && !off.serves("tcp", host, DEV_SERVER), "{host}");
        for port in [0, DEV_SERVER + 1, DATABASE, PROXY_PORT] {
            assert!(open.serves("tcp", host, port) && !closed.serves("tcp", host, port), "{host} {port}");
        }
    }
}

/// `docs/macos.md` states both limits.
#[test]
fn an_open_port_covers_the_macs_other_addresses_and_no_mapped_one() {
    let seatbelt = under(with_each_passage());
    assert!(
        seatbelt.reaches("tcp", OWN_ADDRESS, DATABASE) && seatbelt.serves("tcp", OWN_ADDRESS, DEV_SERVER)
    );
    assert!(!seatbelt.reaches("tcp", "::ffff:127.0.0.1", DATABASE));
}

#[test]
fn the_resolver_is_closed_even_in_a_writable_folder() {
    let open = under(open());
    assert!(
        open.allows("network-outbound", Socket(RESOLVER))
            && open.allows("file-read-metadata", File(RESOLVER))
    );
    for flags in closed() {
        let (plain, granted) =
            (under(flags.clone()), under(Settings { write: paths(["/var/run"]), ..flags }));
        assert!(!plain.allows("network-outbound", Socket(RESOLVER)));
        assert!(!plain.allows("file-read-metadata", File(RESOLVER)));
        assert!(granted.allows("network-outbound", Socket(AGENT)));
        assert!(!granted.allows("network-outbound", Socket(RESOLVER)));
    }
}

#[test]
fn services_that_would_use_the_network_are_closed_and_its_settings_are_not() {
    let open = under(open());
    for seatbelt in closed().map(under) {
        for service in ["dnssd.service", "networkd", "ocspd"] {
            assert!(open.looks_up(service) && !seatbelt.looks_up(service), "{service}");
        }
        assert!(seatbelt.looks_up("SystemConfiguration.configd") && seatbelt.looks_up("SecurityServer"));
    }
}

#[test]
fn certificates_are_checked_only_where_a_server_can_be_reached() {
    assert_eq!(closed().map(|flags| under(flags).looks_up("trustd.agent")), [false, true, true, true]);
}

#[test]
fn unix_sockets_follow_the_grants_in_every_mode() {
    for flags in closed() {
        let seatbelt = under(flags.clone());
        assert!(seatbelt.allows("network-outbound", Socket(CONTROL)));
        for operation in ["network-outbound", "network-bind", "network-inbound"] {
            for folder in [APP, SCRATCH] {
                assert!(
                    seatbelt.allows(operation, Socket(&format!("{folder}/own.sock"))),
                    "{operation} {folder}"
                );
            }
            assert!(!seatbelt.allows(operation, Socket(AGENT)), "{operation}");
        }
        let by_path = Settings { write: paths([AGENT]), ..flags.clone() };
        for granted in [by_path, Settings { ssh_agent: Some(true), ..flags }] {
            assert!(under(granted).allows("network-outbound", Socket(AGENT)));
        }
    }
}

#[test]
fn the_guarantee_names_each_shortfall_that_the_profile_has() {
    let with_keychain = Settings { keychain: Some(true), ..off() };
    for flags in closed().into_iter().chain([with_keychain]) {
        let run = confine(APP, flags);
        let mut guarantees = run.policy.guarantees.clone();
        lower_guarantees(&run.policy, &mut guarantees);
        let (_, status) = guarantees.iter().find(|(name, _)| *name == Guarantee::Network).unwrap();
        let says = |words| status.reasons.iter().any(|reason| reason.contains(words));
        assert!(status.level == Level::Partial && says("--publish"));
        assert_eq!(says("other machines"), run.seatbelt.serves("tcp", OWN_ADDRESS, DEV_SERVER));
        assert_eq!(
            says("certificate"),
            run.seatbelt.looks_up("trustd.agent") || run.seatbelt.looks_up("trustd")
        );
    }
}

#[test]
fn ports_change_nothing_in_an_open_network() {
    assert_eq!(confine(APP, with_ports(open())).profile.text, confine(APP, open()).profile.text);
}
