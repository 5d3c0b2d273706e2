//! The line between the supervisor and init. When it closes, init ends the run.

use std::io;
use std::marker::PhantomData;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::io::Errno;
use rustix::net::{self, AddressFamily, RecvFlags, SendFlags, SocketFlags, SocketType};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Failure;

#[derive(Debug, Serialize, Deserialize)]
pub enum Order {
    /// The run is on record, and the private home is ready.
    Go,
    Signal(i32),
    Resume {
        with_terminal: bool,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Event {
    Stopped(i32),
    Continued,
    /// It comes when no other process of the run is left.
    Ended(Last),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Last {
    Exited(i32),
    Killed(i32),
    Failed(Failure),
}

pub struct Channel<Out, In> {
    socket: OwnedFd,
    messages: PhantomData<(Out, In)>,
}

pub fn pair() -> io::Result<(Channel<Order, Event>, Channel<Event, Order>)> {
    let (ours, theirs) =
        net::socketpair(AddressFamily::UNIX, SocketType::SEQPACKET, SocketFlags::CLOEXEC, None)?;
    Ok((Channel { socket: ours, messages: PhantomData }, Channel { socket: theirs, messages: PhantomData }))
}

impl<Out: Serialize, In: DeserializeOwned> Channel<Out, In> {
    /// That the other side has gone is no error here: [`Self::receive`] tells it, after any last message.
    pub fn send(&self, message: &Out) -> io::Result<()> {
        match net::send(&self.socket, &serde_json::to_vec(message)?, SendFlags::NOSIGNAL) {
            Ok(_) | Err(Errno::PIPE | Errno::CONNRESET) => Ok(()),
            Err(error) => Err(error.into()),
        }
    }

    /// Whether [`Self::receive`] would return at once.
    pub fn has_news(&self) -> bool {
        let now = Timespec::default();
        matches!(wait_for([(self.as_fd(), PollFlags::IN)], Some(&now)), Ok([true]))
    }

    /// `None` once the other side has gone.
    pub fn receive(&self) -> io::Result<Option<In>> {
        // Room for the longest path, spelt as a list of bytes.
        let mut message = Vec::with_capacity(20 << 10);
        loop {
            return match net::recv(
                &self.socket,
                rustix::buffer::spare_capacity(&mut message),
                RecvFlags::empty(),
            ) {
                // The other side left something unread. What it sent before is still to come.
                Err(Errno::CONNRESET | Errno::INTR) => continue,
                Err(error) => Err(error.into()),
                Ok((0, _)) => Ok(None),
                Ok(_) => Ok(Some(serde_json::from_slice(&message)?)),
            };
        }
    }
}

impl<Out, In> AsFd for Channel<Out, In> {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }
}

/// Waits until one of `sources` is ready for what is asked of it, or the time is up. Tells which are.
pub fn wait_for<const N: usize>(
    sources: [(BorrowedFd<'_>, PollFlags); N],
    timeout: Option<&Timespec>,
) -> io::Result<[bool; N]> {
    let mut fds = sources.map(|(fd, wanted)| PollFd::from_borrowed_fd(fd, wanted));
    rustix::io::retry_on_intr(|| rustix::event::poll(&mut fds, timeout))?;
    Ok(fds.map(|fd| !fd.revents().is_empty()))
}
