//! Making and ending processes. The callers have no signal handler.

use std::ffi::{CStr, CString};
use std::io;
use std::ops::Range;

use libc::c_int;
use memmap2::MmapMut;
use rustix::process::Pid;

use super::checked;
pub use super::inherited::{inherit, streams};

/// `None` where the group's leader lies outside this PID namespace, a case that rustix rules out.
pub fn own_group() -> Option<Pid> {
    // SAFETY: the call takes no pointer.
    Pid::from_raw(unsafe { libc::getpgrp() })
}

pub fn leads_session() -> bool {
    // SAFETY: the calls take no pointer.
    unsafe { libc::getsid(0) == libc::getpid() }
}

/// Forks into new namespaces. `None` in the child. The process must have one thread.
pub fn fork_into(namespaces: c_int) -> io::Result<Option<Pid>> {
    // That folder has two links, and one for each thread.
    debug_assert!(rustix::fs::stat("/proc/self/task").map_or(true, |threads| threads.st_nlink <= 3));
    // SAFETY: with no stack given this is fork(2). The process has one thread, so the child inherits no held lock.
    let pid = checked(unsafe {
        libc::syscall(libc::SYS_clone, namespaces | libc::SIGCHLD, 0usize, 0usize, 0usize, 0usize)
    })?;
    Ok(Pid::from_raw(pid as i32))
}

/// Runs `work` in a child that shares this process's memory, and returns once it has called exec or ended.
///
/// That spares the copying of page tables, and lets `work` hand back a result by writing to what it borrows.
/// It may create or close a descriptor that the caller will use only if `share_descriptors` is set.
pub fn spawn_sharing_memory(share_descriptors: bool, mut work: &mut dyn FnMut()) -> io::Result<Pid> {
    extern "C" fn enter(work: *mut libc::c_void) -> c_int {
        // SAFETY: `work` points to the reference below, and its owner is suspended until this process is done.
        unsafe { (*work.cast::<&mut dyn FnMut()>())() };
        exit(0)
    }
    // Half of it is a guard, which is whole pages of any size.
    const HALF: usize = 128 << 10;
    let mut stack = MmapMut::map_anon(2 * HALF)?;
    let Range { start: guard, end: top } = stack.as_mut_ptr_range();
    // SAFETY: the range is the lower half of the mapping, to which no reference is made again.
    checked(unsafe { libc::mprotect(guard.cast(), HALF, libc::PROT_NONE) })?;
    let flags = libc::CLONE_VM
        | libc::CLONE_VFORK
        | libc::SIGCHLD
        | if share_descriptors { libc::CLONE_FILES } else { 0 };
    // SAFETY: the stack is aligned, and a child that outgrows it dies at the guard. CLONE_VFORK suspends this
    // thread, so to any other the child is only this thread going on.
    let pid = checked(unsafe { libc::clone(enter, top.cast(), flags, (&raw mut work).cast()) })?;
    Pid::from_raw(pid).ok_or_else(|| io::ErrorKind::InvalidData.into())
}

/// A list of C strings, as exec takes it.
pub struct StringList {
    pointers: Vec<*const libc::c_char>,
    _strings: Vec<CString>,
}

impl StringList {
    pub fn new(strings: Vec<CString>) -> Self {
        let pointers = strings.iter().map(|string| string.as_ptr()).chain([std::ptr::null()]).collect();
        Self { pointers, _strings: strings }
    }
}

/// Returns only if it fails.
pub fn execute(path: &CStr, arguments: &StringList, environment: &StringList) -> io::Error {
    // SAFETY: each list ends with a null pointer, and owns the strings that it points to.
    unsafe { libc::execve(path.as_ptr(), arguments.pointers.as_ptr(), environment.pointers.as_ptr()) };
    io::Error::last_os_error()
}

/// Ends a forked process without running what its parent registered.
pub fn exit(status: c_int) -> ! {
    // SAFETY: the call takes no pointer, and does not return.
    unsafe { libc::_exit(status) }
}
