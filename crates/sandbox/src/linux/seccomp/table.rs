//! The calls that the filter refuses or hands on. Of the rows for one call, the first that applies decides.

use std::ops::Range;

use libc::*;

use self::Test::{HasAny, Is, IsNot, Masked};
use super::Guards;
use super::call::{At, Call, Change, Endpoint, Times};
use super::traced::{self, Traced};

/// A write to one of these, or to standard output, goes to the git broker. They lie below the lowest usual limit on
/// descriptors, and above what most programs use.
pub const WATCHED_DESCRIPTORS: Range<i32> = 224..240;
pub const X86_PRCTL: u32 = 172;

/// Each is on one argument, as 32 bits.
#[derive(Clone, Copy)]
pub enum Test {
    Is(u32, u32),
    IsNot(u32, u32),
    HasAny(u32, u32),
    /// Under this mask it has this value.
    Masked(u32, u32, u32),
}

impl Test {
    pub fn holds(&self, arguments: &[u64; 6]) -> bool {
        let of = |argument: u32| arguments[argument as usize] as u32;
        match *self {
            Is(argument, value) => of(argument) == value,
            IsNot(argument, value) => of(argument) != value,
            HasAny(argument, bits) => of(argument) & bits != 0,
            Masked(argument, mask, value) => of(argument) & mask == value,
        }
    }
}

pub enum Action {
    Fail(i32),
    Watch(fn([u64; 6]) -> Call),
    Trace(fn([u64; 6]) -> Traced),
}

type When = fn(&Guards) -> bool;

pub struct Row {
    /// The call's number here, and on 32-bit x86.
    numbers: (c_long, c_long),
    pub when: When,
    pub tests: &'static [Test],
    pub action: Action,
}

impl Row {
    pub fn number(&self, is_x86: bool) -> Option<u32> {
        if is_x86 { self.numbers.1 } else { self.numbers.0 }.try_into().ok()
    }
}

pub fn rows() -> impl Iterator<Item = &'static Row> {
    ROWS.iter().chain(X86_ROWS).chain(traced::ROWS).chain(traced::X86_ROWS)
}

const fn fail(here: c_long, x86: c_long, when: When, tests: &'static [Test], errno: i32) -> Row {
    Row { numbers: (here, x86), when, tests, action: Action::Fail(errno) }
}

const fn watch(
    here: c_long,
    x86: c_long,
    when: When,
    tests: &'static [Test],
    decode: fn([u64; 6]) -> Call,
) -> Row {
    Row { numbers: (here, x86), when, tests, action: Action::Watch(decode) }
}

pub const fn trace(here: c_long, x86: c_long, tests: &'static [Test], decode: fn([u64; 6]) -> Traced) -> Row {
    Row { numbers: (here, x86), when: |guards| guards.traces, tests, action: Action::Trace(decode) }
}

/// The table has no such call.
const NONE: c_long = -1;

const ALWAYS: When = |_| true;
const EXECS: When = |guards| guards.execs;
const GIT: When = |guards| guards.git;
const STAND_INS: When = |guards| guards.stand_ins;
const EACH_LOOK: When = |guards| guards.stand_ins || guards.traces;
const BLANKS: When = |guards| guards.blanks;
const HOST: When = |guards| guards.shares_host;
const WATCHED_HOST: When = |guards| guards.shares_host && guards.listens;
const GIT_OR_HOST: When = |guards| guards.git || guards.shares_host;
const ATTRIBUTES: When = |guards| guards.attributes;
const GIT_OR_ATTRIBUTES: When = |guards| guards.git || guards.attributes;
const TRUNCATION: When = |guards| guards.truncation;
const GIT_OR_TRUNCATION: When = |guards| guards.git || guards.truncation;
const SIGNALS: When = |guards| guards.signals;
const SOCKETS: When = |guards| guards.sockets;
const NETWORK: When = |guards| guards.network;
const SHARED_NETWORK: When = Guards::shares_network;
const UNWATCHED_NETWORK: When = |guards| guards.shares_network() && !guards.listens;
const CONNECTS: When = |guards| guards.sockets || guards.shares_network();

