//! Times pinfold and its baseline in turns.

use std::io::{Read, Write};
use std::path::Path;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

/// Lets the kernel finish taking one contender's namespaces apart before the other is timed.
const PAUSE: Duration = Duration::from_millis(3);

pub fn time_alone(command: &mut Command) -> f64 {
    std::thread::sleep(PAUSE);
    time(command)
}

pub fn time(command: &mut Command) -> f64 {
    let start = Instant::now();
    let status =
        command.status().unwrap_or_else(|error| panic!("cannot start {:?}: {error}", command.get_program()));
    assert!(status.success(), "{command:?} ended with {status}");
    start.elapsed().as_secs_f64()
}

/// Times `line` in a shell that is already running, as an agent's is.
pub fn time_in_shell(shell: &mut Child, line: &str) -> f64 {
    std::thread::sleep(PAUSE);
    let (start, mut status) = (Instant::now(), [0; 2]);
    shell.stdin.as_ref().unwrap().write_all(format!("{line} >/dev/null; echo $?\n").as_bytes()).unwrap();
    shell.stdout.as_mut().unwrap().read_exact(&mut status).unwrap();
    assert_eq!(&status, b"0\n", "{line} failed");
    start.elapsed().as_secs_f64()
}

/// Prints the median of each side, and the median and quartiles of the pairs' ratios.
pub fn compare<T>(name: &str, pairs: usize, mut contenders: [&mut T; 2], measure: impl Fn(&mut T) -> f64) {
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
    println!("{name:50} {ours:9.2} ms {theirs:9.2} ms {median:7.3}  {low:.3} to {high:.3}");
}

/// Times a command in `folder`, and then removes what it has `made` there.
pub fn from_scratch<'a>(folder: &'a Path, made: &'a str) -> impl Fn(&mut Command) -> f64 + Copy + 'a {
    move |command| {
        let seconds = time(command.current_dir(folder));
        std::fs::remove_dir_all(folder.join(made)).unwrap();
        seconds
    }
}
