//! The bubblewrap backend: the native one's mounts, made by the system's `bwrap`, for hosts that let only that
//! program make namespaces. It then executes pinfold again, as the run's init.

mod arguments;
mod inner;

use std::ffi::CString;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;

use pinfold_policy::{Host, Policy, RealPath};
use rustix::fs::{self, Mode, OFlags};
use rustix::io::{FdFlags, fcntl_setfd, retry_on_intr};
use rustix::process::{Pid, Resource, Rlimit, WaitOptions, getrlimit, setrlimit, waitpid};
use serde::Deserialize;

use self::arguments::Arguments;
use self::inner::Handover;
pub use self::inner::{INNER_STAGE, inner_stage};
use super::init::{Brief, Lines};
use super::mounts::Mounts;
use super::places::{in_memory, name_of};
use super::{Setup, streams};
use crate::Error;
use crate::error::Phase;
use crate::sys::process::{StringList, execute, spawn_sharing_memory, streams};

/// `PATH` is never searched: it may lead into the project. The last two are NixOS's and Guix's.
const PLACES: [&str; 5] = [
    "/usr/bin/bwrap",
    "/bin/bwrap",
    "/usr/local/bin/bwrap",
    "/run/current-system/sw/bin/bwrap",
    "/run/current-system/profile/bin/bwrap",
];

pub fn find(policy: &Policy, host: &dyn Host) -> Result<RealPath, Error> {
    PLACES.iter().find_map(|path| policy.trusted_program(path.as_ref(), host)).ok_or(Error::NoBubblewrap)
}

/// A `bwrap` that has been started.
pub struct Bwrap<'a> {
    program: &'a RealPath,
    pub process: Pid,
    /// Its child, which is to become init. `None` if it could make none.
    pub init: Option<Pid>,
    /// Its standard error. The command's own streams are passed by other numbers.
    complaints: File,
    has_own_network: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Information {
    child_pid: i32,
}

/// bwrap is given a descriptor for each mount. The caller's limit comes back, since another backend may follow.
struct RaisedLimit {
    callers: Rlimit,
}

impl RaisedLimit {
    fn new() -> rustix::io::Result<Self> {
        let callers = getrlimit(Resource::Nofile);
        setrlimit(Resource::Nofile, Rlimit { current: callers.maximum, ..callers }).map(|()| Self { callers })
    }
}

impl Drop for RaisedLimit {
    fn drop(&mut self) {
        // Lowering it cannot fail.
        let _ = setrlimit(Resource::Nofile, self.callers);
    }
}

impl<'a> Bwrap<'a> {
    /// `record` stays open in init.
    pub fn start(
        (program, mounts): (&'a RealPath, &Mounts),
        (policy, setup): (&Policy, &Setup),
        (brief, lines): (Brief, Lines),
        record: BorrowedFd<'_>,
    ) -> Result<Self, Error> {
        let limit = RaisedLimit::new().map_err(Phase::Supervise.failed())?;
        let mut arguments = Arguments::new(setup.guards.network);
        let twins = arguments.add_plan(mounts, &policy.fixed_names, streams::exposed()?)?;
        let start = || {
            let mut pass = |fd: BorrowedFd<'_>| fd.try_clone_to_owned().map(|copy| arguments.pass(copy));
            pass(record)?;
            let [input, output, errors] = streams().map(&mut pass);
            let handover = Handover {
                brief,
                streams: [input?, output?, errors?],
                twins,
                lines: [
                    pass(lines.channel.as_fd())?,
                    pass(lines.services.as_fd())?,
                    pass(lines.control.as_fd())?,
                ],
                dispatcher: lines.dispatcher.as_ref().map(|line| pass(line.as_fd())).transpose()?,
                sockets: lines.sockets.as_ref().map(|line| pass(line.as_fd())).transpose()?,
                steps: mounts.steps.clone(),
                homes: policy.homes.clone(),
                landlock_abi: setup.landlock_abi,
                descriptors: limit.callers.current,
            };
            let handover = arguments.pass(in_memory(&serde_json::to_vec(&handover)?)?.into());
            Self::spawn(program, arguments, Some(handover))
        };
        Ok(start().map_err(Phase::Supervise.failed::<io::Error>())?)
    }

    /// With no handover, the inner stage just exits.
    fn spawn(program: &'a RealPath, mut arguments: Arguments, handover: Option<i32>) -> io::Result<Self> {
        let (information, writer) = io::pipe()?;
        let number = arguments.pass(writer.into());
        // If a kill left the pipe with no reader, bwrap would die of its write, and its child wait for it for ever.
        arguments.pass(information.try_clone()?.into());
        // By descriptor, since pinfold's own file may be hidden inside, or gone.
        let own: OwnedFd = fs::open("/proc/self/exe", OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?;
        arguments.add(["--info-fd", &number.to_string(), "--"]).add([name_of(&own)]).add([INNER_STAGE]);
        arguments.add(handover.map(|number| number.to_string())).pass(own);

        let (path, complaints) = (CString::new(program.as_os_str().as_bytes())?, in_memory(b"")?);
        let words = arguments.words.iter().map(|word| CString::new(word.as_bytes()));
        let (words, nothing) =
            (StringList::new(words.collect::<Result<_, _>>()?), StringList::new(Vec::new()));
        let mut failure = None;
        let process = spawn_sharing_memory(false, &mut || {
            let prepared = (0..3).try_for_each(|number| streams::replace(number, &complaints));
            let prepared = prepared
                .and_then(|()| arguments.passed.iter().try_for_each(|fd| fcntl_setfd(fd, FdFlags::empty())));
            failure = Some(prepared.map_or_else(io::Error::from, |()| execute(&path, &words, &nothing)));
        })?;
        let has_own_network = arguments.has_own_network;
        drop(arguments);
        if let Some(error) = failure {
            io::Write::write_all(&mut &complaints, error.to_string().as_bytes())?;
        }
        let mut reader = serde_json::Deserializer::from_reader(io::BufReader::new(information));
        let init =
            Information::deserialize(&mut reader).ok().and_then(|found| Pid::from_raw(found.child_pid));
        Ok(Self { program, process, init, complaints, has_own_network })
    }

    /// Why it ended before init could say a word. It has been reaped.
    pub fn failure(mut self) -> Error {
        let mut said = Vec::new();
        // Without its words, that it failed is still worth saying.
        let _ = self.complaints.rewind().and_then(|()| self.complaints.read_to_end(&mut said));
        let said = String::from_utf8_lossy(said.trim_ascii()).trim_start_matches("bwrap: ").to_owned();
        // Its words decide nothing. A trial tells a host that refuses from a file that is in the way.
        Error::Bubblewrap {
            said,
            is_refused: self.init.is_none() || matches!(self.try_the_least(), Ok(false)),
        }
    }

    fn try_the_least(&self) -> io::Result<bool> {
        let mut arguments = Arguments::new(self.has_own_network);
        arguments.add_the_least()?;
        let trial = Self::spawn(self.program, arguments, None)?;
        let ended = retry_on_intr(|| waitpid(Some(trial.process), WaitOptions::empty()))?;
        Ok(ended.is_some_and(|(_, status)| status.exit_status() == Some(0)))
    }
}
