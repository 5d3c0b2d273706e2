//! Passes bytes both ways between two sockets, unread.
//!
//! Bytes leave one socket's queue only when the other has taken them. So a connection needs no buffer of its own,
//! however slow its reader is.

use std::cell::RefCell;
use std::io;
use std::pin::pin;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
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
///
/// A reset outside is passed on as one, or a reply that was cut short would look whole. One inside is not: a command
/// that exits with bytes unread causes it, and it would discard the last that the command sent.
pub async fn relay(inside: TcpStream, outside: TcpStream, undelivered: Undelivered) {
    // The kernel tells of it once, in whichever call comes first.
    let is_reset = AtomicBool::new(false);
    let note = |error: io::Error| is_reset.fetch_or(error.kind() == io::ErrorKind::ConnectionReset, Relaxed);
    let mut outwards = pin!(async {
        if let Err(Broken::Writing(error)) = pass(&inside, &outside).await {
            note(error);
        }
        let _ = shutdown(&outside, Shutdown::Write);
        drop(undelivered);
    });
    let mut inwards = pin!(async {
        if let Err(Broken::Reading(error)) = pass(&outside, &inside).await {
            note(error);
        }
        if !is_reset.load(Relaxed) {
            let _ = shutdown(&inside, Shutdown::Write);
        }
    });
    tokio::select! {
        () = &mut outwards => draining(&inside, inwards).await,
        () = &mut inwards => if !is_reset.load(Relaxed) { draining(&outside, outwards).await },
    }
    if is_reset.load(Relaxed) {
        draining(&inside, all_sent(&inside)).await;
        let _ = inside.set_zero_linger();
    }
}

/// A reset discards what is still queued.
async fn all_sent(stream: &TcpStream) {
    #[cfg(target_os = "linux")]
    let _ = socket2::SockRef::from(stream).set_tcp_notsent_lowat(1);
    let has_room = || match poll(&mut [PollFd::new(stream, PollFlags::OUT)], Some(&Timespec::default()))? {
        0 => Err(io::ErrorKind::WouldBlock.into()),
        _ => Ok(()),
    };
    let _ = stream.async_io(Interest::WRITABLE, has_room).await;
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

enum Broken {
    Reading(io::Error),
    Writing(io::Error),
}

/// A failure ends only this direction, since a reply may still be on its way in the other.
async fn pass(from: &TcpStream, to: &TcpStream) -> Result<(), Broken> {
    let _ = to.set_nodelay(true);
    loop {
        from.readable().await.map_err(Broken::Reading)?;
        to.writable().await.map_err(Broken::Writing)?;
        match BUFFER.with_borrow_mut(|buffer| move_some(from, to, buffer)) {
            Err(Broken::Reading(error) | Broken::Writing(error))
                if error.kind() == io::ErrorKind::WouldBlock => {}
            // Sockets that are always ready would otherwise keep every other connection waiting.
            Ok(1..) => tokio::task::coop::consume_budget().await,
            ended => return ended.map(drop),
        }
    }
}

/// 0 at the end.
fn move_some(from: &TcpStream, to: &TcpStream, buffer: &mut [u8]) -> Result<usize, Broken> {
    let peek = || Ok(recv(from, &mut *buffer, RecvFlags::PEEK)?.0);
    let waiting = from.try_io(Interest::READABLE, peek).map_err(Broken::Reading)?;
    if waiting == 0 {
        return Ok(0);
    }
    let sent = to.try_write(&buffer[..waiting]).map_err(Broken::Writing)?;
    match recv(from, &mut buffer[..sent], DISCARD) {
        Ok((dropped, _)) if dropped == sent => Ok(sent),
        // Going on would send some bytes twice.
        _ => Err(Broken::Reading(io::ErrorKind::ConnectionReset.into())),
    }
}
