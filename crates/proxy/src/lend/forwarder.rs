//! One client's requests to a lent host, on their way to the real server.

use std::io;
use std::sync::{Mutex, PoisonError};

use http_body_util::Either;
use hyper::body::{Body, Incoming};
use hyper::client::conn::http1::SendRequest;
use hyper::ext::ReasonPhrase;
use hyper::header::{ACCEPT_ENCODING, HOST, HeaderValue, UPGRADE, USER_AGENT};
use hyper::upgrade::OnUpgrade;
use hyper::{Method, Request, Response, StatusCode, Version};
use hyper_util::rt::TokioIo;
use pinfold_policy::lending::{Asked, Cover};
use pinfold_policy::network::{Destination, HostName};
use rustls::pki_types::ServerName;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::time::timeout;

use super::Interceptor;
use super::cover::{Covered, Covers};
use super::upload::Forgiving;
use crate::dial::connect;
use crate::exchange::{
    Raw, address, asks_for_websocket, begin, for_the_next_hop, garbled, tunnel_through, uri,
};
use crate::reply::{Failure, Reply};
use crate::request::{BadRequest, check_framing};
use crate::service::Shared;

/// The first two would repeat the secret, and the third could lead on to any host.
const BARRED_METHODS: [&str; 3] = ["TRACE", "TRACK", "CONNECT"];
/// A server in front of several may go by these in place of `Host`.
const OTHER_HOSTS: [&str; 3] = ["forwarded", "x-forwarded-host", "x-host"];

pub struct Forwarder<'a> {
    pub shared: &'a Shared,
    interceptor: &'a Interceptor,
    to: &'a Destination,
    is_secure: bool,
    /// The connection to the server, between two requests.
    kept: Mutex<Option<SendRequest<Incoming>>>,
}

/// The server's end of a WebSocket.
pub struct Switch(OnUpgrade);

impl Switch {
    pub async fn join(self, mut client: impl AsyncRead + AsyncWrite + Unpin, early: &[u8]) -> io::Result<()> {
        let mut server = TokioIo::new(self.0.await.map_err(io::Error::other)?);
        server.write_all(early).await?;
        server.flush().await?;
        tokio::io::copy_bidirectional(&mut client, &mut server).await.map(drop)
    }
}

impl<'a> Forwarder<'a> {
    pub fn secure(interceptor: &'a Interceptor, to: &'a Destination, shared: &'a Shared) -> Self {
        Self { shared, interceptor, to, is_secure: true, kept: Mutex::default() }
    }

    pub fn plain(interceptor: &'a Interceptor, to: &'a Destination, shared: &'a Shared) -> Self {
        Self { is_secure: false, ..Self::secure(interceptor, to, shared) }
    }

    pub async fn pass_on(&self, mut request: Request<Incoming>) -> Result<(Reply, Option<Switch>), Failure> {
        self.check(&request)?;
        self.readdress(&mut request)?;
        let (may_switch, has_body) =
            (request.headers().contains_key(UPGRADE), !request.body().is_end_stream());
        let expects_body = [Method::POST, Method::PUT, Method::PATCH].contains(request.method());

        let (mut response, server, covers) = self.exchange(request).await?;
        let switch = match response.status() {
            StatusCode::SWITCHING_PROTOCOLS if may_switch => Some(Switch(hyper::upgrade::on(&mut response))),
            StatusCode::SWITCHING_PROTOCOLS => return Err(garbled(self.to)("it switched protocols unasked")),
            _ => None,
        };
        // A body that the server has left unread could pass for the start of the next request, and so have that stored,
        // secret and all.
        if !has_body || expects_body && response.status().is_success() {
            *self.kept.lock().unwrap_or_else(PoisonError::into_inner) = Some(server);
        }
        for_the_next_hop(response.headers_mut(), switch.is_some());
        Ok((covered(response, Covers::new(covers)), switch))
    }

    /// With the connection that it came on, and what it must not bring in.
    async fn exchange(
        &self,
        mut request: Request<Incoming>,
    ) -> Result<(Response<Incoming>, SendRequest<Incoming>, Vec<Cover>), Failure> {
        let kept = self.kept.lock().unwrap_or_else(PoisonError::into_inner).take();
        let (mut server, was_kept) = match kept {
            Some(server) if server.is_ready() => (server, true),
            _ => (self.connect().await?, false),
        };
        let covers = self.put_secrets_in(&mut request);
        match server.send_request(request).await {
            Ok(response) => Ok((response, server, covers)),
            Err(_) if was_kept => Err(Failure::Dropped),
            Err(cause) => Err(Failure::Broken { host: self.to.clone(), cause: cause.to_string() }),
        }
    }

    fn check(&self, request: &Request<Incoming>) -> Result<(), Failure> {
        let in_target = request.uri().authority().map(|authority| authority.as_str().as_bytes());
        let mut named = request.headers().get_all(HOST).iter().map(HeaderValue::as_bytes).chain(in_target);
        let is_its = |name: &[u8]| {
            let name = str::from_utf8(name).ok().and_then(|name| name.rsplit('@').next());
            let named = name.and_then(|name| Destination::parse(name, Some(self.to.port)).ok());
            named.is_some_and(|named| named == *self.to || self.is_on_same_loopback(&named))
        };
        if BARRED_METHODS.iter().any(|barred| request.method().as_str().eq_ignore_ascii_case(barred)) {
            Err(Failure::LentMethod)
        } else if !named.all(is_its) {
            Err(Failure::Misdirected(self.to.clone()))
        } else {
            Ok(check_framing(request.headers())?)
        }
    }

