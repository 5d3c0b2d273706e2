//! The lines between the supervisor and init, and what is said on them. When the first closes, init ends the run.

use std::io::{self, IoSlice, IoSliceMut};
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::io::Errno;
use rustix::net::{
    self, AddressFamily, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, SocketFlags, SocketType,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Failure;

#[derive(Debug, Serialize, Deserialize)]
pub enum Order {
    /// The private home is ready.
    Build,
    /// The run is on record.
    Go,
    Signal(i32),
    Resume {
        with_terminal: bool,
        /// The stop that this is meant to end. If that is over, the command gets no signal.
        stop: Option<u64>,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Event {
    /// The command runs, and the control socket listens.
    Started,
    /// `number` counts the command's stops and continuations.
    Stopped {
        signal: i32,
        number: u64,
    },
    Continued,
    /// It comes when no other process of the run is left.
    Ended(Last),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Last {
    Exited(i32),
    Killed(i32),
    Failed(Failure),
    /// Some of the run's processes could not be ended, and so are left after all.
    Outlived,
}

/// Asks init to write `text` for the thread with this number in the run's namespace.
#[derive(Debug, Serialize, Deserialize)]
pub struct Tell {
    pub number: u64,
    pub thread: u32,
    pub text: String,
    /// It is not to be written to pinfold's own standard error.
    pub is_known_to_user: bool,
}

/// What init sends on the services' own line.
#[derive(Debug, Serialize, Deserialize)]
pub enum Answer {
    /// Comes with the FUSE device of this scope.
    Device(usize),
    Told {
        number: u64,
        to: Hearer,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Hearer {
    Nobody,
    /// Whoever reads the process's standard error, which is not pinfold's.
    Caller,
    User,
}

pub struct Channel<Out, In> {
    socket: OwnedFd,
    messages: PhantomData<(Out, In)>,
}

pub fn pair<A, B>() -> io::Result<(Channel<A, B>, Channel<B, A>)> {
    let (ours, theirs) =
        net::socketpair(AddressFamily::UNIX, SocketType::SEQPACKET, SocketFlags::CLOEXEC, None)?;
    Ok((ours.into(), theirs.into()))
}

impl<Out, In> From<OwnedFd> for Channel<Out, In> {
    fn from(socket: OwnedFd) -> Self {
        Self { socket, messages: PhantomData }
    }
}

impl<Out: Serialize, In: DeserializeOwned> Channel<Out, In> {
    /// That the other side has gone is no error here: [`Self::receive`] tells it, after any last message.
    pub fn send(&self, message: &Out) -> io::Result<()> {
        match net::send(&self.socket, &serde_json::to_vec(message)?, SendFlags::NOSIGNAL) {
            Ok(_) | Err(Errno::PIPE | Errno::CONNRESET) => Ok(()),
            Err(error) => Err(error.into()),
        }
    }

    pub fn send_with(&self, message: &Out, fd: BorrowedFd<'_>) -> io::Result<()> {
        let (bytes, fds) = (serde_json::to_vec(message)?, [fd]);
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut control = SendAncillaryBuffer::new(&mut space);
        control.push(SendAncillaryMessage::ScmRights(&fds));
        Ok(net::sendmsg(&self.socket, &[IoSlice::new(&bytes)], &mut control, SendFlags::NOSIGNAL)
            .map(drop)?)
    }

    /// Whether [`Self::receive`] would return at once.
    pub fn has_news(&self) -> bool {
        self.has_news_within(Duration::ZERO)
    }

    pub fn has_news_within(&self, time: Duration) -> bool {
        let time = Timespec::try_from(time).unwrap_or_default();
        matches!(wait_for([(self.as_fd(), PollFlags::IN)], Some(&time)), Ok([true]))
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

    /// Receives a short message from [`Self::send_with`].
    pub fn receive_with(&self) -> io::Result<Option<(In, OwnedFd)>> {
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let (mut control, mut message) = (RecvAncillaryBuffer::new(&mut space), [0; 64]);
        let receive = || {
            net::recvmsg(
                &self.socket,
                &mut [IoSliceMut::new(&mut message)],
                &mut control,
                RecvFlags::CMSG_CLOEXEC,
            )
        };
        let length = rustix::io::retry_on_intr(receive)?.bytes;
        match control.drain().next() {
            Some(RecvAncillaryMessage::ScmRights(mut fds)) => {
                Ok(Some((serde_json::from_slice(&message[..length])?, fds.next().ok_or(Errno::MFILE)?)))
            }
            _ if length == 0 => Ok(None),
            // The kernel drops a descriptor that there is no room for.
            _ => Err(Errno::MFILE.into()),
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
