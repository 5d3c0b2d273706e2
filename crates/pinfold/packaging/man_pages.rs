//! Writes a man page for each subcommand into the folder given. `scripts/package` runs it.

// The binary's own definition of the command line, of which only the description is used here.
#[expect(dead_code)]
#[path = "../src/cli.rs"]
mod cli;
#[expect(dead_code)]
#[path = "../src/run_flags.rs"]
mod run_flags;
#[path = "../src/commands/task/arguments.rs"]
pub(crate) mod task;
mod commands {
    pub(crate) use crate::task;
}

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use clap::CommandFactory;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};

const SEE_ALSO: &str = "\
.SH SEE ALSO
\\fBpinfold\\fR(1). The manual is in \\fIshare/doc/pinfold/docs\\fR, below where pinfold is installed.
Its \\fIreference.md\\fR has the exit statuses, the files and the JSON.
";

fn main() -> io::Result<()> {
    let folder = std::env::args_os().nth(1).ok_or_else(|| io::Error::other("give a folder"))?;
    let mut command = cli::Cli::command().disable_help_subcommand(true);
    command.build();
    write_pages(&command, Path::new(&folder))
}

fn write_pages(command: &clap::Command, folder: &Path) -> io::Result<()> {
    let source = concat!("pinfold ", env!("CARGO_PKG_VERSION"));
    // An empty date would shift the fields after it.
    let page = Man::new(command.clone()).date("\"\"").source(source).manual("User Commands");
    let mut file = File::create(folder.join(page.get_filename()))?;
    page.render_title(&mut file)?;
    page.render_name_section(&mut file)?;
    file.write_all(synopsis(command.clone()).as_bytes())?;
    page.render_options_section(&mut file)?;
    if command.has_subcommands() {
        page.render_subcommands_section(&mut file)?;
    }
    file.write_all(SEE_ALSO.as_bytes())?;
    command.get_subcommands().try_for_each(|subcommand| write_pages(subcommand, folder))
}

/// That of `--help`. clap_mangen's own leaves out the flags' values, and a `--` that is needed.
fn synopsis(mut command: clap::Command) -> String {
    let mut roff = Roff::new();
    roff.control("SH", ["SYNOPSIS"]);
    for line in command.render_usage().to_string().trim_start_matches("Usage:").lines() {
        roff.text([roman(line.trim())]).control("br", []);
    }
    roff.render()
}
