//! Which sockets listen at an address, by their inodes, and whether they are the run's own.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::net::IpAddr;

use rustix::io::Errno;
use rustix::process::Pid;

use crate::linux::processes::descendants;

const UNIX_LISTENING: &str = "00010000";
const TCP_LISTENING: &str = "0A";

fn table(name: &str, init: Pid) -> String {
    format!("/proc/{}/net/{name}", init.as_raw_pid())
}

pub fn on_abstract_name(name: &[u8], init: Pid) -> io::Result<Vec<u64>> {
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

/// At any address that a connection to loopback can arrive at.
pub fn on_tcp_port(port: u16, init: Pid) -> io::Result<Vec<u64>> {
    let (mut inodes, ending) = (Vec::new(), format!(":{port:04X}"));
    for name in ["tcp", "tcp6"] {
        let table = match File::open(table(name, init)) {
            Err(error) if name == "tcp6" && error.kind() == io::ErrorKind::NotFound => continue,
            table => table?,
        };
        // Those that listen come first. A short read spares the kernel its walk through the rest.
        for line in BufReader::with_capacity(256, table).lines().skip(1) {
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

pub fn are_open_in_run(mut sockets: Vec<u64>, init: Pid) -> io::Result<bool> {
    let mut processes = descendants(init)?;
    while !sockets.is_empty() {
        let Some(process) = processes.next() else { return Ok(false) };
        let open = std::fs::read_dir(format!("/proc/{}/fd", process.id.as_raw_pid())).into_iter().flatten();
        for file in open.flatten().filter_map(|entry| entry.path().read_link().ok()) {
            sockets.retain(|inode| file.as_os_str() != &*format!("socket:[{inode}]"));
        }
    }
    Ok(true)
}
