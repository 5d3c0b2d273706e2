//! Which sockets lie at an address, by their inodes, and whether they are the run's own.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::net::{IpAddr, SocketAddr};

use rustix::io::Errno;
use rustix::process::Pid;

use crate::linux::processes::descendants;

const UNIX_LISTENING: &str = "00010000";
const TCP_LISTENING: &str = "0A";

fn table(name: &str, init: Pid) -> String {
    format!("/proc/{}/net/{name}", init.as_raw_pid())
}

pub fn listening_on_abstract_name(name: &[u8], init: Pid) -> io::Result<Vec<u64>> {
    // The table could not show such a name unmistakably.
    if name.contains(&b'\n') {
        return Err(Errno::PERM.into());
    }
    let shown: Vec<_> = name.iter().map(|byte| if *byte == 0 { b'@' } else { *byte }).collect();
    let listener = |line: &[u8]| {
        let start = str::from_utf8(line.strip_suffix(&*shown)?.strip_suffix(b" ")?).ok()?;
        let [_, _, _, UNIX_LISTENING, _, _, inode] = Vec::from_iter(start.split_whitespace())[..] else {
            return None;
        };
        inode.parse().ok()
    };
    Ok(std::fs::read(table("unix", init))?.split(|byte| *byte == b'\n').filter_map(listener).collect())
}

/// The lines of each table of TCP sockets. A short read spares the kernel its walk through the rest.
fn tcp_tables(init: Pid) -> impl Iterator<Item = io::Result<impl Iterator<Item = io::Result<String>>>> {
    ["tcp", "tcp6"].into_iter().filter_map(move |name| match File::open(table(name, init)) {
        Err(error) if name == "tcp6" && error.kind() == io::ErrorKind::NotFound => None,
        table => Some(table.map(|table| BufReader::with_capacity(256, table).lines().skip(1))),
    })
}

/// At any address that a connection to loopback can arrive at.
pub fn listening_on_tcp_port(port: u16, init: Pid) -> io::Result<Vec<u64>> {
    let (mut inodes, ending) = (Vec::new(), format!(":{port:04X}"));
    for table in tcp_tables(init) {
        // Those that listen come first.
        for line in table? {
            let line = line?;
            let fields: Vec<_> = line.split_whitespace().collect();
            let [_, address, _, TCP_LISTENING, _, _, _, _, _, inode, ..] = fields[..] else { break };
            if address.strip_suffix(&ending).is_some_and(|address| !is_beyond_loopback(address)) {
                inodes.push(inode.parse().map_err(io::Error::other)?);
            }
        }
    }
    Ok(inodes)
}

/// The process of the run that has connected from `source`, on loopback.
pub fn owner_of_connection(source: SocketAddr, init: Pid) -> Option<Pid> {
    let ending = format!(":{:04X}", source.port());
    let from_there = |line: String| match Vec::from_iter(line.split_whitespace())[..] {
        [_, address, _, _, _, _, _, _, _, inode, ..] if inode != "0" && address.ends_with(&ending) => {
            inode.parse().ok()
        }
        _ => None,
    };
    let inode: u64 = tcp_tables(init).flatten().flatten().flatten().find_map(from_there)?;
    descendants(init)
        .ok()?
        .map(|process| process.id)
        .find(|process| open_in(*process).any(|open| open == inode))
}

/// The table shows an address as words of 32 bits, in this machine's order.
fn is_beyond_loopback(hex: &str) -> bool {
    let word = |start| u32::from_str_radix(hex.get(start..start + 8)?, 16).ok().map(u32::to_ne_bytes);
    let address = match [0, 8, 16, 24].map(word) {
        [Some(only), None, ..] => IpAddr::from(only),
        [Some(a), Some(b), Some(c), Some(d)] => {
            IpAddr::from(std::array::from_fn::<_, 16, _>(|at| [a, b, c, d][at / 4][at % 4])).to_canonical()
        }
        _ => return false,
    };
    !address.is_loopback() && !address.is_unspecified()
}

fn open_in(process: Pid) -> impl Iterator<Item = u64> {
    let open = std::fs::read_dir(format!("/proc/{}/fd", process.as_raw_pid())).into_iter().flatten();
    open.flatten().filter_map(|entry| {
        entry.path().read_link().ok()?.to_str()?.strip_prefix("socket:[")?.strip_suffix(']')?.parse().ok()
    })
}

pub fn are_open_in_run(mut sockets: Vec<u64>, init: Pid) -> io::Result<bool> {
    let mut processes = descendants(init)?;
    while !sockets.is_empty() {
        let Some(process) = processes.next() else { return Ok(false) };
        open_in(process.id).for_each(|open| sockets.retain(|inode| *inode != open));
    }
    Ok(true)
}
