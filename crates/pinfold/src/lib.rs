//! Confines a command, and asks pinfold's gate, from a Rust program.
//!
//! Both start the `pinfold` binary, which must be installed. Nothing here changes the calling process, so it is safe
//! in a program with threads. With `default-features = false` the binary's dependencies are not built.
//!
//! ```no_run
//! use pinfold::{Command, Gate, Network, Verdict};
//!
//! let line = "cargo test";
//! if Gate::new().check_line(line)?.verdict == Verdict::Safe {
//!     let status = Command::new("sh").args(["-c", line]).net(Network::Off).status()?;
//!     println!("{status}");
//! }
//! # Ok::<(), std::io::Error>(())
//! ```
//!
//! # Which binary is started
//!
//! It runs unconfined, so no confined command may be able to write it. Name it with [`Command::binary`] and
//! [`Gate::binary`] if you know where it is.
//!
//! Otherwise it is the first `pinfold` on this process's `PATH`, passing over each entry that is relative or empty, or
//! that lies in or leads through a likely project: the working directory of this process or of the command, a git
//! checkout around either, and [`Command::project`]. Neither `/` nor a folder that holds `$HOME` can be one. An entry
//! in another project, or in a folder that some run was allowed to write, is not noticed.
#![deny(missing_docs)]
#![forbid(unsafe_code)]

// The other files in `src` are the binary's.
mod library {
    pub mod binary;
    pub mod command;
    pub mod decision;
    pub mod gate;
}

pub use library::command::{Backend, Command, Network};
pub use library::decision::{Decision, Verdict};
pub use library::gate::Gate;
