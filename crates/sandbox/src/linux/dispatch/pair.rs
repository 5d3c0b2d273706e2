//! Stands in for a pair of unix datagram sockets, where Landlock cannot keep those from the host's sockets.
//!
//! A pair of packet sockets also keeps messages apart, and neither can send to any socket but the other.

use std::os::fd::AsFd;
use std::os::unix::fs::FileExt;

use rustix::io::Errno;
use rustix::net::{AddressFamily, SocketFlags, SocketType, socketpair};

use super::caller::{Caller, socket_flags};
use super::{DONE, Outcome};
use crate::linux::fault::Result;

pub(super) fn make(caller: &Caller<'_>, kind: i32, numbers: u64) -> Result<Outcome> {
    let flags = socket_flags(kind);
    let memory = caller.writable_memory()?;
    let (one, other) =
        socketpair(AddressFamily::UNIX, SocketType::SEQPACKET, flags | SocketFlags::CLOEXEC, None)?;
    let given = [caller.give(one.as_fd(), flags.bits())?, caller.give(other.as_fd(), flags.bits())?];
    memory.write_all_at(given.map(i32::to_ne_bytes).as_flattened(), numbers).map_err(|_| Errno::FAULT)?;
    Ok(DONE)
}
