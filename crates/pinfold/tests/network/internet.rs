//! A world whose commands share one network, with the servers in `servers/` running on it.

use std::cell::RefCell;
use std::ffi::{OsStr, OsString};
use std::os::unix::process::ExitStatusExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::process::ExitStatus;

use rustix::process::{getegid, geteuid};

use crate::hosts::{ALL, BEYOND_PROXY, Host, NAME_SERVER};
use crate::kit::local;
use crate::run::Run;
use crate::support::certificates::AUTHORITY;
use crate::support::{Outcome, SECRET, Session, World, binary};

pub const BACKENDS: [&str; 3] = ["native", "bubblewrap", "landlock"];
const SERVERS: [(&str, &str); 7] = [
    ("__main__.py", include_str!("servers/__main__.py")),
    ("lfs.py", include_str!("servers/lfs.py")),
    ("logins.py", include_str!("servers/logins.py")),
    ("names.py", include_str!("servers/names.py")),
    ("proxy.py", include_str!("servers/proxy.py")),
    ("record.py", include_str!("servers/record.py")),
    ("web.py", include_str!("servers/web.py")),
];
pub const TRUST_VARIABLES: [&str; 6] = [
    "SSL_CERT_FILE",
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "NODE_EXTRA_CA_CERTS",
    "PIP_CERT",
    "CARGO_HTTP_CAINFO",
];
/// The account `git`, which the ssh server runs as.
pub const GIT_ID: u32 = 4343;

/// Makes a script forget the proxy, as a program that ignores the variables does.
pub const WITHOUT_VARIABLES: &str = "unset $(env | grep -i proxy | cut -d= -f1)";

pub struct Internet {
    /// Its variables and working directory hold for each later command.
    pub world: World,
    /// The servers' working directory.
    pub servers: PathBuf,
    /// What the web servers serve, and the home of the account `git`. `/hello` holds `hello`.
    pub site: PathBuf,
    pub backend: &'static str,
    shell: RefCell<Option<Session>>,
}

impl Internet {
    pub fn new() -> Self {
        Self::with(|_| ())
    }

    /// Changes of the host hold only if `change` makes them, before the namespaces exist.
    pub fn with(change: impl FnOnce(&mut World)) -> Self {
        let mut world = local();
        change(&mut world);
        let servers = world.folder(world.root.join("servers"));
        let site = world.folder(servers.join("site"));
        world.write(site.join("hello"), "hello\n");
        world.write(
            "~/.gitconfig",
            "[user]\nname = Tester\nemail = tester@example.test\n[init]\ndefaultBranch = main\n",
        );
        let mut net = Self { world, servers, site, backend: BACKENDS[0], shell: RefCell::default() };
        net.configure_servers();
        net.replace_system_files();
        net.shell.replace(Some(net.world.with_own_processes().with_own_network().outside_session()));
        let start = format!(
            "cd {} && {{ python3 -B . 2> errors & }} | grep -m1 ready || cat errors",
            word(&net.servers)
        );
        net.outside(&start).prints("ready");
        net
    }

    fn configure_servers(&mut self) {
        let names: Vec<_> = ALL.iter().map(|host| format!("DNS:{},IP:{}", host.name, host.address)).collect();
        let settings = serde_json::json!({
            "identity": self.world.certify(&names.join(",")),
            "hosts": serde_json::Value::from_iter(ALL.iter().map(|host| (host.name, host.address))),
            "unlisted": BEYOND_PROXY.name,
            "name_server": NAME_SERVER,
            "login": format!("tester:{SECRET}"),
        });
        for (name, text) in [&SERVERS[..], &[("settings.json", &settings.to_string())]].concat() {
            self.world.write(self.servers.join(name), text);
        }
        for name in TRUST_VARIABLES {
            self.world.set(name, self.world.path(AUTHORITY));
        }
    }

