//! How a service turns down a process's request.

use std::io;

use pinfold_policy::Refusal;
use rustix::io::Errno;

/// Why a service does not do what a process has asked.
#[derive(Debug)]
pub enum Fault {
    Os(Errno),
    Refused(Refusal),
}

impl From<Errno> for Fault {
    fn from(errno: Errno) -> Self {
        Self::Os(errno)
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::Os(Errno::from_io_error(&error).unwrap_or(Errno::IO))
    }
}

pub type Result<T> = std::result::Result<T, Fault>;
