//! Makes each of the command's connects, where Landlock cannot keep it from the host's unix sockets.
//!
//! It makes them all, whatever the family: the command could swap the socket and the address after any look.

use std::ffi::OsStr;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;

use rustix::fs::{self, OFlags};
use rustix::io::Errno;
use rustix::net::{self, SocketAddrUnix};
use rustix::process::Pid;

use super::caller::Caller;
use super::locate::locate;
use super::{DONE, Outcome};
use crate::linux::places::name_of;
use crate::linux::processes::{descendants, take_descriptor};
use crate::linux::refusals::Result;
use crate::linux::run_files::Viewpoint;
use crate::linux::seccomp::At;
use crate::sys::notify::connect_to;

const LISTENING: &[u8] = b"00010000";

pub(super) fn connect(
    caller: &Caller<'_>,
    viewpoint: &Viewpoint,
    init: Pid,
    fd: i32,
    (address, length): (u64, u32),
) -> Result<Outcome> {
    if length as usize > size_of::<libc::sockaddr_storage>() {
        return Err(Errno::INVAL.into());
    }
    let (socket, address) = (take_descriptor(caller.thread, fd)?, caller.bytes(address, length as usize)?);
    caller.confirm()?;
    let place = match address.strip_prefix(&(libc::AF_UNIX as u16).to_ne_bytes()) {
        None | Some([]) => None,
        Some(name @ [0, ..]) => require_own_listener(name, init).map(|()| None)?,
        Some(path) => Some(find(path.split(|byte| *byte == 0).next().unwrap_or(path), caller, viewpoint)?),
    };
    let may_block = !fs::fcntl_getfl(&socket)?.contains(OFlags::NONBLOCK);
    let connect = move || match place {
        Some(place) => Ok(net::connect(socket, &SocketAddrUnix::new(name_of(&place))?)?),
        None => connect_to(socket.as_fd(), &address),
    };
    if may_block { Ok(Outcome::Later(Box::new(connect))) } else { Ok(connect().map(|()| DONE)?) }
}

fn find(path: &[u8], caller: &Caller<'_>, viewpoint: &Viewpoint) -> Result<OwnedFd> {
    let path = caller.anchored(At { folder: libc::AT_FDCWD, path: 0 }, OsStr::from_bytes(path).into())?;
    let located = locate(path, true, caller, &viewpoint.files()?, &mut Vec::new())?;
    let (place, _) = located.found.ok_or(Errno::NOENT)?;
    let is_allowed = viewpoint.is_writable(&located.path) || located.path == viewpoint.control_socket;
    if is_allowed { Ok(place) } else { Err(Errno::ACCESS.into()) }
}

/// An abstract name has no owner on record, so each socket that listens on it must be open in the run.
fn require_own_listener(name: &[u8], init: Pid) -> io::Result<()> {
    // The table could not show such a name unmistakably.
    if name.contains(&b'\n') {
        return Err(Errno::PERM.into());
    }
    let shown: Vec<_> = name.iter().map(|byte| if *byte == 0 { b'@' } else { *byte }).collect();
    let table = std::fs::read(format!("/proc/{}/net/unix", init.as_raw_pid()))?;
    let listener = |line: &[u8]| {
        let start = line.strip_suffix(&*shown)?.strip_suffix(b" ")?;
        let fields: Vec<_> = start.split(|byte| *byte == b' ').filter(|field| !field.is_empty()).collect();
        let [_, _, _, LISTENING, _, _, inode] = fields[..] else { return None };
        Some([b"socket:[", inode, b"]"].concat())
    };
    let mut foreign: Vec<_> = table.split(|byte| *byte == b'\n').filter_map(listener).collect();
    if foreign.is_empty() {
        return Err(Errno::CONNREFUSED.into());
    }
    for process in descendants(init)? {
        let open = std::fs::read_dir(format!("/proc/{}/fd", process.id.as_raw_pid())).into_iter().flatten();
        for file in open.flatten().filter_map(|entry| entry.path().read_link().ok()) {
            foreign.retain(|socket| socket != file.as_os_str().as_bytes());
        }
    }
    if foreign.is_empty() { Ok(()) } else { Err(Errno::PERM.into()) }
}
