//! Plays the user: types, reads the screen and watches processes.
//!
//! pinfold may signal its whole process group, so everything runs in a session and PID namespace of its own.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Child, ExitStatus, Stdio};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{self, LocalModes, OptionalActions, OutputModes, Winsize};

use crate::processes::{Process, descendants};
use crate::support::{Variant, World, binary, eventually};

pub const CTRL_C: &str = "\x03";
pub const CTRL_Z: &str = "\x1a";
pub const CTRL_BACKSLASH: &str = "\x1c";
pub const PROMPT: &str = "outer> ";
pub const INNER_PROMPT: &str = "inner> ";
pub const INNER_SHELL: &str = "env PS1='inner> ' bash --norc +o history -i";

/// A world with `./probe`, in whose shells `$RUN` stands for `prefix`.
fn world(prefix: &str) -> World {
    // Where there is FUSE, the supervisor then has the git filter's threads.
    let mut world = World::with_repository();
    let folder = world.root.join("bin");
    world.link(folder.join("pinfold"), binary());
    world.prepend_to_path(folder.to_str().unwrap()).set("RUN", prefix).set("TERM", "dumb");
    // An older kernel's shortfalls would show on the screen.
    world.config("[run]\nacknowledge = [\"git\", \"sockets\", \"processes\"]\n");
    world.install_probe();
    world
}

pub fn unconfined() -> World {
    world("")
}

pub fn confined() -> World {
    world(&format!("pinfold run {} --", Variant::current().flags().join(" ")))
}

/// The control, and then the same under pinfold.
pub fn both_ways(case: impl Fn(&World)) {
    println!("unconfined:");
    case(&unconfined());
    println!("confined:");
    case(&confined());
}

pub struct Pty {
    pub master: File,
    pub slave: OwnedFd,
    pub path: PathBuf,
}

impl Pty {
    pub fn open() -> Self {
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        let master = pty::openpt(flags).unwrap();
        pty::unlockpt(&master).unwrap();
        let slave = pty::ioctl_tiocgptpeer(&master, flags).unwrap();
        // With no echo, what is typed cannot be mistaken for an answer.
        let mut modes = termios::tcgetattr(&slave).unwrap();
        modes.local_modes -= LocalModes::ECHO;
        modes.output_modes -= OutputModes::ONLCR;
        termios::tcsetattr(&slave, OptionalActions::Now, &modes).unwrap();
        let path = pty::ptsname(&master, []).unwrap().into_string().unwrap().into();
        Self { master: master.into(), slave, path }
    }
}

/// The limit only turns a hang into a failure.
fn becomes_readable(source: impl AsFd) -> bool {
    let limit = Timespec { tv_sec: 30, tv_nsec: 0 };
    rustix::io::retry_on_intr(|| poll(&mut [PollFd::new(&source, PollFlags::IN)], Some(&limit))).unwrap() > 0
}

pub struct User {
    child: Child,
    /// The keyboard and the screen, until the hang-up.
    ends: Option<(File, File)>,
    transcript: String,
    /// How much of the transcript has been matched.
    seen: usize,
}

impl User {
    /// At the prompt of an interactive bash.
    pub fn at_prompt(world: &World) -> Self {
        let mut user = Self::on_terminal(world, &format!("PS1='{PROMPT}' exec bash --norc +o history -i"));
        user.sees(PROMPT);
        user
    }

    /// The bash that runs `script` leads the terminal's session.
    pub fn on_terminal(world: &World, script: &str) -> Self {
        Self::start(world, "leader", script, true)
    }

    pub fn on_pipes(world: &World, script: &str) -> Self {
        Self::start(world, "leader", script, false)
    }

    /// As in a container.
    pub fn as_process_1(world: &World, script: &str, on_terminal: bool) -> Self {
        Self::start(world, "process-1", script, on_terminal)
    }

    fn start(world: &World, role: &str, script: &str, on_terminal: bool) -> Self {
        let mut command = world.command(std::env::current_exe().unwrap());
        command.arg0("probe").args(["isolate", role, "bash", "--norc", "-c", script]).stderr(Stdio::piped());
        let ends = if on_terminal {
            let Pty { master, slave, .. } = Pty::open();
            command.stdin(slave.try_clone().unwrap()).stdout(slave);
            (master.try_clone().unwrap(), master)
        } else {
            let ((stdin, keyboard), (screen, stdout)) = (std::io::pipe().unwrap(), std::io::pipe().unwrap());
            command.stdin(stdin).stdout(stdout);
            (OwnedFd::from(keyboard).into(), OwnedFd::from(screen).into())
        };
        Self { child: command.spawn().unwrap(), ends: Some(ends), transcript: String::new(), seen: 0 }
    }