    /// At a door on loopback, a client may have either name for the server.
    fn is_on_same_loopback(&self, named: &Destination) -> bool {
        named.on_loopback().iter().any(|address| self.to.on_loopback().contains(address))
    }

    fn readdress(&self, request: &mut Request<Incoming>) -> Result<(), BadRequest> {
        let query = request.uri().query().map_or(String::new(), |query| format!("?{query}"));
        *request.uri_mut() = uri(format!("{}{query}", request.uri().path()))?;
        let (keeps_upgrade, is_fetch) = (asks_for_websocket(request), request.method().is_safe());
        let headers = request.headers_mut();
        for_the_next_hop(headers, keeps_upgrade);
        OTHER_HOSTS.iter().for_each(|name| drop(headers.remove(*name)));
        // No secret can be seen in a compressed reply. Those that repeat one answer a POST, and the large ones a GET.
        if !is_fetch {
            headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
        }
        let has_usual_port = self.to.port == if self.is_secure { 443 } else { 80 };
        address(headers, &if has_usual_port { self.to.host.to_string() } else { self.to.to_string() }, None)
    }

    /// Returns what the reply must not bring in.
    fn put_secrets_in(&self, request: &mut Request<Incoming>) -> Vec<Cover> {
        let (lending, path) = (&self.interceptor.lending, request.uri().path().to_owned());
        let client = request
            .headers()
            .get(USER_AGENT)
            .and_then(|name| name.to_str().ok())
            .unwrap_or_default()
            .to_owned();
        let asked = Asked { to: self.to, path: &path, client: &client };
        let (mut covers, mut is_used) = (lending.covers(self.to), false);
        for (name, value) in
            request.headers_mut().iter_mut().filter(|_| self.is_secure || self.to.host.is_loopback())
        {
            let swap = value.to_str().ok().and_then(|text| lending.swap(&asked, name.as_str(), text));
            if let Some((Ok(new), cover)) = swap.map(|swap| (HeaderValue::try_from(swap.value), swap.cover)) {
                (*value, is_used) = (new, true);
                covers.extend(cover);
            }
        }
        if is_used {
            (self.interceptor.on_use)(self.to, request.method().as_str(), &path);
        }
        covers
    }

    async fn connect(&self) -> Result<SendRequest<Incoming>, Failure> {
        let connecting = async {
            if self.is_secure { self.connect_securely().await } else { self.connect_plainly().await }
        };
        timeout(self.shared.limits.dial, connecting).await.map_err(|_| Failure::Silent(self.to.clone()))?
    }

    async fn connect_securely(&self) -> Result<SendRequest<Incoming>, Failure> {
        let to = self.to;
        let (reader, writer) = self.reach(self.shared.dialler.dial_to_verify(to).await?).await?;
        let unverified = |cause: String| Failure::Unverified { host: to.clone(), cause };
        let name = match &to.host {
            HostName::Address(address) => ServerName::from(*address),
            HostName::Name(name) => {
                ServerName::try_from(name.clone()).map_err(|it| unverified(it.to_string()))?
            }
        };
        let secured = self.interceptor.connector.connect(name, tokio::io::join(reader, writer)).await;
        begin(secured.map_err(|cause| unverified(cause.to_string()))?).await.map_err(garbled(to))
    }

    async fn connect_plainly(&self) -> Result<SendRequest<Incoming>, Failure> {
        let (to, mut addresses) = (self.to, self.to.on_loopback());
        addresses.retain(|address| self.interceptor.plain_servers.contains(address));
        let unreachable = |cause| Failure::Unreachable { host: to.clone(), cause };
        let connection = match to.host.is_loopback() {
            true if addresses.is_empty() => return Err(Failure::Latecomer(to.clone())),
            true => (connect(addresses).await.map_err(unreachable)?, None),
            false => self.shared.dialler.dial(to, true).await?,
        };
        let (reader, writer) = self.reach(connection).await?;
        begin(tokio::io::join(reader, writer)).await.map_err(garbled(to))
    }

    /// Through the user's own proxy, if the connection is to that.
    async fn reach(
        &self,
        (stream, hop): (tokio::net::TcpStream, Option<crate::upstream::Hop>),
    ) -> Result<(impl AsyncRead + Unpin + use<>, impl AsyncWrite + Unpin + use<>), Failure> {
        // It only delays small writes.
        let _ = stream.set_nodelay(true);
        let Raw { stream, early } = match hop {
            Some(hop) => tunnel_through(stream, hop, self.to).await?,
            None => Raw { stream, early: Default::default() },
        };
        let (reader, writer) = stream.into_split();
        Ok((io::Cursor::new(early).chain(reader), Forgiving(writer)))
    }
}

fn covered(mut response: Response<Incoming>, covers: Covers) -> Reply {
    covers.apply_to_headers(response.headers_mut());
    response.extensions_mut().remove::<ReasonPhrase>();
    *response.version_mut() = Version::HTTP_11;
    let (head, body) = response.into_parts();
    let body = Covered::new(body, &head.headers, covers);
    Response::from_parts(head, Either::Left(body))
}
