//! Each test plays both the client and the server, so the order of events is the order of its lines.

mod peer;
mod proxy;
mod server;

pub use peer::{Head, Peer, pattern};
pub use proxy::{Proxy, allowing, connect, get};
pub use server::{ClosedPort, Server};

/// Only a failing test waits this long.
const PATIENCE: std::time::Duration = std::time::Duration::from_secs(10);
