//! ssh's way through the proxy, from inside the run, so that it needs neither nc nor socat.

use std::fs::File;
use std::io::{self, Read};
use std::net::{Shutdown, TcpStream};
use std::os::fd::AsFd;

use hyper::ext::ReasonPhrase;
use pinfold_policy::network::{Destination, Malformed, Port};

use crate::exchange::{connect_request, send, take_over};
use crate::upstream::Hop;
use crate::{UnusableUpstream, Upstream};

#[derive(Debug, thiserror::Error)]
pub enum TunnelError {
    #[error("ssh names no valid host: {0}")]
    Host(#[from] Malformed),
    #[error(transparent)]
    Variable(#[from] UnusableUpstream),
    #[error("cannot connect for ssh: {0}; check the host, and that https_proxy is as the run set it")]
    Io(#[from] io::Error),
    /// The proxy's own words.
    #[error("{0}")]
    Refused(String),
}

/// Joins standard input and output to the host, until it closes the connection.
pub fn tunnel_streams(host: &str, port: &str) -> Result<(), TunnelError> {
    let to = Destination { host: host.parse()?, port: port.parse::<Port>()?.0 };
    let proxy = Upstream::from_variables(|name| std::env::var(name).ok())?;
    let (server, early) = match proxy.towards(&to, true) {
        Some(hop) => {
            tokio::runtime::Builder::new_current_thread().enable_io().build()?.block_on(open(&to, hop))?
        }
        None => (TcpStream::connect(to.to_string())?, Vec::new()),
    };
    server.set_nodelay(true)?;
    let mut outwards = server.try_clone()?;
    std::thread::Builder::new().spawn(move || {
        io::copy(&mut io::stdin(), &mut outwards).and_then(|_| outwards.shutdown(Shutdown::Write))
    })?;
    // Standard output would hold bytes back until a line ends.
    let mut output = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    // ssh reports a connection that breaks, and closes its pipes when it is done.
    let _ = io::copy(&mut early.chain(server), &mut output);
    Ok(())
}

async fn open(to: &Destination, hop: Hop) -> Result<(TcpStream, Vec<u8>), TunnelError> {
    let stream = tokio::net::TcpStream::connect(hop.proxy.to_string()).await?;
    let request = connect_request(to, &hop).map_err(io::Error::other)?;
    let mut response = send(stream, request).await.map_err(io::Error::other)?;
    let Some(raw) = take_over(&mut response).await else {
        let reason =
            response.extensions().get::<ReasonPhrase>().map(|text| String::from_utf8_lossy(text.as_bytes()));
        let words = reason.as_ref().and_then(|reason| reason.strip_prefix("pinfold: "));
        return Err(TunnelError::Refused(
            words.map_or(format!("the proxy answered {}", response.status()), Into::into),
        ));
    };
    let server = raw.stream.into_std()?;
    server.set_nonblocking(false)?;
    Ok((server, raw.early.into()))
}