const WRITING: u32 = (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC) as u32;
/// A terminal may be opened only to ask something of it.
const FOR_DEVICE: u32 = (O_WRONLY | O_RDWR | O_NOCTTY) as u32;
/// The kernel's `O_LARGEFILE`, and a flag that only musl adds.
const IDLE_FLAGS: u32 = if cfg!(target_arch = "x86_64") { 0o100000 } else { 0o400000 } | O_NONBLOCK as u32;
/// As the standard libraries of Rust, Node, Go and Python read a file.
const PLAIN_READ: u32 = O_CLOEXEC as u32;
/// As `shm_open` does.
const SHARED_READ: u32 = (O_CLOEXEC | O_NOFOLLOW) as u32;
const MODE_AND_TRUNC: u32 = (O_ACCMODE | O_TRUNC) as u32;
const IS_WATCHED: Test = Masked(0, !15, WATCHED_DESCRIPTORS.start as u32);
const FROM_CWD: &[Test] = &[Is(0, AT_FDCWD as u32)];
const ANOTHER: &[Test] = &[IsNot(0, 0)];
/// `SOCK_RAW` makes one too.
const UNIX_DATAGRAMS: &[Test] = &[Is(0, AF_UNIX as u32), Masked(1, 0xe, SOCK_DGRAM as u32)];
const IPV4: Test = Is(0, AF_INET as u32);
const IPV6: Test = Is(0, AF_INET6 as u32);
const RARE_FAMILY: &[Test] = &[
    IsNot(0, AF_UNIX as u32),
    IsNot(0, AF_INET as u32),
    IsNot(0, AF_INET6 as u32),
    IsNot(0, AF_NETLINK as u32),
];

const fn option(level: c_int, name: c_int) -> [Test; 2] {
    [Is(1, level as u32), Is(2, name as u32)]
}

fn socket([family, kind, protocol, ..]: [u64; 6]) -> Call {
    Call::Socket { family: family as i32, kind: kind as i32, protocol: protocol as i32 }
}

pub fn endpoint([fd, address, length, ..]: [u64; 6]) -> Endpoint {
    Endpoint { fd: fd as i32, address, length: length as u32 }
}

pub fn at(folder: u64, path: u64) -> At {
    At { folder: folder as i32, path }
}

pub fn cwd(path: u64) -> At {
    At { folder: AT_FDCWD, path }
}

fn open(at: At, flags: u64, mode: u64) -> Call {
    Call::Open { at, flags: flags as u32, mode: mode as u32 }
}

fn open_at([folder, path, flags, mode, ..]: [u64; 6]) -> Call {
    open(at(folder, path), flags, mode)
}

fn unlink_at([folder, path, flags, ..]: [u64; 6]) -> Call {
    Call::Remove { at: at(folder, path), is_folder: flags as i32 & AT_REMOVEDIR != 0 }
}

fn link_at([a, from, b, to, ..]: [u64; 6]) -> Call {
    Call::Link { from: at(a, from), to: at(b, to) }
}

fn access_at([folder, path, wanted, ..]: [u64; 6]) -> Call {
    Call::Look { at: at(folder, path), wanted: wanted as u32 }
}

fn stat_at([folder, path, ..]: [u64; 6]) -> Call {
    Call::Look { at: at(folder, path), wanted: 0 }
}

fn write([fd, data, length, ..]: [u64; 6]) -> Call {
    Call::Write { fd: fd as i32, data, length, is_list: false }
}

fn write_list([fd, data, length, ..]: [u64; 6]) -> Call {
    Call::Write { fd: fd as i32, data, length, is_list: true }
}

fn change(at: At, flags: u64, change: Change) -> Call {
    Call::Change { at, flags: flags as u32, change }
}

fn mode(mode: u64) -> Change {
    Change::Mode(mode as u32)
}

