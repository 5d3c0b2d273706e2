//! A world with a login in `~/.netrc`, and the servers of `server.py`.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use crate::support::certificates::AUTHORITY;
use crate::support::{Outcome, SECRET, World};

/// `tester:DUMMY-SECRET` in base64.
pub const ENCODED: &str = "dGVzdGVyOkRVTU1ZLVNFQ1JFVA==";

pub struct Lab {
    pub world: World,
    /// Both have a certificate for `near.test`, `far.test` and `localhost`, all of which lead to loopback.
    pub lent: String,
    pub other: String,
    /// The ports of the plain servers, and of those that were asked for.
    pub plain: [u16; 2],
    pub more: Vec<u16>,
    server: Child,
}

impl Lab {
    pub fn new() -> Self {
        Self::with("true", &[])
    }

    /// `make` starts beside `server.key`, and leaves a certificate for that key under each of the names `more`.
    pub fn with(make: &str, more: &[&str]) -> Self {
        let mut world = World::new();
        world.certify("DNS:near.test,DNS:far.test,DNS:localhost");
        world.outside(&format!("cd ~/certificates && {make}")).succeeds();
        let mut python = world.command("python3");
        python.args(["-c", include_str!("server.py"), "server", "server"]).args(more);
        python.current_dir(world.path("~/certificates")).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut server = python.spawn().unwrap();
        let line = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let ports: Vec<u16> = line.split(' ').map(|port| port.parse().unwrap()).collect();

        let hosts = world.write(world.root.join("hosts"), "127.0.0.1 localhost near.test far.test\n");
        world.write(
            "~/.netrc",
            ["near.test", "localhost"]
                .map(|it| format!("machine {it} login tester password {SECRET}\n"))
                .concat(),
        );
        let authority = world.path(AUTHORITY);
        world.bind(hosts, "/etc/hosts").set("CURL_CA_BUNDLE", authority);
        let [lent, other] = [format!("near.test:{}", ports[2]), format!("far.test:{}", ports[3])];
        Self { world, lent, other, plain: [ports[0], ports[1]], more: ports[4..].into(), server }
    }

    /// With the login lent to the first server. In `script`, `$lent` and `$other` are URLs.
    pub fn run(&self, flags: &[&str], script: &str) -> Seen {
        self.run_for(&self.lent, flags, script)
    }

    pub fn run_for(&self, credential: &str, flags: &[&str], script: &str) -> Seen {
        self.watch(|| {
            self.world.inside_with(&[&["--credential", credential], flags].concat(), &self.script(script))
        })
    }

    pub fn script(&self, script: &str) -> String {
        format!(
            "lent=https://{} other=https://{}; curl() {{ command curl -sS -m 30 \"$@\"; }}; {script}",
            self.lent, self.other
        )
    }

    pub fn watch(&self, act: impl FnOnce() -> Outcome) -> Seen {
        let log = self.world.write("~/certificates/seen", "");
        Seen { outcome: act(), requests: self.world.read(log).lines().map(String::from).collect() }
    }
}

impl Drop for Lab {
    fn drop(&mut self) {
        drop(self.server.wait());
    }
}

/// A command's outcome, and a line for each request that the servers got meanwhile.
#[derive(Debug)]
#[must_use]
pub struct Seen {
    pub outcome: Outcome,
    pub requests: Vec<String>,
}

impl Seen {
    /// For each request in turn, whether it held the secret.
    #[track_caller]
    pub fn carries(&self, expected: &[bool]) -> &Outcome {
        let found: Vec<_> = self.requests.iter().map(|line| line.contains(SECRET)).collect();
        assert_eq!(found, expected, "{self:#?}");
        self.outcome.keeps_the_secret().never_shows(ENCODED)
    }
}
