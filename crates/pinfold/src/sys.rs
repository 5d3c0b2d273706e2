//! The entry point.
//!
//! Rust's own would ignore SIGPIPE before pinfold could see how the caller had left it, and so the command
//! could not inherit that. It would also read `/proc/self/maps`, which takes a twentieth of a launch.

// SAFETY: with `no_main`, nothing else defines this symbol.
#[cfg_attr(not(test), unsafe(no_mangle))]
#[cfg_attr(test, expect(dead_code))]
extern "C" fn main() -> std::ffi::c_int {
    crate::start()
}
