//! Where a request is to go. Only its first line says, and every header that could disagree is replaced.

use hyper::header::TRANSFER_ENCODING;
use hyper::{HeaderMap, Uri};
use pinfold_policy::network::{Destination, Malformed};

#[derive(Debug, thiserror::Error)]
pub enum BadRequest {
    #[error("this is a proxy; send CONNECT HOST:PORT, or a request for a whole http:// URL")]
    NoHost,
    #[error("the proxy passes on only http:// URLs; for any other, have the client use CONNECT")]
    Scheme,
    #[error("the request names no valid host: {0}")]
    Host(#[from] Malformed),
    #[error(
        "the proxy passes on no Transfer-Encoding but chunked; send the body that way, or with its length"
    )]
    Encoding,
}

pub fn destination(target: &Uri, is_tunnel: bool) -> Result<Destination, BadRequest> {
    let authority = target.authority().ok_or(BadRequest::NoHost)?.as_str();
    match (is_tunnel, target.scheme_str()) {
        (true, None) => Ok(Destination::parse(authority, None)?),
        (false, Some("http")) => {
            Ok(Destination::parse(authority.rsplit('@').next().unwrap_or(authority), Some(80))?)
        }
        (false, Some(_)) => Err(BadRequest::Scheme),
        _ => Err(BadRequest::NoHost),
    }
}

/// Proxies disagree on where a body with several encodings ends, and the next one might find a second request in it.
pub(crate) fn check_framing(headers: &HeaderMap) -> Result<(), BadRequest> {
    match Vec::from_iter(headers.get_all(TRANSFER_ENCODING))[..] {
        [] => Ok(()),
        [only] if only.as_bytes().eq_ignore_ascii_case(b"chunked") => Ok(()),
        _ => Err(BadRequest::Encoding),
    }
}
