//! `--trace`: looks at a call, and notes it if the policy is about to make it fail. It has no say in the outcome.

use std::cell::RefCell;
use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::io;
use std::net::SocketAddr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use pinfold_policy::explain::Attempt;
use pinfold_policy::network::{Bar, Destination, HostName, Network};
use pinfold_policy::{Access, Cause, Grant, RealPath, Refusal, Seed, Subject};
use rustix::fs::{self, AtFlags, CWD, Mode, OFlags, ResolveFlags};
use rustix::io::Errno;
use rustix::process::{Pid, getpid};

use super::caller::Caller;
use super::loopback::{ip_address, on_loopback};
use super::program::Program;
use crate::linux::run_files::Viewpoint;
use crate::linux::seccomp::{At, Endpoint, Guards, Touch, Traced, opening};
use crate::linux::sockets;
use crate::machine::Files;
use crate::witness::Witness;
use crate::{Explainer, Launch};

const DNS_PORT: u16 = 53;
const MOST_REMEMBERED: usize = 4096;
const LONGEST_REMEMBERED: usize = 256;
const FOR_A_NAME: &str = "if that was to resolve a name, `--net allowlist --trace` tells which, unless the program ignores the proxy";

pub struct Tracer {
    explainer: Explainer,
    network: Network,
    /// The supervisor makes each connect, and so sees those to the host's loopback by itself.
    shares_network: bool,
    init: Pid,
    witness: Witness,
    /// Paths that are plainly open for reading, and that the command cannot change. A compiler asks for few others.
    readable: RefCell<HashSet<OsString>>,
}

impl Tracer {
    pub fn new(launch: &Launch<'_>, guards: Guards, init: Pid, witness: Witness) -> Self {
        Self {
            explainer: Explainer::new(launch.policy, launch.plan, Some(Files::new(launch.store))),
            network: launch.policy.network.clone(),
            shares_network: guards.shares_network(),
            init,
            witness,
            readable: RefCell::default(),
        }
    }

    /// It fails where the call's arguments cannot be read, and then the call fails by itself.
    pub fn observe(&self, call: Traced, caller: &Caller<'_>, viewpoint: &Viewpoint) -> io::Result<()> {
        let touched = |Touch { at, attempt, follows_last }| {
            self.path(&absolute(at, caller)?, attempt, follows_last, viewpoint)
        };
        match call {
            Traced::Path(touch) => touched(touch),
            Traced::Paths(touches) => touches.into_iter().try_for_each(touched),
            Traced::OpenHow(at, how) => {
                let flags = caller.bytes(how, 8)?.try_into().map_err(|_| Errno::FAULT)?;
                touched(opening(at, u64::from_ne_bytes(flags)))
            }
            Traced::Exec(at) => self.exec(absolute(at, caller)?, caller, viewpoint),
            Traced::Datagrams => {
                if self.shares_network {
                    let subject = Subject::Other("a server over UDP".into());
                    self.witness.note(&Refusal::with_advice(subject, Cause::Direct, FOR_A_NAME));
                }
                Ok(())
            }
            Traced::Connect(to) => self.socket(to, Attempt::Connect, caller, viewpoint),
            Traced::Bind(to) => self.socket(to, Attempt::Create, caller, viewpoint),
        }
    }

    fn path(
        &self,
        path: &Path,
        attempt: Attempt,
        follows_last: bool,
        viewpoint: &Viewpoint,
    ) -> io::Result<()> {
        let readable = &mut *self.readable.borrow_mut();
        if !attempt.writes() && readable.contains(path.as_os_str()) {
            return Ok(());
        }
        let grant = viewpoint.grants.governing(&RealPath::assume(path));
        if is_plainly_open(path, attempt, grant) {
            if readable.len() == MOST_REMEMBERED {
                readable.clear();
            }
            if grant.access == Access::Read && path.as_os_str().len() <= LONGEST_REMEMBERED {
                readable.insert(path.into());
            }
        } else if *path != *viewpoint.control_socket {
            let run = viewpoint.files()?;
            self.witness.observe(&self.explainer.sight(Some(&run)), path, attempt, follows_last);
        }
        Ok(())
    }

