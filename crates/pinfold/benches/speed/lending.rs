//! A lent login: its launch, and a clone through it.
//!
//! The benchmark's own program is the forge, on loopback.

use std::fs;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;

use pinfold_policy::network::Destination;
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use crate::fixture::Fixture;
use crate::network::shell;
use crate::timing::{compare, from_scratch, time, time_alone, time_in_shell};
use crate::{LAUNCH_PAIRS, memory};

const CLONE_PAIRS: usize = 12;
/// `me:dummy-password` in base64.
const LOGIN: &str = "Authorization: Basic bWU6ZHVtbXktcGFzc3dvcmQ=";
/// Random bytes are git's least work for each byte, and so leave the proxy its largest share.
const MAKE: &str =
    "git init -q forge && cd forge && head -c 200000000 /dev/urandom | split -b 1000000 -a 3 &&
    git add . && git commit -qm all && git -c pack.window=0 gc -q";

pub fn measure(fixture: &Fixture) {
    time(fixture.command(&["sh", "-c", MAKE]).current_dir(&fixture.home));
    fs::write(fixture.home.join(".netrc"), "machine localhost login me password dummy-password\n").unwrap();
    let host = start_forge(fixture);
    let trusting = |mut command: Command| {
        command.env("GIT_SSL_CAINFO", fixture.home.join("authority.pem"));
        command
    };
    let confined =
        |mode, words: &[&str]| trusting(fixture.pinfold_with(&["--net", mode, "--credential", &host], words));

    let contenders = [&mut confined("open", &["/bin/true"]), &mut fixture.bwrap(&fixture.repository)];
    compare("launch with a lent login, over bwrap", LAUNCH_PAIRS / 5, contenders, time_alone);
    let url = format!("https://{host}/forge");
    for (name, mode, kind) in
        [("", "open", "-q"), (", with an allowlist", "allowlist", "-q"), (", bare", "open", "--bare")]
    {
        let clone = ["git", "clone", kind, &url, "clone"];
        let contenders = [&mut confined(mode, &clone), &mut trusting(fixture.command(&clone))];
        let name = format!("clone of 200 MB, over direct{name}");
        compare(&name, CLONE_PAIRS, contenders, from_scratch(&fixture.project, "clone"));
    }
    let mut run = shell(confined("open", &["sh"]));
    time_in_shell(&mut run, &format!("git clone -q {url} clone && rm -rf clone"));
    println!("peak memory during that clone: {:.1} MB", memory::bytes_of(&run, "VmHWM:") / 1e6);
    assert!(run.wait().unwrap().success());
    fs::remove_file(fixture.home.join(".netrc")).unwrap();
}

/// Returns its host and port.
fn start_forge(fixture: &Fixture) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let host = format!("localhost:{}", listener.local_addr().unwrap().port());
    let identity = pinfold_proxy::certify(&[Destination::as_typed(&host).unwrap()]).unwrap();
    fs::write(fixture.home.join("authority.der"), identity.authority).unwrap();
    let convert = ["openssl", "x509", "-inform", "der", "-in", "authority.der", "-out", "authority.pem"];
    time(fixture.command(&convert).current_dir(&fixture.home));

    let builder = ServerConfig::builder_with_provider(pinfold_proxy::cryptography());
    let (chain, key) = (vec![identity.certificate.into()], PrivatePkcs8KeyDer::from(identity.key.0));
    let builder = builder.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let (config, repository) =
        (Arc::new(builder.with_single_cert(chain, key.into()).unwrap()), fixture.home.join("forge"));
    std::thread::spawn(move || {
        for client in listener.incoming().map(Result::unwrap) {
            client.set_nodelay(true).unwrap();
            let mut client = StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), client);
            // git fails, and so does the benchmark, if it has not got its whole reply.
            let _ = answer(&mut client, &repository);
        }
    });
    host
}

/// One request of git's protocol, in version 2.
fn answer(client: &mut StreamOwned<ServerConnection, TcpStream>, repository: &Path) -> io::Result<()> {
    let mut reader = BufReader::new(&mut *client);
    let head: Vec<_> =
        reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body)?;
    if !head.iter().any(|line| line == LOGIN) {
        write!(
            client,
            "HTTP/1.1 401 No\r\nWWW-Authenticate: Basic realm=\"a\"\r\nConnection: close\r\n\r\n"
        )?;
    } else {
        let kind = if length.is_some() { "result" } else { "advertisement" };
        let kind = format!("Content-Type: application/x-git-upload-pack-{kind}");
        write!(client, "HTTP/1.1 200 OK\r\n{kind}\r\nConnection: close\r\n\r\n")?;
        let mut git = Command::new("/usr/bin/git");
        git.args(["upload-pack", "--stateless-rpc"]).args(length.is_none().then_some("--advertise-refs"));
        git.arg(repository).env_clear().env("GIT_PROTOCOL", "version=2");
        let mut git = git.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        git.stdin.take().unwrap().write_all(&body)?;
        io::copy(&mut BufReader::with_capacity(64 << 10, git.stdout.take().unwrap()), client)?;
        git.wait()?;
    }
    client.conn.send_close_notify();
    client.flush()
}
