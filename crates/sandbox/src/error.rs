//! Why a run could not start or go on. Each message names the way out.

use std::fmt;
use std::io;
use std::net::SocketAddr;
use std::path::Path;

use pinfold_policy::shortage::{errno_of, is_for_descriptors, way_out};
use pinfold_policy::text::shown;
use pinfold_policy::{Backend, RealPath};
use serde::{Deserialize, Serialize};

const HOST: &str = "this host, container or enclosing sandbox must allow unprivileged user namespaces and mounts in \
    them, and `pinfold doctor` says how";
const PATH: &str = "check that it still exists, and that you can reach it without privilege";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Store(#[from] pinfold_store::Error),
    #[error("cannot find the working directory: {0}; change to a folder that exists")]
    NoWorkingDirectory(io::Error),
    #[error("cannot tell where home is; set HOME")]
    NoHome,
    #[error(
        "cannot look up your account, to hide its home: {}; {}",
        .0,
        way_out(.0, "check /etc/passwd, /etc/nsswitch.conf and `getent passwd $(id -u)`")
    )]
    NoAccount(io::Error),
    #[error("cannot read /proc/self/mountinfo: {}; {}", .0, way_out(.0, "pinfold needs /proc to be mounted"))]
    NoMountTable(io::Error),
    #[error(
        "this kernel offers {}, and pinfold needs ABI 2 or later; use Linux 5.19 or later with `landlock` in its \
         `lsm=` list, and a container profile that allows Landlock's system calls",
        if *.abi == 0 { "no Landlock".into() } else { format!("Landlock ABI {abi}") }
    )]
    NoLandlock { abi: u32 },
    #[error(
        "{0} is a folder, through which the command could reach any file; redirect it from a file or a pipe"
    )]
    FolderAsStream(&'static str),
    #[error(
        "neither /tmp nor /var/tmp can be written, and the run needs a temporary folder; mend one of them"
    )]
    NoScratch,
    #[error(
        "the {0} backend runs only on {system}; leave --backend out, and `backend` out of the config",
        system = if *.0 == Backend::Seatbelt { "macOS" } else { "Linux" }
    )]
    OtherSystem(Backend),
    #[error(
        "cannot start /usr/bin/sandbox-exec: {0}; check that it exists, and the limits that `ulimit -a` shows"
    )]
    NoSandboxExec(io::Error),
    #[error(
        "sandbox-exec did not get as far as the command; it cannot work inside another sandbox, and pinfold's own \
         program must not be hidden"
    )]
    ProfileNotApplied,
    #[error("some of the run's processes could not be ended; stop them, and then run `pinfold audit`")]
    Outlived,
    #[error(
        "there is no `bwrap` among the system's programs that no run could have changed; install bubblewrap"
    )]
    NoBubblewrap,
    /// With its own words. It is refused if it cannot make even the least sandbox here.
    #[error("bwrap failed ({}); {}", shown(.said), if *.is_refused { HOST } else { PATH })]
    Bubblewrap { said: String, is_refused: bool },
    #[error(
        "/proc shows another PID namespace, so the run's processes cannot be found; mount a /proc for this one"
    )]
    ForeignProc,
    #[error(
        "Landlock cannot grant {path}, which lies on a {} file system; move the project to another, such as \
         the Linux disk under WSL", shown(.file_system)
    )]
    FileSystem { path: RealPath, file_system: String },
    #[error(
        "the system gives no random bytes for the proxy's password; an enclosing sandbox must allow getrandom"
    )]
    NoRandomness,
    #[error(transparent)]
    Upstream(#[from] pinfold_proxy::UnusableUpstream),
    #[error("cannot listen on {address} {purpose}: {cause}; {}", way_to_listen(.cause))]
    CannotListen { address: SocketAddr, purpose: &'static str, cause: io::Error },
    #[error(
        "the landlock backend cannot tell an allowed connection from another, since {0}; use --net off with no \
         ports, or --net open, which leaves the mode of an enclosing run in force"
    )]
    UnwatchedNetwork(&'static str),
    #[error(transparent)]
    SetUp(#[from] Failure),
    #[error("the sandbox's init was killed, and the command with it; start the run again")]
    InitKilled,
    #[error("this is inside a run, and its supervisor gave no answer: {0}; try again, or start a new run")]
    NoAnswer(io::Error),
    /// The supervisor's own words.
    #[error("{0}")]
    Answered(String),
}

fn way_to_listen(cause: &io::Error) -> &'static str {
    match cause.kind() {
        io::ErrorKind::AddrInUse => "stop the program that has that port, or use another",
        io::ErrorKind::PermissionDenied => {
            "use a port above 1023, and check that no enclosing sandbox forbids it"
        }
        _ => "check that the loopback interface is up, and the limits that `ulimit -a` shows",
    }
}

