//! The user's entry in the password database.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::{Command, Stdio};

use pinfold_policy::Account;
use pinfold_store::read_regular;

/// A static binary cannot load the C library's name services. Never by PATH: a run could have written there.
const GETENT: [&str; 2] = ["/usr/bin/getent", "/run/current-system/sw/bin/getent"];

/// `None` if the user has no entry, as often in a container.
pub fn look_up() -> Option<Account> {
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
    let local = read_regular("/etc/passwd".as_ref()).ok().and_then(|text| find(&text, false));
    local.or_else(|| {
        let getent = GETENT.iter().find(|path| has_directory_service() && Path::new(path).exists())?;
        let answer =
            Command::new(getent).args(["passwd", &uid]).env_clear().stderr(Stdio::null()).output().ok()?;
        find(&answer.stdout, true)
    })
}

fn has_directory_service() -> bool {
    let Ok(text) = read_regular("/etc/nsswitch.conf".as_ref()) else { return false };
    let text = String::from_utf8_lossy(&text);
    let sources = text.lines().filter_map(|line| line.trim_start().strip_prefix("passwd:"));
    sources.flat_map(str::split_whitespace).any(|source| match source {
        "files" => false,
        "systemd" => Path::new("/run/systemd/userdb").exists(),
        _ => true,
    })
}
