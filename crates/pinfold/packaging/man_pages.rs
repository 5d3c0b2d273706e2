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
    page.render(&mut file)?;
    file.write_all(SEE_ALSO.as_bytes())?;
    command.get_subcommands().try_for_each(|subcommand| write_pages(subcommand, folder))
}
