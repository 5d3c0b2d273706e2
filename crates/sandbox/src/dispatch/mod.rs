//! The one dispatcher: a thread that takes each call from the seccomp listener to its handler.

mod caller;
mod exec;
mod program;

use std::io;
use std::os::fd::AsFd;
use std::sync::Arc;

use pinfold_policy::Refusal;
use rustix::event::{PollFlags, Timespec};
use rustix::process::Pid;

use self::caller::Caller;
use self::exec::ExecCheck;
use crate::Launch;
use crate::channel::{Channel, wait_for};
use crate::native::seccomp::{Watched, identify};
use crate::refusals::Sink;
use crate::sys::notify::Listener;

#[must_use]
enum Outcome {
    /// The caller can change its arguments after the look at them, so this suits only a guardrail.
    Continue,
    Fail(i32),
    /// Fails with `EACCES`, and says why.
    Refuse(Refusal),
}

/// Serves the listener that comes on `line`. If the thread fails the listener closes, and each watched call fails.
pub(crate) fn serve(
    launch: &Launch<'_>,
    init: Pid,
    line: Channel<(), ()>,
    sink: &Arc<Sink>,
) -> io::Result<()> {
    let (mut execs, sink) = (ExecCheck::new(launch, init), sink.clone());
    let dispatch = move || -> io::Result<()> {
        let Some(((), listener)) = line.receive_with()? else { return Ok(()) };
        let listener = Listener::new(listener);
        while let Some(call) = next(&listener)? {
            let Some((watched, pointer_size)) = identify(&call.data) else { return Ok(()) };
            let caller = Caller::new(call.pid, pointer_size);
            let [first, second, third, ..] = call.data.args;
            let outcome = match watched {
                Watched::Exec => execs.judge(&caller, libc::AT_FDCWD, first, second),
                Watched::ExecAt => execs.judge(&caller, first as i32, second, third),
            };
            let errno = match outcome {
                Outcome::Continue => None,
                Outcome::Fail(errno) => Some(errno),
                Outcome::Refuse(refusal) => {
                    // Init is suspended until the command's first exec has worked.
                    match caller.number_inside(init).filter(|_| execs.has_started) {
                        _ if !listener.is_waiting(call.id) => {}
                        Some(thread) => sink.refuse(refusal, thread),
                        None => sink.keep(refusal),
                    }
                    Some(libc::EACCES)
                }
            };
            match listener.answer(call.id, errno) {
                // The caller was killed meanwhile.
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                other => other?,
            }
        }
        Ok(())
    };
    std::thread::Builder::new().spawn(dispatch).map(drop)
}

/// `None` once the run has no process left.
fn next(listener: &Listener) -> io::Result<Option<libc::seccomp_notif>> {
    loop {
        match listener.receive() {
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::Interrupted) => {
                if wait_for([(listener.as_fd(), PollFlags::HUP)], Some(&Timespec::default()))? == [true] {
                    return Ok(None);
                }
            }
            other => return other.map(Some),
        }
    }
}
