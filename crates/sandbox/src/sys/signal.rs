//! Signals, by number: the command may use any, real-time ones included.

use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd};

use libc::c_int;

use super::checked;
pub use super::inherited::set_ignored;

#[derive(Clone, Copy)]
pub struct SignalSet(libc::sigset_t);

impl SignalSet {
    pub fn of(signals: impl IntoIterator<Item = c_int>) -> Self {
        // SAFETY: a set of zero bits is a valid, empty set.
        let mut set = unsafe { MaybeUninit::<libc::sigset_t>::zeroed().assume_init() };
        for signal in signals {
            // SAFETY: `set` is valid. A number that the C library reserves is refused, and so left out.
            unsafe { libc::sigaddset(&mut set, signal) };
        }
        Self(set)
    }

    pub fn members(&self) -> Vec<c_int> {
        // SAFETY: the set is valid.
        (1..=libc::SIGRTMAX()).filter(|signal| unsafe { libc::sigismember(&self.0, *signal) } == 1).collect()
    }

    /// Applies the set to this thread's mask as `how` says, and returns the mask as it was.
    pub fn mask(&self, how: c_int) -> io::Result<Self> {
        let mut old = Self::of([]);
        // SAFETY: both sets are valid.
        checked(unsafe { libc::sigprocmask(how, &self.0, &mut old.0) }).map(|_| old)
    }
}

pub fn is_pending(signal: c_int) -> bool {
    let mut pending = SignalSet::of([]);
    // SAFETY: the set is valid for both calls.
    unsafe { libc::sigpending(&mut pending.0) == 0 && libc::sigismember(&pending.0, signal) == 1 }
}

/// Has `signal` do nothing until this process calls exec, which restores its default action.
pub fn disarm_until_exec(signal: c_int) {
    extern "C" fn nothing(_: c_int) {}
    if !set_ignored(signal, true) {
        // SAFETY: the handler does nothing, so it is safe wherever it interrupts.
        unsafe { libc::signal(signal, nothing as extern "C" fn(c_int) as libc::sighandler_t) };
    }
}

/// Drops `signal` if it is pending, as ignoring it does.
pub fn discard(signal: c_int) {
    set_ignored(signal, set_ignored(signal, true));
}

#[derive(Clone, Copy, Debug)]
pub enum Target {
    Process(rustix::process::Pid),
    Group(rustix::process::Pid),
    OwnGroup,
    /// Every other process of the PID namespace whose init this is.
    Namespace,
}

pub fn send(target: Target, signal: c_int) -> io::Result<()> {
    let pid = match target {
        Target::Process(pid) => pid.as_raw_pid(),
        // Anywhere else, -1 would reach all of the user's processes.
        Target::Namespace if std::process::id() == 1 => -1,
        Target::Group(pid) if !pid.is_init() => -pid.as_raw_pid(),
        Target::OwnGroup => 0,
        Target::Namespace | Target::Group(_) => return Err(io::ErrorKind::InvalidInput.into()),
    };
    // SAFETY: the call takes no pointer.
    checked(unsafe { libc::kill(pid, signal) }).map(drop)
}

/// Has the kernel continue this process, should it be stopped, when `socket` becomes readable.
pub fn continue_on_input(socket: impl AsFd, wanted: bool) -> io::Result<()> {
    const F_SETSIG: c_int = 10;
    let fd = socket.as_fd().as_raw_fd();
    let flags = if wanted { libc::O_ASYNC } else { 0 };
    for (command, value) in
        [(libc::F_SETOWN, std::process::id() as c_int), (F_SETSIG, libc::SIGCONT), (libc::F_SETFL, flags)]
    {
        // SAFETY: each of these commands takes a number, not a pointer.
        checked(unsafe { libc::fcntl(fd, command, value) })?;
    }
    Ok(())
}

pub struct Received {
    pub signal: c_int,
    /// The terminal sent it, to the whole foreground group.
    pub from_kernel: bool,
}

/// Delivers blocked signals as data.
pub struct SignalQueue(OwnedFd);

impl SignalQueue {
    pub fn new(set: &SignalSet) -> io::Result<Self> {
        // SAFETY: the set is valid.
        let fd = checked(unsafe { libc::signalfd(-1, &set.0, libc::SFD_CLOEXEC | libc::SFD_NONBLOCK) })?;
        // SAFETY: the descriptor is new, so nothing else owns it.
        Ok(Self(unsafe { OwnedFd::from_raw_fd(fd) }))
    }

    pub fn next(&self) -> io::Result<Option<Received>> {
        let mut info = MaybeUninit::<libc::signalfd_siginfo>::uninit();
        // SAFETY: the buffer is as long as the length says.
        match checked(unsafe { libc::read(self.0.as_raw_fd(), info.as_mut_ptr().cast(), size_of_val(&info)) })
        {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => Ok(None),
            Err(error) => Err(error),
            Ok(_) => {
                // SAFETY: a signalfd hands out whole records only.
                let info = unsafe { info.assume_init() };
                Ok(Some(Received {
                    signal: info.ssi_signo as c_int,
                    from_kernel: info.ssi_code == libc::SI_KERNEL,
                }))
            }
        }
    }
}

impl AsFd for SignalQueue {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}
