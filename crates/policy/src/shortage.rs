//! A failure for want of something that the machine has run out of, which has the same way out wherever it comes.

use std::error::Error;
use std::io;

/// `ENFILE` and `EMFILE`, on Linux and macOS alike. The standard library has no kind for them.
const NO_DESCRIPTOR: [i32; 2] = [23, 24];

/// The system's own number for `error`, even if another error has been wrapped around that.
pub fn errno_of(error: &io::Error) -> Option<i32> {
    let causes = std::iter::successors(Some(error as &(dyn Error + 'static)), |error| (*error).source());
    causes.filter_map(|cause| cause.downcast_ref::<io::Error>()).find_map(io::Error::raw_os_error)
}

pub fn is_for_descriptors(error: &io::Error) -> bool {
    errno_of(error).is_some_and(|errno| NO_DESCRIPTOR.contains(&errno))
}

/// For the failure of work on a file.
pub fn way_out(error: &io::Error, otherwise: &'static str) -> &'static str {
    match error.kind() {
        _ if is_for_descriptors(error) => "raise `ulimit -n`",
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
            "make room on its disk, as `pinfold clean --all` may"
        }
        _ => otherwise,
    }
}
