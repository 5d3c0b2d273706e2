//! The last steps, in the process that becomes the command.

use std::ffi::{CStr, CString, OsString};
use std::io::{self, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use rustix::fs::{self, Mode, OFlags};
use rustix::io::Errno;
use rustix::process::{self, Pid, Resource, Rlimit, Signal};
use rustix::thread::set_no_new_privs;

use super::{Brief, Lines};
use crate::Failure;
use crate::error::Phase;
use crate::linux::job_control::{Grouping, missed_signals};
use crate::linux::{drop_capabilities, seccomp};
use crate::sys::confine::{close_the_rest_at_exec, drop_bounding_set, install_filter, landlock_restrict};
use crate::sys::process::{StringList, execute, spawn_sharing_memory};
use crate::sys::signal::{self, SignalSet, Target};

/// What `execvp` searches when PATH is not set.
const DEFAULT_PATH: &str = "/bin:/usr/bin";
const SHELL: &CStr = c"/bin/sh";

struct Program {
    candidates: Vec<CString>,
    words: Vec<CString>,
    arguments: StringList,
    environment: StringList,
}

impl Program {
    fn new(words: &[OsString], environment: &[(OsString, OsString)]) -> Result<Self, std::ffi::NulError> {
        let name = words.first().map_or(Path::new(""), Path::new);
        let search_path = environment.iter().find(|(name, _)| name == "PATH").map(|(_, value)| value);
        let candidates = if name.as_os_str().is_empty() || name.as_os_str().as_bytes().contains(&b'/') {
            vec![name.to_owned()]
        } else {
            let folders =
                std::env::split_paths(search_path.map_or(DEFAULT_PATH.as_ref(), OsString::as_os_str));
            folders
                .map(|folder| {
                    if folder.as_os_str().is_empty() { Path::new(".").join(name) } else { folder.join(name) }
                })
                .collect()
        };
        let assignments = environment
            .iter()
            .map(|(name, value)| CString::new([name.as_bytes(), b"=", value.as_bytes()].concat()));
        let words: Vec<_> =
            words.iter().map(|word| CString::new(word.as_bytes())).collect::<Result<_, _>>()?;
        Ok(Self {
            candidates: candidates
                .into_iter()
                .map(|path| CString::new(path.into_os_string().into_vec()))
                .collect::<Result<_, _>>()?,
            arguments: StringList::new(words.clone()),
            words,
            environment: StringList::new(assignments.collect::<Result<_, _>>()?),
        })
    }

    fn execute(&self) -> io::Error {
        let mut errno = libc::ENOENT;
        for path in &self.candidates {
            let error = execute(path, &self.arguments, &self.environment);
            match error.raw_os_error() {
                Some(libc::ENOENT | libc::ENOTDIR) => {}
                // A folder on PATH that cannot be searched does not make a missing program a denied one.
                Some(libc::EACCES) if self.candidates.len() > 1 && rustix::fs::stat(path).is_err() => {}
                Some(libc::EACCES) => errno = libc::EACCES,
                // As in a shell. `execvp` would copy the words to the stack for this, and this stack is small.
                Some(libc::ENOEXEC) => {
                    let words =
                        [SHELL, path].into_iter().chain(self.words[1..].iter().map(CString::as_c_str));
                    return execute(
                        SHELL,
                        &StringList::new(words.map(CString::from).collect()),
                        &self.environment,
                    );
                }
                _ => return error,
            }
        }
        io::Error::from_raw_os_error(errno)
    }
}

/// The caller's settings that init cannot work with, and that the command gets back.
pub struct Callers {
    umask: Mode,
    descriptors: Rlimit,
}

impl Callers {
    pub fn set_aside() -> io::Result<Self> {
        // Init holds a descriptor for each mount.
        let descriptors = process::getrlimit(Resource::Nofile);
        process::setrlimit(Resource::Nofile, Rlimit { current: descriptors.maximum, ..descriptors })?;
        Ok(Self { umask: process::umask(Mode::empty()), descriptors })
    }

    fn restore(&self) -> io::Result<()> {
        process::umask(self.umask);
        Ok(process::setrlimit(Resource::Nofile, self.descriptors)?)
    }
}

/// Starts the command, confined. With no command, the process confines itself and exits.
pub fn spawn(brief: &Brief, lines: &Lines, ruleset: OwnedFd, callers: &Callers) -> Result<Pid, Failure> {
    let program = brief.command.as_ref().map(|words| Program::new(words, &brief.environment)).transpose();
    let program = program.map_err(Phase::Execute.failed())?;
    let (filter, mask) = (seccomp::filter(&brief.guards), SignalSet::of(brief.blocked.iter().copied()));
    // If it fails there is nowhere to say so.
    drop(io::stderr().write_all(brief.preamble.as_bytes()));
    let mut result = Ok(());
    let missed = missed_signals(brief.grouping);
    let pid = spawn_sharing_memory(false, &mut || {
        result = (|| {
            join_job(brief.grouping).map_err(Phase::Supervise.failed())?;
            give_up_privilege().map_err(Phase::Supervise.failed())?;
            // No PID namespace ends it with init.
            if brief.guards.shares_host {
                process::set_parent_process_death_signal(Some(Signal::KILL))
                    .map_err(Phase::Supervise.failed())?;
            }
            let folder = &brief.working_directory;
            process::chdir(&**folder).map_err(Phase::Enter.failed_at(folder))?;
            close_the_rest_at_exec().map_err(Phase::Supervise.failed())?;
            landlock_restrict(&ruleset).map_err(Phase::Landlock.failed())?;
            if let Some(project) = brief.writable_project.as_ref().filter(|project| is_denied(project)) {
                return Err(Phase::Landlock.failed_at(project)(Errno::ACCESS));
            }
            let listener = install_filter(&filter, brief.guards.listens).map_err(Phase::Seccomp.failed())?;
            // Ours closes here, so that an exec fails, and does not hang, once the supervisor has gone.
            if let Some((listener, line)) = listener.zip(lines.dispatcher.as_ref()) {
                line.send_with(&(), listener.as_fd()).map_err(Phase::Supervise.failed())?;
            }
            // The caller's limit may leave no number for the listener.
            callers.restore().map_err(Phase::Supervise.failed())?;
            brief.inherited.restore();
            // Init is suspended until the exec, and could not report a stop before it.
            signal::disarm_until_exec(libc::SIGTSTP);
            mask.mask(libc::SIG_SETMASK).map_err(Phase::Supervise.failed())?;
            program.as_ref().map_or(Ok(()), |program| Err(Phase::Execute.failed()(program.execute())))
        })();
    });
    let pid = result.and(pid.map_err(Phase::Supervise.failed()))?;
    for signal in missed {
        signal::send(Target::Process(pid), signal).map_err(Phase::Supervise.failed())?;
    }
    Ok(pid)
}

/// Landlock ties a rule to an inode, and some file systems, such as 9p, make a new one for each look.
fn is_denied(folder: &Path) -> bool {
    fs::open(folder, OFlags::CLOEXEC, Mode::empty()).is_err_and(|errno| errno == Errno::ACCESS)
        && fs::access(folder, fs::Access::READ_OK).is_ok()
}

fn join_job(grouping: Grouping) -> io::Result<()> {
    if grouping.own_group {
        process::setpgid(None, None)?;
    }
    if grouping.with_terminal {
        rustix::termios::tcsetpgrp(rustix::stdio::stdin(), process::getpid())?;
    }
    Ok(())
}

fn give_up_privilege() -> io::Result<()> {
    set_no_new_privs(true)?;
    match drop_bounding_set() {
        // It takes a capability. With no new privileges, none comes back at exec anyway.
        Err(error) if error.raw_os_error() == Some(libc::EPERM) => {}
        other => other?,
    }
    drop_capabilities()
}
