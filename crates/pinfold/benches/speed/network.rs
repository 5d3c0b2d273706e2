//! The proxy: its launch, one tunnel against `socat`, and many connections at once.
//!
//! The benchmark's own program is the server, on loopback, and also the client.

use std::io::{self, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::fixture::Fixture;
use crate::timing::{compare, time_alone, time_in_shell};
use crate::{LAUNCH_PAIRS, memory};

pub const CLIENT: &str = "--as-client";
const STREAM_PAIRS: usize = 20;
const STREAM_BYTES: usize = 1 << 30;
/// What the client and the server read and write at a time.
const PIECE: usize = 256 << 10;
const CONNECTIONS: usize = 1000;
const ECHOED_BYTES: usize = 64 << 10;

pub fn measure(fixture: &Fixture) {
    for backend in ["native", "landlock", "bubblewrap"] {
        let mut confined =
            fixture.pinfold_with(&["--backend", backend, "--allow-host", "a.test"], &["/bin/true"]);
        let contenders = [&mut confined, &mut fixture.bwrap(&fixture.repository)];
        compare(
            &format!("{backend} launch with an allowlist, over bwrap"),
            LAUNCH_PAIRS,
            contenders,
            time_alone,
        );
    }
    std::fs::copy("/proc/self/exe", fixture.project.join("speed")).unwrap();
    let server = start_server().to_string();
    let confined =
        |backend| shell(fixture.pinfold_with(&["--backend", backend, "--allow-host", &server], &["sh"]));

    for (name, buffer) in [("socat", "8192"), ("socat -b 256 KiB", &*PIECE.to_string())] {
        let relay = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let ends = [format!("TCP-LISTEN:{},bind=127.0.0.1,fork", relay.port()), format!("TCP:{server}")];
        let mut socat =
            fixture.command(&["socat", "-b", buffer]).args(ends).spawn().expect("socat is installed");
        std::thread::sleep(Duration::from_millis(200));
        let mut sides =
            [(confined("native"), server.clone()), (shell(fixture.command(&["sh"])), relay.to_string())];
        for way in ["download", "upload"] {
            let stream = |(shell, to): &mut (Child, String)| {
                time_in_shell(shell, &format!("./speed {CLIENT} {way} {to}"))
            };
            compare(&format!("{way} of 1 GiB, over {name}"), STREAM_PAIRS, sides.each_mut(), stream);
        }
        socat.kill().and_then(|()| socat.wait()).unwrap();
        sides.iter_mut().for_each(|(shell, _)| assert!(shell.wait().unwrap().success()));
    }
    for backend in ["native", "landlock"] {
        let mut run = confined(backend);
        let seconds = time_in_shell(&mut run, &format!("./speed {CLIENT} echo {server}"));
        let megabytes = memory::bytes_of(&run, "VmHWM:") / 1e6;
        println!(
            "{CONNECTIONS} connections on {backend}: none lost, {seconds:.2} s, at most {megabytes:.1} MB"
        );
        assert!(run.wait().unwrap().success());
    }
}

pub fn shell(mut command: Command) -> Child {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap()
}

fn allow_descriptors() {
    let limit = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit }).unwrap();
}

fn start_server() -> SocketAddr {
    allow_descriptors();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    rustix::net::listen(&listener, 2 * CONNECTIONS as i32).unwrap();
    let address = listener.local_addr().unwrap();
    let serve = |mut client: TcpStream| {
        let mut way = [0];
        client.read_exact(&mut way).unwrap();
        match &way {
            b"d" => pour(&client),
            b"u" => drain(&client),
            _ => _ = io::copy(&mut &client, &mut &client).unwrap(),
        }
    };
    std::thread::spawn(move || {
        listener.incoming().for_each(|client| drop(std::thread::spawn(move || serve(client.unwrap()))))
    });
    address
}

fn pour(mut stream: &TcpStream) {
    let piece = vec![7; PIECE];
    (0..STREAM_BYTES / PIECE).for_each(|_| stream.write_all(&piece).unwrap());
    stream.shutdown(Shutdown::Write).unwrap();
}

fn drain(mut stream: &TcpStream) {
    let mut piece = vec![0; PIECE];
    let lengths = std::iter::repeat_with(|| stream.read(&mut piece).unwrap());
    assert_eq!(lengths.take_while(|length| *length > 0).sum::<usize>(), STREAM_BYTES);
}

/// It goes through the proxy if there is one, and fails unless every byte arrives.
pub fn act_as_client(way: &str, server: &str) {
    allow_descriptors();
    let proxy = std::env::var("https_proxy").ok();
    let first_hop = proxy.as_ref().map_or(server, |url| url.trim_start_matches("http://"));
    let count = if way == "echo" { CONNECTIONS } else { 1 };
    let streams: Vec<_> = (0..count).map(|_| TcpStream::connect(first_hop).unwrap()).collect();
    for mut stream in streams.iter().filter(|_| proxy.is_some()) {
        stream.write_all(format!("CONNECT {server} HTTP/1.1\r\n\r\n").as_bytes()).unwrap();
    }
    for mut stream in &streams {
        let mut head = Vec::new();
        while proxy.is_some() && !head.ends_with(b"\r\n\r\n") {
            assert_eq!(stream.take(1).read_to_end(&mut head).unwrap(), 1);
        }
        stream.write_all(&way.as_bytes()[..1]).unwrap();
    }
    match way {
        "download" => drain(&streams[0]),
        "upload" => {
            pour(&streams[0]);
            assert_eq!((&streams[0]).read(&mut [0]).unwrap(), 0);
        }
        _ => echo_on_each(&streams),
    }
}

fn echo_on_each(streams: &[TcpStream]) {
    let text = |number: usize| number.to_le_bytes().repeat(ECHOED_BYTES / size_of::<usize>());
    for (number, mut stream) in streams.iter().enumerate() {
        stream.write_all(&text(number)).unwrap();
    }
    for (number, mut stream) in streams.iter().enumerate() {
        let mut echo = vec![0; ECHOED_BYTES];
        stream.read_exact(&mut echo).unwrap();
        assert!(echo == text(number));
    }
}
