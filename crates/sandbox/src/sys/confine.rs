//! The calls with which a process gives up its rights.

use std::io;
use std::os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd};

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

/// Returns the listener, if one is asked for.
pub fn install_filter(filter: &[libc::sock_filter], with_listener: bool) -> io::Result<Option<OwnedFd>> {
    let len = filter.len().try_into().map_err(|_| io::Error::from_raw_os_error(libc::E2BIG))?;
    let program = libc::sock_fprog { len, filter: filter.as_ptr().cast_mut() };
    // Once the supervisor has a call in hand, only a fatal signal interrupts it.
    let listening = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
    let flags = if with_listener { listening } else { 0 };
    // SAFETY: `program` describes `filter`, which the kernel copies and does not change.
    let fd =
        checked(unsafe { libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program) })?;
    // SAFETY: with that flag the result is a new descriptor, which nothing else owns.
    Ok(with_listener.then(|| unsafe { OwnedFd::from_raw_fd(fd as i32) }))
}

/// Whether some filter applies to this process already.
pub fn is_filtered() -> bool {
    // SAFETY: this option takes no pointer.
    unsafe { libc::prctl(libc::PR_GET_SECCOMP, 0usize, 0usize, 0usize, 0usize) != 0 }
}

/// No kernel knows this option of `prctl`.
pub const SIGN_OPTION: u32 = u32::from_be_bytes(*b"pinf");
/// What a run's filter answers it with, and no kernel would.
pub const SIGN_ERRNO: i32 = libc::EDOTDOT;

/// The sign's answers to the questions 1, 2 and 3 spell a number. An error's has 12 bits, and cannot be 0.
const DIGIT_BITS: u32 = 11;

fn ask_sign(question: usize) -> Option<i32> {
    // SAFETY: an unknown option reads and changes nothing.
    checked(unsafe { libc::prctl(SIGN_OPTION as i32, question, 0usize, 0usize, 0usize) })
        .err()?
        .raw_os_error()
}

pub fn has_sign() -> bool {
    ask_sign(0) == Some(SIGN_ERRNO)
}

pub fn scratch_digits(id: u32) -> [i32; 3] {
    [0, 1, 2].map(|place| (id >> (place * DIGIT_BITS) & ((1 << DIGIT_BITS) - 1)) as i32 + 1)
}

/// What [`scratch_digits`] was given, if the run has a scratch folder.
pub fn scratch_id() -> u32 {
    let digit = |place: u32| (ask_sign(place as usize + 1).unwrap_or(1) as u32 - 1) << (place * DIGIT_BITS);
    digit(0) | digit(1) | digit(2)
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
