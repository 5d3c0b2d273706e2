//! Passes bytes both ways between two sockets, unread.
//!
//! Bytes leave one socket's queue only when the other has taken them. So a connection needs no buffer of its own,
//! however slow its reader is.

use std::cell::RefCell;
use std::io;
use std::pin::pin;

use rustix::net::{RecvFlags, Shutdown, recv, shutdown};
use tokio::io::Interest;
use tokio::net::TcpStream;

const PIECE: usize = 256 << 10;
/// Drops bytes without copying them again, where the system can.
const DISCARD: RecvFlags = match () {
    #[cfg(target_os = "linux")]
    () => RecvFlags::TRUNC,
    #[cfg(not(target_os = "linux"))]
    () => RecvFlags::empty(),
};

thread_local! {
    static BUFFER: RefCell<Vec<u8>> = RefCell::new(vec![0; PIECE]);
}

/// The run does not end while one of these is held, within a limit.
pub type Undelivered = tokio::sync::watch::Receiver<()>;

/// `undelivered` is let go when the last byte from inside has been passed on.
pub async fn relay(inside: TcpStream, outside: TcpStream, undelivered: Undelivered) {
    let mut outwards = pin!(async {
        pass(&inside, &outside).await;
        drop(undelivered);
    });
    let mut inwards = pin!(pass(&outside, &inside));
    tokio::select! {
        () = &mut outwards => draining(&inside, inwards).await,
        () = &mut inwards => draining(&outside, outwards).await,
    }
}

/// A peer whose bytes have nowhere to go may not read the last reply until its own write has ended.
async fn draining(unheard: &TcpStream, other_direction: impl Future<Output = ()>) {
    let drain = async {
        while let Ok(1..) = unheard.async_io(Interest::READABLE, || discard_some(unheard)).await {}
        std::future::pending().await
    };
    tokio::select! {
        () = other_direction => {}
        () = drain => {}
    }
}

fn discard_some(from: &TcpStream) -> io::Result<usize> {
    BUFFER.with_borrow_mut(|buffer| Ok(recv(from, &mut buffer[..], DISCARD)?.0))
}

/// A failure ends only this direction, since a reply may still be on its way in the other.
async fn pass(from: &TcpStream, to: &TcpStream) {
    let _ = to.set_nodelay(true);
    while from.readable().await.is_ok() && to.writable().await.is_ok() {
        match BUFFER.with_borrow_mut(|buffer| move_some(from, to, buffer)) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
            Ok(0) | Err(_) => break,
            // Sockets that are always ready would otherwise keep every other connection waiting.
            Ok(_) => tokio::task::coop::consume_budget().await,
        }
    }
    let _ = shutdown(to, Shutdown::Write);
}

/// 0 at the end.
fn move_some(from: &TcpStream, to: &TcpStream, buffer: &mut [u8]) -> io::Result<usize> {
    let waiting = from.try_io(Interest::READABLE, || Ok(recv(from, &mut *buffer, RecvFlags::PEEK)?.0))?;
    if waiting == 0 {
        return Ok(0);
    }
    let sent = to.try_write(&buffer[..waiting])?;
    let (dropped, _) = recv(from, &mut buffer[..sent], DISCARD)?;
    // Going on would send some bytes twice.
    if dropped == sent { Ok(sent) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}
