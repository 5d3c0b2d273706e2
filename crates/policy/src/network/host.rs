//! Hosts and ports. Each host has one spelling, so what is checked is what is resolved.

use std::fmt;
use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::str::FromStr;

use serde::de::{Error, Visitor};
use serde::{Deserialize, Deserializer};

use super::LOOPBACK;

/// The limits of DNS.
const MOST_NAME_BYTES: usize = 253;
const MOST_LABEL_BYTES: usize = 63;

/// Why text names no host or port. It quotes none of the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Malformed {
    #[error("no host is given; write HOST or HOST:PORT")]
    Empty,
    #[error("a host's name has only letters, digits, `-` and `_`, with a dot between its labels")]
    Character,
    #[error("a host's name has a dot at its start, or two in a row; for subdomains write *.example.com")]
    EmptyLabel,
    #[error("a host's name has at most {MOST_NAME_BYTES} characters, and each label {MOST_LABEL_BYTES}")]
    TooLong,
    #[error("the name has a character that is not ASCII; type it again, or give its xn-- form")]
    NotAscii,
    #[error("an IPv4 address is four decimal numbers up to 255, with no leading zeros")]
    Ipv4,
    #[error("an IPv6 address has no zone, and goes in brackets before a port, as in [::1]:8080")]
    Ipv6,
    #[error("a port is a number from 1 to 65535")]
    Port,
    #[error("this takes one port alone, such as 3000, and no URL, host, range or list")]
    PortAlone,
    #[error("`*` stands only before a whole domain, as in *.example.com; for every host use --net open")]
    Wildcard,
    #[error("this takes one host; give each of several on its own")]
    List,
    #[error("a range of addresses cannot be allowed; give each address")]
    Subnet,
    #[error("leave the user's name out; for an ssh remote write HOST:22")]
    Login,
    #[error("the port of this kind of URL is not known; write HOST:PORT")]
    Scheme,
    #[error("a URL has `://` before its host")]
    Url,
    #[error("this is a port, and no host; write HOST:PORT, or for a server on this machine use --allow-port")]
    OnlyPort,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum HostName {
    /// In lower case, with no dot at its end.
    Name(String),
    /// An IPv4 address is never in its IPv6 form.
    Address(IpAddr),
}

impl FromStr for HostName {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Self, Malformed> {
        if text.contains([':', '[']) {
            let bare = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(text);
            return Ok(Self::Address(bare.parse::<Ipv6Addr>().map_err(|_| Malformed::Ipv6)?.to_canonical()));
        }
        let name = text.strip_suffix('.').unwrap_or(text).to_ascii_lowercase();
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
        let lengths = || name.split('.').map(str::len);
        // A resolver reads `127.1`, `0x7f000001` and `017700000001` as addresses.
        let is_number = |label: &str| match label.strip_prefix("0x") {
            Some(digits) => digits.bytes().all(|byte| byte.is_ascii_hexdigit()),
            None => label.bytes().all(|byte| byte.is_ascii_digit()),
        };
        Err(match () {
            () if name.is_empty() => Malformed::Empty,
            () if !name.is_ascii() => Malformed::NotAscii,
            () if name.contains('*') => Malformed::Wildcard,
            () if name.starts_with('-') || !name.bytes().all(is_plain) => Malformed::Character,
            () if lengths().any(|length| length == 0) => Malformed::EmptyLabel,
            () if name.len() > MOST_NAME_BYTES || lengths().any(|length| length > MOST_LABEL_BYTES) => {
                Malformed::TooLong
            }
            () if name.rsplit('.').next().is_some_and(is_number) => {
                return name.parse().map(Self::Address).map_err(|_| Malformed::Ipv4);
            }
            () => return Ok(Self::Name(name)),
        })
    }
}

impl HostName {
    /// Whether it means loopback by its spelling alone.
    pub fn is_loopback(&self) -> bool {
        match self {
            Self::Name(name) => name == "localhost",
            Self::Address(address) => address.is_loopback(),
        }
    }

    /// Whether `--allow-port` reaches it.
    pub(super) fn is_usual_loopback(&self) -> bool {
        self.is_loopback() && !matches!(self, Self::Address(address) if !LOOPBACK.contains(address))
    }
}

/// As in a URL.
impl fmt::Display for HostName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => f.write_str(name),
            Self::Address(IpAddr::V4(address)) => address.fmt(f),
            Self::Address(IpAddr::V6(address)) => write!(f, "[{address}]"),
        }
    }
}

/// Splits `HOST[:PORT]`. An IPv6 address with no brackets has no port.
pub(super) fn split_port(text: &str) -> Result<(&str, Option<u16>), Malformed> {
    match text.rsplit_once(':') {
        Some((host, port)) if host.ends_with(']') || !host.contains(':') => {
            Ok((host, Some(port_number(port)?)))
        }
        _ => Ok((text, None)),
    }
}

fn port_number(text: &str) -> Result<u16, Malformed> {
    text.parse().ok().filter(|port| *port != 0 && !text.starts_with('+')).ok_or(Malformed::Port)
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Destination {
    pub host: HostName,
    pub port: u16,
}

impl Destination {
    /// Reads the `HOST[:PORT]` of a request.
    pub fn parse(text: &str, default_port: Option<u16>) -> Result<Self, Malformed> {
        let (host, port) = split_port(text)?;
        Ok(Self { host: host.parse()?, port: port.or(default_port).ok_or(Malformed::Port)? })
    }

    /// The addresses that it means, if it is on loopback by its spelling alone.
    pub fn on_loopback(&self) -> Vec<SocketAddr> {
        let addresses = match &self.host {
            host if !host.is_loopback() => &[],
            HostName::Address(address) => std::slice::from_ref(address),
            HostName::Name(_) => &LOOPBACK,
        };
        addresses.iter().map(|address| SocketAddr::new(*address, self.port)).collect()
    }

    /// As in an `https://` URL.
    pub fn authority(&self) -> String {
        if self.port == 443 { self.host.to_string() } else { self.to_string() }
    }
}

impl fmt::Display for Destination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.host, self.port)
    }
}

/// A value of `--allow-port` or `--publish`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Port(pub u16);

impl FromStr for Port {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Self, Malformed> {
        let text = text.trim();
        let holds_more = text.trim_start_matches('-').contains([':', '/', ',', '-', ' ']);
        if holds_more { Err(Malformed::PortAlone) } else { port_number(text).map(Self) }
    }
}

impl<'de> Deserialize<'de> for Port {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct NumberOrText;
        impl Visitor<'_> for NumberOrText {
            type Value = Port;
            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a port")
            }
            fn visit_i64<E: Error>(self, number: i64) -> Result<Port, E> {
                self.visit_str(&number.to_string())
            }
            fn visit_str<E: Error>(self, text: &str) -> Result<Port, E> {
                text.parse().map_err(E::custom)
            }
        }
        deserializer.deserialize_any(NumberOrText)
    }
}
