//! What a process gets from the one before it: descriptors, and the signals that it ignores.

use std::io;
use std::os::fd::{BorrowedFd, FromRawFd, IntoRawFd, OwnedFd, RawFd};

use libc::c_int;
use rustix::fs::{Mode, OFlags};
use rustix::io::{FdFlags, fcntl_setfd};
use serde::{Deserialize, Serialize};

use super::checked;

/// What pinfold changes about its own process at start, and the command must get as the caller left it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Inherited {
    ignored: [(c_int, bool); 2],
    closed: [bool; 3],
}

impl Inherited {
    /// Does what Rust's own start-up would, but remembers what it changes.
    pub fn take_over() -> io::Result<Self> {
        // SAFETY: this command takes no pointer, and changes nothing.
        let closed = [0, 1, 2].map(|fd| unsafe { libc::fcntl(fd, libc::F_GETFD) } == -1);
        for _ in closed.iter().filter(|closed| **closed) {
            // A file of pinfold's would otherwise get this number, and be taken for a stream.
            let _ = rustix::fs::open("/dev/null", OFlags::RDWR, Mode::empty())?.into_raw_fd();
        }
        // With SIGCHLD ignored, the kernel would throw the command's exit status away.
        let wanted = [(libc::SIGPIPE, true), (libc::SIGCHLD, false)];
        Ok(Self { ignored: wanted.map(|(signal, ignored)| (signal, set_ignored(signal, ignored))), closed })
    }

    pub(crate) fn restore(&self) {
        for (signal, ignored) in self.ignored {
            set_ignored(signal, ignored);
        }
        for (stream, _) in streams().into_iter().zip(self.closed).filter(|(_, closed)| *closed) {
            // This fails only for a descriptor that is not open.
            let _ = fcntl_setfd(stream, FdFlags::CLOEXEC);
        }
    }
}

/// Standard input, output and error, which [`Inherited::take_over`] has made sure are open.
pub fn streams() -> [BorrowedFd<'static>; 3] {
    [rustix::stdio::stdin(), rustix::stdio::stdout(), rustix::stdio::stderr()]
}

/// Takes a descriptor that the program before this one left open for it. Each can be taken once.
pub fn inherit(number: RawFd) -> io::Result<OwnedFd> {
    // SAFETY: this command takes no pointer, and changes nothing.
    if checked(unsafe { libc::fcntl(number, libc::F_GETFD) })? != 0 || number <= 2 {
        return Err(io::Error::from_raw_os_error(libc::EBADF));
    }
    // SAFETY: it is open, and nothing owns it: all that pinfold opens or has taken is marked to close at exec.
    let fd = unsafe { OwnedFd::from_raw_fd(number) };
    fcntl_setfd(&fd, FdFlags::CLOEXEC)?;
    Ok(fd)
}

/// Has `signal` ignored, or take its default action. Returns whether it was ignored before.
pub fn set_ignored(signal: c_int, ignored: bool) -> bool {
    // SAFETY: neither disposition runs any code of ours.
    unsafe { libc::signal(signal, if ignored { libc::SIG_IGN } else { libc::SIG_DFL }) == libc::SIG_IGN }
}
