//! The one thread that accepts on every door. Most runs never connect, so it starts its runtime only when one does.

use std::io::{self, PipeReader, PipeWriter};
use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use hyper::StatusCode;
use pinfold_policy::Refusal;
use pinfold_policy::network::{Destination, Network};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::process::{Resource, getrlimit};
use tokio::io::AsyncWriteExt;
use tokio::net::unix::pipe;
use tokio::sync::{Mutex, Semaphore, watch};

use crate::dial::Dialler;
use crate::lend::Interceptor;
use crate::{Admission, SocketInside, Upstream, lend, ports, reply, session};

/// How long the end of a run waits for what the command has sent to be passed on.
const LAST_CALL: Duration = Duration::from_secs(2);
/// The same for a request, which is more often one that the command has given up on.
const LAST_REQUESTS: Duration = Duration::from_millis(300);
/// The supervisor's other services need some too.
const SPARE_DESCRIPTORS: u64 = 512;
/// How many connections over the limit are kept open until they have read why.
const MOST_FAREWELLS: usize = 32;

/// What a listening socket is for.
#[derive(Clone)]
pub enum Door {
    Proxy,
    /// It stands inside for the host's server at the same address.
    ToHost,
    /// The same, for a server that is lent a login.
    Lent(Destination),
    /// It stands on the host for the run's server at the same port.
    ToRun(SocketInside),
}

#[derive(Clone, Copy)]
pub struct Limits {
    pub connections: usize,
    pub request_head: Duration,
    /// For resolving a name and connecting, and again for another proxy to open a tunnel.
    pub dial: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        let descriptors = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX);
        let connections = (descriptors.saturating_sub(SPARE_DESCRIPTORS) / 2).clamp(32, 4096) as usize;
        Self { connections, request_head: Duration::from_secs(10), dial: Duration::from_secs(30) }
    }
}

/// It is called before the client is answered, with the client's end of the connection. It may block.
pub type OnRefusal = Box<dyn Fn(Refusal, SocketAddr) + Send + Sync>;

/// It is called before a request with a secret is sent, with its method and its path.
pub type OnUse = Box<dyn Fn(&Destination, &str, &str) + Send + Sync>;

pub struct Settings {
    pub network: Network,
    pub upstream: Upstream,
    pub admission: Admission,
    pub limits: Limits,
    pub on_refusal: OnRefusal,
    /// The only addresses that get a secret over plain HTTP.
    pub plain_servers: Vec<SocketAddr>,
    pub on_use: OnUse,
}

pub(crate) struct Shared {
    pub interceptor: Option<Interceptor>,
    pub dialler: Dialler,
    pub admission: Admission,
    pub limits: Limits,
    on_refusal: Arc<Mutex<OnRefusal>>,
    pub deliveries: watch::Sender<()>,
    requests: watch::Sender<()>,
    places: Arc<Semaphore>,
    farewells: Semaphore,
}

impl Shared {
    /// If `to` is lent a login.
    pub fn interceptor_for(&self, to: &Destination) -> Option<&Interceptor> {
        self.interceptor.as_ref().filter(|interceptor| interceptor.lending.serves(to))
    }

    /// On another thread, so that no open connection waits for it. They take turns, so a flood gets only one.
    pub async fn report(&self, refusal: Refusal, client: SocketAddr) {
        let on_refusal = self.on_refusal.clone().lock_owned().await;
        // The client is refused whatever becomes of this.
        let _ = tokio::task::spawn_blocking(move || on_refusal(refusal, client)).await;
    }
}

pub struct Service {
    stop: PipeWriter,
    thread: JoinHandle<io::Result<()>>,
}

impl Service {
    pub fn start(doors: Vec<(TcpListener, Door)>, settings: Settings) -> io::Result<Self> {
        let (stopped, stop) = io::pipe()?;
        let thread = std::thread::Builder::new().spawn(move || {
            if !is_ever_used(&doors, &stopped)? {
                return Ok(());
            }
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
            let served = runtime.block_on(serve(doors, settings, stopped));
            // A name server that does not answer must not hold the exit up.
            runtime.shutdown_background();
            served
        })?;
        Ok(Self { stop, thread })
    }

