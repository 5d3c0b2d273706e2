//! `cargo bench -p pinfold --features fuse --bench soak`: thousands of runs at once, some of them killed, and then a
//! look at what they left. `docs/reliability.md` has the method.

mod checks;
mod kills;
mod site;
mod steps;
#[cfg(target_os = "linux")]
mod sys;
mod tally;
#[cfg(target_os = "linux")]
#[path = "../speed/sys.rs"]
mod user;
mod worker;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use clap::Parser;

use site::Site;
use tally::Tally;
use worker::Worker;

#[derive(Parser)]
#[command(name = "soak")]
pub struct Options {
    /// How many confined runs to start
    #[arg(long, default_value_t = 5000)]
    runs: usize,
    /// How many go at a time
    #[arg(long, default_value_t = 64, value_parser = clap::value_parser!(u16).range(1..))]
    jobs: u16,
    /// How many of a hundred commands are killed
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u8).range(..=100))]
    kills: u8,
    #[arg(long, default_value = "native", value_parser = ["native", "bubblewrap", "landlock"])]
    backend: String,
    /// Gives the steps and the kills of an earlier soak again
    #[arg(long, default_value_t = fastrand::u64(..), hide_default_value = true)]
    seed: u64,
    /// The pinfold to try
    #[arg(long, default_value = env!("CARGO_BIN_EXE_pinfold"))]
    binary: PathBuf,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> ExitCode {
    let options = Options::parse();
    if !cfg!(target_os = "linux") {
        eprintln!("the soak needs Linux, whose namespaces keep its kills from other processes");
        return ExitCode::FAILURE;
    }
    let Options { runs, jobs, kills, backend, seed, binary, .. } = &options;
    println!("--runs {runs} --jobs {jobs} --kills {kills} --backend {backend} --seed {seed}");
    // Unlike /tmp, this is on a disk, as a home is.
    let folder = tempfile::Builder::new().prefix("pinfold-soak-").tempdir_in("/var/tmp").unwrap().keep();
    std::fs::copy(binary, folder.join("pinfold")).expect("--binary names a file");
    #[cfg(target_os = "linux")]
    let passed = sys::apart(&folder, || soak(&options, &folder));
    #[cfg(not(target_os = "linux"))]
    let passed = soak(&options, &folder);
    if !passed {
        println!("FAILED with --seed {seed}; its files are in {}", folder.display());
        return ExitCode::FAILURE;
    }
    let above = pinfold_store::Folder::open(folder.parent().unwrap()).unwrap();
    above.remove(folder.file_name().unwrap()).unwrap();
    println!("passed");
    ExitCode::SUCCESS
}

fn soak(options: &Options, folder: &Path) -> bool {
    let (site, tally) = (&Site::new(folder, options), &Tally::default());
    let (mut seeds, start) = (fastrand::Rng::with_seed(options.seed), Instant::now());
    std::thread::scope(|scope| {
        for (number, checkout) in site.checkouts.iter().enumerate() {
            let runs = (options.runs + number) / site.checkouts.len();
            let worker = Worker { site, tally, checkout, random: seeds.fork(), kills: options.kills };
            scope.spawn(move || worker.work(number, runs));
        }
    });
    println!("took {:.0} s", start.elapsed().as_secs_f64());
    tally.print();
    checks::all_pass(site, tally) && checks::each_can_fail(site, tally)
}
