//! Starts the helpers that know the user's logins. It starts no thread, since the run has yet to fork.

use std::cell::RefCell;
use std::io::{self, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use pinfold_policy::lending::{HELPER_PATIENCE, Helper, Identity, Lender};
use pinfold_policy::network::Destination;
use rustix::process::{Pid, Signal, kill_process_group};

use crate::sys::session::start_in_own_session;

const MOST_BYTES: u64 = 4 << 20;
const GLANCE: Duration = Duration::from_millis(1);

/// It remembers each answer, since every backend that is tried asks again.
#[derive(Default)]
pub struct HostLender(RefCell<Vec<(Helper, Option<Vec<u8>>)>>);

impl Lender for HostLender {
    fn ask(&self, helper: &Helper) -> io::Result<Option<Vec<u8>>> {
        if let Some((_, answer)) = self.0.borrow().iter().find(|(asked, _)| asked == helper) {
            return Ok(answer.clone());
        }
        let mut command = Command::new(&helper.program);
        command.args(&helper.arguments).env_clear().envs(&helper.variables).current_dir("/");
        // What it says of a failure may quote the secret.
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = start_in_own_session(&mut command).spawn()?;
        let answer = guarded(&mut child, |child| hear_out(child, &helper.input)).inspect_err(|_| {
            // It has not been reaped, so the number is still its group's.
            let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
            drop(child.wait());
        })?;
        self.0.borrow_mut().push((helper.clone(), answer.clone()));
        Ok(answer)
    }

    fn certify(&self, hosts: &[Destination]) -> io::Result<Identity> {
        pinfold_proxy::certify(hosts)
    }
}

/// No signal from the terminal reaches the helper, so a shell ends its group should pinfold die meanwhile.
fn guarded<T>(child: &mut Child, work: impl FnOnce(&mut Child) -> io::Result<T>) -> io::Result<T> {
    let mut shell = Command::new("/bin/sh");
    shell
        .args(["-c", "read -r done || kill -s KILL -- -$0", &child.id().to_string()])
        .env_clear()
        .current_dir("/");
    shell.process_group(0).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    let mut guard = shell.spawn()?;
    let outcome = work(child);
    guard.kill().and_then(|()| guard.wait()).and(outcome)
}

/// It waits for the helper's end, and not for that of its output, which a daemon that it has started may hold.
fn hear_out(child: &mut Child, input: &str) -> io::Result<Option<Vec<u8>>> {
    let (deadline, mut printed) = (Instant::now() + HELPER_PATIENCE, Vec::new());
    // It may answer without reading.
    drop(child.stdin.take().map(|mut stdin| stdin.write_all(input.as_bytes())));
    let stdout = child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?;
    rustix::io::ioctl_fionbio(&stdout, true)?;
    let mut stdout = stdout.take(MOST_BYTES);
    loop {
        let status = child.try_wait()?;
        match (stdout.read_to_end(&mut printed), status) {
            (_, Some(status)) => return Ok(status.success().then_some(printed)),
            (Err(error), _) if error.kind() != io::ErrorKind::WouldBlock => return Err(error),
            _ if stdout.limit() == 0 => return Err(io::Error::other("it prints more than 4 MiB")),
            _ if Instant::now() > deadline => return Err(io::ErrorKind::TimedOut.into()),
            _ => std::thread::sleep(GLANCE),
        }
    }
}
