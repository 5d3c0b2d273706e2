//! A child with no terminal.

use std::os::unix::process::CommandExt;
use std::process::Command;

/// It then cannot open `/dev/tty` to prompt, and leads a process group of its own.
pub fn start_in_own_session(command: &mut Command) -> &mut Command {
    // SAFETY: the closure makes one system call, which is safe between fork and exec.
    unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) }
}
