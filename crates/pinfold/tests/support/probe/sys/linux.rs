//! Those that only Linux has.

use std::ffi::CStr;
use std::io;
use std::net::{Ipv4Addr, Ipv6Addr};
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::sync::atomic::AtomicU16;

use libc::{c_int, c_long, c_ulong, syscall};
use rustix::net::{AddressFamily, SocketType, socket};

use super::checked;

pub fn landlock_abi() -> u32 {
    // SAFETY: with the flag that asks for the version, the call reads no memory.
    unsafe { syscall(libc::SYS_landlock_create_ruleset, 0usize, 0usize, 1) }.max(0) as u32
}

pub fn enter_new_namespaces(kinds: c_int) -> io::Result<()> {
    assert_eq!(kinds & libc::CLONE_FILES, 0);
    // SAFETY: the call takes no pointer, and the process keeps its descriptors.
    checked(unsafe { libc::unshare(kinds) }).map(drop)
}

/// Returns the child's number, or in the child 0.
pub fn fork() -> io::Result<i32> {
    // SAFETY: the probe acts before the test harness starts, and no action that forks starts a thread.
    Ok(checked(unsafe { libc::fork() })? as i32)
}

/// Under the name `git`.
pub fn execute_descriptor(file: &std::fs::File, argument: &CStr) -> io::Result<()> {
    let (words, none) = ([c"git".as_ptr(), argument.as_ptr(), std::ptr::null()], [std::ptr::null()]);
    // SAFETY: both lists hold valid strings, and end with a null pointer.
    checked(unsafe { libc::fexecve(file.as_raw_fd(), words.as_ptr(), none.as_ptr()) }).map(drop)
}

pub fn start_tracing(process: i32) -> io::Result<()> {
    // SAFETY: this request takes no pointer.
    checked(unsafe { libc::ptrace(libc::PTRACE_SEIZE, process, 0usize, 0usize) }).map(drop)
}

/// With the signal 0, which does nothing.
pub fn signal_main_thread(process: i32) -> io::Result<()> {
    // SAFETY: the call takes no pointer.
    checked(unsafe { syscall(libc::SYS_tgkill, process, process, 0) }).map(drop)
}

pub fn reset_signal(signal: c_int) {
    // SAFETY: the default disposition runs no code of ours.
    unsafe { libc::signal(signal, libc::SIG_DFL) };
}

pub fn block_signals(signals: impl Iterator<Item = c_int>) -> io::Result<libc::sigset_t> {
    // SAFETY: a set of zero bits is valid, and each call gets a pointer to that set or a null one.
    unsafe {
        let mut set = std::mem::zeroed();
        signals.for_each(|signal| _ = libc::sigaddset(&mut set, signal));
        checked(libc::sigprocmask(libc::SIG_BLOCK, &set, std::ptr::null_mut())).map(|_| set)
    }
}

pub fn wait_for_signal(set: &libc::sigset_t) -> io::Result<c_int> {
    // SAFETY: the set is valid, and the other pointer may be null.
    Ok(checked(unsafe { libc::sigwaitinfo(set, std::ptr::null_mut()) })? as c_int)
}

/// In a new keyring for the session.
pub fn add_key(name: &CStr) -> io::Result<()> {
    let (kind, payload, keyring) = (c"user".as_ptr(), c"x".as_ptr(), libc::KEY_SPEC_SESSION_KEYRING);
    // SAFETY: the name may be null.
    checked(unsafe { syscall(libc::SYS_keyctl, libc::KEYCTL_JOIN_SESSION_KEYRING, 0usize) })?;
    // SAFETY: the strings are valid, and the length is the payload's own.
    checked(unsafe { syscall(libc::SYS_add_key, kind, name.as_ptr(), payload, 1usize, keyring) }).map(drop)
}

pub fn find_key(name: &CStr) -> io::Result<()> {
    // SAFETY: the strings are valid.
    checked(unsafe { syscall(libc::SYS_request_key, c"user".as_ptr(), name.as_ptr(), 0usize, 0) }).map(drop)
}

pub fn get_shared_memory(key: i32, flags: c_int) -> io::Result<()> {
    // SAFETY: the call takes no pointer.
    checked(unsafe { libc::shmget(key, 4096, flags) }).map(drop)
}

/// The one on standard input, with a pointer to an "x".
pub fn ask_terminal(request: u64) -> io::Result<()> {
    let mut argument = [b'x'; 256];
    // SAFETY: the buffer is larger than what any request to a terminal uses.
    checked(unsafe { syscall(libc::SYS_ioctl, 0, request, argument.as_mut_ptr()) }).map(drop)
}

