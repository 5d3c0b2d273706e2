//! Keeps the calls that name a process to the run's own, where no PID namespace does.

use rustix::io::Errno;
use rustix::process::Pid;

use super::caller::Caller;
use super::{DONE, Outcome};
use crate::linux::fault::Result;
use crate::linux::processes::{Process, descendants, process_of};
use crate::sys::signal::{self, Target};

/// 0 is the caller itself, or nobody. A negative number is a group, which may reach outside.
pub(super) fn one_process(init: Pid, target: i32) -> Result<Outcome> {
    let Some(id) = u32::try_from(target).map(|_| Pid::from_raw(target)).map_err(|_| Errno::PERM)? else {
        return Ok(Outcome::Continue);
    };
    let is_own = Process::find(id).ok_or(Errno::SRCH)?.descends_from(init);
    if is_own { Ok(Outcome::Continue) } else { Err(Errno::PERM.into()) }
}

/// Of a group, and of everyone, only the run's own processes get it.
pub(super) fn signal(caller: &Caller<'_>, init: Pid, target: i32, signal: i32) -> Result<Outcome> {
    if target > 0 {
        return one_process(init, target);
    }
    let sender = Process::find(process_of(caller.thread)?).ok_or(Errno::SRCH)?;
    let is_meant = |process: &Process| match target {
        -1 => process.id != sender.id,
        0 => process.group == sender.group,
        _ => process.group == target.wrapping_neg(),
    };
    let meant: Vec<_> = descendants(init)?.filter(is_meant).collect();
    let sent = meant.iter().map(|process| signal::send(Target::Process(process.id), signal));
    Ok(sent.fold(Err(Errno::SRCH.into()), std::io::Result::or).map(|()| DONE)?)
}
