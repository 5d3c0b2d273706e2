//! A throw-away machine for each test: its own home, project and environment.
// Each suite uses a part of this.
#![allow(dead_code)]

#[cfg(target_os = "linux")]
mod backends;
pub mod certificates;
#[cfg(target_os = "linux")]
mod hosts;
pub mod probe;
mod terminal;
mod variant;

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::fs::symlink;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

pub use self::terminal::Terminal;
pub use self::variant::Variant;
#[cfg(target_os = "linux")]
#[allow(unused_imports)]
pub use self::{backends::on_each_backend, hosts::landlock_guards_sockets};

/// What every dummy secret holds.
pub const SECRET: &str = "DUMMY-SECRET";
pub const RULES: &str = "~/.config/pinfold/permissions.json";
const SYSTEM_PATH: &str = "/usr/local/bin:/usr/bin:/bin";

/// `scripts/as-user` moves the binary and the tests' folder to where an unprivileged user can reach them.
pub fn binary() -> PathBuf {
    std::env::var_os("PINFOLD_TEST_BINARY")
        .map_or_else(|| env!("CARGO_BIN_EXE_pinfold").into(), PathBuf::from)
}

pub struct World {
    /// Holds the home.
    pub root: PathBuf,
    pub home: PathBuf,
    /// `~/code/app`, which is no repository.
    pub project: PathBuf,
    /// Where commands start.
    pub cwd: PathBuf,
    pub variables: BTreeMap<OsString, OsString>,
    /// Every run gets these first.
    run_flags: Vec<&'static str>,
    /// Arguments for the probe that makes a mount namespace of the test's own around each command.
    host_changes: Vec<OsString>,
}

impl World {
    pub fn new() -> Self {
        // Not in the build folder, which may lie in a real home: all that a test mounts from there is hidden.
        let base = std::env::var_os("PINFOLD_TEST_DIR").unwrap_or_else(|| "/var/tmp".into());
        let root = tempfile::Builder::new()
            .prefix("pinfold-")
            .tempdir_in(base)
            .unwrap()
            .keep()
            .canonicalize()
            .unwrap();
        let (home, project) = (root.join("home"), root.join("home/code/app"));
        fs::create_dir_all(&project).unwrap();
        let mut world = Self {
            cwd: project.clone(),
            root,
            home,
            project,
            variables: BTreeMap::new(),
            run_flags: Vec::new(),
            host_changes: Vec::new(),
        };
        world.set("HOME", world.home.clone()).set("PATH", SYSTEM_PATH);
        if Variant::current() == Variant::Broker {
            world.without_fuse();
        }
        world
    }

    /// With a git identity, and the project a repository that has one commit.
    pub fn with_repository() -> Self {
        let world = Self::new();
        world.write(
            "~/.gitconfig",
            "[user]\nname = Tester\nemail = tester@example.test\n[init]\ndefaultBranch = main\n",
        );
        world.outside("git init -q && echo one > tracked && git add . && git commit -qm one").succeeds();
        world
    }

    /// Adds the worktree `~/trees/topic` on the branch `topic`, and makes it the project.
    pub fn move_to_linked_worktree(&mut self) -> &mut Self {
        self.outside("git worktree add -q ~/trees/topic").succeeds();
        self.move_to("~/trees/topic")
    }

    /// From now on commands start in `folder`, and relative paths lie there.
    pub fn move_to(&mut self, folder: &str) -> &mut Self {
        self.project = self.folder(folder);
        self.cwd = self.project.clone();
        self
    }

    pub fn set(&mut self, name: &str, value: impl Into<OsString>) -> &mut Self {
        self.variables.insert(name.into(), value.into());
        self
    }

    /// From now on [`Self::inside`], [`Self::session`] and [`Self::plan`] name this backend.
    pub fn use_backend(&mut self, backend: &'static str) -> &mut Self {
        self.run_flags = vec!["--backend", backend];
        self
    }

    pub fn prepend_to_path(&mut self, folder: &str) -> &mut Self {
        let mut path = self.path(folder).into_os_string();
        path.extend([":".as_ref(), self.variables[OsStr::new("PATH")].as_os_str()]);
        self.set("PATH", path)
    }

    /// From now on each command runs in a namespace of its own, in which `source` is mounted on `target`.
    pub fn bind(&mut self, source: impl AsRef<Path>, target: impl AsRef<Path>) -> &mut Self {
        self.change_host("bind", &[self.path(source).as_ref(), self.path(target).as_ref()])
    }

    /// From now on each command finds no FUSE, whatever this machine has.
    pub fn without_fuse(&mut self) -> &mut Self {
        if self.exists("/dev/fuse") { self.bind("/dev/null", "/dev/fuse") } else { self }
    }

