//! What the runs must not leave behind.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::{name_of, shown, tree};
use crate::site::{Site, mounts_of};
use crate::tally::Tally;

/// A short run does not wait for the kernel to take its init apart.
const REAPING_TIME: Duration = Duration::from_secs(5);

/// The folders in `/proc` of all but the soak and its process 1.
fn other_processes() -> Vec<PathBuf> {
    let is_other = |id: u32| id != 1 && id != std::process::id();
    let entries = fs::read_dir("/proc").unwrap().map(|entry| entry.unwrap().path());
    entries.filter(|path| name_of(path).parse().is_ok_and(is_other)).collect()
}

pub fn await_reaping() {
    let start = Instant::now();
    while !other_processes().is_empty() && start.elapsed() < REAPING_TIME {
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub fn processes(_: &Site, _: &Tally) -> Vec<String> {
    other_processes().iter().filter_map(|process| fs::read_to_string(process.join("stat")).ok()).collect()
}

/// A run's mounts lie in a namespace of its own, which only a process or a mount in the soak's can keep.
pub fn mounts(site: &Site, _: &Tally) -> Vec<String> {
    let processes = other_processes().into_iter().chain(["/proc/self".into()]);
    let all: BTreeSet<_> = processes.flat_map(|process| mounts_of(&process)).collect();
    all.difference(&site.mounts).cloned().collect()
}

/// An overlay that is still mounted anywhere holds one too.
pub fn held_locks(site: &Site, _: &Tally) -> Vec<String> {
    let is_held = |path: &PathBuf| File::open(path).is_ok_and(|file| file.try_lock().is_err());
    shown(tree(&site.home).into_iter().filter(is_held))
}

pub fn records(site: &Site, _: &Tally) -> Vec<String> {
    shown(tree(&site.state.join("runs")))
}

pub fn in_tmp(_: &Site, _: &Tally) -> Vec<String> {
    shown(tree(Path::new("/tmp")))
}

fn in_git_dirs(site: &Site) -> impl Iterator<Item = PathBuf> {
    site.repositories.iter().flat_map(|repository| tree(&repository.join(".git")))
}

pub fn git_locks(site: &Site, _: &Tally) -> Vec<String> {
    shown(in_git_dirs(site).filter(|path| name_of(path).ends_with(".lock") || name_of(path) == "locked"))
}

pub fn temporary_files(site: &Site, _: &Tally) -> Vec<String> {
    let is_stray_task_lock = |path: &Path| {
        path.starts_with(site.state.join("tasks"))
            && path.extension().is_some_and(|ending| ending == "lock")
            && !path.with_extension("json").exists()
    };
    let staged = |path: &PathBuf| name_of(path).contains(".pinfold-") || is_stray_task_lock(path);
    let gits = in_git_dirs(site).filter(|path| name_of(path).starts_with("tmp_"));
    shown(tree(&site.home).into_iter().filter(staged).chain(gits))
}

pub fn work_folders(site: &Site, _: &Tally) -> Vec<String> {
    let mut layers = BTreeSet::new();
    let folders = tree(&site.state).into_iter().filter(|path| name_of(path).starts_with("work-"));
    shown(folders.filter(|folder| !layers.insert(folder.parent().unwrap().to_owned())))
}
