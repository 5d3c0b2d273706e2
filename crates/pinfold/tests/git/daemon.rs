//! `git daemon` on loopback, since a run cannot see a remote that lies in home.

use std::net::{SocketAddr, TcpListener, TcpStream};
use std::os::fd::OwnedFd;
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;

use crate::support::World;

pub struct Daemon {
    address: SocketAddr,
    is_done: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Daemon {
    /// Serves each repository in `~/served`, for fetching and pushing.
    pub fn new(world: &World) -> Self {
        // The daemon cannot say which port it got, so it is started for each connection to a port of ours.
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let mut command = world.command("git");
        command.args([
            "daemon",
            "--inetd",
            "--export-all",
            "--enable=receive-pack",
            "--log-destination=none",
        ]);
        command.arg(format!("--base-path={}", world.folder("~/served").display()));
        let is_done = Arc::new(AtomicBool::new(false));
        let seen = Arc::clone(&is_done);
        let thread = std::thread::spawn(move || {
            let mut children = Vec::new();
            for connection in listener.incoming().take_while(|_| !seen.load(Ordering::SeqCst)) {
                let socket = OwnedFd::from(connection.unwrap());
                children.push(command.stdin(socket.try_clone().unwrap()).stdout(socket).spawn().unwrap());
                // The client sees the end only when our copies are closed too.
                command.stdin(Stdio::null()).stdout(Stdio::null());
            }
            for mut child in children {
                child.kill().unwrap();
                child.wait().unwrap();
            }
        });
        Self { address, is_done, thread: Some(thread) }
    }

    pub fn url(&self, name: &str) -> String {
        format!("git://{}/{name}", self.address)
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        self.is_done.store(true, Ordering::SeqCst);
        _ = TcpStream::connect(self.address);
        _ = self.thread.take().map(JoinHandle::join);
    }
}