/// A step that the kernel refused. It crosses from init to the supervisor.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub struct Failure {
    pub(crate) phase: Phase,
    pub(crate) path: Option<RealPath>,
    pub(crate) errno: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Phase {
    Namespaces,
    Mounts,
    Proc,
    Filter,
    Path,
    /// It comes while the command runs.
    Cover,
    Stream,
    Landlock,
    Seccomp,
    Enter,
    Supervise,
    Execute,
}

impl Phase {
    pub fn failed<E: Into<io::Error>>(self) -> impl FnOnce(E) -> Failure {
        move |error| Failure {
            phase: self,
            path: None,
            errno: errno_of(&error.into()).unwrap_or(libc::EINVAL),
        }
    }

    pub fn failed_at<E: Into<io::Error>>(self, path: &Path) -> impl FnOnce(E) -> Failure {
        move |error| Failure { path: Some(RealPath::assume(path)), ..self.failed()(error) }
    }
}

impl Error {
    /// Whether a launch that ends so is sure not to have started its command.
    pub fn is_before_any_command(&self) -> bool {
        match self {
            Self::SetUp(failure) => !matches!(failure.phase, Phase::Supervise | Phase::Cover),
            _ => !matches!(self, Self::InitKilled | Self::Outlived | Self::Store(_)),
        }
    }

    /// Whether the run could start without FUSE. Nothing has run, and the process has one thread.
    #[cfg(target_os = "linux")]
    pub(crate) fn is_for_lack_of_fuse(&self) -> bool {
        matches!(self, Self::SetUp(failure) if failure.phase == Phase::Filter && !failure.is_for_descriptors())
    }

    /// Whether namespaces can be made, but the host covers parts of `/proc`, as containers do.
    pub fn is_for_masked_proc(&self) -> bool {
        matches!(self, Self::SetUp(failure) if failure.phase == Phase::Proc) && self.is_host_refusal()
    }

    /// Whether the host turned the backend away, so that the next may be tried. Nothing has run, and the process has
    /// one thread. What an earlier run could have caused with a file never counts: it must not weaken the next.
    pub fn is_host_refusal(&self) -> bool {
        match self {
            Self::NoBubblewrap | Self::Bubblewrap { is_refused: true, .. } => true,
            Self::SetUp(failure) => match failure.phase {
                Phase::Namespaces | Phase::Mounts | Phase::Proc => {
                    !failure.is_for_descriptors() && !matches!(failure.errno, libc::ENOMEM | libc::EAGAIN)
                }
                Phase::Path | Phase::Stream => matches!(failure.errno, libc::ENOSYS | libc::EPERM),
                _ => false,
            },
            _ => false,
        }
    }
}

impl Failure {
    pub(crate) fn cause(&self) -> io::Error {
        io::Error::from_raw_os_error(self.errno)
    }

    fn is_for_descriptors(&self) -> bool {
        is_for_descriptors(&self.cause())
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (what, usual) = match self.phase {
            Phase::Namespaces => ("create namespaces", HOST),
            Phase::Mounts => ("mount in the new namespaces", HOST),
            Phase::Proc => ("mount a new /proc", "a container must leave /proc unmasked for that"),
            Phase::Filter => ("mount the git filter", "this host must allow FUSE in a user namespace"),
            Phase::Path
                if self.errno == libc::EACCES && self.path.as_ref().is_some_and(RealPath::is_root) =>
            {
                ("list", "an enclosing sandbox forbids that, so add --read-confine")
            }
            Phase::Path => ("set up", PATH),
            Phase::Cover => ("renew the cover on", "the run was ended, so start it again"),
            Phase::Stream => ("make a read-only copy of the descriptor for", "pipe the file in instead"),
            Phase::Landlock => ("apply Landlock", "an enclosing sandbox must allow its system calls"),
            Phase::Seccomp => ("install the seccomp filter", "the kernel needs CONFIG_SECCOMP_FILTER"),
            Phase::Enter => ("start in", "check its permissions, or start elsewhere"),
            Phase::Supervise => ("supervise the command", "check the limits that `ulimit -a` shows"),
            Phase::Execute => ("execute the command", "check its name and its permissions"),
        };
        // Elsewhere, "no space" means that the host allows no more namespaces.
        let may_be_short = self.phase == Phase::Path || self.is_for_descriptors();
        let way_out = if may_be_short { way_out(&self.cause(), usual) } else { usual };
        write!(f, "cannot {what}")?;
        self.path.iter().try_for_each(|path| write!(f, " {path}"))?;
        write!(f, ": {}; {way_out}", self.cause())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_while_the_command_runs_leads_to_no_second_try_and_no_undoing() {
        for errno in [libc::EPERM, libc::ENOSYS, libc::ESTALE] {
            let at = |phase| Error::SetUp(Failure { phase, path: None, errno });
            assert!(at(Phase::Path).is_before_any_command());
            for error in [at(Phase::Cover), at(Phase::Supervise)] {
                assert!(!error.is_before_any_command() && !error.is_host_refusal(), "{error}");
            }
        }
    }
}
