//! `cargo bench -p pinfold`: times pinfold and its baseline in turns, and prints ratios.
//!
//! `docs/benchmark.md` has the method. Adding `-- launch` runs one part; `PARTS` has the others.

mod backends;
mod fixture;
mod gate;
mod git;
mod launch;
mod lending;
mod memory;
mod network;
mod peers;
mod profiles;
mod repositories;
mod rules;
#[cfg(target_os = "linux")]
mod sys;
mod tasks;
mod timing;
mod trace;
mod work;

use fixture::Fixture;

const LAUNCH_PAIRS: usize = 1000;
const BUILD_PAIRS: usize = 8;
const PARTS: [&str; 14] = [
    "launch", "profiles", "backends", "network", "lending", "gate", "git", "tasks", "memory", "build",
    "broker", "trace", "mix", "peers",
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
        launch::measure(&fixture);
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
    if wanted("mix") {
        work::measure_mix(&fixture);
    }
    if wanted("build") {
        work::measure_build(&fixture);
    }
    if wanted("broker") {
        backends::broker(&fixture);
    }
    if wanted("trace") {
        trace::measure(&fixture);
    }
    // It needs more installed than the others do.
    if parts.iter().any(|part| part == "peers") {
        peers::measure(&fixture);
    }
    if wanted("memory") {
        for (place, folder) in [("", &fixture.project), (" in a repository", &fixture.repository)] {
            let megabytes = memory::resident_bytes(&fixture, folder) / 1e6;
            println!("resident memory of pinfold's processes{place}: {megabytes:.1} MB");
        }
    }
}
