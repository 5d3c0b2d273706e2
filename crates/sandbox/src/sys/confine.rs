//! The calls with which a process gives up its rights.

use std::io;
use std::os::fd::{AsFd, AsRawFd};

use super::checked;

/// The kernel's Landlock ABI, or 0 if it has none that this process may use.
pub fn landlock_abi() -> u32 {
    const ASK_FOR_VERSION: u32 = 1;
    // SAFETY: with this flag the kernel reads no memory, and creates nothing.
    let version =
        unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0usize, 0usize, ASK_FOR_VERSION) };
    version.try_into().unwrap_or(0)
}

pub fn landlock_restrict(ruleset: impl AsFd) -> io::Result<()> {
    // SAFETY: the call takes no pointer.
    checked(unsafe { libc::syscall(libc::SYS_landlock_restrict_self, ruleset.as_fd().as_raw_fd(), 0) })
        .map(drop)
}

pub fn install_filter(filter: &[libc::sock_filter]) -> io::Result<()> {
    let len = filter.len().try_into().map_err(|_| io::Error::from_raw_os_error(libc::E2BIG))?;
    let program = libc::sock_fprog { len, filter: filter.as_ptr().cast_mut() };
    // SAFETY: `program` describes `filter`, which the kernel copies and does not change.
    checked(unsafe { libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, 0, &program) }).map(drop)
}

/// Empties the bounding set, so that not even root gains a capability at exec.
pub fn drop_bounding_set() -> io::Result<()> {
    for capability in 0..libc::c_ulong::MAX {
        // SAFETY: this option takes no pointer.
        match checked(unsafe { libc::prctl(libc::PR_CAPBSET_DROP, capability, 0, 0, 0) }) {
            Err(error) if error.raw_os_error() == Some(libc::EINVAL) && capability > 0 => break,
            other => other?,
        };
    }
    Ok(())
}

/// Has every descriptor but the standard three closed at exec.
pub fn close_the_rest_at_exec() -> io::Result<()> {
    // SAFETY: the call takes no pointer, and closes nothing now, so no owned descriptor dangles.
    checked(unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC) }).map(drop)
}
