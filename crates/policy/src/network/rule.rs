//! One `--allow-host` value.

use std::fmt;
use std::net::SocketAddr;
use std::str::FromStr;

use serde::Deserialize;

use super::host::{Destination, HostName, Malformed, Port, split_port};

const WEB_PORTS: [u16; 2] = [80, 443];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct HostRule {
    host: HostName,
    /// It covers the names below the host, and not the host itself.
    is_wildcard: bool,
    /// `None` for the two ports of the web.
    port: Option<u16>,
}

impl HostRule {
    pub(crate) fn only(host: HostName, port: u16) -> Self {
        Self { host, is_wildcard: false, port: Some(port) }
    }

    /// What a person would write to allow `to`.
    pub(super) fn narrowest_for(to: &Destination) -> Self {
        Self {
            port: Some(to.port).filter(|port| !WEB_PORTS.contains(port)),
            ..Self::only(to.host.clone(), 0)
        }
    }

    pub fn is_wildcard(&self) -> bool {
        self.is_wildcard
    }

    pub fn covers(&self, to: &Destination) -> bool {
        self.ports().contains(&to.port)
            && match (&self.host, &to.host) {
                (HostName::Name(domain), HostName::Name(name)) if self.is_wildcard => {
                    name.strip_suffix(domain).is_some_and(|labels| labels.ends_with('.'))
                }
                (host, asked) => host == asked,
            }
    }

    fn ports(&self) -> &[u16] {
        if self.port.is_some() { self.port.as_slice() } else { &WEB_PORTS }
    }

    /// The servers on loopback that it names by address. Clients reach for those without asking a proxy.
    pub(crate) fn loopback_servers(&self) -> impl Iterator<Item = SocketAddr> {
        self.ports().iter().filter_map(|port| match self.host {
            HostName::Address(address) if address.is_loopback() => Some(SocketAddr::new(address, *port)),
            _ => None,
        })
    }

    /// Its ports, if it names `localhost`.
    pub(crate) fn localhost_ports(&self) -> &[u16] {
        let is_named = matches!(self.host, HostName::Name(_)) && !self.is_wildcard;
        if is_named && self.host.is_loopback() { self.ports() } else { &[] }
    }
}

impl Destination {
    /// Reads what `--allow-host` takes, but for a wildcard. With no port, it means that of HTTPS.
    pub fn as_typed(text: &str) -> Result<Self, Malformed> {
        match text.parse()? {
            HostRule { is_wildcard: true, .. } => Err(Malformed::List),
            HostRule { host, port, .. } => Ok(Self { host, port: port.unwrap_or(443) }),
        }
    }
}

impl FromStr for HostRule {
    type Err = Malformed;

    /// A URL stands for its host and port.
    fn from_str(text: &str) -> Result<Self, Malformed> {
        let text = text.trim();
        let (scheme, rest) =
            text.split_once("://").map_or((None, text), |(scheme, rest)| (Some(scheme), rest));
        let authority = rest.split(['/', '?', '#']).next().unwrap_or(rest);
        let path = &rest[authority.len()..];
        // Only a query may hold a comma, and then no second URL.
        let (before_query, query) = text.split_once('?').unwrap_or((text, ""));
        if text.contains(char::is_whitespace)
            || before_query.contains(',')
            || query.contains(',') && query.contains("://")
        {
            return Err(Malformed::List);
        } else if scheme.is_none() && path.starts_with("//") {
            return Err(Malformed::Url);
        } else if text.parse::<Port>().is_ok() {
            return Err(Malformed::OnlyPort);
        }
        let (host, port) = split_port(match authority.rsplit_once('@') {
            // Parsers differ on whether a backslash ends the host.
            Some((login, _)) if login.contains('\\') => return Err(Malformed::Character),
            Some(_) if scheme.is_none() => return Err(Malformed::Login),
            Some((_, place)) => place,
            None => authority,
        })?;
        let kind = scheme.and_then(|scheme| scheme.rsplit('+').next()).map(str::to_ascii_lowercase);
        let port = match (port, kind.as_deref()) {
            (Some(_), _) | (None, None) => port,
            (None, Some("http" | "ws")) => Some(80),
            (None, Some("https" | "wss")) => Some(443),
            (None, Some("ssh")) => Some(22),
            (None, Some(_)) => return Err(Malformed::Scheme),
        };
        let domain = host.strip_prefix("*.");
        match domain.unwrap_or(host).parse()? {
            HostName::Address(_) if domain.is_some() => Err(Malformed::Wildcard),
            HostName::Address(_) if scheme.is_none() && path.len() > 1 => Err(Malformed::Subnet),
            host => Ok(Self { host, is_wildcard: domain.is_some(), port }),
        }
    }
}

impl TryFrom<String> for HostRule {
    type Error = Malformed;
    fn try_from(text: String) -> Result<Self, Malformed> {
        text.parse()
    }
}

impl fmt::Display for HostRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.is_wildcard { "*." } else { "" }, self.host)?;
        self.port.iter().try_for_each(|port| write!(f, ":{port}"))
    }
}