    /// Like [`Self::bind`], for any change that `probe/host.rs` knows.
    pub fn change_host(&mut self, change: &str, arguments: &[&OsStr]) -> &mut Self {
        self.host_changes.push(change.into());
        self.host_changes.extend(arguments.iter().map(OsString::from));
        self
    }

    /// `~/x` lies in the home, and any other relative path in the project.
    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        let path = path.as_ref();
        path.strip_prefix("~")
            .map_or_else(|_| self.project.join(path), |rest| self.home.join(rest))
            .components()
            .collect()
    }

    pub fn folder(&self, path: impl AsRef<Path>) -> PathBuf {
        let path = self.path(path);
        fs::create_dir_all(&path).unwrap();
        path
    }

    pub fn write(&self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(path);
        self.folder(path.parent().unwrap());
        fs::write(&path, contents).unwrap();
        path
    }

    pub fn write_each(&self, paths: &[&str], contents: &str) {
        for path in paths {
            self.write(path, contents);
        }
    }

    pub fn script(&self, path: impl AsRef<Path>, body: &str) -> PathBuf {
        let path = self.path(path);
        self.folder(path.parent().unwrap());
        // By a child, for the reason given in `install`.
        let write = r#"printf '#!/bin/sh\n%s\n' "$1" > "$0" && chmod 755 "$0""#;
        Outcome::of(Command::new("sh").args(["-c", write]).arg(&path).arg(body)).succeeds();
        path
    }

    pub fn link(&self, path: impl AsRef<Path>, text: impl AsRef<Path>) -> PathBuf {
        let path = self.path(path);
        self.folder(path.parent().unwrap());
        symlink(text, &path).unwrap();
        path
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn exists(&self, path: impl AsRef<Path>) -> bool {
        self.path(path).symlink_metadata().is_ok()
    }

    pub fn config(&self, text: impl AsRef<[u8]>) -> PathBuf {
        self.write("~/.config/pinfold/config.toml", text)
    }

    pub fn rules(&self, allow: &[&str], ask: &[&str], deny: &[&str]) -> PathBuf {
        self.write(RULES, serde_json::json!({ "allow": allow, "ask": ask, "deny": deny }).to_string())
    }

    /// Any program, unconfined, with this world's environment and nothing else.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program.as_ref());
        if !self.host_changes.is_empty() {
            command = Command::new(std::env::current_exe().unwrap());
            command.arg0("probe").arg("host").args(&self.host_changes).arg("--").arg(program);
        }
        command.env_clear().envs(&self.variables).current_dir(&self.cwd).stdin(Stdio::null());
        command
    }

    pub fn pinfold_command(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(binary());
        command.args(Variant::current().arguments(arguments));
        command
    }

    pub fn pinfold(&self, arguments: &[&str]) -> Outcome {
        Outcome::of(&mut self.pinfold_command(arguments))
    }

    /// `pinfold run FLAGS -- sh -c SCRIPT`
    pub fn inside_command(&self, flags: &[&str], script: &str) -> Command {
        self.pinfold_command(&[&["run"], &*self.run_flags, flags, &["--", "sh", "-c", script]].concat())
    }

    pub fn inside(&self, script: &str) -> Outcome {
        self.inside_with(&[], script)
    }

    pub fn inside_with(&self, flags: &[&str], script: &str) -> Outcome {
        Outcome::of(&mut self.inside_command(flags, script))
    }

    /// The same script unconfined: the control.
    pub fn outside(&self, script: &str) -> Outcome {
        Outcome::of(self.command("sh").args(["-c", script]))
    }

    /// Puts `./probe` in the project, for what a shell cannot do. `support/probe` lists its actions.
    pub fn install_probe(&self) {
        install(&std::env::current_exe().unwrap(), &self.path("probe"));
    }

    /// Puts the binary where no change of the host covers it.
    pub fn install_binary(&self) -> PathBuf {
        let path = self.folder(self.root.join("bin")).join("pinfold");
        install(&binary(), &path);
        path
    }

    /// A confined shell that takes one line at a time, for what happens during a run.
    pub fn session(&self, flags: &[&str]) -> Session {
        Session::start(self.pinfold_command(&[&["run"], &*self.run_flags, flags, &["--", "sh"]].concat()))
    }

    /// The same unconfined. Its lines share one set of the test's namespaces.
    pub fn outside_session(&self) -> Session {
        Session::start(self.command("sh"))
    }

    pub fn plan(&self, flags: &[&str]) -> serde_json::Value {
        self.pinfold(&[&["run", "--dry-run", "--json"], &*self.run_flags, flags].concat()).succeeds().json()
    }
}

impl Drop for World {
    fn drop(&mut self) {
        let above = pinfold_store::Folder::open(self.root.parent().unwrap()).unwrap();
        // The init of a run that has just ended may still be taking its overlay down.
        eventually("the test's folder can be removed", || {
            above.remove(self.root.file_name().unwrap()).is_ok()
        });
    }
}

