//! Builds a `pinfold run`.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::{self, Child, ExitStatus, Output, Stdio};

use super::binary::Start;

/// A command that runs confined, built as a [`std::process::Command`] is.
///
/// It is `pinfold run`, so the user's `config.toml` and rules apply too. The status is the command's own, or 125 if
/// pinfold refused or failed, 126 if the program is denied or not executable, and 127 if it was not found. pinfold's
/// messages go to the command's standard error. An `Err` from starting it means that nothing ran.
///
/// Paths are taken as they are, so `~` is only a name. A relative one starts from the command's working directory.
///
/// ```no_run
/// let output = pinfold::Command::new("make").current_dir("app").read("../lib").hide(".env").output()?;
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Debug)]
pub struct Command {
    start: Start,
    project: Option<PathBuf>,
    /// Those that repeat.
    flags: Vec<OsString>,
    /// Those that stand once, by name.
    choices: BTreeMap<&'static str, OsString>,
    words: Vec<OsString>,
    /// Input, output and error.
    streams: [Stream; 3],
    /// What a method was given that no flag can say.
    fault: Option<&'static str>,
}

/// What of the network a [`Command`] may reach.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Network {
    /// Everything, loopback included.
    Open,
    /// Nothing but the allowed ports.
    Off,
    /// Only the allowed hosts and ports.
    Allowlist,
}

/// How a [`Command`] is confined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// The strongest that works on this host.
    Auto,
    /// Linux namespaces, Landlock and seccomp.
    Native,
    /// The same, with the namespaces made by `bwrap`.
    Bubblewrap,
    /// Landlock and seccomp alone.
    Landlock,
    /// The sandbox of macOS.
    Seatbelt,
}

#[derive(Debug, Default)]
enum Stream {
    #[default]
    Unset,
    Given(Stdio),
    /// A `Stdio` cannot be copied, and to fall back on the caller's own stream would hand that to the command.
    Spent,
}

impl Command {
    /// A command for `program`, which is looked for inside the sandbox.
    pub fn new(program: impl AsRef<OsStr>) -> Self {
        Self {
            start: Start::default(),
            project: None,
            flags: Vec::new(),
            choices: BTreeMap::new(),
            words: vec![program.as_ref().to_owned()],
            streams: Default::default(),
            fault: None,
        }
    }

    /// Starts the pinfold at this absolute path, and not [the one on `PATH`](crate#which-binary-is-started).
    pub fn binary(&mut self, path: impl AsRef<Path>) -> &mut Self {
        self.start.binary = Some(path.as_ref().to_owned());
        self
    }

    /// Adds an argument for the program.
    pub fn arg(&mut self, argument: impl AsRef<OsStr>) -> &mut Self {
        self.args([argument])
    }

