//! The one seccomp filter. It refuses the few calls that reach past namespaces and Landlock, and hands
//! those that the supervisor must see to the listener.
//!
//! It is assembled here because 32-bit programs must keep working on x86-64, and `seccompiler` knows one
//! system call table at a time.

use libc::{BPF_ABS, BPF_JEQ, BPF_JGE, BPF_JMP, BPF_K, BPF_LD, BPF_RET, BPF_W, EPERM, c_long, sock_filter};
use rustix::io::retry_on_intr;
use rustix::process::{WaitOptions, waitpid};
use rustix::thread::set_no_new_privs;

use crate::sys::confine::{SIGN_ERRNO, SIGN_OPTION, install_filter, is_filtered};
use crate::sys::notify::read_memory;
use crate::sys::process::spawn_sharing_memory;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Watched {
    Exec,
    ExecAt,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Rule {
    Allow,
    Fail(i32),
    /// Fails with the errno if this argument, as 32 bits, has one of these values.
    FailValues(i32, u32, &'static [u32]),
    /// Goes to the listener, where the run has one.
    Watch(Watched),
}

const REFUSED: Rule = Rule::Fail(EPERM);
/// Programs take this for an older kernel, and do without.
const ABSENT: Rule = Rule::Fail(libc::ENOSYS);
const PRIO_PGRP: u32 = 1;
const IOPRIO_WHO_PGRP: u32 = 2;

/// Each call's number here and on 32-bit x86, and its rule.
const RULES: &[(c_long, u32, Rule)] = &[
    (libc::SYS_execve, 11, Rule::Watch(Watched::Exec)),
    (libc::SYS_execveat, 358, Rule::Watch(Watched::ExecAt)),
    // The sign by which pinfold knows that it is inside a run.
    (libc::SYS_prctl, 172, Rule::FailValues(SIGN_ERRNO, 0, &[SIGN_OPTION])),
    // Typing into the terminal.
    (libc::SYS_ioctl, 54, Rule::FailValues(EPERM, 1, &[libc::TIOCSTI as u32, libc::TIOCLINUX as u32])),
    // The process group may be the caller's.
    (libc::SYS_setpriority, 97, Rule::FailValues(EPERM, 0, &[PRIO_PGRP])),
    (libc::SYS_ioprio_set, 289, Rule::FailValues(EPERM, 0, &[IOPRIO_WHO_PGRP])),
    // The kernel's keyrings hold the user's secrets, and no namespace here hides them.
    (libc::SYS_add_key, 286, ABSENT),
    (libc::SYS_request_key, 287, ABSENT),
    (libc::SYS_keyctl, 288, ABSENT),
    // These watch the whole machine.
    (libc::SYS_syslog, 103, REFUSED),
    (libc::SYS_perf_event_open, 336, REFUSED),
    (libc::SYS_bpf, 357, REFUSED),
    // This opens a file by its number, past every mount.
    (libc::SYS_open_by_handle_at, 342, REFUSED),
    // What a ring does, no filter sees.
    (libc::SYS_io_uring_setup, 425, ABSENT),
    (libc::SYS_io_uring_enter, 426, ABSENT),
    (libc::SYS_io_uring_register, 427, ABSENT),
    // Landlock refuses to attach a mount, but not to make or change one in a nested namespace.
    (libc::SYS_open_tree, 428, REFUSED),
    (libc::SYS_move_mount, 429, REFUSED),
    (libc::SYS_fsopen, 430, REFUSED),
    (libc::SYS_fsconfig, 431, REFUSED),
    (libc::SYS_fsmount, 432, REFUSED),
    (libc::SYS_fspick, 433, REFUSED),
    (libc::SYS_mount_setattr, 442, REFUSED),
    (OPEN_TREE_ATTR, 467, REFUSED),
];
const OPEN_TREE_ATTR: c_long = 467;

#[cfg(target_arch = "x86_64")]
const ARCHITECTURE: u32 = 0xc000_003e;
#[cfg(target_arch = "aarch64")]
const ARCHITECTURE: u32 = 0xc000_00b7;
const ARCHITECTURE_X86: u32 = 0x4000_0003;
/// The x32 calls start here. They would slip past the numbers above.
const FIRST_FOREIGN_NUMBER: u32 = 0x4000_0000;

// Offsets in `struct seccomp_data`. On these little-endian machines an argument's low half comes first.
const NUMBER: u32 = 0;
const ARCH: u32 = 4;
const ARGUMENTS: u32 = 16;

fn instruction(code: u32, k: u32, jt: usize, jf: usize) -> sock_filter {
    let short = |jump| u8::try_from(jump).expect("the tables are far too short for a long jump");
    sock_filter { code: code as u16, jt: short(jt), jf: short(jf), k }
}

fn load(offset: u32) -> sock_filter {
    instruction(BPF_LD | BPF_W | BPF_ABS, offset, 0, 0)
}

fn emit(rule: Rule) -> Vec<sock_filter> {
    let answer = |action| instruction(BPF_RET | BPF_K, action, 0, 0);
    match rule {
        Rule::Allow => vec![answer(libc::SECCOMP_RET_ALLOW)],
        Rule::Watch(_) => vec![answer(libc::SECCOMP_RET_USER_NOTIF)],
        Rule::Fail(errno) => vec![answer(libc::SECCOMP_RET_ERRNO | errno as u32)],
        Rule::FailValues(errno, argument, values) => {
            let compare = |(at, value): (usize, &u32)| {
                instruction(BPF_JMP | BPF_JEQ | BPF_K, *value, values.len() - at, 0)
            };
            let tests = values.iter().enumerate().map(compare);
            [load(ARGUMENTS + 8 * argument)]
                .into_iter()
                .chain(tests)
                .chain(emit(Rule::Allow))
                .chain(emit(Rule::Fail(errno)))
                .collect()
        }
    }
}

/// A binary search over ranges, each given by its first number. The kernel runs the filter for every number
/// as it installs it, so a short path makes for a quick launch.
fn search(ranges: &[(u32, Rule)]) -> Vec<sock_filter> {
    if let [(_, rule)] = ranges {
        return emit(*rule);
    }
    let (low, high) = ranges.split_at(ranges.len() / 2);
    let low = search(low);
    [vec![instruction(BPF_JMP | BPF_JGE | BPF_K, high[0].0, low.len(), 0)], low, search(high)].concat()
}

fn table(
    architecture: u32,
    with_listener: bool,
    number: impl Fn(&(c_long, u32, Rule)) -> u32,
) -> Vec<sock_filter> {
    let mut ranges = std::collections::BTreeMap::from([(0, Rule::Allow), (FIRST_FOREIGN_NUMBER, ABSENT)]);
    let rules = RULES.iter().filter(|row| with_listener || !matches!(row.2, Rule::Watch(_)));
    ranges.extend(rules.clone().map(|row| (number(row) + 1, Rule::Allow)));
    ranges.extend(rules.map(|row| (number(row), row.2)));
    let mut ranges: Vec<_> = ranges.into_iter().collect();
    ranges.dedup_by_key(|(_, rule)| *rule);
    let body = search(&ranges);
    [vec![instruction(BPF_JMP | BPF_JEQ | BPF_K, architecture, 0, body.len() + 1), load(NUMBER)], body]
        .concat()
}

pub fn filter(with_listener: bool) -> Vec<sock_filter> {
    let mut filter = vec![load(ARCH)];
    filter.extend(table(ARCHITECTURE, with_listener, |row| row.0 as u32));
    if cfg!(target_arch = "x86_64") {
        filter.extend(table(ARCHITECTURE_X86, with_listener, |row| row.1));
    }
    filter.push(instruction(BPF_RET | BPF_K, libc::SECCOMP_RET_KILL_PROCESS, 0, 0));
    filter
}

/// Which call has come to the listener, and the size of its process's pointers.
pub fn identify(call: &libc::seccomp_data) -> Option<(Watched, usize)> {
    let is_x86 = call.arch == ARCHITECTURE_X86;
    match RULES.iter().find(|row| call.nr as u32 == if is_x86 { row.1 } else { row.0 as u32 })?.2 {
        Rule::Watch(watched) => Some((watched, if is_x86 { 4 } else { 8 })),
        _ => None,
    }
}

/// Why the supervisor could not watch a run's calls on this host. The process must have one thread.
pub fn obstacle_to_listening() -> Option<&'static str> {
    if std::fs::read("/proc/sys/kernel/yama/ptrace_scope").is_ok_and(|scope| scope.starts_with(b"3")) {
        return Some("the sysctl kernel.yama.ptrace_scope is 3");
    }
    // Only another filter can stand in the way, so most launches need no trial.
    if !is_filtered() {
        return None;
    }
    let (mut outcome, allow) = (Ok(()), emit(Rule::Allow));
    let child = spawn_sharing_memory(false, &mut || {
        outcome = (|| {
            set_no_new_privs(true)?;
            install_filter(&allow, true)?;
            read_memory(std::process::id(), allow.as_ptr() as u64, &mut [0])
        })();
    });
    // Without a child the run itself cannot start, and says why.
    let _ = child.map(|child| retry_on_intr(|| waitpid(Some(child), WaitOptions::empty())));
    outcome.err().map(|error: std::io::Error| match error.raw_os_error() {
        Some(libc::EBUSY) => "an enclosing sandbox, or WSL, has taken the one seccomp listener",
        _ => "an enclosing sandbox forbids a seccomp listener, or reading a process's memory",
    })
}