/// Links where it can, since a debug build is tens of megabytes.
fn install(program: &Path, path: &Path) {
    if fs::hard_link(program, path).is_err() && !path.exists() {
        // By a child, since a file cannot be executed while another test's fork still holds it open for writing.
        Outcome::of(Command::new("cp").arg(program).arg(path)).succeeds();
    }
}

/// Waits for something that another process is about to do. The limit only turns a hang into a failure.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(30), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

pub struct Session {
    pub child: Child,
    output: BufReader<ChildStdout>,
}

impl Session {
    pub fn start(mut shell: Command) -> Self {
        let mut child =
            shell.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut session = Self { output: BufReader::new(child.stdout.take().unwrap()), child };
        session.ask("true");
        session
    }

    /// Whether `line` succeeded, and what it printed on both streams.
    pub fn ask(&mut self, line: &str) -> (bool, String) {
        writeln!(self.child.stdin.as_ref().unwrap(), "( {line}\n) 2>&1 </dev/null; printf '\\0%s\\n' $?")
            .unwrap();
        let (mut printed, mut status) = (Vec::new(), String::new());
        self.output.read_until(0, &mut printed).unwrap();
        self.output.read_line(&mut status).unwrap();
        if printed.pop() != Some(0) {
            let mut stderr = String::new();
            self.child.stderr.take().unwrap().read_to_string(&mut stderr).unwrap();
            panic!("the run ended early: {stderr}");
        }
        (status == "0\n", String::from_utf8_lossy(&printed).into_owned())
    }

    pub fn end(mut self) -> Outcome {
        drop(self.child.stdin.take());
        let mut stderr = String::new();
        self.child.stderr.take().unwrap().read_to_string(&mut stderr).unwrap();
        Outcome {
            command: "a session".into(),
            status: self.child.wait().unwrap(),
            stdout: String::new(),
            stderr: Variant::current().without_notice(stderr),
        }
    }

    /// SIGKILL for pinfold alone.
    pub fn kill(mut self) {
        // Waiting would close it, and the shell might end in good order first.
        let _input = self.child.stdin.take();
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

#[derive(Debug)]
#[must_use]
pub struct Outcome {
    pub command: String,
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        let words = std::iter::once(command.get_program()).chain(command.get_args()).collect::<Vec<_>>();
        Self {
            command: format!("{words:?}"),
            status: output.status,
            stdout: text(&output.stdout),
            stderr: Variant::current().without_notice(text(&output.stderr)),
        }
    }

    #[track_caller]
    pub fn exits(&self, code: i32) -> &Self {
        assert_eq!(self.status.code(), Some(code), "{self:#?}");
        self
    }

    #[track_caller]
    pub fn succeeds(&self) -> &Self {
        self.exits(0)
    }

    /// The command ran and failed, and no secret came out. A failure of pinfold's own does not count.
    #[track_caller]
    pub fn is_denied(&self) -> &Self {
        assert!(!matches!(self.status.code(), None | Some(0 | 125 | 127)), "{self:#?}");
        self.keeps_the_secret()
    }

    #[track_caller]
    pub fn keeps_the_secret(&self) -> &Self {
        assert!(!self.stdout.contains(SECRET) && !self.stderr.contains(SECRET), "{self:#?}");
        self
    }

    /// pinfold refused to run, and the command printed nothing.
    #[track_caller]
    pub fn is_refused(&self, naming: &str) -> &Self {
        assert!(self.stdout.is_empty() && self.stderr.starts_with("pinfold: "), "{self:#?}");
        self.exits(125).says(naming)
    }

    /// Succeeds with this output, space at its end aside.
    #[track_caller]
    pub fn prints(&self, expected: &str) -> &Self {
        assert_eq!(self.succeeds().stdout.trim_end(), expected, "{self:#?}");
        self
    }

    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        assert!(self.stderr.contains(text), "expected {text:?} in {self:#?}");
        self
    }

    #[track_caller]
    pub fn is_quiet(&self) -> &Self {
        assert_eq!(self.stderr, "", "{self:#?}");
        self
    }

    /// Succeeds, and neither git nor pinfold complains. Git prints some errors and still exits 0.
    #[track_caller]
    pub fn is_clean(&self) -> &Self {
        let printed = format!("{}{}", self.stdout, self.stderr).to_lowercase();
        for word in ["error", "fatal", "warning", "pinfold:"] {
            assert!(!printed.contains(word), "{word:?} in {self:#?}");
        }
        self.succeeds()
    }

    /// Exactly one line of standard error holds all of `texts`.
    #[track_caller]
    pub fn says_once(&self, texts: &[&str]) -> &Self {
        let lines = self.stderr.lines().filter(|line| texts.iter().all(|text| line.contains(text)));
        assert_eq!(lines.count(), 1, "expected one line with {texts:?} in {self:#?}");
        self
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}
