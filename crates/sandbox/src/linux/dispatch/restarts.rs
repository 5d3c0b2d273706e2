//! Keeps dash's `test -f` and `cd` from failing when a background job ends.
//!
//! Until the dispatcher has taken a call, a signal can interrupt it, even a call that never waits otherwise. dash
//! handles SIGCHLD without `SA_RESTART`, and does not try such calls again. It waits for its children in ways that the
//! flag has no bearing on, so it is given the flag. Another program could depend on being interrupted.

use std::io;
use std::os::unix::fs::FileExt;

use super::caller::Caller;

/// `action` is the address of the kernel's `struct sigaction`, which the C library has made on its stack.
pub(super) fn spare_dash(caller: &Caller<'_>, action: u64) -> io::Result<()> {
    if action == 0 || !caller.follow("exe")?.ends_with("dash") {
        return Ok(());
    }
    // The flags follow the handler, and their low half comes first.
    let address = action.wrapping_add(caller.pointer_size as u64);
    let mut flags = [0; 4];
    flags.copy_from_slice(&caller.bytes(address, 4)?);
    caller
        .writable_memory()?
        .write_all_at(&(i32::from_ne_bytes(flags) | libc::SA_RESTART).to_ne_bytes(), address)
}
