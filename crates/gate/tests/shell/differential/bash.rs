//! Bash in a temporary folder, with nothing on its `PATH` but stubs that log their arguments.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

use super::SEPARATOR;
use super::generator::{MENTIONED, STUBS};

/// Their stubs go on to the real program, which finds only stubs in turn.
const PASSED_ON: &[&str] = &["bash", "cat", "env", "find", "nice", "sh", "xargs"];
const END_OF_COMMAND: u8 = 0x1e;

pub struct Bash {
    root: TempDir,
}

/// Each word or name has a [`SEPARATOR`] before it.
pub struct Trace {
    pub commands: Vec<Vec<u8>>,
    pub files: Vec<Vec<u8>>,
}

fn installed(program: &str) -> PathBuf {
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let mut candidates = std::env::split_paths(&folders).map(|folder| folder.join(program));
    candidates.find(|path| path.is_file()).unwrap_or_else(|| panic!("{program} is not on PATH"))
}

fn write_stub(path: &Path, name: &str, then: &str) {
    let (separator, end) = (char::from(SEPARATOR), char::from(END_OF_COMMAND));
    let script = format!(
        "#!/bin/sh\nfor word in {name} \"$@\"; do entry=\"$entry{separator}$word\"; done\n\
         printf '%s{end}' \"$entry\" >&9\n{then}\n"
    );
    // If this process had it open for writing while another thread forks, it could not be run.
    let written =
        Command::new("/bin/sh").args(["-c", "printf %s \"$0\" > \"$1\"", &script]).arg(path).status();
    assert!(written.unwrap().success());
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

impl Bash {
    pub fn with_stubs() -> Self {
        let root = TempDir::new().unwrap();
        let stubs = root.path().join("stubs");
        fs::create_dir(&stubs).unwrap();
        fs::create_dir(root.path().join("work")).unwrap();
        for name in STUBS.iter().chain([&MENTIONED]) {
            write_stub(&stubs.join(name), name, "");
        }
        for name in PASSED_ON {
            write_stub(&stubs.join(name), name, &format!("exec '{}' \"$@\"", installed(name).display()));
        }
        Self { root }
    }

    pub fn run(&self, line: &str) -> Trace {
        assert!(!line.contains('/'), "a line must not name a file outside its folder:\n{line}");
        let work = self.root.path().join("work");
        // Every process inherits the log's descriptor, so reading it to its end waits for background jobs too.
        let output = Command::new("/bin/sh")
            .args(["-c", "exec \"$0\" --norc -c -- \"$1\" bash 9>&1 >/dev/null"])
            .arg(installed("bash"))
            .arg(line)
            .env_clear()
            .env("PATH", self.root.path().join("stubs"))
            .current_dir(&work)
            .stdin(Stdio::null())
            .stderr(Stdio::null())
            .output()
            .unwrap();
        let commands = output.stdout.split(|&byte| byte == END_OF_COMMAND).filter(|entry| !entry.is_empty());
        let take_file = |entry: std::io::Result<fs::DirEntry>| {
            let entry = entry.unwrap();
            fs::remove_file(entry.path()).unwrap();
            [&[SEPARATOR], entry.file_name().as_bytes()].concat()
        };
        Trace {
            commands: commands.map(Vec::from).collect(),
            files: fs::read_dir(work).unwrap().map(take_file).collect(),
        }
    }
}
