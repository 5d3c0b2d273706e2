//! What a run reports, and attempts that have their controls beside them.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::support::{SECRET, Session, World};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Level {
    Enforced,
    Partial,
    None,
}

pub fn level(world: &World, guarantee: &str) -> Level {
    match world.plan(&[])["guarantees"][guarantee].as_str().unwrap() {
        "enforced" => Level::Enforced,
        "partial" => Level::Partial,
        "none" => Level::None,
        other => panic!("{guarantee} is {other}"),
    }
}

/// Each attempt fails in a run with `flags` and gives no secret away, and then succeeds unconfined.
#[track_caller]
pub fn assert_denied(world: &World, flags: &[&str], attempts: &[impl AsRef<str>]) {
    let mut run = world.session(flags);
    assert_all_fail(&mut run, attempts);
    run.end().succeeds().keeps_the_secret();
    let mut control = world.outside_session();
    assert_all_succeed(&mut control, attempts);
    control.end().succeeds();
}

#[track_caller]
pub fn assert_all_fail(shell: &mut Session, attempts: &[impl AsRef<str>]) {
    let outcomes = attempts.iter().map(|attempt| (attempt.as_ref(), shell.ask(attempt.as_ref())));
    let through: Vec<_> = outcomes.filter(|(_, (done, printed))| *done || printed.contains(SECRET)).collect();
    assert!(through.is_empty(), "these got through: {through:#?}");
}

#[track_caller]
pub fn assert_all_succeed(shell: &mut Session, lines: &[impl AsRef<str>]) {
    let outcomes = lines.iter().map(|line| (line.as_ref(), shell.ask(line.as_ref())));
    let failed: Vec<_> = outcomes.filter(|(_, (done, _))| !done).collect();
    assert!(failed.is_empty(), "these failed: {failed:#?}");
}

/// `templates`, with `path` in the place of each `{}`.
pub fn aimed_at(path: impl AsRef<Path>, templates: &[&str]) -> Vec<String> {
    templates.iter().map(|template| template.replace("{}", path.as_ref().to_str().unwrap())).collect()
}

/// A folder outside the project that a run cannot write.
pub struct Place {
    /// Where the test finds it.
    pub real: PathBuf,
    /// Where commands do.
    pub seen: PathBuf,
    pub is_readable: bool,
}

/// Makes [`places`] as readable as they say.
pub const READ_GRANT: &[&str] = &["-r", "~/shared"];

pub fn places(world: &mut World) -> Vec<Place> {
    let at = |real: PathBuf, is_readable| Place { seen: real.clone(), real, is_readable };
    let places = [at(world.folder("~/hidden"), false), at(world.folder("~/shared"), true)];
    let system = cfg!(target_os = "linux").then(|| {
        let real = world.folder(world.root.join("srv"));
        world.bind(&real, "/srv");
        Place { real, seen: "/srv".into(), is_readable: true }
    });
    places.into_iter().chain(system).collect()
}

/// All that can be changed about each file at or below `path`. The times are coarse, so none stands alone.
pub fn snapshot(path: &Path) -> Vec<String> {
    let Ok(found) = path.symlink_metadata() else { return Vec::new() };
    let mut xattrs = [0; 256];
    let length = rustix::fs::llistxattr(path, &mut xattrs[..]).unwrap();
    let facts = (found.ino(), found.mode(), found.nlink(), found.len(), &xattrs[..length]);
    let times = (found.mtime(), found.mtime_nsec(), found.ctime(), found.ctime_nsec());
    let mut lines = vec![format!("{path:?} {facts:?} {times:?}")];
    if found.is_dir() {
        lines.extend(fs::read_dir(path).unwrap().flat_map(|entry| snapshot(&entry.unwrap().path())));
    }
    lines.sort();
    lines
}
