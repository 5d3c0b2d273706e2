//! The proxy as a client: it passes a plain request on, or asks another proxy for a tunnel.

use http_body_util::{Either, Empty};
use hyper::body::{Body, Bytes, Incoming};
use hyper::client::conn::http1::{Builder, SendRequest};
use hyper::header::{CONNECTION, HOST, HeaderValue, PROXY_AUTHORIZATION, UPGRADE};
use hyper::{HeaderMap, Method, Request, Response, StatusCode, Uri, Version};
use hyper_util::rt::TokioIo;
use pinfold_policy::network::Destination;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;

use crate::reply::{Failure, Reply};
use crate::request::BadRequest;
use crate::upstream::Hop;

/// It bounds what one connection can make the proxy hold.
const MOST_REPLY_HEAD_BYTES: usize = 64 << 10;
pub const MOST_HEADERS: usize = 256;
/// hyper frames each body anew, and needs `Transfer-Encoding` for that.
const FOR_ONE_HOP: [&str; 7] = [
    "connection",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "upgrade",
];

/// A connection that has stopped speaking HTTP, with the bytes that were read too far.
pub struct Raw {
    pub stream: TcpStream,
    pub early: Bytes,
}

pub async fn send<B>(stream: TcpStream, request: Request<B>) -> hyper::Result<Response<Incoming>>
where
    B: Body<Data = Bytes, Error: std::error::Error + Send + Sync> + Send + 'static,
{
    // It only delays small writes.
    let _ = stream.set_nodelay(true);
    begin(stream).await?.send_request(request).await
}

/// The connection lasts as long as what this returns, or a reply on it.
pub async fn begin<B>(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
) -> hyper::Result<SendRequest<B>>
where
    B: Body<Data = Bytes, Error: std::error::Error + Send + Sync> + Send + 'static,
{
    let mut builder = Builder::new();
    builder.preserve_header_case(true).max_headers(MOST_HEADERS);
    builder.max_buf_size(MOST_REPLY_HEAD_BYTES).max_header_size(MOST_REPLY_HEAD_BYTES);
    let (sender, connection) = builder.handshake(TokioIo::new(stream)).await?;
    tokio::spawn(connection.with_upgrades());
    Ok(sender)
}

/// `None` unless `response` has ended HTTP on its connection.
pub async fn take_over(response: &mut Response<Incoming>) -> Option<Raw> {
    let parts = hyper::upgrade::on(response).await.ok()?.downcast::<TokioIo<TcpStream>>().ok()?;
    Some(Raw { stream: parts.io.into_inner(), early: parts.read_buf })
}

pub fn garbled<E: ToString>(host: &Destination) -> impl FnOnce(E) -> Failure {
    |cause| Failure::Garbled { host: host.clone(), cause: cause.to_string() }
}

pub fn uri(text: String) -> Result<Uri, BadRequest> {
    text.parse().map_err(|_| BadRequest::NoHost)
}

pub fn address(headers: &mut HeaderMap, host: &str, hop: Option<&Hop>) -> Result<(), BadRequest> {
    headers.insert(HOST, HeaderValue::from_str(host).map_err(|_| BadRequest::NoHost)?);
    headers.extend(hop.and_then(|hop| hop.login.clone()).map(|login| (PROXY_AUTHORIZATION, login)));
    Ok(())
}

pub fn connect_request(to: &Destination, hop: &Hop) -> Result<Request<Empty<Bytes>>, BadRequest> {
    let mut request = Request::new(Empty::new());
    (*request.method_mut(), *request.uri_mut()) = (Method::CONNECT, uri(to.to_string())?);
    address(request.headers_mut(), &to.to_string(), Some(hop))?;
    Ok(request)
}

pub async fn tunnel_through(stream: TcpStream, hop: Hop, to: &Destination) -> Result<Raw, Failure> {
    let mut response = send(stream, connect_request(to, &hop)?).await.map_err(garbled(&hop.proxy))?;
    let status = response.status();
    let raw = if status.is_success() { take_over(&mut response).await } else { None };
    raw.ok_or(Failure::Upstream { proxy: hop.proxy, status })
}

/// With the server's connection, if it has switched to another protocol.
pub async fn pass_on(
    mut request: Request<Incoming>,
    to: &Destination,
    (stream, hop): (TcpStream, Option<Hop>),
) -> Result<(Reply, Option<Raw>), Failure> {
    let host = if to.port == 80 { to.host.to_string() } else { to.to_string() };
    let start = if hop.is_some() { format!("http://{host}") } else { String::new() };
    let query = request.uri().query().map_or(String::new(), |query| format!("?{query}"));
    *request.uri_mut() = uri(format!("{start}{}{query}", request.uri().path()))?;
    if hop.is_some() {
        for_another_proxy(&mut request)?;
    } else {
        for_the_next_hop(request.headers_mut(), true);
    }
    address(request.headers_mut(), &host, hop.as_ref())?;

    let may_switch = request.headers().contains_key(UPGRADE);
    let mut response = send(stream, request).await.map_err(garbled(to))?;
    let status = response.status();
    if let Some(hop) = hop.filter(|_| status == StatusCode::PROXY_AUTHENTICATION_REQUIRED) {
        return Err(Failure::Upstream { proxy: hop.proxy, status });
    }
    let raw = match status {
        StatusCode::SWITCHING_PROTOCOLS if may_switch => take_over(&mut response).await,
        StatusCode::SWITCHING_PROTOCOLS => return Err(garbled(to)("it switched protocols unasked")),
        _ => None,
    };
    for_the_next_hop(response.headers_mut(), raw.is_some());
    *response.version_mut() = Version::HTTP_11;
    Ok((response.map(|body| Either::Left(body.into())), raw))
}

/// That proxy reaches any host, so it must take no second request from this connection: not from a body that it did
/// not expect, nor in a protocol such as `h2c`, which it might answer itself.
fn for_another_proxy(request: &mut Request<Incoming>) -> Result<(), Failure> {
    if request.method().as_str().eq_ignore_ascii_case("TRACE") {
        return Err(Failure::Echo);
    }
    let keeps_upgrade = asks_for_websocket(request);
    for_the_next_hop(request.headers_mut(), keeps_upgrade);
    request.headers_mut().entry(CONNECTION).or_insert(HeaderValue::from_static("close"));
    Ok(())
}

pub fn asks_for_websocket(request: &Request<Incoming>) -> bool {
    let is_websocket = |protocol: &HeaderValue| protocol.as_bytes().eq_ignore_ascii_case(b"websocket");
    request.body().is_end_stream() && request.headers().get(UPGRADE).is_some_and(is_websocket)
}

pub fn for_the_next_hop(headers: &mut HeaderMap, keeps_upgrade: bool) {
    let upgrade = headers.get(UPGRADE).filter(|_| keeps_upgrade).cloned();
    let lists = headers.get_all(CONNECTION).iter().filter_map(|list| list.to_str().ok());
    let named: Vec<_> = lists.flat_map(|list| list.split(',')).map(|name| name.trim().to_owned()).collect();
    // Without its length, a body could be taken for a second request.
    let is_framing =
        |name: &str| ["content-length", "transfer-encoding"].iter().any(|one| name.eq_ignore_ascii_case(one));
    for name in named.iter().map(String::as_str).filter(|name| !is_framing(name)).chain(FOR_ONE_HOP) {
        headers.remove(name);
    }
    if let Some(protocol) = upgrade {
        headers.insert(UPGRADE, protocol);
        headers.insert(CONNECTION, HeaderValue::from_static("Upgrade"));
    }
}
