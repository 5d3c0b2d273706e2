//! What pinfold's own processes hold during a run.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Stdio};

use crate::fixture::Fixture;

fn status_field(pid: u32, name: &str) -> Option<String> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    status.lines().find_map(|line| Some(line.strip_prefix(name)?.split_whitespace().next()?.into()))
}

pub fn resident_bytes(fixture: &Fixture, folder: &Path) -> f64 {
    let mut command = fixture.pinfold(&["sh", "-c", "echo started; read line; true"]);
    let mut run = command.current_dir(folder).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    BufReader::new(run.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    let bytes = bytes_of(&run, "VmRSS:");
    assert!(run.wait().unwrap().success());
    bytes
}

/// For a run of `sh`. Pages that the processes share are counted for each.
pub fn bytes_of(run: &Child, field: &str) -> f64 {
    let is_ours = |pid: &u32| {
        let mut lineage = std::iter::successors(Some(*pid), |pid| status_field(*pid, "PPid:")?.parse().ok());
        lineage.any(|pid| pid == run.id()) && status_field(*pid, "Name:").is_some_and(|name| name != "sh")
    };
    let pids =
        fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    let kibibytes: Vec<f64> =
        pids.filter(is_ours).filter_map(|pid| status_field(pid, field)?.parse().ok()).collect();
    assert!(kibibytes.len() >= 2, "pinfold and its init");
    kibibytes.iter().sum::<f64>() * 1024.0
}
