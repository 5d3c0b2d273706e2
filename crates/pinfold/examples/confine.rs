//! Asks the gate about a shell line, and runs it confined with no network, as an agent's harness would.
//!
//! With pinfold installed: `cargo run --example confine -- 'ls -A ~'`

use std::io;
use std::process::ExitCode;

use pinfold::{Command, Gate, Network, Verdict};

fn main() -> io::Result<ExitCode> {
    let line = std::env::args().nth(1).ok_or_else(|| io::Error::other("give a shell line"))?;
    Ok(if judge_and_run(&line)? { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Whether the line ran and succeeded.
pub fn judge_and_run(line: &str) -> io::Result<bool> {
    let decision = Gate::new().check_line(line)?;
    let may_run = match decision.verdict {
        Verdict::Safe => true,
        Verdict::Confirm => {
            eprint!("{}. Run it? [y/N] ", decision.reason);
            io::stdin().lines().next().transpose()?.is_some_and(|answer| answer == "y")
        }
        _ => {
            eprintln!("denied: {}", decision.reason);
            false
        }
    };
    Ok(may_run && Command::new("bash").args(["-c", line]).net(Network::Off).status()?.success())
}
