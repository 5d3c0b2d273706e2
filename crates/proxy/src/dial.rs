//! Connects to an allowed host. Its name is resolved once, and only the addresses that were checked are dialled.

use std::collections::HashMap;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

use pinfold_policy::network::{Destination, HostName, LOOPBACK, Network};
use tokio::net::{TcpStream, lookup_host};
use tokio::sync::OnceCell;
use tokio::task::JoinSet;
use tokio::time::timeout;

use crate::reply::Failure;
use crate::upstream::{Hop, Upstream};

/// How long one address has before the next is tried beside it.
const HEAD_START: Duration = Duration::from_millis(250);
const MOST_ADDRESSES: usize = 16;
/// Behind a proxy, the name server here may never answer for an outside name.
const PATIENCE_BEHIND_PROXY: Duration = Duration::from_secs(1);

type Lookup = OnceCell<Result<Vec<IpAddr>, Arc<io::Error>>>;

pub struct Dialler {
    pub network: Network,
    upstream: Upstream,
    /// Those under way. Each takes a thread, so requests for one name at one time share it.
    lookups: Mutex<HashMap<String, Weak<Lookup>>>,
}

impl Dialler {
    pub fn new(network: Network, upstream: Upstream) -> Self {
        Self { network, upstream, lookups: Mutex::default() }
    }

    /// With the user's proxy, if the connection is to that.
    pub async fn dial(&self, to: &Destination, is_tunnel: bool) -> Result<(TcpStream, Option<Hop>), Failure> {
        self.network.check_name(to).map_err(Failure::refused)?;
        self.dial_with(to, is_tunnel, |found| {
            self.network.check_addresses(to, &found).map_err(Failure::refused)
        })
        .await
    }

    /// For a server that must prove its name with a certificate, and so may have any address.
    pub async fn dial_to_verify(&self, to: &Destination) -> Result<(TcpStream, Option<Hop>), Failure> {
        self.dial_with(to, true, |found| {
            Ok(found.into_iter().map(|it| SocketAddr::new(it, to.port)).collect())
        })
        .await
    }

    async fn dial_with(
        &self,
        to: &Destination,
        is_tunnel: bool,
        check: impl Fn(Vec<IpAddr>) -> Result<Vec<SocketAddr>, Failure>,
    ) -> Result<(TcpStream, Option<Hop>), Failure> {
        let unreachable = |host: &Destination| {
            let host = host.clone();
            move |cause| Failure::Unreachable { host, cause }
        };
        let Some(hop) = self.upstream.towards(to, is_tunnel) else {
            let addresses = check(self.resolve(&to.host).await.map_err(unreachable(to))?)?;
            return Ok((connect(addresses).await.map_err(unreachable(to))?, None));
        };
        // The proxy resolves the name for itself. What is known here to lead inwards is kept from it.
        if !self.network.is_open()
            && let Ok(Ok(found)) = timeout(PATIENCE_BEHIND_PROXY, self.resolve(&to.host)).await
        {
            check(found)?;
        }
        let found = self.resolve(&hop.proxy.host).await.map_err(unreachable(&hop.proxy))?;
        let addresses = found.into_iter().map(|address| SocketAddr::new(address, hop.proxy.port)).collect();
        Ok((connect(addresses).await.map_err(unreachable(&hop.proxy))?, Some(hop)))
    }

    async fn resolve(&self, host: &HostName) -> Result<Vec<IpAddr>, Arc<io::Error>> {
        let name = match host {
            HostName::Address(address) => return Ok(vec![*address]),
            HostName::Name(_) if host.is_loopback() => return Ok(LOOPBACK.into()),
            HostName::Name(name) => name,
        };
        let lookup = {
            let mut lookups = self.lookups.lock().unwrap_or_else(PoisonError::into_inner);
            lookups.retain(|_, lookup| lookup.strong_count() > 0);
            let lookup = lookups.get(name).and_then(Weak::upgrade).unwrap_or_default();
            lookups.insert(name.clone(), Arc::downgrade(&lookup));
            lookup
        };
        let ask = || async { Ok(lookup_host((&**name, 0)).await?.map(|address| address.ip()).collect()) };
        lookup.get_or_init(ask).await.clone()
    }
}

/// The first to answer wins, so that a broken route for IPv6 costs only a moment.
pub async fn connect(addresses: Vec<SocketAddr>) -> Result<TcpStream, Arc<io::Error>> {
    let (mut untried, mut attempts) = (addresses.into_iter().take(MOST_ADDRESSES), JoinSet::new());
    let mut failure = io::ErrorKind::AddrNotAvailable.into();
    loop {
        untried.next().map(|address| attempts.spawn(TcpStream::connect(address)));
        match timeout(HEAD_START, attempts.join_next()).await {
            Ok(Some(Ok(Ok(stream)))) => return Ok(stream),
            Ok(Some(Ok(Err(error)))) => failure = error,
            Ok(None) => return Err(failure.into()),
            Ok(Some(Err(_))) | Err(_) => {}
        }
    }
}
