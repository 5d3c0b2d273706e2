//! `cargo bench -p pinfold`: times pinfold and its baseline in turns, and prints ratios.
//!
//! `docs/benchmark.md` has the method. Adding `-- launch` runs one part; `PARTS` has the others.

mod backends;
mod fixture;
mod gate;
mod git;
mod lending;
mod memory;
mod network;
mod profiles;
mod repositories;
#[cfg(target_os = "linux")]
mod sys;
mod tasks;
mod timing;
mod trace;

use std::process::Command;

use fixture::Fixture;
use timing::{compare, time, time_alone};

const LAUNCH_PAIRS: usize = 1000;
const BUILD_PAIRS: usize = 8;
const IN_A_ROW: usize = 20;
const PARTS: [&str; 12] = [
    "launch", "profiles", "backends", "network", "lending", "gate", "git", "tasks", "memory", "build",
    "broker", "trace",
];
const BUILD: [&str; 7] = ["cargo", "build", "--quiet", "--offline", "--locked", "-p", "pinfold-policy"];

fn main() {
    if let [_, errand, way, server] = &*Vec::from_iter(std::env::args())
        && errand == network::CLIENT
    {
        return network::act_as_client(way, server);
    }
    let parts: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with("--")).collect();
    assert!(parts.iter().all(|part| PARTS.contains(&part.as_str())), "the parts are {PARTS:?}");
    let wanted = |part: &str| parts.is_empty() || parts.iter().any(|chosen| chosen == part);
    let fixture = Fixture::new(wanted("build") || wanted("broker") || wanted("trace"));

    println!("{:50} {:>12} {:>12} {:>7}  quartiles", "", "pinfold", "baseline", "ratio");
    if wanted("launch") {
        let [mut plain, mut in_repository] = [&fixture.project, &fixture.repository].map(|folder| {
            let mut command = fixture.pinfold(&["/bin/true"]);
            command.current_dir(folder);
            command
        });
        let mut bwrap = fixture.bwrap(&fixture.repository);
        compare("launch, over bwrap", LAUNCH_PAIRS, [&mut plain, &mut bwrap], time_alone);
        compare(
            "launch in a repository, over bwrap",
            LAUNCH_PAIRS,
            [&mut in_repository, &mut bwrap],
            time_alone,
        );
        let in_a_row =
            |command: &mut Command| (0..IN_A_ROW).map(|_| time(command)).sum::<f64>() / IN_A_ROW as f64;
        compare(
            "launches back to back, over bwrap",
            LAUNCH_PAIRS / IN_A_ROW,
            [&mut plain, &mut bwrap],
            in_a_row,
        );
    }
    if wanted("profiles") {
        profiles::measure(&fixture);
    }
    if wanted("backends") {
        backends::launch(&fixture);
    }
    if wanted("network") {
        network::measure(&fixture);
    }
    if wanted("lending") {
        lending::measure(&fixture);
    }
    if wanted("gate") {
        gate::measure(&fixture);
    }
    if wanted("git") {
        git::measure(&fixture);
    }
    if wanted("tasks") {
        tasks::measure(&fixture);
    }
    if wanted("build") {
        let (mut confined, mut unconfined) = (fixture.pinfold(&BUILD), fixture.command(&BUILD));
        let from_scratch = timing::from_scratch(&fixture.sources, "target");
        compare("cargo build, over unconfined", BUILD_PAIRS, [&mut confined, &mut unconfined], from_scratch);
        gate::over_unchecked(&fixture, "cargo build, over no exec check", BUILD_PAIRS, &BUILD, from_scratch);
    }
    if wanted("broker") {
        backends::broker(&fixture);
    }
    if wanted("trace") {
        trace::measure(&fixture);
    }
    if wanted("memory") {
        for (place, folder) in [("", &fixture.project), (" in a repository", &fixture.repository)] {
            let megabytes = memory::resident_bytes(&fixture, folder) / 1e6;
            println!("resident memory of pinfold's processes{place}: {megabytes:.1} MB");
        }
    }
}
