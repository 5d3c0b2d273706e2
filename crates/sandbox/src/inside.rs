//! What pinfold does when it is started inside a run: it asks the supervisor, which has the real rules.

use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::time::Duration;

use pinfold_gate::{Decision, Question, Rules};
use pinfold_policy::RealPath;
use pinfold_policy::explain::{Answer, Query};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::scratch::Scratch;
#[cfg(target_os = "linux")]
use crate::sys::confine::{has_sign, scratch_id};

/// A run's `/dev` is its own and read-only, whatever was granted.
pub(crate) const SOCKET: &str = "/dev/pinfold";
const PATIENCE: Duration = Duration::from_secs(10);

/// One is sent on each connection. The reply is a `Result` with a message for its error.
#[derive(Serialize, Deserialize)]
pub(crate) enum Request {
    Decide(Box<Question>),
    Rules,
    Why(Query),
}

/// The supervisor's answer to `pinfold why`.
#[derive(Serialize, Deserialize)]
pub struct Explanation {
    pub answer: Answer,
    pub project: RealPath,
    /// The shell line that starts the run's agent again where it left off.
    pub resume: Option<String>,
}

#[cfg(target_os = "macos")]
fn has_sign() -> bool {
    crate::macos::own_run().is_some()
}

#[cfg(target_os = "macos")]
fn scratch_id() -> u32 {
    crate::macos::own_run().unwrap_or_default()
}

/// The run's seccomp filter, or its Seatbelt profile, gives the sign, so no command can remove it, or forge it
/// outside.
pub fn is_inside() -> bool {
    has_sign()
}

/// Where the enclosing run's supervisor answers. One with no `/dev` of its own does so in its scratch folder.
pub(crate) fn socket() -> PathBuf {
    let in_scratch = Scratch::candidates(scratch_id()).map(|scratch| scratch.socket().to_path_buf());
    [SOCKET.into()].into_iter().chain(in_scratch).find(|path| path.exists()).unwrap_or(SOCKET.into())
}

pub fn decide(question: &Question) -> Result<Decision, Error> {
    ask(&Request::Decide(question.clone().into()))
}

pub fn rules() -> Result<Rules, Error> {
    ask(&Request::Rules)
}

pub fn why(query: Query) -> Result<Explanation, Error> {
    ask(&Request::Why(query))
}

fn ask<Reply: DeserializeOwned>(request: &Request) -> Result<Reply, Error> {
    let exchange = || -> io::Result<Result<Reply, String>> {
        let mut stream = UnixStream::connect(socket())?;
        stream.set_write_timeout(Some(PATIENCE))?;
        stream.set_read_timeout(Some(PATIENCE))?;
        stream.write_all(&serde_json::to_vec(request)?)?;
        stream.shutdown(Shutdown::Write)?;
        let mut reply = Vec::new();
        stream.read_to_end(&mut reply)?;
        Ok(serde_json::from_slice(&reply)?)
    };
    exchange().map_err(Error::NoAnswer)?.map_err(Error::Answered)
}
