//! The machines of the test's network. Each runs every server, and only the name server knows their names.

#[derive(Clone, Copy, Debug)]
pub struct Host {
    pub name: &'static str,
    pub address: &'static str,
}

pub const ALLOWED: Host = Host { name: "allowed.test", address: "203.0.113.7" };
pub const REFUSED: Host = Host { name: "refused.test", address: "203.0.113.8" };
pub const PROXY: Host = Host { name: "proxy.test", address: "203.0.113.9" };
pub const PUBLIC: Host = Host { name: "public.example.test", address: "203.0.113.10" };
pub const ONLY_V6: Host = Host { name: "six.example.test", address: "2001:db8::7" };
pub const PRIVATE: Host = Host { name: "private.example.test", address: "192.168.7.7" };
pub const LOOPBACK: Host = Host { name: "loopback.example.test", address: "127.0.0.1" };
/// Only the proxy knows this name, as in a company whose name servers answer for nothing outside.
pub const BEYOND_PROXY: Host = Host { name: "beyond.test", address: "203.0.113.11" };
/// These four are for tests that make them ask for a login.
pub const LENT: Host = Host { name: "lent.test", address: "127.0.0.2" };
pub const UNLENT: Host = Host { name: "unlent.test", address: "127.0.0.3" };
pub const GITHUB: Host = Host { name: "github.com", address: "127.0.0.4" };
pub const GITHUB_API: Host = Host { name: "api.github.com", address: "127.0.0.5" };

pub const ALL: &[Host] = &[
    ALLOWED,
    REFUSED,
    PROXY,
    PUBLIC,
    ONLY_V6,
    PRIVATE,
    LOOPBACK,
    BEYOND_PROXY,
    LENT,
    UNLENT,
    GITHUB,
    GITHUB_API,
];
pub const NAME_SERVER: &str = "203.0.113.53";
