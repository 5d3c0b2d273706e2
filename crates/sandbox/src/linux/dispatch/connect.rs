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
use crate::linux::fault::Result;
use crate::linux::places::name_of;
use crate::linux::processes::take_descriptor;
use crate::linux::run_files::Viewpoint;
use crate::linux::seccomp::At;
use crate::linux::sockets;
use crate::sys::notify::connect_to;

pub(super) fn connect(
    caller: &Caller<'_>,
    viewpoint: &Viewpoint,
    init: Pid,
    fd: i32,
    address: Vec<u8>,
) -> Result<Outcome> {
    let socket = take_descriptor(caller.thread, fd)?;
    caller.confirm()?;
    let place = match address.strip_prefix(&(libc::AF_UNIX as u16).to_ne_bytes()) {
        None | Some([]) => None,
        Some(name @ [0, ..]) => require_own_listener(name, init).map(|()| None)?,
        Some(path) => Some(find(path.split(|byte| *byte == 0).next().unwrap_or(path), caller, viewpoint)?),
    };
    in_good_time(socket, move |socket| match place {
        Some(place) => Ok(net::connect(socket, &SocketAddrUnix::new(name_of(&place))?)?),
        None => connect_to(socket.as_fd(), &address),
    })
}

/// A connect that may block must not keep other calls waiting.
pub(super) fn in_good_time(
    socket: OwnedFd,
    connect: impl FnOnce(OwnedFd) -> io::Result<()> + Send + 'static,
) -> Result<Outcome> {
    let may_block = !fs::fcntl_getfl(&socket)?.contains(OFlags::NONBLOCK);
    let connect = move || connect(socket);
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
    let listeners = sockets::listening_on_abstract_name(name, init)?;
    match () {
        () if listeners.is_empty() => Err(Errno::CONNREFUSED.into()),
        () if sockets::are_open_in_run(listeners, init)? => Ok(()),
        () => Err(Errno::PERM.into()),
    }
}
