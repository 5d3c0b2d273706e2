//! A pseudo-terminal of the test's own.

use std::fs::File;
use std::io;

use rustix::fs::{Mode, OFlags};
use rustix::io::{FdFlags, fcntl_setfd};
use rustix::pty::{self, OpenptFlags};

pub struct Terminal {
    pub master: File,
    pub slave: File,
    /// The slave's.
    pub path: String,
}

impl Terminal {
    pub fn open() -> io::Result<Self> {
        let master = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
        fcntl_setfd(&master, FdFlags::CLOEXEC)?;
        pty::grantpt(&master)?;
        pty::unlockpt(&master)?;
        let path = pty::ptsname(&master, [])?.into_string().unwrap();
        let slave = rustix::fs::open(&path, OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC, Mode::empty())?;
        Ok(Self { master: master.into(), slave: slave.into(), path })
    }
}
