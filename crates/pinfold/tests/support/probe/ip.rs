//! The probe's servers and clients for IP. It is started as `probe ip ...`.

use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream, UdpSocket};
use std::os::fd::OwnedFd;
use std::process::Command;
use std::sync::atomic::{AtomicU16, Ordering};
use std::time::Duration;

use rustix::net::{self, AddressFamily, Protocol, SendFlags, SocketType};

use super::{number, sys};

const RACES: usize = 300;

pub(super) fn act(words: &[&str]) -> io::Result<()> {
    match *words {
        ["serve", addresses, program, ref arguments @ ..] => {
            serve(addresses, Command::new(program).args(arguments))
        }
        ["ask", server] => print_answer(TcpStream::connect(server)?),
        ["ask-from", source, server] => {
            let socket = socket_for(parse(server), libc::SOCK_STREAM, 0)?;
            net::bind(&socket, &parse(source))?;
            net::connect(&socket, &parse(server))?;
            print_answer(socket.into())
        }
        // Through the proxy at this URL.
        ["tunnel", proxy, server] => {
            let mut stream = TcpStream::connect(proxy.trim_start_matches("http://"))?;
            write!(stream, "CONNECT {server} HTTP/1.1\r\n\r\n")?;
            let reply = io::read_to_string(stream)?;
            let (head, rest) = reply.split_once("\r\n\r\n").ok_or(io::ErrorKind::UnexpectedEof)?;
            print!("{rest}");
            head.starts_with("HTTP/1.1 200").then_some(()).ok_or(io::ErrorKind::PermissionDenied.into())
        }
        ["send", kind, protocol, server] => {
            let socket = socket_for(parse(server), number(kind), number(protocol))?;
            net::connect(&socket, &parse(server))?;
            Ok(net::send(&socket, b"datagram", SendFlags::empty()).map(drop)?)
        }
        ["fast-open", server] => {
            let flags = SendFlags::from_bits_retain(libc::MSG_FASTOPEN as u32);
            let socket = socket_for(parse(server), libc::SOCK_STREAM, 0)?;
            Ok(net::sendto(socket, b"x", flags, &parse(server)).map(drop)?)
        }
        ["race", port] => race(number(port) as u16),
        ["family", family] => {
            Ok(net::socket(AddressFamily::from_raw(number(family) as _), SocketType::RAW, None).map(drop)?)
        }
        // Sets an option of a TCP socket to four zero bytes.
        ["option", level, name] => {
            let socket = net::socket(AddressFamily::INET, SocketType::STREAM, None)?;
            sys::set_option_to_zero(&socket, number(level), number(name))
        }
        _ => panic!("the probe does not know {words:?}"),
    }
}

fn parse(address: &str) -> SocketAddr {
    address.parse().unwrap()
}

fn socket_for(address: SocketAddr, kind: i32, protocol: i32) -> io::Result<OwnedFd> {
    let family = if address.is_ipv4() { AddressFamily::INET } else { AddressFamily::INET6 };
    let protocol = std::num::NonZero::new(protocol as u32).map(Protocol::from_raw);
    Ok(net::socket(family, SocketType::from_raw(kind as u32), protocol)?)
}

fn print_answer(mut stream: TcpStream) -> io::Result<()> {
    let mut answer = String::new();
    stream.read_to_string(&mut answer)?;
    print!("{answer}");
    if answer.is_empty() { Err(io::ErrorKind::UnexpectedEof.into()) } else { Ok(()) }
}

/// Serves each `ADDRESS` or `udp:ADDRESS` while the command runs, and exits as it does. A connection is told
/// "from ADDRESS". Each that arrives, and each datagram, is a line "arrived ADDRESS" on standard error.
fn serve(addresses: &str, command: &mut Command) -> io::Result<()> {
    let (mut listeners, mut mailboxes) = (Vec::new(), Vec::new());
    for name in addresses.split_whitespace() {
        match name.strip_prefix("udp:") {
            Some(address) => mailboxes.push((name, UdpSocket::bind(address)?)),
            None => listeners.push((name, TcpListener::bind(name)?)),
        }
    }
    listeners.iter().try_for_each(|(_, listener)| listener.set_nonblocking(true))?;
    mailboxes.iter().try_for_each(|(_, mailbox)| mailbox.set_nonblocking(true))?;
    let mut child = command.spawn()?;
    loop {
        let status = child.try_wait()?;
        let note = |name| io::stderr().write_all(format!("arrived {name}\n").as_bytes());
        for (name, listener) in &listeners {
            while let Ok((mut client, _)) = listener.accept() {
                note(name)?;
                // Some clients have gone already.
                _ = client.write_all(format!("from {name}\n").as_bytes());
            }
        }
        for (name, mailbox) in &mailboxes {
            while mailbox.recv(&mut [0; 64]).is_ok() {
                note(name)?;
            }
        }
        match status {
            Some(status) => std::process::exit(status.code().unwrap()),
            None => std::thread::sleep(Duration::from_millis(1)),
        }
    }
}

/// Connects to this port of loopback while another thread keeps turning the address into one of another family.
fn race(port: u16) -> io::Result<()> {
    static ADDRESS: [AtomicU16; 8] = [const { AtomicU16::new(0) }; 8];
    for (place, bytes) in ADDRESS[1..].iter().zip([port.to_be_bytes(), [127, 0], [0, 1]]) {
        place.store(u16::from_ne_bytes(bytes), Ordering::Relaxed);
    }
    ADDRESS[0].store(libc::AF_INET as u16, Ordering::Relaxed);
    std::thread::spawn(|| {
        for family in [libc::AF_UNIX, libc::AF_INET].into_iter().cycle() {
            ADDRESS[0].store(family as u16, Ordering::Relaxed);
            std::thread::yield_now();
        }
    });
    for _ in 0..RACES {
        let socket = net::socket(AddressFamily::INET, SocketType::STREAM, None)?;
        if sys::connect(&socket, &ADDRESS).is_ok() {
            return Ok(());
        }
        std::thread::yield_now();
    }
    Err(io::ErrorKind::ConnectionRefused.into())
}