fn owner(user: u64, group: u64) -> Change {
    Change::Owner(user as u32, group as u32)
}

fn reach<const ARGUMENT: usize>(arguments: [u64; 6]) -> Call {
    Call::Reach { target: arguments[ARGUMENT] as i32 }
}

#[rustfmt::skip]
const ROWS: &[Row] = &[
    watch(SYS_execve, 11, EXECS, &[], |[path, arguments, ..]| Call::Exec { program: cwd(path), arguments }),
    watch(SYS_execveat, 358, EXECS, &[], |[a, path, arguments, ..]| Call::Exec { program: at(a, path), arguments }),

    // Typing into the terminal.
    fail(SYS_ioctl, 54, ALWAYS, &[Is(1, TIOCSTI as u32)], EPERM),
    fail(SYS_ioctl, 54, ALWAYS, &[Is(1, TIOCLINUX as u32)], EPERM),
    // The process group may be the caller's: PRIO_PGRP, and IOPRIO_WHO_PGRP.
    fail(SYS_setpriority, 97, ALWAYS, &[Is(0, 1)], EPERM),
    fail(SYS_ioprio_set, 289, ALWAYS, &[Is(0, 2)], EPERM),
    // The kernel's keyrings hold the user's secrets, and no namespace here hides them. Programs take ENOSYS for an
    // older kernel, and do without.
    fail(SYS_add_key, 286, ALWAYS, &[], ENOSYS),
    fail(SYS_request_key, 287, ALWAYS, &[], ENOSYS),
    fail(SYS_keyctl, 288, ALWAYS, &[], ENOSYS),
    // These watch the whole machine.
    fail(SYS_syslog, 103, ALWAYS, &[], EPERM),
    fail(SYS_perf_event_open, 336, ALWAYS, &[], EPERM),
    fail(SYS_bpf, 357, ALWAYS, &[], EPERM),
    // This opens a file by its number, past every mount.
    fail(SYS_open_by_handle_at, 342, ALWAYS, &[], EPERM),
    // What a ring does, no filter sees.
    fail(SYS_io_uring_setup, 425, ALWAYS, &[], ENOSYS),
    fail(SYS_io_uring_enter, 426, ALWAYS, &[], ENOSYS),
    fail(SYS_io_uring_register, 427, ALWAYS, &[], ENOSYS),
    // Landlock refuses to attach a mount, but not to make or change one in a nested namespace.
    fail(SYS_open_tree, 428, ALWAYS, &[], EPERM),
    fail(SYS_move_mount, 429, ALWAYS, &[], EPERM),
    fail(SYS_fsopen, 430, ALWAYS, &[], EPERM),
    fail(SYS_fsconfig, 431, ALWAYS, &[], EPERM),
    fail(SYS_fsmount, 432, ALWAYS, &[], EPERM),
    fail(SYS_fspick, 433, ALWAYS, &[], EPERM),
    fail(SYS_mount_setattr, 442, ALWAYS, &[], EPERM),
    // open_tree_attr
    fail(467, 467, ALWAYS, &[], EPERM),

    // Opening for reading, or for neither reading nor writing, can still empty a file.
    fail(SYS_openat, 295, TRUNCATION, &[Masked(2, MODE_AND_TRUNC, O_TRUNC as u32)], EACCES),
    fail(SYS_openat, 295, TRUNCATION, &[Masked(2, MODE_AND_TRUNC, MODE_AND_TRUNC)], EACCES),
    fail(SYS_openat2, 437, TRUNCATION, &[], ENOSYS),
    watch(SYS_truncate, 92, GIT_OR_TRUNCATION, &[], |[path, to, ..]| change(cwd(path), 0, Change::Length(to))),

    watch(SYS_openat, 295, GIT, &[HasAny(2, WRITING)], open_at),
    watch(SYS_openat, 295, HOST, &[HasAny(2, FOR_DEVICE)], open_at),
    watch(SYS_openat, 295, HOST, &[Is(0, AT_FDCWD as u32), Masked(2, !IDLE_FLAGS, SHARED_READ)], open_at),
    watch(SYS_openat, 295, BLANKS, &[Masked(2, !IDLE_FLAGS, PLAIN_READ)], open_at),
    watch(SYS_mkdirat, 296, GIT, &[], |[a, path, mode, ..]| Call::MakeFolder { at: at(a, path), mode: mode as u32 }),
    watch(SYS_unlinkat, 301, HOST, FROM_CWD, unlink_at),
    watch(SYS_unlinkat, 301, GIT, &[], unlink_at),
    watch(SYS_linkat, 303, GIT_OR_HOST, &[], link_at),
    watch(SYS_symlinkat, 304, GIT, &[], |[text, a, path, ..]| Call::Symlink { text, at: at(a, path) }),
    watch(RENAMEAT, 302, GIT, &[], |[a, from, b, to, ..]| Call::Rename { from: at(a, from), to: at(b, to), flags: 0 }),
    watch(SYS_renameat2, 353, GIT, &[],
        |[a, from, b, to, flags, _]| Call::Rename { from: at(a, from), to: at(b, to), flags: flags as u32 }),
    // An editor asks before it offers to save.
    watch(SYS_faccessat, 307, GIT, &[HasAny(2, W_OK as u32)], access_at),
    watch(SYS_faccessat2, 439, GIT, &[HasAny(2, W_OK as u32)], access_at),
    // A shell moves what it has opened to standard output.
    watch(SYS_write, 4, GIT, &[Is(0, 1)], write),
    watch(SYS_write, 4, GIT, &[IS_WATCHED], write),
    watch(SYS_writev, 146, GIT, &[Is(0, 1)], write_list),
    watch(SYS_writev, 146, GIT, &[IS_WATCHED], write_list),
    watch(SYS_openat, 295, STAND_INS, &[], open_at),
    watch(SYS_newfstatat, 300, STAND_INS, &[], stat_at),
    watch(SYS_statx, 383, STAND_INS, &[], stat_at),
    watch(SYS_rt_sigaction, 174, EACH_LOOK, &[Is(0, SIGCHLD as u32)], |[_, action, ..]| Call::ChildHandler { action }),

    watch(SYS_fchmod, 94, GIT_OR_ATTRIBUTES, &[], |[fd, to, ..]| change(at(fd, 0), 0, mode(to))),
    watch(SYS_fchmodat, 306, GIT_OR_ATTRIBUTES, &[], |[a, path, to, ..]| change(at(a, path), 0, mode(to))),
    // fchmodat2
    watch(452, 452, GIT_OR_ATTRIBUTES, &[], |[a, path, to, flags, ..]| change(at(a, path), flags, mode(to))),
    watch(SYS_utimensat, 320, GIT_OR_ATTRIBUTES, &[],
        |[a, path, to, flags, ..]| change(at(a, path), flags, Change::Times(to, Times::Nanoseconds))),
    watch(SYS_fchown, 207, ATTRIBUTES, &[], |[fd, user, group, ..]| change(at(fd, 0), 0, owner(user, group))),
    watch(SYS_fchownat, 298, ATTRIBUTES, &[],
        |[a, path, user, group, flags, _]| change(at(a, path), flags, owner(user, group))),
    // As on a file system that has no extended attributes. The last two are setxattrat and removexattrat.
    fail(SYS_setxattr, 226, ATTRIBUTES, &[], EOPNOTSUPP),
    fail(SYS_lsetxattr, 227, ATTRIBUTES, &[], EOPNOTSUPP),
    fail(SYS_fsetxattr, 228, ATTRIBUTES, &[], EOPNOTSUPP),
    fail(SYS_removexattr, 235, ATTRIBUTES, &[], EOPNOTSUPP),
    fail(SYS_lremovexattr, 236, ATTRIBUTES, &[], EOPNOTSUPP),
    fail(SYS_fremovexattr, 237, ATTRIBUTES, &[], EOPNOTSUPP),
    fail(463, 463, ATTRIBUTES, &[], EOPNOTSUPP),
    fail(466, 466, ATTRIBUTES, &[], EOPNOTSUPP),
    // What `chattr` and `fsverity` set through a descriptor that is only for reading: file_setattr, the ioctls of the
    // families 'f', 'v' and 'X' that take a value, and FS_IOC_SET_ENCRYPTION_POLICY, which claims to give one.
    fail(469, 469, ATTRIBUTES, &[], EOPNOTSUPP),
    fail(SYS_ioctl, 54, ATTRIBUTES, &[Masked(1, 0xc000_ef00, 0x4000_6600)], EOPNOTSUPP),
    fail(SYS_ioctl, 54, ATTRIBUTES, &[Masked(1, 0xc000_ff00, 0x4000_5800)], EOPNOTSUPP),
    fail(SYS_ioctl, 54, ATTRIBUTES, &[Is(1, 0x800c_6613)], EOPNOTSUPP),

    watch(SYS_connect, 362, CONNECTS, &[], |arguments| Call::Connect(endpoint(arguments))),
    // Each datagram can name its own address, in memory that the filter cannot read.
    fail(SYS_socket, 359, SOCKETS, UNIX_DATAGRAMS, EACCES),
    watch(SYS_socketpair, 360, SOCKETS, UNIX_DATAGRAMS, |[_, kind, _, numbers, ..]| Call::DatagramPair { kind: kind as i32, numbers }),

    // No network namespace holds vsock, which leads to a virtual machine's host.
    fail(SYS_socket, 359, NETWORK, RARE_FAMILY, EAFNOSUPPORT),
    fail(SYS_socketpair, 360, NETWORK, &[IsNot(0, AF_UNIX as u32)], EOPNOTSUPP),
    fail(SYS_socket, 359, UNWATCHED_NETWORK, &[IPV4], EAFNOSUPPORT),
    fail(SYS_socket, 359, UNWATCHED_NETWORK, &[IPV6], EAFNOSUPPORT),
    watch(SYS_socket, 359, SHARED_NETWORK, &[IPV4], socket),
    watch(SYS_socket, 359, SHARED_NETWORK, &[IPV6], socket),
    watch(SYS_bind, 361, SHARED_NETWORK, &[], |arguments| Call::Bind(endpoint(arguments))),
    // Fast Open connects as it sends, past Landlock.
    fail(SYS_sendto, 369, SHARED_NETWORK, &[HasAny(3, MSG_FASTOPEN as u32)], EOPNOTSUPP),
    fail(SYS_sendmsg, 370, SHARED_NETWORK, &[HasAny(2, MSG_FASTOPEN as u32)], EOPNOTSUPP),
    fail(SYS_sendmmsg, 345, SHARED_NETWORK, &[HasAny(3, MSG_FASTOPEN as u32)], EOPNOTSUPP),
    fail(SYS_setsockopt, 366, SHARED_NETWORK, &option(IPPROTO_TCP, TCP_FASTOPEN_CONNECT), ENOPROTOOPT),
    // A source route sends packets to another address than the one that was checked.
    fail(SYS_setsockopt, 366, SHARED_NETWORK, &option(IPPROTO_IP, IP_OPTIONS), ENOPROTOOPT),
    fail(SYS_setsockopt, 366, SHARED_NETWORK, &option(IPPROTO_IPV6, IPV6_RTHDR), ENOPROTOOPT),
    fail(SYS_setsockopt, 366, SHARED_NETWORK, &option(IPPROTO_IPV6, IPV6_2292PKTOPTIONS), ENOPROTOOPT),

    // The supervisor could not read the arguments of a process that has made itself undumpable. It seems to work.
    fail(SYS_prctl, X86_PRCTL as c_long, WATCHED_HOST, &[Is(0, PR_SET_DUMPABLE as u32), Is(1, 0)], 0),
    // Every process of the user: PRIO_USER, and IOPRIO_WHO_USER.
    fail(SYS_setpriority, 97, HOST, &[Is(0, 2)], EPERM),
    fail(SYS_ioprio_set, 289, HOST, &[Is(0, 3)], EPERM),
    watch(SYS_setpriority, 97, HOST, &[IsNot(1, 0)], reach::<1>),
    watch(SYS_ioprio_set, 289, HOST, &[IsNot(1, 0)], reach::<1>),
    watch(SYS_prlimit64, 340, HOST, ANOTHER, reach::<0>),
    watch(SYS_sched_setparam, 154, HOST, ANOTHER, reach::<0>),
    watch(SYS_sched_setscheduler, 156, HOST, ANOTHER, reach::<0>),
    watch(SYS_sched_setaffinity, 241, HOST, ANOTHER, reach::<0>),
    watch(SYS_sched_setattr, 351, HOST, ANOTHER, reach::<0>),
    // Nothing tells the run's System V objects and message queues from the host's.
    fail(SYS_shmget, 395, HOST, &[], ENOSYS),
    fail(SYS_shmat, 397, HOST, &[], ENOSYS),
    fail(SYS_shmctl, 396, HOST, &[], ENOSYS),
    fail(SYS_semget, 393, HOST, &[], ENOSYS),
    fail(SYS_semop, NONE, HOST, &[], ENOSYS),
    fail(SYS_semtimedop, 420, HOST, &[], ENOSYS),
    fail(SYS_semctl, 394, HOST, &[], ENOSYS),
    fail(SYS_msgget, 399, HOST, &[], ENOSYS),
    fail(SYS_msgsnd, 400, HOST, &[], ENOSYS),
    fail(SYS_msgrcv, 401, HOST, &[], ENOSYS),
    fail(SYS_msgctl, 402, HOST, &[], ENOSYS),
    fail(SYS_mq_open, 277, HOST, &[], ENOSYS),
    fail(SYS_mq_unlink, 278, HOST, &[], ENOSYS),

    watch(SYS_kill, 37, SIGNALS, &[], |[to, signal, ..]| Call::Signal { target: to as i32, signal: signal as i32 }),
    watch(SYS_tkill, 238, SIGNALS, &[], reach::<0>),
    watch(SYS_tgkill, 270, SIGNALS, &[], reach::<0>),
    watch(SYS_rt_sigqueueinfo, 178, SIGNALS, &[], reach::<0>),
    watch(SYS_rt_tgsigqueueinfo, 335, SIGNALS, &[], reach::<0>),
    fail(SYS_pidfd_send_signal, 424, SIGNALS, &[], ENOSYS),
    // A file sends its owner a signal of the command's choice. 10 is F_SETSIG and 15 F_SETOWN_EX, and the ioctls are
    // FIOSETOWN and SIOCSPGRP.
    watch(SYS_fcntl, 221, SIGNALS, &[Is(1, F_SETOWN as u32)], reach::<2>),
    fail(SYS_fcntl, 221, SIGNALS, &[Is(1, 10)], EPERM),
    fail(SYS_fcntl, 221, SIGNALS, &[Is(1, 15)], EPERM),
    fail(SYS_ioctl, 54, SIGNALS, &[Is(1, 0x8901)], EPERM),
    fail(SYS_ioctl, 54, SIGNALS, &[Is(1, 0x8902)], EPERM),
];

