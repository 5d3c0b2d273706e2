//! The one seccomp filter. It refuses the few calls that reach past namespaces and Landlock.
//!
//! It is assembled here because 32-bit programs must keep working on x86-64, and `seccompiler` knows one
//! system call table at a time.

use libc::{BPF_ABS, BPF_JEQ, BPF_JGE, BPF_JMP, BPF_K, BPF_LD, BPF_RET, BPF_W, c_long, sock_filter};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Rule {
    Allow,
    Fail(i32),
    /// Fails with EPERM if this argument, as 32 bits, has one of these values.
    RefuseValues(u32, &'static [u32]),
}

const REFUSED: Rule = Rule::Fail(libc::EPERM);
/// Programs take this for an older kernel, and do without.
const ABSENT: Rule = Rule::Fail(libc::ENOSYS);
const PRIO_PGRP: u32 = 1;
const IOPRIO_WHO_PGRP: u32 = 2;

/// Each call's number here and on 32-bit x86, and its rule.
const RULES: &[(c_long, u32, Rule)] = &[
    // Typing into the terminal.
    (libc::SYS_ioctl, 54, Rule::RefuseValues(1, &[libc::TIOCSTI as u32, libc::TIOCLINUX as u32])),
    // The process group may be the caller's.
    (libc::SYS_setpriority, 97, Rule::RefuseValues(0, &[PRIO_PGRP])),
    (libc::SYS_ioprio_set, 289, Rule::RefuseValues(0, &[IOPRIO_WHO_PGRP])),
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
        Rule::Fail(errno) => vec![answer(libc::SECCOMP_RET_ERRNO | errno as u32)],
        Rule::RefuseValues(argument, values) => {
            let compare = |(at, value): (usize, &u32)| {
                instruction(BPF_JMP | BPF_JEQ | BPF_K, *value, values.len() - at, 0)
            };
            let tests = values.iter().enumerate().map(compare);
            [load(ARGUMENTS + 8 * argument)]
                .into_iter()
                .chain(tests)
                .chain(emit(Rule::Allow))
                .chain(emit(REFUSED))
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

fn table(architecture: u32, number: impl Fn(&(c_long, u32, Rule)) -> u32) -> Vec<sock_filter> {
    let mut ranges = std::collections::BTreeMap::from([(0, Rule::Allow), (FIRST_FOREIGN_NUMBER, ABSENT)]);
    ranges.extend(RULES.iter().map(|row| (number(row) + 1, Rule::Allow)));
    ranges.extend(RULES.iter().map(|row| (number(row), row.2)));
    let mut ranges: Vec<_> = ranges.into_iter().collect();
    ranges.dedup_by_key(|(_, rule)| *rule);
    let body = search(&ranges);
    [vec![instruction(BPF_JMP | BPF_JEQ | BPF_K, architecture, 0, body.len() + 1), load(NUMBER)], body]
        .concat()
}

pub fn filter() -> Vec<sock_filter> {
    let mut filter = vec![load(ARCH)];
    filter.extend(table(ARCHITECTURE, |row| row.0 as u32));
    if cfg!(target_arch = "x86_64") {
        filter.extend(table(ARCHITECTURE_X86, |row| row.1));
    }
    filter.push(instruction(BPF_RET | BPF_K, libc::SECCOMP_RET_KILL_PROCESS, 0, 0));
    filter
}