    /// Comes when the run has no process left. A command may send its last bytes and exit, and those still arrive.
    pub fn finish(self) -> io::Result<()> {
        drop(self.stop);
        self.thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

fn is_ever_used(doors: &[(TcpListener, Door)], stopped: &PipeReader) -> io::Result<bool> {
    let doors = doors.iter().map(|(listener, _)| PollFd::new(listener, PollFlags::IN));
    let mut sources: Vec<_> = [PollFd::new(stopped, PollFlags::IN)].into_iter().chain(doors).collect();
    rustix::io::retry_on_intr(|| poll(&mut sources, None))?;
    Ok(sources[1..].iter().any(|door| !door.revents().is_empty()))
}

async fn serve(doors: Vec<(TcpListener, Door)>, settings: Settings, stopped: PipeReader) -> io::Result<()> {
    let Settings { network, upstream, admission, limits, on_refusal, plain_servers, on_use } = settings;
    let interceptor = network
        .lending
        .clone()
        .map(|lending| Interceptor::new(lending, plain_servers, on_use))
        .transpose()?;
    let (dialler, places) = (Dialler::new(network, upstream), Semaphore::new(limits.connections).into());
    let shared = Arc::new(Shared {
        interceptor,
        dialler,
        admission,
        limits,
        on_refusal: Mutex::new(on_refusal).into(),
        deliveries: watch::Sender::new(()),
        requests: watch::Sender::new(()),
        places,
        farewells: Semaphore::new(MOST_FAREWELLS),
    });
    for (listener, door) in doors {
        listener.set_nonblocking(true)?;
        tokio::spawn(attend(tokio::net::TcpListener::from_std(listener)?, door, shared.clone()));
    }
    pipe::Receiver::from_owned_fd(stopped.into())?.readable().await?;
    // Whoever was waiting at a door comes in first.
    tokio::task::yield_now().await;
    let _ = tokio::time::timeout(LAST_REQUESTS, shared.requests.closed()).await;
    let _ = tokio::time::timeout(LAST_CALL, shared.deliveries.closed()).await;
    Ok(())
}

async fn attend(listener: tokio::net::TcpListener, door: Door, shared: Arc<Shared>) {
    loop {
        let Ok((client, peer)) = listener.accept().await else {
            // Descriptors may be short for a while.
            tokio::time::sleep(Duration::from_millis(10)).await;
            continue;
        };
        let is_proxy = matches!(door, Door::Proxy);
        if is_proxy && !shared.admission.lets_connect(peer) {
            continue;
        }
        let speaks_http = is_proxy || matches!(door, Door::Lent(_));
        let undelivered = if speaks_http { &shared.requests } else { &shared.deliveries }.subscribe();
        let place = shared.places.clone().try_acquire_owned();
        let (door, shared) = (door.clone(), shared.clone());
        // A connection's failure is its client's to report.
        tokio::spawn(async move {
            match (&place, door) {
                (Ok(_), Door::ToHost) => ports::to_host(client, &shared.dialler.network, undelivered).await,
                (Ok(_), Door::ToRun(socket_inside)) => {
                    ports::to_run(client, &socket_inside, undelivered).await
                }
                (Ok(_), Door::Lent(to)) => lend::serve(client, Vec::new(), &to, &shared, undelivered).await,
                (Ok(_), Door::Proxy) => session::serve((client, peer), &shared, undelivered).await,
                (Err(_), Door::Proxy) => turn_surplus_away(client, &shared).await,
                (Err(_), _) => Ok(()),
            }
        });
    }
}

async fn turn_surplus_away(mut client: tokio::net::TcpStream, shared: &Shared) -> io::Result<()> {
    let why = format!("the run has {} connections open; close some", shared.limits.connections);
    let reply = reply::unasked(StatusCode::SERVICE_UNAVAILABLE, &why);
    match shared.farewells.try_acquire() {
        Ok(_place) => session::send_away(client, &reply).await,
        Err(_) => client.write_all(reply.as_bytes()).await,
    }
}