pub const RENAMEAT: c_long = if cfg!(target_arch = "x86_64") { 264 } else { 38 };

#[cfg(not(target_arch = "x86_64"))]
const X86_ROWS: &[Row] = &[];

#[cfg(target_arch = "x86_64")]
fn old_open([path, flags, mode, ..]: [u64; 6]) -> Call {
    open(cwd(path), flags, mode)
}

/// The older forms, which newer architectures do without.
#[cfg(target_arch = "x86_64")]
#[rustfmt::skip]
const X86_ROWS: &[Row] = &[
    fail(SYS_open, 5, TRUNCATION, &[Masked(1, MODE_AND_TRUNC, O_TRUNC as u32)], EACCES),
    fail(SYS_open, 5, TRUNCATION, &[Masked(1, MODE_AND_TRUNC, MODE_AND_TRUNC)], EACCES),
    watch(SYS_open, 5, GIT, &[HasAny(1, WRITING)], old_open),
    watch(SYS_open, 5, HOST, &[HasAny(1, FOR_DEVICE)], old_open),
    watch(SYS_open, 5, HOST, &[Masked(1, !IDLE_FLAGS, SHARED_READ)], old_open),
    watch(SYS_open, 5, BLANKS, &[Masked(1, !IDLE_FLAGS, PLAIN_READ)], old_open),
    watch(SYS_open, 5, STAND_INS, &[], old_open),
    watch(SYS_creat, 8, GIT, &[], |[path, mode, ..]| open(cwd(path), (O_WRONLY | O_CREAT | O_TRUNC) as u64, mode)),
    watch(SYS_mkdir, 39, GIT, &[], |[path, mode, ..]| Call::MakeFolder { at: cwd(path), mode: mode as u32 }),
    watch(SYS_rmdir, 40, GIT, &[], |[path, ..]| Call::Remove { at: cwd(path), is_folder: true }),
    watch(SYS_unlink, 10, GIT_OR_HOST, &[], |[path, ..]| Call::Remove { at: cwd(path), is_folder: false }),
    watch(SYS_link, 9, GIT_OR_HOST, &[], |[from, to, ..]| Call::Link { from: cwd(from), to: cwd(to) }),
    watch(SYS_symlink, 83, GIT, &[], |[text, path, ..]| Call::Symlink { text, at: cwd(path) }),
    watch(SYS_rename, 38, GIT, &[], |[from, to, ..]| Call::Rename { from: cwd(from), to: cwd(to), flags: 0 }),
    watch(SYS_access, 33, GIT, &[HasAny(1, W_OK as u32)],
        |[path, wanted, ..]| Call::Look { at: cwd(path), wanted: wanted as u32 }),
    watch(SYS_lstat, 196, STAND_INS, &[], |[path, ..]| Call::Look { at: cwd(path), wanted: 0 }),
    watch(SYS_chmod, 15, GIT_OR_ATTRIBUTES, &[], |[path, to, ..]| change(cwd(path), 0, mode(to))),
    watch(SYS_utime, 30, GIT_OR_ATTRIBUTES, &[], |[path, to, ..]| change(cwd(path), 0, Change::Times(to, Times::Seconds))),
    watch(SYS_utimes, 271, GIT_OR_ATTRIBUTES, &[],
        |[path, to, ..]| change(cwd(path), 0, Change::Times(to, Times::Microseconds))),
    watch(SYS_futimesat, 299, GIT_OR_ATTRIBUTES, &[],
        |[a, path, to, ..]| change(at(a, path), 0, Change::Times(to, Times::Microseconds))),
    watch(SYS_chown, 212, ATTRIBUTES, &[], |[path, user, group, ..]| change(cwd(path), 0, owner(user, group))),
    watch(SYS_lchown, 198, ATTRIBUTES, &[],
        |[path, user, group, ..]| change(cwd(path), AT_SYMLINK_NOFOLLOW as u64, owner(user, group))),
    // Only 32-bit programs have these: utimensat_time64, the three 16-bit chowns, truncate64, socketcall, ipc and the
    // first fcntl.
    fail(NONE, 412, ATTRIBUTES, &[], ENOSYS),
    fail(NONE, 16, ATTRIBUTES, &[], ENOSYS),
    fail(NONE, 95, ATTRIBUTES, &[], ENOSYS),
    fail(NONE, 182, ATTRIBUTES, &[], ENOSYS),
    fail(NONE, 193, TRUNCATION, &[], ENOSYS),
    fail(NONE, 102, |guards| guards.sockets || guards.network, &[], ENOSYS),
    fail(NONE, 117, HOST, &[], ENOSYS),
    fail(NONE, 55, SIGNALS, &[], ENOSYS),
];
