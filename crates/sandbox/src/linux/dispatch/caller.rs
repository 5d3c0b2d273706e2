//! The thread that waits in a call, and what its arguments point to.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use rustix::fs::{self, AtFlags, Mode, OFlags, Stat, Timespec, Timestamps};
use rustix::io::Errno;
use rustix::net::SocketFlags;
use rustix::process::Pid;

use crate::linux::processes::{number_inside, status};
use crate::linux::seccomp::{At, Endpoint, Times};
use crate::sys::notify::{Listener, read_memory};

/// No machine has smaller pages, so a piece of this size is readable as a whole or not at all.
const PIECE: u64 = 4096;
/// What the kernel takes at most for a program's arguments.
const MOST_ARGUMENT_BYTES: usize = 6 << 20;

pub struct Caller<'a> {
    listener: &'a Listener,
    /// Its call's.
    pub id: u64,
    pub thread: u32,
    pub pointer_size: usize,
}

/// Reads on from an address. Strings mostly lie side by side, so it keeps the last piece.
struct Reader {
    thread: u32,
    start: Option<u64>,
    piece: [u8; PIECE as usize],
}

impl Reader {
    fn at(&mut self, address: u64) -> io::Result<&[u8]> {
        let start = address - address % PIECE;
        if self.start.take() != Some(start) {
            read_memory(self.thread, start, &mut self.piece)?;
        }
        self.start = Some(start);
        Ok(&self.piece[(address - start) as usize..])
    }

    fn string(&mut self, address: u64, most: usize, too_long: Errno) -> io::Result<Vec<u8>> {
        let mut string = Vec::new();
        while string.len() < most {
            let bytes = self.at(address.wrapping_add(string.len() as u64))?;
            let end = bytes.iter().position(|byte| *byte == 0);
            string.extend(&bytes[..end.unwrap_or(bytes.len())]);
            if end.is_some() {
                return Ok(string);
            }
        }
        Err(too_long.into())
    }
}

impl<'a> Caller<'a> {
    pub fn new(listener: &'a Listener, id: u64, thread: u32, pointer_size: usize) -> Self {
        Self { listener, id, thread, pointer_size }
    }

    /// Fails unless it still waits, so that what was learnt by its number is its own.
    pub fn confirm(&self) -> rustix::io::Result<()> {
        if self.listener.is_waiting(self.id) { Ok(()) } else { Err(Errno::SRCH) }
    }

    fn reader(&self) -> Reader {
        Reader { thread: self.thread, start: None, piece: [0; PIECE as usize] }
    }

    pub fn bytes(&self, address: u64, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        read_memory(self.thread, address, &mut bytes).map(|()| bytes)
    }

    pub fn writable_memory(&self) -> io::Result<File> {
        let memory = File::options().write(true).open(self.in_proc("mem"))?;
        Ok(self.confirm().map(|()| memory)?)
    }

    /// Returns its number for `file`. It goes on waiting.
    pub fn give(&self, file: BorrowedFd<'_>, flags: u32) -> io::Result<i32> {
        self.listener.add(self.id, file, flags)
    }

    pub fn socket_address(&self, Endpoint { address, length, .. }: Endpoint) -> io::Result<Vec<u8>> {
        let fits = length as usize <= size_of::<libc::sockaddr_storage>();
        if fits { self.bytes(address, length as usize) } else { Err(Errno::INVAL.into()) }
    }

    /// So many `long`s or pointers.
    fn words(&self, address: u64, count: usize) -> io::Result<Vec<i64>> {
        let bytes = self.bytes(address, count * self.pointer_size)?;
        let unused = 64 - 8 * self.pointer_size;
        let word = |bytes: &[u8]| {
            bytes.iter().rfold(0, |word, byte| word << 8 | i64::from(*byte)) << unused >> unused
        };
        Ok(bytes.chunks(self.pointer_size).map(word).collect())
    }

    /// The address and the length in each of so many `iovec`s.
    pub fn pieces(&self, address: u64, count: u64) -> io::Result<Vec<(u64, u64)>> {
        let count = Some(count).filter(|count| *count <= libc::UIO_MAXIOV as u64).ok_or(Errno::INVAL)?;
        let unsigned = |word: i64| word as u64 & (u64::MAX >> (64 - 8 * self.pointer_size));
        Ok(self
            .words(address, 2 * count as usize)?
            .chunks(2)
            .map(|pair| (unsigned(pair[0]), unsigned(pair[1])))
            .collect())
    }