    fn keyboard(&self) -> &File {
        &self.ends.as_ref().unwrap().0
    }

    pub fn presses(&mut self, keys: &str) -> &mut Self {
        self.keyboard().write_all(keys.as_bytes()).unwrap();
        self
    }

    pub fn enters(&mut self, line: &str) -> &mut Self {
        self.presses(&format!("{line}\n"))
    }

    /// Waits for `text`, and returns what came between the last match and it.
    #[track_caller]
    pub fn reads_until(&mut self, text: &str) -> String {
        loop {
            if let Some((before, _)) = self.transcript[self.seen..].split_once(text) {
                self.seen += before.len() + text.len();
                return before.to_owned();
            }
            let (mut screen, mut buffer) = (&self.ends.as_ref().unwrap().1, [0; 4096]);
            let count = if becomes_readable(screen) { screen.read(&mut buffer).unwrap_or(0) } else { 0 };
            assert!(count > 0, "{text:?} never came after {:?}", &self.transcript[..self.seen]);
            self.transcript += &String::from_utf8_lossy(&buffer[..count]);
        }
    }

    #[track_caller]
    pub fn sees(&mut self, text: &str) -> &mut Self {
        self.reads_until(text);
        self
    }

    /// Waits for the outer shell's prompt, and checks `$?`.
    #[track_caller]
    pub fn gets_status(&mut self, status: i32) -> &mut Self {
        self.sees(PROMPT).enters("echo status $?").sees("status ");
        assert_eq!(self.reads_until("\n"), status.to_string());
        self.sees(PROMPT)
    }

    /// Checks that `probe converse` gets what is typed, and ends it.
    #[track_caller]
    pub fn converses(&mut self) -> &mut Self {
        self.enters("hello").sees("heard hello\n").enters("bye")
    }

    pub fn resizes(&mut self, rows: u16, columns: u16) -> &mut Self {
        let size = Winsize { ws_row: rows, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 };
        termios::tcsetwinsize(self.keyboard(), size).unwrap();
        self
    }

    pub fn hangs_up(&mut self) -> &mut Self {
        self.ends = None;
        self
    }

    /// Waits for the session's leader to end.
    #[track_caller]
    pub fn ending(&mut self) -> ExitStatus {
        let (report, mut line) = (self.child.stderr.as_mut().unwrap(), String::new());
        assert!(becomes_readable(&report), "the session's leader never ended");
        let mut report = BufReader::new(report);
        report.read_line(&mut line).unwrap();
        ExitStatus::from_raw(line.trim().parse().unwrap_or_else(|_| panic!("{line}")))
    }

    /// The living processes of this name, parents first.
    pub fn processes(&self, name: &str) -> Vec<Process> {
        descendants(self.child.id()).into_iter().filter(|process| process.name == name).collect()
    }

    /// The process that the shell started for `$RUN name`.
    pub fn started(&self, name: &str) -> Process {
        [self.processes("pinfold"), self.processes(name)].concat().remove(0)
    }

    /// Ctrl-Z. The prompt can come before the whole job has stopped, and a reader would still get what is typed.
    #[track_caller]
    pub fn suspends(&mut self, name: &str) -> &mut Self {
        self.presses(CTRL_Z).sees("Stopped").waits_for_stop(name)
    }

    /// Waits until the command has stopped, and pinfold with it.
    #[track_caller]
    pub fn waits_for_stop(&mut self, name: &str) -> &mut Self {
        eventually("the caller sees a stop", || is_stopped(&self.started(name)));
        self.waits_for(name, is_stopped)
    }

    /// Waits until `holds` is true of the youngest generation's process of this name.
    #[track_caller]
    pub fn waits_for(&mut self, name: &str, holds: fn(&Process) -> bool) -> &mut Self {
        eventually(&format!("{name} is in the expected state"), || {
            self.processes(name).last().is_some_and(holds)
        });
        self
    }

    #[track_caller]
    pub fn waits_until_gone(&mut self, name: &str) -> &mut Self {
        eventually(&format!("{name} is gone"), || self.processes(name).is_empty());
        self
    }
}

pub fn is_stopped(process: &Process) -> bool {
    process.state == 'T'
}

pub fn is_waiting(process: &Process) -> bool {
    process.state == 'S'
}

pub fn waits_in_foreground(process: &Process) -> bool {
    is_waiting(process) && process.group == process.foreground
}

impl Drop for User {
    fn drop(&mut self) {
        if std::thread::panicking() {
            println!("screen:\n{}\nprocesses:", self.transcript);
            descendants(self.child.id()).iter().for_each(|process| println!("{process:?}"));
        }
        // The namespace goes with it.
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}
