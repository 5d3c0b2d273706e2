//! The only way out of a run whose network is not open: an HTTP proxy for the allowed hosts, and relays for ports
//! on loopback. It also puts lent logins into requests. Internal to pinfold: nothing here is a stable API.
//!
//! It is given its listening sockets, and knows nothing of what keeps the command from going round it.
#![forbid(unsafe_code)]

mod admission;
mod dial;
mod exchange;
mod lend;
mod ports;
mod relay;
mod reply;
pub mod request;
mod service;
mod session;
mod tunnel;
mod upstream;

pub use admission::{Admission, Expected};
pub use lend::{certify, cryptography};
pub use ports::SocketInside;
pub use service::{Door, Limits, OnRefusal, OnUse, Service, Settings};
pub use tunnel::{TunnelError, tunnel_streams};
pub use upstream::{UnusableUpstream, Upstream};