    pub fn times(&self, address: u64, unit: Times) -> io::Result<Timestamps> {
        let (length, nanoseconds) = match unit {
            Times::Seconds => (1, 0),
            Times::Microseconds => (2, 1000),
            Times::Nanoseconds => (2, 1),
        };
        let words = (address != 0).then(|| self.words(address, 2 * length)).transpose()?;
        let time = |index: usize| match words.as_ref().map(|words| &words[index * length..][..length]) {
            None => Timespec { tv_sec: 0, tv_nsec: fs::UTIME_NOW },
            Some(time) => Timespec { tv_sec: time[0], tv_nsec: time[length - 1].saturating_mul(nanoseconds) },
        };
        Ok(Timestamps { last_access: time(0), last_modification: time(1) })
    }

    pub fn path(&self, address: u64) -> io::Result<PathBuf> {
        let bytes = self.reader().string(address, libc::PATH_MAX as usize, Errno::NAMETOOLONG)?;
        Ok(OsString::from_vec(bytes).into())
    }

    /// The path as the call gives it. It is empty only where the descriptor's own file is meant.
    pub fn given(&self, at: At, flags: AtFlags) -> io::Result<PathBuf> {
        if at.path == 0 && at.folder != libc::AT_FDCWD {
            return Ok(PathBuf::new());
        }
        let is_meant = |path: &PathBuf| !path.as_os_str().is_empty() || flags.contains(AtFlags::EMPTY_PATH);
        Ok(Some(self.path(at.path)?).filter(is_meant).ok_or(Errno::NOENT)?)
    }

    /// `given`, from the root.
    pub fn anchored(&self, at: At, given: PathBuf) -> io::Result<PathBuf> {
        if given.is_absolute() { Ok(given) } else { Ok(self.follow(&link_to(at.folder))?.join(given)) }
    }

    /// The very file that it has open.
    pub fn place_of(&self, fd: i32) -> rustix::io::Result<OwnedFd> {
        let opened = fs::open(self.in_proc(&link_to(fd)), OFlags::PATH | OFlags::CLOEXEC, Mode::empty());
        opened.map_err(|errno| if errno == Errno::NOENT { Errno::BADF } else { errno })
    }

    pub fn describe(&self, fd: i32) -> rustix::io::Result<Stat> {
        fs::stat(self.in_proc(&link_to(fd)))
    }

    /// `mode`, less its umask.
    pub fn masked(&self, mode: u32) -> io::Result<u32> {
        Ok(mode & !status(self.thread, "Umask:", 8)?.pop().ok_or(Errno::SRCH)?)
    }

    pub fn command_line(&self) -> Vec<OsString> {
        let line = std::fs::read(self.in_proc("cmdline")).unwrap_or_default();
        line.split(|byte| *byte == 0).map(|word| OsStr::from_bytes(word).into()).collect()
    }

    fn in_proc(&self, name: &str) -> String {
        format!("/proc/{}/{name}", self.thread)
    }

    /// A list of strings that ends with a null pointer.
    pub fn strings(&self, address: u64) -> io::Result<Vec<String>> {
        let (mut pointers, mut texts) = (self.reader(), self.reader());
        let (mut strings, mut room, mut address) = (Vec::new(), MOST_ARGUMENT_BYTES, address);
        while address != 0 {
            let mut pointer = [0; 8];
            for byte in &mut pointer[..self.pointer_size] {
                *byte = pointers.at(address)?[0];
                address = address.wrapping_add(1);
            }
            let string = match u64::from_le_bytes(pointer) {
                0 => break,
                pointer => texts.string(pointer, room, Errno::TOOBIG)?,
            };
            room = room.saturating_sub(string.len() + 1 + self.pointer_size);
            strings.push(String::from_utf8_lossy(&string).into_owned());
        }
        Ok(strings)
    }

    /// Where a link in its folder of `/proc` leads, as a path in the run.
    pub fn follow(&self, link: &str) -> io::Result<PathBuf> {
        std::fs::read_link(self.in_proc(link))
    }

    /// Its number in the PID namespace that has this init.
    pub fn number_inside(&self, init: Pid) -> Option<u32> {
        number_inside(self.thread, init)
    }
}

/// The name in a process's folder of `/proc` for what a path can start from.
pub fn link_to(fd: i32) -> String {
    if fd == libc::AT_FDCWD { "cwd".into() } else { format!("fd/{fd}") }
}

/// The descriptor that `path` is a usual spelling of.
pub fn descriptor_in(path: &Path) -> Option<i32> {
    let stream = ["/dev/stdin", "/dev/stdout", "/dev/stderr"].iter().position(|name| path == Path::new(name));
    let number = || ["/proc/self/fd", "/dev/fd"].iter().find_map(|folder| path.strip_prefix(folder).ok());
    stream.map(|stream| stream as i32).or_else(|| number()?.to_str()?.parse().ok())
}

/// Those that a call gives along with a socket's type.
pub fn socket_flags(kind: i32) -> SocketFlags {
    SocketFlags::from_bits_retain((kind & (libc::SOCK_NONBLOCK | libc::SOCK_CLOEXEC)) as u32)
}
