//! Tells the run's connections to the proxy from those of any other program.

use std::collections::HashSet;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, PoisonError};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hyper::HeaderMap;
use hyper::header::PROXY_AUTHORIZATION;
use pinfold_policy::network::ProxyAddress;
use subtle::ConstantTimeEq;

#[derive(Clone)]
pub enum Admission {
    /// The socket lies in the run's own network, where nobody else is.
    Anyone,
    Expected(Expected),
    Password(String),
}

/// The addresses from which the run is about to connect. Each admits one connection.
#[derive(Clone, Default)]
pub struct Expected(Arc<Mutex<HashSet<SocketAddr>>>);

impl Expected {
    pub fn add(&self, address: SocketAddr) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(canonical(address));
    }

    fn take(&self, address: SocketAddr) -> bool {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).remove(&canonical(address))
    }
}

fn canonical(address: SocketAddr) -> SocketAddr {
    SocketAddr::new(address.ip().to_canonical(), address.port())
}

impl Admission {
    /// `None` if the system gives no random bytes.
    pub fn new_password() -> Option<String> {
        let mut bytes = [0; 16];
        crate::cryptography().secure_random.fill(&mut bytes).ok()?;
        Some(format!("{:032x}", u128::from_ne_bytes(bytes)))
    }

    pub(crate) fn lets_connect(&self, peer: SocketAddr) -> bool {
        if let Self::Expected(expected) = self { expected.take(peer) } else { true }
    }

    pub(crate) fn lets_ask(&self, headers: &HeaderMap) -> bool {
        let Self::Password(password) = self else { return true };
        let given = headers.get(PROXY_AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        let wanted = STANDARD.encode(format!("{}:{password}", ProxyAddress::USER));
        given.is_some_and(|(_, given)| given.as_bytes().ct_eq(wanted.as_bytes()).into())
    }
}
