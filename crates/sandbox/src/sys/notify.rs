//! The seccomp listener, and the memory of the process that waits on it.

use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};

use rustix::io::Errno;

use super::checked;

#[derive(Clone, Copy)]
pub enum Reply {
    /// The kernel carries the call out.
    Continue,
    Return(i64),
    Fail(Errno),
}

impl Reply {
    pub fn failure(error: &io::Error) -> Self {
        Self::Fail(Errno::from_io_error(error).unwrap_or(Errno::IO))
    }
}

pub struct Listener(OwnedFd);

impl Listener {
    pub fn new(fd: OwnedFd) -> Self {
        let listener = Self(fd);
        listener.share_processor(true);
        listener
    }

    /// Whether each side hands its processor straight to the other. Before Linux 6.6 none does, and calls take longer.
    pub fn share_processor(&self, shares: bool) {
        const SYNC_WAKE_UP: usize = 1;
        let flags = if shares { SYNC_WAKE_UP } else { 0 };
        // SAFETY: this request takes a number, and no pointer.
        unsafe { libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS, flags) };
    }

    /// Waits for a call.
    pub fn receive(&self) -> io::Result<libc::seccomp_notif> {
        // SAFETY: the struct holds only numbers, and the kernel wants it zeroed.
        let mut call: libc::seccomp_notif = unsafe { std::mem::zeroed() };
        // SAFETY: the request's number holds the size of the struct, and the kernel writes no more.
        checked(unsafe { libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &mut call) })?;
        Ok(call)
    }

    /// Whether the caller still waits, so that its number has not gone to another process.
    pub fn is_waiting(&self, id: u64) -> bool {
        // SAFETY: the kernel reads one `u64`.
        unsafe { libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_ID_VALID, &id) == 0 }
    }

    /// Ends the call with a new descriptor for `file` as its result. `flags` are those of the caller's `open`.
    pub fn hand_over(
        &self,
        id: u64,
        file: BorrowedFd<'_>,
        number: Option<i32>,
        flags: u32,
    ) -> io::Result<()> {
        let how = libc::SECCOMP_ADDFD_FLAG_SEND | number.map_or(0, |_| libc::SECCOMP_ADDFD_FLAG_SETFD);
        self.add_as(how, id, file, number, flags).map(drop)
    }

    /// Gives the caller a descriptor for `file`, and returns its number.
    pub fn add(&self, id: u64, file: BorrowedFd<'_>, flags: u32) -> io::Result<i32> {
        self.add_as(0, id, file, None, flags)
    }

    fn add_as(
        &self,
        how: libc::c_ulong,
        id: u64,
        file: BorrowedFd<'_>,
        number: Option<i32>,
        flags: u32,
    ) -> io::Result<i32> {
        let request = libc::seccomp_notif_addfd {
            id,
            flags: how as u32,
            srcfd: file.as_raw_fd() as u32,
            newfd: number.unwrap_or(0) as u32,
            newfd_flags: flags & libc::O_CLOEXEC as u32,
        };
        // SAFETY: the kernel reads that one struct.
        checked(unsafe { libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_ADDFD, &request) })
    }

    pub fn answer(&self, id: u64, reply: Reply) -> io::Result<()> {
        let (val, error, flags) = match reply {
            Reply::Continue => (0, 0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
            Reply::Return(value) => (value, 0, 0),
            Reply::Fail(errno) => (0, -errno.raw_os_error(), 0),
        };
        let answer = libc::seccomp_notif_resp { id, val, error, flags };
        // SAFETY: the kernel reads that one struct.
        checked(unsafe { libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &answer) }).map(drop)
    }
}

impl AsFd for Listener {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

/// Fills `buffer` from `address` in the memory of the process that has this thread.
pub fn read_memory(thread: u32, address: u64, buffer: &mut [u8]) -> io::Result<()> {
    let local = libc::iovec { iov_base: buffer.as_mut_ptr().cast(), iov_len: buffer.len() };
    let remote =
        libc::iovec { iov_base: std::ptr::without_provenance_mut(address as usize), iov_len: buffer.len() };
    // SAFETY: the kernel writes only to `buffer`, and checks the other address itself.
    let length = checked(unsafe { libc::process_vm_readv(thread as i32, &local, 1, &remote, 1, 0) })?;
    if length as usize == buffer.len() { Ok(()) } else { Err(io::Error::from_raw_os_error(libc::EFAULT)) }
}

/// `address` is a `sockaddr` of any family, as a caller has spelt it.
pub fn connect_to(socket: BorrowedFd<'_>, address: &[u8]) -> io::Result<()> {
    // SAFETY: the kernel copies that many bytes, at any alignment, and checks them itself.
    checked(unsafe { libc::connect(socket.as_raw_fd(), address.as_ptr().cast(), address.len() as u32) })
        .map(drop)
}
