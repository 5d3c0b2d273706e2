//! pinfold as `bwrap` executes it, inside the finished mounts.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsFd, OwnedFd, RawFd};

use pinfold_policy::RealPath;
use rustix::fs::CWD;
use rustix::io::Errno;
use rustix::net::{self, SocketAddrUnix};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde::{Deserialize, Serialize};

use super::arguments::twin_path;
use crate::error::Phase;
use crate::linux::init::{self, Brief, Lines};
use crate::linux::job_control::handled_signals;
use crate::linux::mounts::{Source, Step};
use crate::linux::places::{is_mount_root, open_exact};
use crate::linux::ruleset;
use crate::linux::streams::{self, Twin};
use crate::sys::process::inherit;
use crate::{Failure, inside};

/// The first argument that starts it. It is no command of pinfold's, and may change.
pub const INNER_STAGE: &str = "--as-init-under-bwrap";

#[derive(Serialize, Deserialize)]
pub struct Handover {
    pub brief: Brief,
    pub streams: [RawFd; 3],
    /// The numbers of the streams that have a read-only mount.
    pub twins: Vec<usize>,
    /// The channel, the services' line and the control socket.
    pub lines: [RawFd; 3],
    pub dispatcher: Option<RawFd>,
    pub sockets: Option<RawFd>,
    pub steps: Vec<Step>,
    pub homes: Vec<RealPath>,
    pub landlock_abi: u32,
    /// The caller's soft limit, which init is to find, and hand to the command.
    pub descriptors: Option<u64>,
}

struct Builder<'a> {
    handover: &'a Handover,
    twins: Vec<Twin>,
}

/// `argument` is the number of the descriptor that holds the handover. With none this is only a trial.
pub fn inner_stage(argument: Option<&OsString>) -> io::Result<()> {
    let Some(argument) = argument else { return Ok(()) };
    let number = argument.to_str().and_then(|number| number.parse().ok()).ok_or(Errno::INVAL)?;
    let mut text = Vec::new();
    File::from(inherit(number)?).read_to_end(&mut text)?;
    let handover: Handover = serde_json::from_slice(&text)?;
    // bwrap has let SIGCHLD through again.
    handled_signals().mask(libc::SIG_BLOCK)?;
    rustix::thread::set_name(c"pinfold")?;
    let [channel, services, control] = handover.lines.map(inherit);
    let dispatcher = handover.dispatcher.map(inherit).transpose()?.map(Into::into);
    let sockets = handover.sockets.map(inherit).transpose()?.map(Into::into);
    let (channel, services) = (channel?.into(), services?.into());
    let lines = Lines { channel, services, dispatcher, sockets, control: control? };
    for (number, stream) in handover.streams.into_iter().enumerate() {
        streams::replace(number, inherit(stream)?)?;
    }
    setrlimit(Resource::Nofile, Rlimit { current: handover.descriptors, ..getrlimit(Resource::Nofile) })?;
    init::main(&handover.brief, &lines, Builder { handover: &handover, twins: Vec::new() })
}

/// bwrap 0.8 follows a symlink on the way to a mount point, and the mount then lies elsewhere.
fn open_mount(target: &RealPath) -> Result<OwnedFd, Failure> {
    let open = || {
        let place = open_exact(CWD, target)?;
        if is_mount_root(&place)? { Ok(place) } else { Err(Errno::STALE) }
    };
    open().map_err(Phase::Path.failed_at(target))
}

impl init::Builder for Builder<'_> {
    fn prepare(&mut self, lines: &Lines) -> Result<(), Failure> {
        for &number in &self.handover.twins {
            self.twins.extend(
                streams::swap(number, open_mount(&twin_path(number))?).map_err(Phase::Stream.failed())?,
            );
        }
        SocketAddrUnix::new(inside::SOCKET)
            .and_then(|address| net::bind(&lines.control, &address))
            .and_then(|()| net::listen(&lines.control, libc::SOMAXCONN))
            .map_err(Phase::Path.failed_at(inside::SOCKET.as_ref()))
    }

    fn finish(&mut self, _: &Lines) -> Result<OwnedFd, Failure> {
        let Handover { steps, homes, landlock_abi, .. } = self.handover;
        let mut mounts = Vec::new();
        for (index, step) in steps.iter().enumerate() {
            if !matches!(step.source, Source::Link(_) | Source::Control) {
                mounts.push((index, open_mount(&step.target)?));
            }
        }
        let mounts = mounts.iter().map(|(index, mount)| (*index, mount.as_fd(), &steps[*index].source));
        ruleset::for_mounts(*landlock_abi, steps, mounts, homes).map_err(Phase::Landlock.failed())
    }

    fn end(&self) {
        self.twins.iter().for_each(|twin| drop(twin.hand_position_back()));
    }
}
