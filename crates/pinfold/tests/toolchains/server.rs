//! A registry or proxy on loopback, which serves a folder and notes what it is asked.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Stdio};

use crate::support::World;

pub struct Server {
    /// Such as `127.0.0.1:4000`.
    pub address: String,
    pub folder: PathBuf,
    log: PathBuf,
    child: Child,
}

impl Server {
    pub fn new(world: &World) -> Self {
        Self::start(world, &[])
    }

    pub fn with_tls(world: &World) -> Self {
        Self::start(world, &world.certify("IP:127.0.0.1"))
    }

    fn start(world: &World, identity: &[PathBuf]) -> Self {
        let folder = tempfile::tempdir_in(&world.root).unwrap().keep();
        let log = world.write(folder.with_extension("log"), "");
        let mut command = world.command("python3");
        command.args(["-c", include_str!("server.py")]).args([&folder, &log]).args(identity);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let port = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { address: format!("127.0.0.1:{port}"), folder, log, child }
    }

    /// The requests since the last call, with their headers, in lower case.
    pub fn requests(&self) -> String {
        let requests = fs::read_to_string(&self.log).unwrap();
        fs::write(&self.log, "").unwrap();
        requests.to_lowercase()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // Waiting closes its standard input.
        self.child.wait().unwrap();
    }
}
