//! The system calls that no crate wraps safely. All of pinfold's `unsafe` is here, and in the binary's entry.

#[cfg(target_os = "linux")]
pub mod confine;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub mod heap;
pub mod inherited;
#[cfg(target_os = "macos")]
pub mod macos;
pub mod map;
#[cfg(target_os = "linux")]
pub mod mount;
#[cfg(target_os = "linux")]
pub mod network;
#[cfg(target_os = "linux")]
pub mod notify;
#[cfg(target_os = "linux")]
pub mod process;
pub mod session;
#[cfg(target_os = "linux")]
pub mod signal;

use std::io;

/// Turns the C convention, -1 and `errno`, into a result.
fn checked<T: PartialEq + From<i8>>(result: T) -> io::Result<T> {
    if result == T::from(-1) { Err(io::Error::last_os_error()) } else { Ok(result) }
}
