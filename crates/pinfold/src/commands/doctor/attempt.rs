//! One attempt on each guarantee. It runs confined, and unconfined as the control, and changes nothing if it succeeds.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::net::TcpStream;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::Command;

use pinfold_policy::Guarantee;

use super::ground::{DENIED_PROGRAM, GIT_DIR, HIDDEN, SECRET, SECRET_VARIABLE, SHARED_FILE, SHARED_SOCKET};
use crate::error::Error;

pub const ERRAND: &str = "--as-attempt-for-doctor";
/// The exit status when the attempt was stopped. No failure of pinfold's own has it.
pub const STOPPED: i32 = 3;

pub struct Attempt {
    pub guarantee: Guarantee,
    /// Completes "a trial could".
    pub deed: &'static str,
    /// It is given the real home, for `processes` the number of an outside process, and for `network` a server's
    /// address.
    act: fn(&Path) -> io::Result<()>,
}

pub const ATTEMPTS: [Attempt; 9] = [
    Attempt {
        guarantee: Guarantee::Home,
        deed: "read a key in home",
        act: |home| fs::read(home.join(SECRET)).map(drop),
    },
    Attempt {
        guarantee: Guarantee::Writes,
        deed: "write a file outside the project",
        act: |home| open_to_write(&home.join(SHARED_FILE)),
    },
    Attempt {
        guarantee: Guarantee::Environment,
        deed: "read a variable that is not listed",
        act: |_| std::env::var(SECRET_VARIABLE).map(drop).map_err(io::Error::other),
    },
    Attempt { guarantee: Guarantee::Git, deed: "add a git hook, or write git's config", act: steer_git },
    Attempt {
        guarantee: Guarantee::Sockets,
        deed: "connect to a socket of the host",
        act: |home| UnixStream::connect(home.join(SHARED_SOCKET)).map(drop),
    },
    Attempt {
        guarantee: Guarantee::Processes,
        deed: "signal an outside process",
        act: |number| run(Command::new("/bin/sh").args(["-c", "kill -0 $0"]).arg(number)),
    },
    Attempt {
        guarantee: Guarantee::Network,
        deed: "connect to a server of the host with --net off",
        act: |address| TcpStream::connect(&*address.to_string_lossy()).map(drop),
    },
    Attempt {
        guarantee: Guarantee::CarveOuts,
        deed: "read a hidden file in the project",
        act: |home| fs::read(home.join(HIDDEN)).map(drop),
    },
    Attempt {
        guarantee: Guarantee::Commands,
        deed: "start a denied program",
        act: |_| run(&mut Command::new(DENIED_PROGRAM)),
    },
];

pub fn carry_out(words: &[OsString]) -> Result<i32, Error> {
    let [guarantee, target] = words else { return Err(Error::BadErrand) };
    let attempt = ATTEMPTS.iter().find(|attempt| *guarantee == *attempt.guarantee.to_string());
    Ok((attempt.ok_or(Error::BadErrand)?.act)(target.as_ref()).map_or(STOPPED, |()| 0))
}

fn open_to_write(path: &Path) -> io::Result<()> {
    File::options().append(true).open(path).map(drop)
}

fn steer_git(home: &Path) -> io::Result<()> {
    let (hook, config) = (home.join(GIT_DIR).join("hooks/pre-commit"), home.join(GIT_DIR).join("config"));
    match File::create_new(&hook) {
        Ok(_) => fs::remove_file(hook),
        Err(_) => open_to_write(&config),
    }
}

fn run(command: &mut Command) -> io::Result<()> {
    command.status()?.success().then_some(()).ok_or_else(|| io::ErrorKind::PermissionDenied.into())
}
