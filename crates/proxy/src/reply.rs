//! The proxy's own replies. Each says what went wrong, and the way out.

use std::io;
use std::sync::Arc;

use http_body_util::{Either, Full};
use hyper::body::Bytes;
use hyper::ext::ReasonPhrase;
use hyper::header::{CONNECTION, CONTENT_TYPE, HeaderValue, PROXY_AUTHENTICATE};
use hyper::{Response, StatusCode};
use pinfold_policy::Refusal;
use pinfold_policy::network::Destination;

use crate::lend::Covered;
use crate::request::BadRequest;

pub type Reply = Response<Either<Covered, Full<Bytes>>>;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    BadRequest(#[from] BadRequest),
    #[error("this proxy serves one run alone; use the login that https_proxy holds there")]
    Stranger,
    #[error("TRACE would echo the login of your own proxy; use another method, or an https:// URL")]
    Echo,
    #[error("{0}")]
    Refused(Box<Refusal>),
    #[error("cannot connect to {host}: {cause}; check that it can be reached from outside the run")]
    Unreachable { host: Destination, cause: Arc<io::Error> },
    #[error("{0} did not answer in time; check that it can be reached from outside the run")]
    Silent(Destination),
    #[error("{host} gave no valid reply: {cause}; check that it speaks plain HTTP on that port")]
    Garbled { host: Destination, cause: String },
    #[error("your own proxy, {proxy}, answered {status}; check https_proxy outside the run, and its login")]
    Upstream { proxy: Destination, status: StatusCode },
    #[error(
        "this connection is to {0}, which is lent a login, and the request names another host; make the two agree"
    )]
    Misdirected(Destination),
    #[error("a host that is lent a login takes no TRACE, TRACK or CONNECT; use another method")]
    LentMethod,
    #[error(
        "cannot set up TLS with {host}, so it gets no login: {cause}; if its authority is your own, name that in \
         SSL_CERT_FILE outside the run"
    )]
    Unverified { host: Destination, cause: String },
    #[error("{host} gave no valid reply: {cause}; try again, and check that it speaks HTTP/1.1")]
    Broken { host: Destination, cause: String },
    #[error("the server has closed a connection that was kept; try again")]
    Dropped,
    #[error(
        "nothing listened at {0} when the run began, so it gets no login over plain HTTP; start the server first"
    )]
    Latecomer(Destination),
}

impl Failure {
    pub fn refused(refusal: Refusal) -> Self {
        Self::Refused(refusal.into())
    }

    pub fn reply(&self) -> Reply {
        let text = format!("pinfold: {self}");
        let mut reply = Response::new(Either::Right(format!("{text}\n").into()));
        *reply.status_mut() = match self {
            Self::BadRequest(_) => StatusCode::BAD_REQUEST,
            Self::Stranger => StatusCode::PROXY_AUTHENTICATION_REQUIRED,
            Self::Echo | Self::LentMethod => StatusCode::METHOD_NOT_ALLOWED,
            Self::Misdirected(_) => StatusCode::MISDIRECTED_REQUEST,
            Self::Refused(_) => StatusCode::FORBIDDEN,
            Self::Silent(_) => StatusCode::GATEWAY_TIMEOUT,
            Self::Unreachable { .. }
            | Self::Garbled { .. }
            | Self::Upstream { .. }
            | Self::Unverified { .. }
            | Self::Broken { .. }
            | Self::Dropped
            | Self::Latecomer(_) => StatusCode::BAD_GATEWAY,
        };
        // Of a tunnel that fails, a client shows at most the status line.
        if let Ok(reason) = ReasonPhrase::try_from(text) {
            reply.extensions_mut().insert(reason);
        }
        let headers = reply.headers_mut();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("text/plain; charset=utf-8"));
        headers.insert(CONNECTION, HeaderValue::from_static("close"));
        if let Self::Stranger = self {
            headers.insert(PROXY_AUTHENTICATE, HeaderValue::from_static("Basic realm=\"pinfold\""));
        }
        reply
    }
}

pub fn empty() -> Reply {
    Response::new(Either::Right(Full::default()))
}

/// For a client whose request has not arrived, so that hyper has none to answer.
pub fn unasked(status: StatusCode, why: &str) -> String {
    let text = format!("pinfold: {why}\n");
    format!("HTTP/1.1 {status}\r\ncontent-length: {}\r\nconnection: close\r\n\r\n{text}", text.len())
}
