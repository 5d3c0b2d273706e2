//! Finds the processes of a run by their descent, for where no PID namespace sets them apart.
//!
//! The run's init is a subreaper, so none can slip out of its line.

use std::io;
use std::os::fd::{OwnedFd, RawFd};
use std::time::{Duration, Instant};

use rustix::io::Errno;
use rustix::process::{self, Pid, PidfdFlags, PidfdGetfdFlags, WaitId, WaitIdOptions, WaitOptions};

use crate::sys::signal::{self, Target};

/// Also reaps a child that was made to send no SIGCHLD.
pub const EVERY_CHILD: WaitOptions = WaitOptions::from_bits_retain(libc::__WALL as u32);
/// For a process that waits on a dead disk, or that each look at `/proc` misses.
const PATIENCE: Duration = Duration::from_secs(5);

pub struct Process {
    pub id: Pid,
    parent: Option<Pid>,
    pub group: i32,
}

impl Process {
    /// `id` may be a thread's.
    pub fn find(id: Pid) -> Option<Self> {
        let stat = std::fs::read(format!("/proc/{}/stat", id.as_raw_pid())).ok()?;
        // The name comes before, and may hold anything.
        let after_name = stat.rsplit(|byte| *byte == b')').next()?;
        let mut numbers = str::from_utf8(after_name).ok()?.split_whitespace().skip(1).map(str::parse);
        Some(Self { id, parent: Pid::from_raw(numbers.next()?.ok()?), group: numbers.next()?.ok()? })
    }

    pub fn descends_from(&self, ancestor: Pid) -> bool {
        let mut parent = self.parent;
        while let Some(id) = parent.filter(|id| *id != ancestor) {
            parent = match Self::find(id) {
                Some(found) => found.parent,
                // It has just ended, and its children have another parent now.
                None => {
                    return Self::find(self.id)
                        .is_some_and(|now| now.parent != self.parent && now.descends_from(ancestor));
                }
            };
        }
        parent.is_some()
    }
}

/// In the order of their numbers, and each as it is when it is reached.
pub fn descendants(ancestor: Pid) -> io::Result<impl Iterator<Item = Process>> {
    let ids = std::fs::read_dir("/proc")?.flatten();
    let ids = ids.filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?));
    Ok(ids.filter_map(Process::find).filter(move |process| process.descends_from(ancestor)))
}

/// The numbers on the line of a thread's status that starts with `field`.
pub fn status(thread: u32, field: &str, radix: u32) -> io::Result<Vec<u32>> {
    let status = std::fs::read(format!("/proc/{thread}/status"))?;
    let status = String::from_utf8_lossy(&status);
    let line = status.lines().find_map(|line| line.strip_prefix(field)).unwrap_or_default();
    Ok(line.split_whitespace().filter_map(|number| u32::from_str_radix(number, radix).ok()).collect())
}

/// A thread's number in the PID namespace that has this init.
pub fn number_inside(thread: u32, init: Pid) -> Option<u32> {
    let numbers = |thread: u32| status(thread, "NSpid:", 10).ok();
    numbers(thread)?.get(numbers(init.as_raw_pid() as u32)?.len().checked_sub(1)?).copied()
}

/// The process that has this thread.
pub fn process_of(thread: u32) -> io::Result<Pid> {
    Ok(status(thread, "Tgid:", 10)?.pop().and_then(|id| Pid::from_raw(id as i32)).ok_or(Errno::SRCH)?)
}

/// A copy of one of its descriptors, for the same open file.
pub fn take_descriptor(thread: u32, number: RawFd) -> io::Result<OwnedFd> {
    let process = process::pidfd_open(process_of(thread)?, PidfdFlags::empty())?;
    Ok(process::pidfd_getfd(process, number, PidfdGetfdFlags::empty())?)
}

/// Makes this process the parent of last resort of what it starts, unless it has children that are no run's.
pub fn adopt_orphans() -> io::Result<bool> {
    let options = WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT | WaitIdOptions::EXITED;
    let is_childless = matches!(process::waitid(WaitId::All, options), Err(Errno::CHILD));
    if is_childless {
        process::set_child_subreaper(Some(process::getpid()))?;
    }
    Ok(is_childless)
}

/// Whether the numbers in `/proc` are those of this process's own PID namespace.
pub fn is_proc_our_own() -> bool {
    std::fs::read_link("/proc/self").is_ok_and(|id| id.as_os_str() == &*std::process::id().to_string())
}

/// Kills and reaps all that descends from this process, which is a subreaper, or process 1 of the run's namespace.
/// Returns whether none is left.
pub fn end_descendants(has_namespace: bool) -> io::Result<bool> {
    let mut first_kill = None;
    loop {
        match process::wait(WaitOptions::NOHANG | EVERY_CHILD) {
            Ok(Some(_)) | Err(Errno::INTR) => {}
            Ok(None) if has_namespace => {
                signal::send(Target::Namespace, libc::SIGKILL)?;
                let _ = process::wait(EVERY_CHILD);
            }
            Ok(None) if first_kill.get_or_insert_with(Instant::now).elapsed() > PATIENCE => return Ok(false),
            Ok(None) => {
                for found in descendants(process::getpid())? {
                    // It fails for one that has ended meanwhile.
                    drop(signal::send(Target::Process(found.id), libc::SIGKILL));
                }
            }
            Err(Errno::CHILD) => return Ok(true),
            Err(error) => return Err(error.into()),
        }
    }
}
