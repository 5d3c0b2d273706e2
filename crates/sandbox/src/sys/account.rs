//! The password database, with whichever directory services the system uses.

use std::ffi::CStr;
use std::mem::MaybeUninit;

/// The user's entry as a line of `/etc/passwd`, with no password.
pub fn look_up(uid: u32) -> Option<Vec<u8>> {
    let mut entry = MaybeUninit::<libc::passwd>::uninit();
    let mut strings = vec![0; 1 << 16];
    let mut found = std::ptr::null_mut();
    // SAFETY: each pointer is valid for the call, and the length is the buffer's own.
    unsafe { libc::getpwuid_r(uid, entry.as_mut_ptr(), strings.as_mut_ptr(), strings.len(), &mut found) };
    // SAFETY: `found` is null, or points to `entry`, which the call then filled.
    let entry = unsafe { found.as_ref() }?;
    let text = |field: *mut libc::c_char| {
        // SAFETY: a field that is not null points to a C string in `strings`, which is still alive.
        if field.is_null() { &b""[..] } else { unsafe { CStr::from_ptr(field) }.to_bytes() }
    };
    let ids = format!("x:{}:{}:", entry.pw_uid, entry.pw_gid);
    Some([text(entry.pw_name), ids.as_bytes(), text(entry.pw_dir), text(entry.pw_shell)].join(&b':'))
}
