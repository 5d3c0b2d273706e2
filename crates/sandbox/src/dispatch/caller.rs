//! The thread that waits in a call, and what its arguments point to.

use std::io;
use std::path::PathBuf;

use rustix::io::Errno;
use rustix::process::Pid;

use crate::sys::notify::read_memory;

/// No machine has smaller pages, so a piece of this size is readable as a whole or not at all.
const PIECE: u64 = 4096;
/// What the kernel takes at most for a program's arguments.
const MOST_ARGUMENT_BYTES: usize = 6 << 20;

pub struct Caller {
    thread: u32,
    pointer_size: usize,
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

impl Caller {
    pub fn new(thread: u32, pointer_size: usize) -> Self {
        Self { thread, pointer_size }
    }

    fn reader(&self) -> Reader {
        Reader { thread: self.thread, start: None, piece: [0; PIECE as usize] }
    }

    /// A 64-bit process can make a 32-bit call, and the kernel then drops the upper half of each argument.
    fn pointer(&self, argument: u64) -> u64 {
        argument & (u64::MAX >> (64 - 8 * self.pointer_size))
    }

    pub fn path(&self, address: u64) -> io::Result<Vec<u8>> {
        self.reader().string(self.pointer(address), libc::PATH_MAX as usize, Errno::NAMETOOLONG)
    }

    /// A list of strings that ends with a null pointer.
    pub fn strings(&self, address: u64) -> io::Result<Vec<String>> {
        let (mut pointers, mut texts) = (self.reader(), self.reader());
        let (mut strings, mut room, mut address) = (Vec::new(), MOST_ARGUMENT_BYTES, self.pointer(address));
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
        std::fs::read_link(format!("/proc/{}/{link}", self.thread))
    }

    /// Its number in the PID namespace that has this init.
    pub fn number_inside(&self, init: Pid) -> Option<u32> {
        let numbers = |thread: u32| -> Option<Vec<u32>> {
            let status = std::fs::read(format!("/proc/{thread}/status")).ok()?;
            let status = String::from_utf8_lossy(&status);
            let numbers = status.lines().find_map(|line| line.strip_prefix("NSpid:"))?;
            numbers.split_whitespace().map(|number| number.parse().ok()).collect()
        };
        numbers(self.thread)?.get(numbers(init.as_raw_pid() as u32)?.len().checked_sub(1)?).copied()
    }
}
