//! The calls that no crate wraps safely, or in the odd way that a test needs.

#[cfg(target_os = "linux")]
mod linux;

use std::ffi::CString;
use std::io;

use libc::c_long;

#[cfg(target_os = "linux")]
pub use self::linux::*;

// SAFETY: the C library calls each function in this section before `main`, when there is one thread.
#[cfg_attr(target_os = "linux", unsafe(link_section = ".init_array"))]
#[cfg_attr(target_os = "macos", unsafe(link_section = "__DATA,__mod_init_func"))]
#[used]
static BEFORE_THE_TEST_HARNESS: extern "C" fn() = super::act_if_probe;

fn checked(result: impl Into<c_long>) -> io::Result<c_long> {
    let result = result.into();
    if result == -1 { Err(io::Error::last_os_error()) } else { Ok(result) }
}

/// Into the terminal on standard input.
pub fn type_a_letter() -> io::Result<()> {
    // SAFETY: the request reads one byte.
    checked(unsafe { libc::ioctl(0, libc::TIOCSTI as _, c"x".as_ptr()) }).map(drop)
}

pub fn truncate(path: &str, length: libc::off_t) -> io::Result<()> {
    let path = CString::new(path)?;
    // SAFETY: the string is valid.
    checked(unsafe { libc::truncate(path.as_ptr(), length) }).map(drop)
}

#[cfg(target_os = "macos")]
pub fn arguments_and_variables(process: i32) -> io::Result<Vec<u8>> {
    let (mut name, mut text) = ([libc::CTL_KERN, libc::KERN_PROCARGS2, process], vec![0u8; 1 << 16]);
    let (mut length, none) = (text.len(), std::ptr::null_mut());
    // SAFETY: each pointer goes with the length of what it points to.
    checked(unsafe { libc::sysctl(name.as_mut_ptr(), 3, text.as_mut_ptr().cast(), &mut length, none, 0) })?;
    text.truncate(length);
    Ok(text)
}
