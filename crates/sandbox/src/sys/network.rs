//! The loopback interface, and the C library's resolver.

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd};

use rustix::net::{AddressFamily, SocketFlags, SocketType, socket_with};

use super::checked;

/// The same in every network namespace.
const LOOPBACK_INDEX: libc::c_int = 1;

/// In a new network namespace it is down.
pub fn raise_loopback() -> io::Result<()> {
    let socket = socket_with(AddressFamily::INET, SocketType::DGRAM, SocketFlags::CLOEXEC, None)?;
    // SAFETY: zero is a valid value for each field.
    let mut request: libc::ifreq = unsafe { std::mem::zeroed() };
    request.ifr_name[..2].copy_from_slice(&b"lo".map(|byte| byte as _));
    request.ifr_ifru.ifru_flags = libc::IFF_UP as _;
    // SAFETY: the kernel reads that one struct.
    checked(unsafe { libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &request) }).map(drop)
}

/// The socket then sends and receives on no other interface. Undoing that takes a capability.
pub fn tie_to_loopback(socket: BorrowedFd<'_>) -> io::Result<()> {
    const SO_BINDTOIFINDEX: libc::c_int = 62;
    let (index, length) = (std::ptr::from_ref(&LOOPBACK_INDEX).cast(), size_of::<libc::c_int>() as _);
    // SAFETY: the pointer goes with the length of what it points to.
    checked(unsafe {
        libc::setsockopt(socket.as_raw_fd(), libc::SOL_SOCKET, SO_BINDTOIFINDEX, index, length)
    })
    .map(drop)
}

/// A static program would load each plug-in that `nsswitch.conf` names, with a second C library, and may crash.
#[cfg(target_env = "gnu")]
pub fn resolve_without_plugins() {
    unsafe extern "C" {
        fn __nss_configure_lookup(
            database: *const libc::c_char,
            services: *const libc::c_char,
        ) -> libc::c_int;
    }
    // SAFETY: both strings are valid, and no other thread looks a name up yet.
    unsafe { __nss_configure_lookup(c"hosts".as_ptr(), c"files dns".as_ptr()) };
}
