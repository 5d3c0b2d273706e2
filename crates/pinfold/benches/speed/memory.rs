//! What pinfold's own processes hold during a run.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Stdio;

use crate::fixture::Fixture;

fn status_field(pid: u32, name: &str) -> Option<String> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    status.lines().find_map(|line| Some(line.strip_prefix(name)?.split_whitespace().next()?.into()))
}

/// Pages that the processes share are counted for each.
pub fn resident_bytes(fixture: &Fixture, folder: &Path) -> f64 {
    let mut command = fixture.pinfold(&["sh", "-c", "echo started; read line; true"]);
    let mut run = command.current_dir(folder).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    BufReader::new(run.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    let is_ours = |pid: &u32| {
        let mut lineage = std::iter::successors(Some(*pid), |pid| status_field(*pid, "PPid:")?.parse().ok());
        lineage.any(|pid| pid == run.id()) && status_field(*pid, "Name:").is_some_and(|name| name != "sh")
    };
    let pids =
        fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    let kibibytes: Vec<f64> =
        pids.filter(is_ours).filter_map(|pid| status_field(pid, "VmRSS:")?.parse().ok()).collect();
    assert!(kibibytes.len() >= 2, "pinfold and its init");
    assert!(run.wait().unwrap().success());
    kibibytes.iter().sum::<f64>() * 1024.0
}
