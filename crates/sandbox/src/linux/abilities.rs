//! What this host lets a backend do, as far as that can be known without a launch. Each answer is found once.

use std::cell::{Cell, OnceCell};
use std::io;

use pinfold_policy::{Backend, Facts, GitFilter};
use rustix::fs;
use rustix::io::retry_on_intr;
use rustix::process::{PidfdFlags, PidfdGetfdFlags, WaitOptions, getpid, pidfd_getfd, pidfd_open, waitpid};
use rustix::thread::set_no_new_privs;

use super::ruleset::{FIRST_ABI_WITH_RENAMES, FIRST_ABI_WITH_SOCKETS};
use super::seccomp;
use crate::Error;
use crate::sys::confine::{install_filter, is_filtered, landlock_abi};
use crate::sys::notify::read_memory;
use crate::sys::process::spawn_sharing_memory;

/// The newest ABI whose rights pinfold uses.
const NEWEST_ABI: u32 = FIRST_ABI_WITH_SOCKETS;
/// Lets tests see what an older kernel enforces. It can only lower the ABI, and the guarantees say so.
const ABI_CAP_VARIABLE: &str = "PINFOLD_TEST_LANDLOCK_ABI";

pub struct Abilities {
    abi_cap: Option<u32>,
    is_fuse_refused: Cell<bool>,
    obstacle: OnceCell<Option<&'static str>>,
}

impl Abilities {
    pub fn new(facts: &Facts) -> Self {
        let abi_cap = facts.variable(ABI_CAP_VARIABLE).and_then(|cap| cap.to_str()?.parse().ok());
        Self { abi_cap, is_fuse_refused: Cell::new(false), obstacle: OnceCell::new() }
    }

    pub fn git_filter(&self, backend: Backend) -> GitFilter {
        match backend {
            Backend::Seatbelt => GitFilter::Seatbelt,
            Backend::Native if !self.is_fuse_refused.get() && has_fuse() => GitFilter::Fuse,
            _ if self.obstacle_to_listening().is_none() => GitFilter::Broker,
            _ => GitFilter::None,
        }
    }

    /// Whether the same backend is worth another try after `error`, with what has now been learnt.
    pub fn learn_from(&self, error: &Error) -> bool {
        error.is_for_lack_of_fuse() && !self.is_fuse_refused.replace(true)
    }

    pub(super) fn landlock_abi(&self) -> Result<u32, Error> {
        let abi = landlock_abi().min(NEWEST_ABI).min(self.abi_cap.unwrap_or(NEWEST_ABI));
        if abi < FIRST_ABI_WITH_RENAMES { Err(Error::NoLandlock { abi }) } else { Ok(abi) }
    }

    /// Why the supervisor could not watch a run's calls. The process must have one thread.
    pub(super) fn obstacle_to_listening(&self) -> Option<&'static str> {
        *self.obstacle.get_or_init(obstacle_to_listening)
    }

    /// Yama's level 2 leaves tracing to the privileged, which the supervisor is only over a user namespace.
    pub(super) fn obstacle_without_namespace(&self) -> Option<&'static str> {
        self.obstacle_to_listening()
            .or_else(|| (yama_level() == b'2').then_some("kernel.yama.ptrace_scope is 2"))
    }

    /// Docker's default profile forbids it.
    pub(super) fn can_take_descriptors(&self) -> bool {
        let take = |process| pidfd_getfd(process, 0, PidfdGetfdFlags::empty());
        pidfd_open(getpid(), PidfdFlags::empty()).and_then(take).is_ok()
    }
}

/// Whether the git filter is worth trying. Only the mount itself tells for sure.
fn has_fuse() -> bool {
    fs::stat("/dev/fuse").is_ok_and(|node| node.st_rdev == fs::makedev(10, 229))
        && fs::access("/dev/fuse", fs::Access::READ_OK | fs::Access::WRITE_OK).is_ok()
}

fn yama_level() -> u8 {
    let level = std::fs::read("/proc/sys/kernel/yama/ptrace_scope");
    level.ok().and_then(|text| text.first().copied()).unwrap_or(b'0')
}

fn obstacle_to_listening() -> Option<&'static str> {
    if yama_level() == b'3' {
        return Some("kernel.yama.ptrace_scope is 3");
    }
    // Only another filter can stand in the way, so most launches need no trial.
    if !is_filtered() {
        return None;
    }
    let (mut outcome, allow) = (Ok(()), seccomp::allow_all());
    let child = spawn_sharing_memory(false, &mut || {
        outcome = (|| {
            set_no_new_privs(true)?;
            install_filter(&allow, true)?;
            read_memory(std::process::id(), allow.as_ptr() as u64, &mut [0])
        })();
    });
    // Without a child the run itself cannot start, and says why.
    let _ = child.map(|child| retry_on_intr(|| waitpid(Some(child), WaitOptions::empty())));
    outcome.err().map(|error: io::Error| match error.raw_os_error() {
        Some(libc::EBUSY) => "an enclosing sandbox, or WSL, has taken the one seccomp listener",
        _ => "an enclosing sandbox forbids a seccomp listener, or reading a process's memory",
    })
}
