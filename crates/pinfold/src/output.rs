//! Results go to standard output, and pinfold's own messages to standard error.

use std::fmt::Display;
use std::io::{self, Write};

use pinfold_policy::text::shown;
use pinfold_sandbox::Settled;

use crate::error::Error;

/// More findings than this are counted, and not listed.
const MOST_FINDINGS: usize = 20;

pub fn say(message: impl Display) {
    // One write, so that lines of runs at the same time do not mix. If it fails there is nowhere to say so.
    drop(io::stderr().write_all(line(message).as_bytes()));
}

pub fn line(message: impl Display) -> String {
    format!("pinfold: {message}\n")
}

pub fn usage(error: &clap::Error) {
    let text = error.render().to_string();
    let lines: Vec<_> =
        text.trim_start_matches("error: ").lines().map(|line| shown(line).to_string()).collect();
    say(lines.join("\n"));
}

pub fn print(text: impl Display) -> Result<(), Error> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.to_string().as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Error::Output(error)),
        _ => Ok(()),
    }
}

pub fn print_json(value: &serde_json::Value) -> Result<(), Error> {
    print(format_args!("{value:#}\n"))
}

pub fn report(settled: &Settled) {
    settled.findings.iter().take(MOST_FINDINGS).for_each(say);
    if settled.findings.len() > MOST_FINDINGS {
        say(format_args!("and {} more; see `pinfold review`", settled.findings.len() - MOST_FINDINGS));
    }
    settled.errors.iter().for_each(say);
}