    /// Adds arguments for the program.
    pub fn args(&mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> &mut Self {
        self.words.extend(arguments.into_iter().map(|argument| argument.as_ref().to_owned()));
        self
    }

    /// Sets the working directory, from which the project is found.
    pub fn current_dir(&mut self, folder: impl AsRef<Path>) -> &mut Self {
        self.start.folder = Some(folder.as_ref().to_owned());
        self
    }

    /// Sets standard input. A stream serves one start, and a second fails unless it is set again.
    pub fn stdin(&mut self, stream: impl Into<Stdio>) -> &mut Self {
        self.streams[0] = Stream::Given(stream.into());
        self
    }

    /// Sets standard output, for one start.
    pub fn stdout(&mut self, stream: impl Into<Stdio>) -> &mut Self {
        self.streams[1] = Stream::Given(stream.into());
        self
    }

    /// Sets standard error, for one start.
    pub fn stderr(&mut self, stream: impl Into<Stdio>) -> &mut Self {
        self.streams[2] = Stream::Given(stream.into());
        self
    }

    /// `--read`: makes a path readable.
    pub fn read(&mut self, path: impl AsRef<Path>) -> &mut Self {
        self.add("read", literal(path.as_ref()))
    }

    /// `--write`: makes a path readable and writable. It may be a device or a unix socket.
    pub fn write(&mut self, path: impl AsRef<Path>) -> &mut Self {
        self.add("write", literal(path.as_ref()))
    }

    /// `--hide`: makes a path neither readable nor writable, even in the project.
    pub fn hide(&mut self, path: impl AsRef<Path>) -> &mut Self {
        self.add("hide", literal(path.as_ref()))
    }

    /// `--protect`: makes a path read-only, even in the project.
    pub fn protect(&mut self, path: impl AsRef<Path>) -> &mut Self {
        self.add("protect", literal(path.as_ref()))
    }

    /// `--project`: by default the git work tree that holds the working directory, else that directory.
    pub fn project(&mut self, folder: impl AsRef<Path>) -> &mut Self {
        self.project = Some(literal(folder.as_ref()));
        self
    }

    /// `--read-only`: makes neither the project nor its git dirs writable.
    pub fn read_only(&mut self) -> &mut Self {
        self.switch_on("read-only")
    }

    /// `--read-confine`: outside home too, shows only the system's directories, the project and the grants.
    pub fn read_confine(&mut self) -> &mut Self {
        self.switch_on("read-confine")
    }

    /// `--env NAME=VALUE`: sets a variable for the command, and not for pinfold.
    ///
    /// Other users can read the value in pinfold's command line. For a secret use [`Self::pass_env`] or
    /// [`Self::credential`].
    pub fn env(&mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> &mut Self {
        let assignment = [name.as_ref(), value.as_ref()].join(OsStr::new("="));
        self.check_name(name.as_ref()).add("env", assignment)
    }

    /// `--env NAME`: lets one variable of the caller's arrive. Most do not by default.
    pub fn pass_env(&mut self, name: impl AsRef<OsStr>) -> &mut Self {
        self.check_name(name.as_ref()).add("env", name)
    }

    /// `--profile`: by default the one that is named as the program is. `none` applies none.
    pub fn profile(&mut self, name: &str) -> &mut Self {
        self.choose("profile", name)
    }

    /// `--net`: open, unless the config or [`Self::allow_host`] closes it.
    pub fn net(&mut self, network: Network) -> &mut Self {
        let name = match network {
            Network::Open => "open",
            Network::Off => "off",
            Network::Allowlist => "allowlist",
        };
        self.choose("net", name)
    }

    /// `--allow-host`: allows `HOST`, `HOST:PORT` or `*.DOMAIN`, and implies [`Network::Allowlist`].
    pub fn allow_host(&mut self, host: &str) -> &mut Self {
        self.add("allow-host", host)
    }

    /// `--allow-port`: lets the command reach this port of the host's loopback.
    pub fn allow_port(&mut self, port: u16) -> &mut Self {
        self.add("allow-port", port.to_string())
    }

    /// `--publish`: lets the host's loopback reach this port of the command's.
    pub fn publish(&mut self, port: u16) -> &mut Self {
        self.add("publish", port.to_string())
    }

    /// `--ssh-agent`: lets the command use the ssh agent. Private keys stay hidden.
    pub fn ssh_agent(&mut self) -> &mut Self {
        self.switch_on("ssh-agent")
    }

    /// `--credential`: logs tools in to `HOST` or `HOST:PORT`, while the secret stays outside.
    ///
    /// The secret is in the caller's `variable` if one is named, and is otherwise the user's login for that host.
    pub fn credential(&mut self, host: &str, variable: Option<&str>) -> &mut Self {
        if host.contains('=') {
            self.fault =
                Some("a credential's host cannot hold `=`; name the variable in the second argument");
        }
        self.add("credential", variable.map_or_else(|| host.to_owned(), |name| format!("{host}={name}")))
    }

    /// `--backend`: by default the config's, else [`Backend::Auto`].
    pub fn backend(&mut self, backend: Backend) -> &mut Self {
        let name = match backend {
            Backend::Auto => "auto",
            Backend::Native => "native",
            Backend::Bubblewrap => "bubblewrap",
            Backend::Landlock => "landlock",
            Backend::Seatbelt => "seatbelt",
        };
        self.choose("backend", name)
    }

    /// `--strict`: refuses to run unless every guarantee is enforced. Without it a shortfall is one line on standard
    /// error.
    pub fn strict(&mut self) -> &mut Self {
        self.switch_on("strict")
    }

    /// Starts the command. The child is pinfold, and killing it ends the run.
    pub fn spawn(&mut self) -> io::Result<Child> {
        self.prepare()?.spawn()
    }

    /// Runs the command, and waits for its status.
    pub fn status(&mut self) -> io::Result<ExitStatus> {
        self.prepare()?.status()
    }

    /// Runs the command, and collects what it prints.
    pub fn output(&mut self) -> io::Result<Output> {
        self.prepare()?.output()
    }

    /// The command that starts pinfold, for an async runtime, or to set pinfold's own environment or process group.
    ///
    /// Its variables act outside the sandbox. Its working directory should stay as it is, since the binary was chosen
    /// for that.
    pub fn prepare(&mut self) -> io::Result<process::Command> {
        let is_spent = self.streams.iter().any(|stream| matches!(stream, Stream::Spent));
        let spent = is_spent.then_some("the last start used up stdin, stdout or stderr; set each again");
        if let Some(fault) = self.fault.or(spent) {
            return Err(io::Error::new(ErrorKind::InvalidInput, fault));
        }
        let mut command = self.start.command(self.project.as_deref())?;
        command.arg("run").args(&self.flags).args(self.choices.values());
        command.args(self.project.as_ref().map(|folder| flag("project", folder)));
        command.arg("--").args(&self.words);
        let setters = [process::Command::stdin::<Stdio>, process::Command::stdout, process::Command::stderr];
        for (stream, set) in self.streams.iter_mut().zip(setters) {
            if let Stream::Given(given) = std::mem::take(stream) {
                set(&mut command, given);
                *stream = Stream::Spent;
            }
        }
        Ok(command)
    }

    fn add(&mut self, name: &str, value: impl AsRef<OsStr>) -> &mut Self {
        self.flags.push(flag(name, value));
        self
    }

    fn choose(&mut self, name: &'static str, value: &str) -> &mut Self {
        self.choices.insert(name, flag(name, value));
        self
    }

    fn switch_on(&mut self, name: &'static str) -> &mut Self {
        self.choices.insert(name, format!("--{name}").into());
        self
    }

    /// The flag would take either for its own syntax, and pass or set other variables than the one named.
    fn check_name(&mut self, name: &OsStr) -> &mut Self {
        if name.as_encoded_bytes().iter().any(|byte| b"=*".contains(byte)) {
            self.fault = Some("a variable's name cannot hold `=` or `*`; give each name on its own");
        }
        self
    }
}

/// As one word, so that no value is taken for a flag.
fn flag(name: &str, value: impl AsRef<OsStr>) -> OsString {
    let mut word = OsString::from(format!("--{name}="));
    word.push(value);
    word
}

/// pinfold reads a leading `~` as home.
fn literal(path: &Path) -> PathBuf {
    if path.starts_with("~") { Path::new(".").join(path) } else { path.to_owned() }
}
