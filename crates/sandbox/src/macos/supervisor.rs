//! The process that the user started. It stays outside, stands for the command, and settles the run.

use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::process::Command;
use std::time::Instant;

use rustix::io::{FdFlags, fcntl_setfd};
use rustix::process::Pid;

use super::INNER_STAGE;
use super::inner::Brief;
use super::job::Job;
use super::processes::{Keeper, end_all};
use super::trace::read_denials;
use super::viewpoint::Viewpoint;
use crate::error::Phase;
use crate::passages::Passages;
use crate::run_state::RunState;
use crate::scratch::Scratch;
use crate::seatbelt::Profile;
use crate::witness::Witness;
use crate::{Ending, Error, Launch, Report, control};

/// Never by PATH: a run could have written there.
const SANDBOX_EXEC: &str = "/usr/bin/sandbox-exec";

/// When this returns no process of the command's can be found, and the run is settled.
pub fn run(launch: &Launch<'_>) -> Result<Report, Error> {
    let (Some(profile), Some(redirect)) = (launch.plan.profile(), &launch.plan.redirect) else {
        return Err(Error::OtherSystem(launch.policy.backend));
    };
    let mut run_state = RunState::open(launch)?;
    let recorded = run_state.furnish().and_then(|()| run_state.write_record());
    let (mut passages, witness, started) = (Passages::default(), Witness::new(launch), Instant::now());
    let ending = recorded.map_err(Error::from).and_then(|()| {
        supervise(launch, profile, &redirect.scratch, &mut passages, &mut run_state, &witness)
    });
    let outages = Vec::from_iter(passages.close());
    let settled = run_state.close();
    let traced = (launch.policy.traces && launch.command.is_some())
        .then(|| read_denials(launch, redirect.scratch.id, started.elapsed(), &witness));
    let untraced =
        traced.and_then(Result::err).map(|error| format!("the system log cannot be read ({error})"));
    Ok(Report { ending, refused: witness.close(), outages, untraced, settled })
}

fn supervise(
    launch: &Launch<'_>,
    profile: &Profile,
    scratch: &Scratch,
    passages: &mut Passages,
    run_state: &mut RunState<'_>,
    witness: &Witness,
) -> Result<Ending, Error> {
    let _keeper = Keeper::start(scratch.id).map_err(Phase::Supervise.failed())?;
    let socket =
        UnixListener::bind(scratch.socket()).map_err(Phase::Supervise.failed_at(&scratch.socket()))?;
    launch.say_preamble();
    let mut job = Job::begin().map_err(Phase::Supervise.failed())?;
    let (command, line) = start(profile).map_err(Error::NoSandboxExec)?;
    let followed = (|| {
        control::serve(launch, socket, Viewpoint::new(launch), witness.clone())?;
        let witness = witness.clone();
        let on_refusal = move |refusal, _| {
            witness.note(&refusal);
            witness.tell_at_exit(refusal);
        };
        passages.open(launch, Box::new(on_refusal))?;
        launch.log_start();
        run_state.follow_logins()?;
        // Apart, since the terminal can stop the inner stage before it has answered.
        let brief = Brief::new(launch, scratch.id);
        let handover = std::thread::Builder::new().spawn(move || brief.hand_over(line))?;
        io::Result::Ok((job.follow(command)?, handover))
    })();
    let ended = end_all(scratch.id);
    job.end();
    let (ending, handover) = followed.map_err(Phase::Supervise.failed())?;
    ended?;
    match (handover.join().ok().flatten(), ending) {
        (Some(Err(failure)), _) if failure.phase == Phase::Execute => Ok(Ending::NotStarted(failure.cause())),
        (Some(Err(failure)), _) => Err(failure.into()),
        // The user ended it as it started.
        (None, ending @ Ending::Killed { signal: libc::SIGINT | libc::SIGTERM | libc::SIGHUP, .. })
        | (Some(Ok(())), ending) => Ok(ending),
        (None, _) => Err(Error::ProfileNotApplied),
    }
}

/// The process must have one thread, so that no other child inherits the line.
fn start(profile: &Profile) -> io::Result<(Pid, UnixStream)> {
    let (ours, theirs) = UnixStream::pair()?;
    fcntl_setfd(&theirs, FdFlags::empty())?;
    let mut command = Command::new(SANDBOX_EXEC);
    command.args(profile.arguments()).arg("--").arg(std::env::current_exe()?.canonicalize()?);
    command.args([INNER_STAGE, &theirs.as_raw_fd().to_string()]).env_clear().current_dir("/");
    Ok((Pid::from_child(&command.spawn()?), ours))
}