    /// ssh and Java take the home from the account, whose real one the tests must not touch.
    fn replace_system_files(&mut self) {
        let (user, group) = (geteuid().as_raw(), getegid().as_raw());
        let (home, site) = (self.world.home.display(), self.site.display());
        let files = [
            (
                "passwd",
                format!("tester:x:{user}:{group}::{home}:/bin/sh\ngit:x:{GIT_ID}:{GIT_ID}::{site}:/bin/sh\n"),
            ),
            ("nsswitch.conf", "passwd: files\ngroup: files\nhosts: files dns\n".into()),
            ("hosts", "127.0.0.1 localhost\n".into()),
            ("resolv.conf", format!("nameserver {NAME_SERVER}\n")),
        ];
        for (name, text) in files {
            let file = self.world.write(self.world.root.join("etc").join(name), text);
            self.world.bind(file, format!("/etc/{name}"));
        }
    }

    /// From now on `host` answers 401 unless `Authorization` is one of `logins`. Basic ones are given unencoded.
    pub fn lock(&self, host: Host, logins: &[impl AsRef<str>]) {
        let lines: Vec<_> = logins.iter().map(AsRef::as_ref).collect();
        self.world.write(self.servers.join("locks").join(host.address), lines.join("\n"));
    }

    /// Runs `check` with each backend, and fails at the end with the names of all on which it failed.
    #[track_caller]
    pub fn on_each_backend(&mut self, mut check: impl FnMut(&mut Self)) {
        let fails = |backend: &&'static str| {
            println!("on {backend}");
            self.backend = backend;
            catch_unwind(AssertUnwindSafe(|| check(self))).is_err()
        };
        let failed: Vec<_> = BACKENDS.into_iter().filter(fails).collect();
        assert!(failed.is_empty(), "failed on {}", failed.join(", "));
    }

    /// The control.
    pub fn outside(&self, script: &str) -> Run {
        self.run("", script)
    }

    pub fn inside(&self, flags: &str, script: &str) -> Run {
        self.run(&self.pinfold_run(flags), script)
    }

    /// The start of a shell line that confines the command after it.
    pub fn pinfold_run(&self, flags: &str) -> String {
        format!("{} run --backend {} {flags} --", word(binary()), self.backend)
    }

    /// Both of the script's streams arrive as standard output, so that standard error is pinfold's alone.
    fn run(&self, wrapper: &str, script: &str) -> Run {
        let command = format!("{wrapper} sh -c {}", word(format!("exec 2>&1; {script}")));
        let assign =
            |(name, value): (&OsString, &OsString)| word([name.as_os_str(), value].join(OsStr::new("=")));
        let variables: Vec<_> = self.world.variables.iter().map(assign).collect();
        let [log, errors, status] =
            ["log", "stderr", "status"].map(|name| self.world.write(self.servers.join(name), ""));
        // The limit only turns a hang into a failure.
        let line = format!(
            "cd {} && timeout 60 env -i {} {command} 2> {}; echo $? > {}",
            word(&self.world.cwd),
            variables.join(" "),
            word(&errors),
            word(&status),
        );
        let (_, stdout) = self.shell.borrow_mut().as_mut().unwrap().ask(&line);
        let status = ExitStatus::from_raw(self.world.read(status).trim().parse::<i32>().unwrap() << 8);
        // The conformance suite checks that line.
        let is_notice = |line: &&str| line.starts_with("pinfold: on the landlock backend");
        let stderr = self.world.read(errors).split_inclusive('\n').filter(|line| !is_notice(line)).collect();
        Run::new(Outcome { command, status, stdout, stderr }, &self.world.read(log))
    }
}

impl Drop for Internet {
    fn drop(&mut self) {
        // The servers end with the shell's PID namespace.
        drop(self.shell.take().map(Session::end));
        if std::thread::panicking() {
            println!("the servers said: {:?}", std::fs::read_to_string(self.servers.join("errors")));
        }
    }
}

/// Quotes `text` for the shell.
pub fn word(text: impl AsRef<OsStr>) -> String {
    format!("'{}'", text.as_ref().to_str().unwrap().replace('\'', r"'\''"))
}
