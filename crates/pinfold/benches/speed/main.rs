//! `cargo bench --bench speed`: times pinfold and its baseline in turns, and prints ratios. `docs/benchmark.md` has the method.
//!
//! Adding `-- launch` runs one part; the others are `memory` and `build`.

mod fixture;

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use fixture::Fixture;

const LAUNCH_PAIRS: usize = 1000;
const BUILD_PAIRS: usize = 8;
const IN_A_ROW: usize = 20;
/// Lets the kernel finish taking one contender's namespaces apart before the other is timed.
const PAUSE: Duration = Duration::from_millis(3);

fn main() {
    let parts: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with("--")).collect();
    let known = ["launch", "memory", "build"];
    assert!(parts.iter().all(|part| known.contains(&part.as_str())), "the parts are {known:?}");
    let wanted = |part: &str| parts.is_empty() || parts.iter().any(|chosen| chosen == part);
    let fixture = Fixture::new(wanted("build"));

    println!("{:44} {:>12} {:>12} {:>7}  quartiles", "", "pinfold", "baseline", "ratio");
    if wanted("launch") {
        let [mut plain, mut in_repository] = [&fixture.project, &fixture.repository].map(|folder| {
            let mut command = fixture.pinfold(&["/bin/true"]);
            command.current_dir(folder);
            command
        });
        let mut bwrap = fixture.bwrap();
        let alone = |command: &mut Command| {
            std::thread::sleep(PAUSE);
            time(command)
        };
        compare("launch, over bwrap", LAUNCH_PAIRS, [&mut plain, &mut bwrap], alone);
        compare("launch in a repository, over bwrap", LAUNCH_PAIRS, [&mut in_repository, &mut bwrap], alone);
        let in_a_row =
            |command: &mut Command| (0..IN_A_ROW).map(|_| time(command)).sum::<f64>() / IN_A_ROW as f64;
        compare(
            "launches back to back, over bwrap",
            LAUNCH_PAIRS / IN_A_ROW,
            [&mut plain, &mut bwrap],
            in_a_row,
        );
    }
    if wanted("build") {
        let build = ["cargo", "build", "--quiet", "--offline", "--locked", "-p", "pinfold-policy"];
        let (mut confined, mut unconfined) = (fixture.pinfold(&build), fixture.command(&build));
        let from_scratch = |command: &mut Command| {
            let seconds = time(command.current_dir(&fixture.sources));
            std::fs::remove_dir_all(fixture.sources.join("target")).unwrap();
            seconds
        };
        compare("cargo build, over unconfined", BUILD_PAIRS, [&mut confined, &mut unconfined], from_scratch);
    }
    if wanted("memory") {
        println!("resident memory of pinfold and its init: {:.1} MB", resident_bytes(&fixture) / 1e6);
    }
}

fn time(command: &mut Command) -> f64 {
    let start = Instant::now();
    let status =
        command.status().unwrap_or_else(|error| panic!("cannot start {:?}: {error}", command.get_program()));
    assert!(status.success(), "{command:?} ended with {status}");
    start.elapsed().as_secs_f64()
}

/// Prints the median of each side, and the median and quartiles of the pairs' ratios.
fn compare(
    name: &str,
    pairs: usize,
    mut contenders: [&mut Command; 2],
    measure: impl Fn(&mut Command) -> f64,
) {
    // The first pair fills the caches, and is left out. Who goes first changes with each pair.
    let mut run_pair = |number: usize| {
        let mut seconds = [0.0; 2];
        for side in [number % 2, 1 - number % 2] {
            seconds[side] = measure(contenders[side]);
        }
        seconds
    };
    run_pair(0);
    let samples: Vec<_> = (0..pairs).map(run_pair).collect();
    let quartiles = |pick: fn(&[f64; 2]) -> f64| {
        let mut values: Vec<_> = samples.iter().map(pick).collect();
        values.sort_by(f64::total_cmp);
        [1, 2, 3].map(|quarter| (values[(pairs * quarter - 1) / 4] + values[pairs * quarter / 4]) / 2.0)
    };
    let [ours, theirs] =
        [quartiles(|pair| pair[0])[1], quartiles(|pair| pair[1])[1]].map(|seconds| seconds * 1e3);
    let [low, median, high] = quartiles(|pair| pair[0] / pair[1]);
    println!("{name:44} {ours:9.2} ms {theirs:9.2} ms {median:7.3}  {low:.3} to {high:.3}");
}

/// Pages that the two processes share are counted twice.
fn resident_bytes(fixture: &Fixture) -> f64 {
    let mut command = fixture.pinfold(&["sh", "-c", "echo started; cat"]);
    let mut run = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    BufReader::new(run.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    let field = |pid: &str, name: &str| {
        let status = std::fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
        status
            .lines()
            .find_map(|line| line.strip_prefix(name)?.split_whitespace().next()?.parse::<u32>().ok())
    };
    let pids = std::fs::read_dir("/proc")
        .unwrap()
        .map(|entry| entry.unwrap().file_name().to_string_lossy().into_owned());
    let ours: Vec<_> =
        pids.filter(|pid| [field(pid, "Pid:"), field(pid, "PPid:")].contains(&Some(run.id()))).collect();
    assert_eq!(ours.len(), 2, "pinfold and its init");
    let kibibytes: u32 = ours.iter().map(|pid| field(pid, "VmRSS:").unwrap()).sum();
    assert!(run.wait().unwrap().success());
    f64::from(kibibytes) * 1024.0
}