    /// The kernel opens a script's interpreter with no call of the command's.
    fn exec(&self, path: PathBuf, caller: &Caller<'_>, viewpoint: &Viewpoint) -> io::Result<()> {
        self.path(&path, Attempt::Read, true, viewpoint)?;
        let words = Program::find(path, caller, &viewpoint.files()?, &mut Vec::new())?
            .interpreter()
            .unwrap_or_default();
        let interpreter = words.first().map(Path::new).filter(|path| path.is_absolute());
        interpreter.map_or(Ok(()), |path| self.path(path, Attempt::Read, true, viewpoint))
    }

    fn socket(
        &self,
        to: Endpoint,
        attempt: Attempt,
        caller: &Caller<'_>,
        viewpoint: &Viewpoint,
    ) -> io::Result<()> {
        let (address, connects) = (caller.socket_address(to)?, attempt == Attempt::Connect);
        match (address.strip_prefix(&(libc::AF_UNIX as u16).to_ne_bytes()), ip_address(&address)) {
            (Some(name @ [0, ..]), _) if connects => self.abstract_socket(name),
            (Some(path @ [1..=u8::MAX, ..]), _) => {
                let path = OsStr::from_bytes(path.split(|byte| *byte == 0).next().unwrap_or(path));
                let path = caller.anchored(At { folder: libc::AT_FDCWD, path: 0 }, path.into())?;
                self.path(&path, attempt, connects, viewpoint)
            }
            (_, Some(server)) if connects && !self.network.is_open() => self.server(server?),
            _ => Ok(()),
        }
    }

    fn abstract_socket(&self, name: &[u8]) -> io::Result<()> {
        let on_host = sockets::listening_on_abstract_name(name, getpid())?;
        if !on_host.is_empty() && !sockets::are_open_in_run(on_host, self.init)? {
            let subject = Subject::Other(format!("@{}", String::from_utf8_lossy(&name[1..])));
            let advice =
                "no flag opens it, so give the program the server's socket file, and grant that with -w";
            self.witness.note(&Refusal::with_advice(subject, Cause::AbstractSocket, advice));
        }
        Ok(())
    }

    fn server(&self, server: SocketAddr) -> io::Result<()> {
        let destination = |server: SocketAddr| Destination {
            host: HostName::Address(server.ip().to_canonical()),
            port: server.port(),
        };
        let listens =
            |side: Pid| sockets::listening_on_tcp_port(server.port(), side).map(|found| !found.is_empty());
        match on_loopback(server).filter(|_| server.port() != DNS_PORT) {
            // The C library connects to port 0 only to sort addresses.
            _ if server.port() == 0 => {}
            None => {
                let advice = match server.port() {
                    DNS_PORT => FOR_A_NAME,
                    _ => "only --net open allows that, and --allow-host serves programs that use the proxy",
                };
                self.witness.note(&Refusal::with_advice(
                    Subject::Host(destination(server)),
                    Cause::Direct,
                    advice,
                ));
            }
            Some(server) if !self.shares_network && !listens(self.init)? && listens(getpid())? => {
                self.witness.note(&Refusal::of_host(destination(server), Bar::Unlisted));
            }
            Some(_) => {}
        }
        Ok(())
    }
}

/// A descriptor's own file was judged when it was opened.
fn absolute(at: At, caller: &Caller<'_>) -> io::Result<PathBuf> {
    let given = Some(caller.given(at, AtFlags::empty())?).filter(|path| !path.as_os_str().is_empty());
    caller.anchored(at, given.ok_or(Errno::NOENT)?)
}

/// Most calls are for what is granted, by a path with no link in it. One system call tells, where following the path
/// takes one for each name.
fn is_plainly_open(path: &Path, attempt: Attempt, grant: &Grant) -> bool {
    let is_open = match grant {
        grant if grant.is_stand_in() => false,
        grant if grant.access == Access::Private(Seed::Processes) => true,
        grant if attempt.writes() => grant.access == Access::Write,
        grant => matches!(grant.access, Access::Read | Access::Write),
    };
    let flags = OFlags::PATH | OFlags::CLOEXEC;
    is_open
        && !path.components().any(|name| name == Component::ParentDir)
        && !matches!(
            fs::openat2(CWD, path, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS),
            Err(Errno::LOOP)
        )
}