/// Returns the listener, if `flags` ask for one.
pub fn install_filter(filter: &mut [libc::sock_filter], flags: c_ulong) -> io::Result<RawFd> {
    let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
    // SAFETY: `program` describes `filter`, which the kernel copies.
    Ok(checked(unsafe { syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program) })?
        as RawFd)
}

pub fn receive_call(listener: RawFd) -> io::Result<libc::seccomp_notif> {
    // SAFETY: zero bits are a valid notification, and the kernel fills in one of just that size.
    unsafe {
        let mut call: libc::seccomp_notif = std::mem::zeroed();
        checked(libc::ioctl(listener, libc::SECCOMP_IOCTL_NOTIF_RECV, &mut call)).map(|_| call)
    }
}

pub fn answer_call(listener: RawFd, mut reply: libc::seccomp_notif_resp) -> io::Result<()> {
    // SAFETY: the request takes a pointer to one reply.
    checked(unsafe { libc::ioctl(listener, libc::SECCOMP_IOCTL_NOTIF_SEND, &mut reply) }).map(drop)
}

/// The last argument of a [`marked_call`].
pub const MARK: u32 = u32::from_be_bytes(*b"mark");

/// Its other arguments are invalid, as addresses, descriptors and numbers of processes.
pub fn marked_call(number: c_int, first: i16) -> io::Result<()> {
    let (number, first, invalid) = (c_long::from(number), c_long::from(first), -1 as c_long);
    // SAFETY: no argument is an address in this process, and no test names a call that maps memory or closes a file.
    let made = checked(unsafe { syscall(number, first, invalid, invalid, invalid, invalid, MARK as usize) });
    // SAFETY: the call reads no argument. It takes the mark out of its register, where a later call would show it.
    unsafe { syscall(libc::SYS_getpid, 0usize, 0usize, 0usize, 0usize, 0usize, 0usize) };
    made.map(drop)
}

pub fn set_option_to_zero(socket: &OwnedFd, level: c_int, name: c_int) -> io::Result<()> {
    let zero = std::ptr::from_ref(&0i32).cast();
    // SAFETY: the pointer goes with the length of what it points to.
    checked(unsafe { libc::setsockopt(socket.as_raw_fd(), level, name, zero, 4) }).map(drop)
}

/// To an address that another thread may be changing.
pub fn connect(socket: &OwnedFd, address: &[AtomicU16; 8]) -> io::Result<()> {
    // SAFETY: the kernel copies the 16 bytes, and checks them itself.
    checked(unsafe { libc::connect(socket.as_raw_fd(), address.as_ptr().cast(), 16) }).map(drop)
}

pub fn raise_interface(label: &CStr) -> io::Result<()> {
    let (socket, mut request) = (socket(AddressFamily::INET, SocketType::DGRAM, None)?, request_for(label));
    request.ifr_ifru.ifru_flags = libc::IFF_UP as _;
    // SAFETY: this action reads one `ifreq`.
    checked(unsafe { libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &request) }).map(drop)
}

pub fn add_ipv4_address(label: &CStr, address: Ipv4Addr) -> io::Result<()> {
    let (socket, mut request) = (socket(AddressFamily::INET, SocketType::DGRAM, None)?, request_for(label));
    let mut port_and_address = [0; 14];
    port_and_address[2..6].copy_from_slice(&address.octets().map(|byte| byte as _));
    request.ifr_ifru.ifru_addr = libc::sockaddr { sa_family: libc::AF_INET as _, sa_data: port_and_address };
    // SAFETY: this action reads one `ifreq`.
    checked(unsafe { libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFADDR as _, &request) }).map(drop)
}

pub fn add_ipv6_address(interface: c_int, address: Ipv6Addr) -> io::Result<()> {
    let socket = socket(AddressFamily::INET6, SocketType::DGRAM, None)?;
    let ifr6_addr = libc::in6_addr { s6_addr: address.octets() };
    let request = libc::in6_ifreq { ifr6_addr, ifr6_prefixlen: 128, ifr6_ifindex: interface };
    // SAFETY: on a socket of this family, the action reads one `in6_ifreq`.
    checked(unsafe { libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFADDR as _, &request) }).map(drop)
}

fn request_for(label: &CStr) -> libc::ifreq {
    // SAFETY: zero is a valid value for each field.
    let mut request: libc::ifreq = unsafe { std::mem::zeroed() };
    request.ifr_name.iter_mut().zip(label.to_bytes()).for_each(|(place, byte)| *place = *byte as _);
    request
}
