//! Keeps a secret that a server repeats out of its reply, as that streams.

use std::error::Error;
use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use hyper::HeaderMap;
use hyper::body::{Body, Bytes, Frame, Incoming, SizeHint};
use hyper::header::{CONTENT_LENGTH, HeaderValue, TRANSFER_ENCODING};
use memchr::memmem;
use pinfold_policy::lending::Cover;
use tokio::time::{Sleep, sleep};

/// How long the end of a piece waits for the next, in a stream that has no lines.
const LONGEST_HOLD: Duration = Duration::from_millis(200);

#[derive(Default)]
pub struct Covers {
    covers: Vec<Cover>,
    /// The end of what has come so far, which may be the start of a secret.
    held: Bytes,
}

impl Covers {
    pub fn new(covers: Vec<Cover>) -> Self {
        Self { covers, held: Bytes::new() }
    }

    fn apply(&self, mut bytes: Bytes) -> Bytes {
        for Cover { secret, stand_in } in &self.covers {
            let places: Vec<_> = memmem::find_iter(&bytes, secret).collect();
            if !places.is_empty() {
                let mut changed = Vec::from(bytes);
                places
                    .iter()
                    .for_each(|at| changed[*at..][..secret.len()].copy_from_slice(stand_in.as_bytes()));
                bytes = changed.into();
            }
        }
        bytes
    }

    pub fn apply_to_headers(&self, headers: &mut HeaderMap) {
        for value in headers.values_mut() {
            let covered = self.apply(Bytes::copy_from_slice(value.as_bytes()));
            *value = HeaderValue::from_maybe_shared(covered).unwrap_or(HeaderValue::from_static(""));
        }
    }

    /// What can be passed on, now that `more` has come. No secret holds a control character, so an event of a model's
    /// stream, which ends a line, is never held up.
    ///
    /// How much is held must not depend on the secret's bytes. The command sees where a piece ends, and could have a
    /// server repeat one guess after another.
    fn take(&mut self, more: Bytes) -> Bytes {
        let mut bytes =
            self.apply(if self.held.is_empty() { more } else { [&self.held[..], &more].concat().into() });
        let most = self.covers.iter().map(|cover| cover.secret.len() - 1).max().unwrap_or(0);
        let end =
            bytes.len() - bytes.iter().rev().take(most).take_while(|byte| !byte.is_ascii_control()).count();
        self.held = Bytes::copy_from_slice(&bytes.split_off(end));
        bytes
    }
}

pub struct Covered {
    /// `None` once it has ended.
    body: Option<Incoming>,
    covers: Covers,
    /// It runs while bytes are held and no more come.
    hold: Option<Pin<Box<Sleep>>>,
    trailers: Option<HeaderMap>,
    /// Nothing but the end of the connection marks its end.
    is_unbounded: bool,
}

impl Covered {
    pub fn new(body: Incoming, headers: &HeaderMap, covers: Covers) -> Self {
        let is_unbounded = ![CONTENT_LENGTH, TRANSFER_ENCODING].iter().any(|name| headers.contains_key(name));
        Self { covers, is_unbounded, ..body.into() }
    }
}

/// With nothing to cover.
impl From<Incoming> for Covered {
    fn from(body: Incoming) -> Self {
        Self { body: Some(body), covers: Covers::default(), hold: None, trailers: None, is_unbounded: false }
    }
}

/// Many servers close the connection without ending TLS, and their clients take that for the end.
fn is_abrupt_end(error: &hyper::Error) -> bool {
    let cause = error.source().and_then(|cause| cause.downcast_ref::<io::Error>());
    cause.is_some_and(|cause| cause.kind() == io::ErrorKind::UnexpectedEof)
}

impl Body for Covered {
    type Data = Bytes;
    type Error = hyper::Error;

    fn poll_frame(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<hyper::Result<Frame<Bytes>>>> {
        let this = self.get_mut();
        while let Some(body) = &mut this.body {
            let polled = Pin::new(body).poll_frame(context);
            if polled.is_pending() && !this.covers.held.is_empty() {
                ready!(this.hold.get_or_insert_with(|| Box::pin(sleep(LONGEST_HOLD))).as_mut().poll(context));
                break;
            }
            this.hold = None;
            match ready!(polled).map(|frame| frame.map(Frame::into_data)) {
                Some(Ok(Ok(bytes))) => match this.covers.take(bytes) {
                    bytes if bytes.is_empty() => continue,
                    bytes => return Poll::Ready(Some(Ok(Frame::data(bytes)))),
                },
                Some(Ok(Err(frame))) => this.trailers = frame.into_trailers().ok(),
                Some(Err(error)) if !(this.is_unbounded && is_abrupt_end(&error)) => {
                    return Poll::Ready(Some(Err(error)));
                }
                Some(Err(_)) | None => {}
            }
            this.body = None;
        }
        let last = match std::mem::take(&mut this.covers.held) {
            held if held.is_empty() => this.trailers.take().map(|mut trailers| {
                this.covers.apply_to_headers(&mut trailers);
                Frame::trailers(trailers)
            }),
            held => Some(Frame::data(held)),
        };
        Poll::Ready(last.map(Ok))
    }

    fn is_end_stream(&self) -> bool {
        self.covers.held.is_empty()
            && self.trailers.is_none()
            && self.body.as_ref().is_none_or(Body::is_end_stream)
    }

    /// It is asked before any of the body has been read.
    fn size_hint(&self) -> SizeHint {
        self.body.as_ref().map(Body::size_hint).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn covers() -> Covers {
        Covers::new(vec![Cover { secret: "abaab".into(), stand_in: "VWXYZ".into() }])
    }

    #[test]
    fn what_is_held_up_tells_nothing_of_the_secret() {
        assert_eq!(covers().take("data: aba\n\n".into()), "data: aba\n\n");
        for guess in ["guess: abaa", "guess: abab", "guess: xxxx"] {
            assert_eq!(covers().take(guess.into()), "guess: ");
        }
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Config::default() })]
        #[test]
        fn the_pieces_make_no_difference(pieces in prop::collection::vec("(a|b|ab|aab|\\.|\n){0,4}", 0..12)) {
            let mut covers = covers();
            let mut passed: Vec<_> = pieces.iter().flat_map(|piece| covers.take(piece.clone().into())).collect();
            passed.extend(covers.held);
            prop_assert_eq!(String::from_utf8(passed).unwrap(), pieces.concat().replace("abaab", "VWXYZ"));
        }
    }
}
