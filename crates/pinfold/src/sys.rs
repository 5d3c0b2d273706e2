//! The entry point.
//!
//! Rust's own would ignore SIGPIPE before pinfold could see how the caller had left it, and so the command
//! could not inherit that. It would also read `/proc/self/maps`, which slows each launch.

// SAFETY: with `no_main`, nothing else defines this symbol.
#[cfg_attr(not(test), unsafe(no_mangle))]
#[cfg_attr(test, expect(dead_code))]
extern "C" fn main() -> ! {
    let status = crate::start();
    // SAFETY: the call takes no pointer. Output is flushed as it is written, so exit(3) would have nothing to do.
    unsafe { libc::_exit(status) }
}
