//! `pinfold completions`

use clap::CommandFactory;

use crate::cli::{Cli, Completions};
use crate::error::Error;
use crate::output;

pub fn run(arguments: &Completions) -> Result<i32, Error> {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut Cli::command(), "pinfold", &mut script);
    output::print(String::from_utf8_lossy(&script)).map(|()| 0)
}
