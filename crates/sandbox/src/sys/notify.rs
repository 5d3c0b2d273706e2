//! The seccomp listener, and the memory of the process that waits on it.

use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};

use super::checked;

pub struct Listener(OwnedFd);

impl Listener {
    pub fn new(fd: OwnedFd) -> Self {
        const SYNC_WAKE_UP: usize = 1;
        // This hands the processor straight to the other side. Before Linux 6.6 it fails, and calls take longer.
        // SAFETY: this request takes a number, and no pointer.
        unsafe { libc::ioctl(fd.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS, SYNC_WAKE_UP) };
        Self(fd)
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

    /// Fails the call with `errno`, or with none lets the kernel carry it out.
    pub fn answer(&self, id: u64, errno: Option<i32>) -> io::Result<()> {
        let flags = if errno.is_none() { libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32 } else { 0 };
        let answer = libc::seccomp_notif_resp { id, val: 0, error: -errno.unwrap_or(0), flags };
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
