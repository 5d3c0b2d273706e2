//! Making and ending processes. The callers have no signal handler.

use std::ffi::{CStr, CString};
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{BorrowedFd, FromRawFd, IntoRawFd, OwnedFd, RawFd};

use libc::c_int;
use rustix::fs::{Mode, OFlags};
use rustix::io::{FdFlags, fcntl_setfd};
use rustix::process::Pid;
use serde::{Deserialize, Serialize};

use super::checked;
use super::signal::set_ignored;

/// What pinfold changes about its own process at start, and the command must get as the caller left it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Inherited {
    ignored: [(c_int, bool); 2],
    closed: [bool; 3],
}

impl Inherited {
    /// Does what Rust's own start-up would, but remembers what it changes.
    pub fn take_over() -> io::Result<Self> {
        // SAFETY: this command takes no pointer, and changes nothing.
        let closed = [0, 1, 2].map(|fd| unsafe { libc::fcntl(fd, libc::F_GETFD) } == -1);
        for _ in closed.iter().filter(|closed| **closed) {
            // A file of pinfold's would otherwise get this number, and be taken for a stream.
            let _ = rustix::fs::open("/dev/null", OFlags::RDWR, Mode::empty())?.into_raw_fd();
        }
        // With SIGCHLD ignored, the kernel would throw the command's exit status away.
        let wanted = [(libc::SIGPIPE, true), (libc::SIGCHLD, false)];
        Ok(Self { ignored: wanted.map(|(signal, ignored)| (signal, set_ignored(signal, ignored))), closed })
    }

    pub(crate) fn restore(&self) {
        for (signal, ignored) in self.ignored {
            set_ignored(signal, ignored);
        }
        for (stream, _) in streams().into_iter().zip(self.closed).filter(|(_, closed)| *closed) {
            // This fails only for a descriptor that is not open.
            let _ = fcntl_setfd(stream, FdFlags::CLOEXEC);
        }
    }
}

/// Standard input, output and error, which [`Inherited::take_over`] has made sure are open.
pub fn streams() -> [BorrowedFd<'static>; 3] {
    [rustix::stdio::stdin(), rustix::stdio::stdout(), rustix::stdio::stderr()]
}

/// Takes a descriptor that the program before this one left open for it. Each can be taken once.
pub fn inherit(number: RawFd) -> io::Result<OwnedFd> {
    // SAFETY: this command takes no pointer, and changes nothing.
    if checked(unsafe { libc::fcntl(number, libc::F_GETFD) })? != 0 || number <= 2 {
        return Err(io::Error::from_raw_os_error(libc::EBADF));
    }
    // SAFETY: it is open, and nothing owns it: all that pinfold opens or has taken is marked to close at exec.
    let fd = unsafe { OwnedFd::from_raw_fd(number) };
    fcntl_setfd(&fd, FdFlags::CLOEXEC)?;
    Ok(fd)
}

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
    const STACK_WORDS: usize = 4096;
    let mut stack = Box::<[u128]>::new_uninit_slice(STACK_WORDS);
    let top: *mut MaybeUninit<u128> = stack.as_mut_ptr_range().end;
    let flags = libc::CLONE_VM
        | libc::CLONE_VFORK
        | libc::SIGCHLD
        | if share_descriptors { libc::CLONE_FILES } else { 0 };
    // SAFETY: the stack is aligned, and far larger than the few flat calls that callers make. CLONE_VFORK
    // suspends this thread, so to any other the child is only this thread going on.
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
