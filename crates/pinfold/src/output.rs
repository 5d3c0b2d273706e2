//! Results go to standard output, and pinfold's own messages to standard error.

use std::fmt::Display;
use std::io::{self, Write};

use pinfold_policy::text::shown;
use pinfold_sandbox::{Finding, Settled};

use crate::error::Error;

pub const PREFIX: &str = "pinfold: ";
/// Of the findings that may be left out, more of a sort than this are only counted.
const MOST_FINDINGS: usize = 20;

pub fn say(message: impl Display) {
    // One write, so that lines of runs at the same time do not mix. If it fails there is nowhere to say so.
    drop(io::stderr().write_all(line(message).as_bytes()));
}

pub fn line(message: impl Display) -> String {
    format!("{PREFIX}{message}\n")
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

/// No number of other findings keeps a warning from being said.
pub fn report(settled: &Settled) {
    let (mut in_review, mut links) = (0, 0);
    for finding in &settled.findings {
        let count = match finding {
            // An install can make thousands, and they do no harm.
            Finding::PrivateLink { .. } => &mut links,
            _ if finding.is_in_review() => &mut in_review,
            _ => &mut 0,
        };
        *count += 1;
        if *count <= MOST_FINDINGS {
            say(finding);
        }
    }
    for (count, rest) in [(in_review, "more; see `pinfold review`"), (links, "more links into the sandbox")] {
        if count > MOST_FINDINGS {
            say(format_args!("and {} {rest}", count - MOST_FINDINGS));
        }
    }
    settled.errors.iter().for_each(say);
}
