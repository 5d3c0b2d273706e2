//! The system calls that no crate wraps safely. All of pinfold's `unsafe` is here, and in the binary's entry.

pub mod confine;
pub mod inherited;
pub mod map;
pub mod mount;
pub mod notify;
pub mod process;
pub mod signal;

use std::io;

/// Turns the C convention, -1 and `errno`, into a result.
fn checked<T: PartialEq + From<i8>>(result: T) -> io::Result<T> {
    if result == T::from(-1) { Err(io::Error::last_os_error()) } else { Ok(result) }
}
