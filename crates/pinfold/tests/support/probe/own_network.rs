//! Network namespaces of the test's own, from which no packet can stray.
//!
//! `ip` cannot set one up: a user other than root loses the namespace's capabilities on executing it.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, UdpSocket};

use super::sys;
use crate::support::eventually;

const PUBLIC_V4: Ipv4Addr = Ipv4Addr::new(203, 0, 113, 7);
const PRIVATE_V4: Ipv4Addr = Ipv4Addr::new(192, 168, 7, 7);
const PUBLIC_V6: Ipv6Addr = Ipv6Addr::new(0x2001, 0xdb8, 0, 0, 0, 0, 0, 7);
const LOOPBACK_INDEX: i32 = 1;

pub(super) fn enter() -> io::Result<()> {
    sys::enter_new_namespaces(libc::CLONE_NEWNET)?;
    sys::raise_interface(c"lo")?;
    // On loopback, every address of the same class A, B or C network becomes local with each.
    sys::add_ipv4_address(c"lo:public", PUBLIC_V4)?;
    sys::add_ipv4_address(c"lo:private", PRIVATE_V4)?;
    // Each network namespace has its own, and servers need their usual ports.
    std::fs::write("/proc/sys/net/ipv4/ip_unprivileged_port_start", "0")?;
    sys::add_ipv6_address(LOOPBACK_INDEX, PUBLIC_V6)?;
    // The kernel finishes that in the background.
    eventually("the IPv6 address is usable", || UdpSocket::bind((PUBLIC_V6, 0)).is_ok());
    Ok(())
}
