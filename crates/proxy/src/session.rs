//! One client's connection to the proxy. Each request on it is judged anew.

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use hyper::body::Incoming;
use hyper::server::conn::http1::Builder;
use hyper::service::service_fn;
use hyper::{Method, Request, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use pinfold_policy::network::Destination;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::timeout;

use crate::exchange::{MOST_HEADERS, Raw, pass_on, tunnel_through};
use crate::lend::{self, Forwarder, Switch};
use crate::relay::{Undelivered, relay};
use crate::reply::{self, Failure, Reply};
use crate::request::{check_framing, destination};
use crate::service::Shared;

const MOST_HEAD_BYTES: usize = 32 << 10;
/// How long a client that is being turned away may go on sending.
const FAREWELL: Duration = Duration::from_secs(1);

/// What becomes of a connection that has stopped speaking to the proxy.
enum Sequel {
    Relay(Raw),
    /// What it sends next is for this host, which is lent a login.
    Lend(Destination),
    Switch(Switch),
}

pub fn server(shared: &Shared) -> Builder {
    let mut builder = Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(shared.limits.request_head);
    builder.max_buf_size(MOST_HEAD_BYTES).max_header_size(MOST_HEAD_BYTES).max_headers(MOST_HEADERS);
    builder.half_close(true).preserve_header_case(true).auto_date_header(false);
    builder
}

/// `requests` is held for as long as the connection speaks HTTP.
pub async fn serve(
    (client, peer): (TcpStream, SocketAddr),
    shared: &Shared,
    requests: Undelivered,
) -> io::Result<()> {
    client.set_nodelay(true)?;
    let outcome = Mutex::new(None);
    let service = service_fn(|request| {
        Box::pin(async {
            let (reply, sequel) = match answer(request, shared).await {
                Ok(answered) => answered,
                Err(failure) => (turn_down(failure, peer, shared).await, None),
            };
            *outcome.lock().unwrap_or_else(PoisonError::into_inner) = Some(sequel);
            Ok::<_, Infallible>(reply)
        })
    });
    let (ended, mut client, early) = {
        let mut connection = server(shared).serve_connection(TokioIo::new(client), service);
        let ended = std::future::poll_fn(|context| connection.poll_without_shutdown(context)).await;
        let parts = connection.into_parts();
        // A copy, since the bytes would keep all of hyper's buffer alive.
        (ended, parts.io.into_inner(), parts.read_buf.to_vec())
    };
    match (ended, outcome.into_inner().unwrap_or_else(PoisonError::into_inner)) {
        (Ok(()), Some(Some(Sequel::Relay(Raw { stream: mut server, early: greeting })))) => {
            let undelivered = shared.deliveries.subscribe();
            drop(requests);
            server.write_all(&early).await?;
            client.write_all(&greeting).await?;
            drop((early, greeting));
            relay(client, server, undelivered).await;
            Ok(())
        }
        (Ok(()), Some(Some(Sequel::Lend(to)))) => lend::serve(client, early, &to, shared, requests).await,
        (Ok(()), Some(Some(Sequel::Switch(switch)))) => switch.join(client, &early).await,
        // A connection that has been answered may just be idle.
        (Err(error), answered) if error.is_timeout() && (answered.is_none() || !early.is_empty()) => {
            let why = format!("no whole request came within {:?}", shared.limits.request_head);
            send_away(client, &reply::unasked(StatusCode::REQUEST_TIMEOUT, &why)).await
        }
        _ => send_away(client, "").await,
    }
}

/// Closing with bytes unread would reset the connection, and the client might never see the reply.
pub async fn send_away(mut client: impl AsyncRead + AsyncWrite + Unpin, last_words: &str) -> io::Result<()> {
    let farewell = async {
        client.write_all(last_words.as_bytes()).await?;
        client.shutdown().await?;
        tokio::io::copy(&mut client, &mut tokio::io::sink()).await.map(drop)
    };
    timeout(FAREWELL, farewell).await?
}

async fn turn_down(failure: Failure, peer: SocketAddr, shared: &Shared) -> Reply {
    let reply = failure.reply();
    if let Failure::Refused(refusal) = failure {
        shared.report(*refusal, peer).await;
    }
    reply
}

async fn answer(request: Request<Incoming>, shared: &Shared) -> Result<(Reply, Option<Sequel>), Failure> {
    if !shared.admission.lets_ask(request.headers()) {
        return Err(Failure::Stranger);
    }
    let is_tunnel = request.method() == Method::CONNECT;
    let to = destination(request.uri(), is_tunnel)?;
    check_framing(request.headers())?;
    match shared.interceptor_for(&to) {
        Some(_) if is_tunnel => return Ok((reply::empty(), Some(Sequel::Lend(to)))),
        Some(interceptor) if to.host.is_loopback() => {
            let (reply, switch) = Forwarder::plain(interceptor, &to, shared).pass_on(request).await?;
            return Ok((reply, switch.map(Sequel::Switch)));
        }
        _ => {}
    }
    let (patience, silent) = (shared.limits.dial, |_| Failure::Silent(to.clone()));
    let raw = match timeout(patience, shared.dialler.dial(&to, is_tunnel)).await.map_err(silent)?? {
        connection if !is_tunnel => {
            return pass_on(request, &to, connection)
                .await
                .map(|(reply, raw)| (reply, raw.map(Sequel::Relay)));
        }
        (stream, None) => Raw { stream, early: Default::default() },
        (stream, Some(hop)) => {
            timeout(patience, tunnel_through(stream, hop, &to)).await.map_err(silent)??
        }
    };
    Ok((reply::empty(), Some(Sequel::Relay(raw))))
}
