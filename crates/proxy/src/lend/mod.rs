//! Stands between the command and a host that is lent a login. For no other host does the proxy end TLS.

mod cover;
mod forwarder;
mod identity;
mod upload;
mod verifier;

use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, PoisonError};

use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use pinfold_policy::lending::Lending;
use pinfold_policy::network::Destination;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_rustls::{TlsAcceptor, TlsConnector};

pub use self::cover::Covered;
pub use self::forwarder::{Forwarder, Switch};
pub use self::identity::certify;
use crate::relay::Undelivered;
use crate::reply::Failure;
use crate::service::{OnUse, Shared};
use crate::session::{send_away, server};

/// The first byte of a TLS handshake.
const HANDSHAKE: u8 = 0x16;

pub struct Interceptor {
    pub lending: Arc<Lending>,
    acceptor: TlsAcceptor,
    connector: TlsConnector,
    plain_servers: Vec<SocketAddr>,
    on_use: OnUse,
}

impl Interceptor {
    pub fn new(lending: Arc<Lending>, plain_servers: Vec<SocketAddr>, on_use: OnUse) -> io::Result<Self> {
        let acceptor = identity::acceptor(&lending.identity).map_err(io::Error::other)?;
        let connector = verifier::connector(&lending).map_err(io::Error::other)?;
        Ok(Self { lending, acceptor, connector, plain_servers, on_use })
    }
}

#[expect(deprecated, reason = "the other provider, which has post-quantum key exchange, is far larger")]
pub fn cryptography() -> Arc<rustls::crypto::CryptoProvider> {
    rustls::crypto::ring::default_provider().into()
}

/// For a client that takes itself to be connected to `to`, and has sent `early` already.
pub async fn serve(
    mut client: TcpStream,
    mut early: Vec<u8>,
    to: &Destination,
    shared: &Shared,
    _requests: Undelivered,
) -> io::Result<()> {
    let (interceptor, patience) =
        (shared.interceptor_for(to).ok_or(io::ErrorKind::NotFound)?, shared.limits.request_head);
    client.set_nodelay(true)?;
    if early.is_empty() {
        early.push(timeout(patience, client.read_u8()).await??);
    }
    let is_tls = early[0] == HANDSHAKE;
    let (reader, writer) = client.into_split();
    let client = tokio::io::join(io::Cursor::new(early).chain(reader), writer);
    match is_tls {
        true => {
            converse(
                timeout(patience, interceptor.acceptor.accept(client)).await??,
                Forwarder::secure(interceptor, to, shared),
            )
            .await
        }
        // Node asks for a tunnel even for an `http://` URL.
        false => converse(client, Forwarder::plain(interceptor, to, shared)).await,
    }
}

async fn converse(client: impl AsyncRead + AsyncWrite + Unpin, forwarder: Forwarder<'_>) -> io::Result<()> {
    let switched = Mutex::new(None);
    let service = service_fn(|request| {
        Box::pin(async {
            let (reply, switch) = match forwarder.pass_on(request).await {
                // A client sends its request again, where that is safe, if the same happens to its own connection.
                Err(failure @ Failure::Dropped) => return Err(failure),
                passed => passed.unwrap_or_else(|failure| (failure.reply(), None)),
            };
            *switched.lock().unwrap_or_else(PoisonError::into_inner) = switch;
            Ok(reply)
        })
    });
    let (ended, mut client, early) = {
        let mut builder = server(forwarder.shared);
        // A client that has gone must not leave a model writing its answer. And a client takes a connection that it
        // has kept for a live one, as long as the real server would let it.
        builder.half_close(false).header_read_timeout(None);
        let mut connection = builder.serve_connection(TokioIo::new(client), service);
        let ended = std::future::poll_fn(|context| connection.poll_without_shutdown(context)).await;
        let parts = connection.into_parts();
        (ended, parts.io.into_inner(), parts.read_buf.to_vec())
    };
    match (ended, switched.into_inner().unwrap_or_else(PoisonError::into_inner)) {
        (Ok(()), Some(switch)) => switch.join(client, &early).await,
        (Ok(()), None) => send_away(client, "").await,
        // With no proper end to TLS, a reply that was cut short cannot look whole.
        (Err(_), _) => client.flush().await,
    }
}
