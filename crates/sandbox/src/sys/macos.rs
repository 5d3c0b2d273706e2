//! What the macOS backend needs of the C library.

use std::ffi::{CStr, CString, OsStr};
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::RawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use libc::{c_char, c_int};
use rustix::process::Pid;

use super::checked;
use super::inherited::Inherited;

const FILTER_GLOBAL_NAME: c_int = 2;

// SAFETY: these are the declarations of libsystem_sandbox, a part of libSystem.
unsafe extern "C" {
    safe static SANDBOX_CHECK_NO_REPORT: c_int;
    fn sandbox_check(pid: libc::pid_t, operation: *const c_char, filter: c_int, ...) -> c_int;
}

/// Whether the profile of `process` lets it look up `service`. One with no profile may look up any.
pub fn may_look_up(process: Pid, service: &str) -> Option<bool> {
    let (service, filter) = (CString::new(service).ok()?, FILTER_GLOBAL_NAME | SANDBOX_CHECK_NO_REPORT);
    // SAFETY: both strings outlive the call, and this filter takes one string.
    let answer =
        unsafe { sandbox_check(process.as_raw_pid(), c"mach-lookup".as_ptr(), filter, service.as_ptr()) };
    checked(answer).ok().map(|answer| answer == 0)
}

pub fn all_processes() -> io::Result<Vec<Pid>> {
    let mut pids: Vec<libc::pid_t> = vec![0; 4096];
    loop {
        // SAFETY: the buffer is as long as the size says.
        let count = unsafe { libc::proc_listallpids(pids.as_mut_ptr().cast(), size_of_val(&*pids) as c_int) };
        match usize::try_from(count) {
            Ok(0) | Err(_) => return Err(io::Error::last_os_error()),
            Ok(count) if count < pids.len() => {
                return Ok(pids[..count]
                    .iter()
                    .filter(|pid| **pid > 0)
                    .filter_map(|pid| Pid::from_raw(*pid))
                    .collect());
            }
            Ok(count) => pids.resize(2 * count, 0),
        }
    }
}

/// `None` if the user has no account.
pub fn home_of_account() -> io::Result<Option<PathBuf>> {
    let (mut entry, mut found) = (MaybeUninit::<libc::passwd>::uninit(), std::ptr::null_mut());
    let (mut strings, uid) = (vec![0; 1 << 14], rustix::process::geteuid().as_raw());
    // SAFETY: each pointer is valid for the call, and the buffer is as long as the length says.
    match unsafe {
        libc::getpwuid_r(uid, entry.as_mut_ptr(), strings.as_mut_ptr(), strings.len(), &mut found)
    } {
        0 => {}
        errno => return Err(io::Error::from_raw_os_error(errno)),
    }
    // SAFETY: `found` is null or points to `entry`, which is then filled in.
    let home = unsafe { found.as_ref() }.map(|entry| entry.pw_dir).filter(|home| !home.is_null());
    // SAFETY: it points to a string in `strings`.
    Ok(home.map(|home| OsStr::from_bytes(unsafe { CStr::from_ptr(home) }.to_bytes()).into()))
}

/// Runs `work` in a copy of this process, which then ends. pinfold must not have started a thread.
pub fn fork(work: impl FnOnce()) -> io::Result<Pid> {
    // SAFETY: no thread of pinfold's can hold a lock, and the C library makes its allocator safe across a fork.
    if let Some(child) = Pid::from_raw(checked(unsafe { libc::fork() })?) {
        return Ok(child);
    }
    // A panic must not unwind into the parent's code, of which this process has a copy.
    let has_failed = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).is_err();
    // SAFETY: the call takes no pointer, and does not return.
    unsafe { libc::_exit(has_failed.into()) }
}

/// A number that is not open is passed over.
pub fn close_at_exec(number: RawFd) -> io::Result<()> {
    // SAFETY: the command takes a number, and closes nothing now.
    match checked(unsafe { libc::fcntl(number, libc::F_SETFD, libc::FD_CLOEXEC) }) {
        Err(error) if error.raw_os_error() != Some(libc::EBADF) => Err(error),
        _ => Ok(()),
    }
}

/// Returns only if it fails.
pub fn execute(command: &mut Command, inherited: Inherited) -> io::Error {
    let restore = move || {
        inherited.restore();
        Ok(())
    };
    // SAFETY: nothing forks here, so the closure runs in this process as any other would. It has to come this late,
    // since `exec` resets SIGPIPE.
    unsafe { command.pre_exec(restore) }.exec()
}
