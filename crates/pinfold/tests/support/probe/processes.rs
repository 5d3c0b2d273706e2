//! PID namespaces of the test's own, from which no signal can stray.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::mount::MountFlags;
use rustix::process::{self, Resource, Rlimit, Signal, WaitOptions};
use rustix::stdio::{dup2_stderr, stdin, stdout};

use super::host::enter_own_namespaces;
use super::sys;

/// Runs `command` as the leader of a session in a new PID namespace.
///
/// Its errors go to standard output, and standard error gets its wait status. Unless the command is itself
/// process 1, the namespace lasts until this process is killed, so what the command leaves behind can be seen.
pub(super) fn isolate(as_process_1: bool, command: &mut Command) -> io::Result<()> {
    enter_own_namespaces()?;
    sys::enter_new_namespaces(libc::CLONE_NEWPID)?;
    process::set_parent_process_death_signal(Some(Signal::KILL))?;
    process::setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) })?;
    // Whoever started the tests may have ignored some, as `nohup` and `&` do.
    (1..32).for_each(sys::reset_signal);

    continue_in_child(as_process_1)?;
    process::set_parent_process_death_signal(Some(Signal::KILL))?;
    process::setsid()?;
    mount_proc()?;
    if !as_process_1 {
        continue_in_child(true)?;
        process::setsid()?;
    }
    if rustix::termios::isatty(stdin()) {
        process::ioctl_tiocsctty(stdin())?;
    }
    dup2_stderr(stdout())?;
    Err(command.exec())
}

/// The parent stays behind for good, and reaps.
fn continue_in_child(report_status: bool) -> io::Result<()> {
    let child = sys::fork()?;
    if child == 0 {
        return Ok(());
    }
    while let Ok(Some((pid, status))) = process::wait(WaitOptions::empty()) {
        if report_status && pid.as_raw_pid() == child {
            eprintln!("{}", status.as_raw());
        }
    }
    loop {
        std::thread::park();
    }
}

/// Returns in a new namespace and session, which end when the process that returns does.
pub(super) fn continue_in_own_namespace() -> io::Result<()> {
    sys::enter_new_namespaces(libc::CLONE_NEWPID)?;
    continue_as_only_child()?;
    // A process group spans namespaces.
    process::setsid()?;
    mount_proc()?;
    continue_as_only_child()
}

/// The parent stays behind, reaps, and exits as a shell would when the child has ended.
pub(super) fn continue_as_only_child() -> io::Result<()> {
    let child = sys::fork()?;
    if child == 0 {
        return Ok(process::set_parent_process_death_signal(Some(Signal::KILL))?);
    }
    loop {
        if let Some((pid, status)) = process::wait(WaitOptions::empty())?
            && pid.as_raw_pid() == child
        {
            let by_signal = || 128 + status.terminating_signal().unwrap();
            std::process::exit(status.exit_status().unwrap_or_else(by_signal));
        }
    }
}

fn mount_proc() -> io::Result<()> {
    let flags = MountFlags::NOSUID | MountFlags::NODEV | MountFlags::NOEXEC;
    Ok(rustix::mount::mount("proc", "/proc", "proc", flags, None)?)
}
