//! Builds a `pinfold check`.

use std::io::{self, ErrorKind};
use std::path::Path;
use std::process::Stdio;

use super::binary::Start;
use super::decision::{self, Decision};

/// Judges a shell line or a tool call by the user's saved rules, as `pinfold check` does. It runs neither.
///
/// Each question starts pinfold, so it is judged by the rules of that moment, and is logged. Rules that cannot be read
/// and a call that cannot be understood give a deny. An `Err` means that there is no verdict, because pinfold is
/// missing, crashed or gave no whole answer: do not run the call then either.
///
/// The gate is a guardrail, since code can do what a denied program does. The boundary is [`Command`](crate::Command).
///
/// ```no_run
/// let decision = pinfold::Gate::new().current_dir("app").check_tool("Read", r#"{"file_path": ".env"}"#)?;
/// println!("{:?}: {}", decision.verdict, decision.reason);
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Gate {
    start: Start,
    auto_approves: bool,
    is_planning: bool,
}

impl Gate {
    /// A gate for calls that would be made in this process's working directory.
    pub fn new() -> Self {
        Self::default()
    }

    /// Starts the pinfold at this absolute path, and not [the one on `PATH`](crate#which-binary-is-started).
    pub fn binary(&mut self, path: impl AsRef<Path>) -> &mut Self {
        self.start.binary = Some(path.as_ref().to_owned());
        self
    }

    /// Sets where the calls would be made, from which the project is found.
    pub fn current_dir(&mut self, folder: impl AsRef<Path>) -> &mut Self {
        self.start.folder = Some(folder.as_ref().to_owned());
        self
    }

    /// `--yes`: takes as safe whatever no deny or ask rule stops.
    pub fn auto_approve(&mut self) -> &mut Self {
        self.auto_approves = true;
        self
    }

    /// `--plan`: denies whatever is not plainly read-only.
    pub fn plan_mode(&mut self) -> &mut Self {
        self.is_planning = true;
        self
    }

    /// Judges a line, as bash would read it. On Linux one of 128 KiB or more is an error.
    pub fn check_line(&self, line: &str) -> io::Result<Decision> {
        self.check(["--", line])
    }

    /// Judges a call of a tool, under any agent's name for it. `arguments` is the text of a JSON object, with the same
    /// limit as a line.
    pub fn check_tool(&self, name: &str, arguments: &str) -> io::Result<Decision> {
        self.check([&format!("--tool={name}"), &format!("--args={arguments}")])
    }

    fn check(&self, call: [&str; 2]) -> io::Result<Decision> {
        let mut command = self.start.command(None)?;
        command.args(["check", "--json"]);
        command.args(self.auto_approves.then_some("--yes")).args(self.is_planning.then_some("--plan"));
        let output = command.args(call).stdin(Stdio::null()).output().map_err(|cause| {
            let message = match cause.kind() {
                ErrorKind::ArgumentListTooLong => "the call is too long to pass to pinfold; split it".into(),
                _ => format!("cannot ask {:?}: {cause}", command.get_program()),
            };
            io::Error::new(cause.kind(), message)
        })?;
        decision::read(&output).ok_or_else(|| {
            let (program, status) = (command.get_program(), output.status);
            let said = String::from_utf8_lossy(&output.stderr);
            let message = format!("{program:?} gave no verdict ({status}), and said {:?}", said.trim_end());
            io::Error::new(ErrorKind::InvalidData, message)
        })
    }
}
