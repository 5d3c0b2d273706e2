//! Network namespaces of the test's own, from which no packet can stray.
//!
//! `ip` cannot set one up: a user other than root loses the namespace's capabilities on executing it.

use std::ffi::CStr;
use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, UdpSocket};
use std::os::fd::AsRawFd;

use rustix::net::{AddressFamily, SocketType};

use super::checked;
use crate::support::eventually;

const PUBLIC_V4: Ipv4Addr = Ipv4Addr::new(203, 0, 113, 7);
const PRIVATE_V4: Ipv4Addr = Ipv4Addr::new(192, 168, 7, 7);
const PUBLIC_V6: Ipv6Addr = Ipv6Addr::new(0x2001, 0xdb8, 0, 0, 0, 0, 0, 7);
const LOOPBACK_INDEX: i32 = 1;

pub(super) fn enter() -> io::Result<()> {
    // SAFETY: the call takes no pointer.
    checked(unsafe { libc::unshare(libc::CLONE_NEWNET) })?;
    let mut up = request_for(c"lo");
    up.ifr_ifru.ifru_flags = libc::IFF_UP as _;
    configure(AddressFamily::INET, libc::SIOCSIFFLAGS, &up)?;
    add_v4(c"lo:public", PUBLIC_V4)?;
    add_v4(c"lo:private", PRIVATE_V4)?;
    // Each network namespace has its own, and servers need their usual ports.
    std::fs::write("/proc/sys/net/ipv4/ip_unprivileged_port_start", "0")?;
    add_v6(PUBLIC_V6)
}

/// On loopback, every address of the same class A, B or C network becomes local with it.
fn add_v4(label: &CStr, address: Ipv4Addr) -> io::Result<()> {
    let mut port_and_address = [0; 14];
    port_and_address[2..6].copy_from_slice(&address.octets().map(|byte| byte as _));
    let mut request = request_for(label);
    request.ifr_ifru.ifru_addr = libc::sockaddr { sa_family: libc::AF_INET as _, sa_data: port_and_address };
    configure(AddressFamily::INET, libc::SIOCSIFADDR, &request)
}

fn add_v6(address: Ipv6Addr) -> io::Result<()> {
    let ifr6_addr = libc::in6_addr { s6_addr: address.octets() };
    let request = libc::in6_ifreq { ifr6_addr, ifr6_prefixlen: 128, ifr6_ifindex: LOOPBACK_INDEX };
    configure(AddressFamily::INET6, libc::SIOCSIFADDR, &request)?;
    // The kernel finishes this in the background.
    eventually("the IPv6 address is usable", || UdpSocket::bind((address, 0)).is_ok());
    Ok(())
}

fn request_for(label: &CStr) -> libc::ifreq {
    // SAFETY: zero is a valid value for each field.
    let mut request: libc::ifreq = unsafe { std::mem::zeroed() };
    request.ifr_name.iter_mut().zip(label.to_bytes()).for_each(|(place, byte)| *place = *byte as _);
    request
}

fn configure<T>(family: AddressFamily, action: libc::c_ulong, request: &T) -> io::Result<()> {
    let socket = rustix::net::socket(family, SocketType::DGRAM, None)?;
    // SAFETY: each caller passes the structure that its action reads.
    checked(unsafe { libc::ioctl(socket.as_raw_fd(), action as _, std::ptr::from_ref(request)) }).map(drop)
}
