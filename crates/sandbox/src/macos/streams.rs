//! What the standard streams lead to, since a profile can name them only by path.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use pinfold_policy::RealPath;
use rustix::termios::isatty;

use crate::seatbelt::Streams;
use crate::sys::inherited::streams;

pub(crate) fn observe() -> Streams {
    let mut found = Streams::default();
    for stream in streams() {
        // A pipe or a socket has no path, and needs no rule.
        let Ok(path) = rustix::fs::getpath(stream) else { continue };
        let list = if isatty(stream) { &mut found.terminals } else { &mut found.files };
        list.push(RealPath::assume(OsStr::from_bytes(path.as_bytes())));
        list.dedup();
    }
    found
}
