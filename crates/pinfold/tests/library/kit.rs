//! Puts the library's calls in a test's world.

use std::ffi::{OsStr, OsString};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;

use pinfold::{Command, Gate};

use crate::support::{Outcome, World, binary};

const ERRAND: &str = "PINFOLD_TEST_ERRAND";

impl World {
    /// The real binary, behind a script that gives it this world's environment.
    pub fn launcher(&self) -> PathBuf {
        let assign =
            |(name, value): (&OsString, &OsString)| format!("'{}={}' ", name.display(), value.display());
        let variables: String = self.variables.iter().map(assign).collect();
        let body = format!(r#"exec env -i PWD="$PWD" {variables}'{}' "$@""#, binary().display());
        self.script(self.root.join("launcher"), &body)
    }

    pub fn confined(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.binary(self.launcher()).current_dir(&self.cwd);
        command
    }

    pub fn shell(&self, script: &str) -> Command {
        let mut command = self.confined("sh");
        command.args(["-c", script]);
        command
    }

    pub fn gate(&self) -> Gate {
        Gate::new().binary(self.launcher()).current_dir(&self.cwd).clone()
    }

    /// Starts the calling test again in this world, where it finds `errand`, since the library reads its own `PATH`.
    pub fn again(&self, errand: &str) -> Outcome {
        let test = std::thread::current().name().unwrap().to_owned();
        let mut command = self.command(std::env::current_exe().unwrap());
        Outcome::of(command.arg0("tests").args(["--exact", "--nocapture", &test]).env(ERRAND, errand))
    }
}

/// What [`World::again`] was given, in the process that it started.
pub fn errand() -> Option<String> {
    std::env::var(ERRAND).ok()
}

pub fn run(command: &mut Command) -> Outcome {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    let (stdout, stderr) = (text(&output.stdout), text(&output.stderr));
    Outcome { command: format!("{command:?}"), status: output.status, stdout, stderr }
}
