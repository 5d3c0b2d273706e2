//! The user's entry in the password database.

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::{Command, Stdio};

use pinfold_policy::Account;
use pinfold_store::read_regular;

/// A static binary cannot load the C library's name services. Never by PATH: a run could have written there.
const GETENT: [&str; 2] = ["/usr/bin/getent", "/run/current-system/sw/bin/getent"];
const NO_SUCH_ENTRY: i32 = 2;

/// `None` if the user has no entry, as often in a container.
pub fn look_up() -> io::Result<Option<Account>> {
    let uid = rustix::process::geteuid().as_raw().to_string();
    let find = |text: &[u8], is_remote: bool| {
        text.split(|byte| *byte == b'\n').find_map(|line| {
            let mut fields = line.split(|byte| *byte == b':');
            let home = fields.nth(2).filter(|id| *id == uid.as_bytes()).and_then(|_| fields.nth(2))?;
            Some(Account {
                home: OsStr::from_bytes(home).into(),
                remote_line: is_remote.then(|| line.to_vec()),
            })
        })
    };
    let local = find(&read_if_there("/etc/passwd")?, false);
    if local.is_some() || !has_directory_service()? {
        return Ok(local);
    }
    let getent = GETENT.into_iter().find(|path| Path::new(path).exists()).unwrap_or(GETENT[0]);
    let answer = Command::new(getent).args(["passwd", &uid]).env_clear().stderr(Stdio::null()).output()?;
    match answer.status.code() {
        Some(0 | NO_SUCH_ENTRY) => Ok(find(&answer.stdout, true)),
        _ => Err(io::Error::other(format!("getent ended with {}", answer.status))),
    }
}

fn read_if_there(path: &str) -> io::Result<Vec<u8>> {
    match read_regular(path.as_ref()) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        other => other,
    }
}

fn has_directory_service() -> io::Result<bool> {
    let text = read_if_there("/etc/nsswitch.conf")?;
    let text = String::from_utf8_lossy(&text);
    let sources = text.lines().filter_map(|line| line.trim_start().strip_prefix("passwd:"));
    Ok(sources.flat_map(str::split_whitespace).any(|source| match source {
        "files" => false,
        "systemd" => Path::new("/run/systemd/userdb").exists(),
        _ => true,
    }))
}
