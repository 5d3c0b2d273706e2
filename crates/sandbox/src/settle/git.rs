//! Makes harmless what a run left for git to run, and removes its locks.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::time::{Duration, SystemTime};

use pinfold_policy::git::{Bounds, Cure, Danger, Hazard, Mark, Survey, cure, hook_sources, orders_in};
use pinfold_policy::{Disk, Host, RealPath, Resolver};
use pinfold_store::{Error, Folder, Identity, Note, ProjectState, SetAside, Watched};
use rustix::fs::{AtFlags, unlinkat};

use super::Finding;

/// A cure can uncover more, as when a folder gets its rights back.
const MOST_ROUNDS: usize = 64;
/// With more changes in one folder, as after an install, the folder is named.
const MOST_HOOKS_NAMED: usize = 3;
/// How long after its note a lock can have been made.
const LOCKING_TIME: Duration = Duration::from_secs(1);

pub struct Settler<'a> {
    pub host: &'a dyn Host,
    pub project: &'a ProjectState,
    pub findings: &'a mut Vec<Finding>,
}

impl Settler<'_> {
    pub fn disarm(&mut self, bounds: &Bounds, baseline: &[Mark]) -> Result<(), Error> {
        let baseline: BTreeSet<_> = baseline.iter().collect();
        let bounds = bounds.after(&baseline);
        let host = self.host;
        self.cure_all(&baseline, || {
            let mut hazards = Survey::of(&bounds, &Resolver::new(host)).hazards;
            hazards.retain(|hazard| bounds.may_cure(&hazard.path));
            hazards
        })
    }

    /// Cures what `find` finds beyond the baseline, until nothing is left but what is only reported.
    fn cure_all(&mut self, baseline: &BTreeSet<&Mark>, find: impl Fn() -> Vec<Hazard>) -> Result<(), Error> {
        let mut reopened = BTreeSet::new();
        let (mut last, mut failure) = (None, None);
        for _ in 0..MOST_ROUNDS {
            let mut by_file: BTreeMap<RealPath, Vec<Hazard>> = BTreeMap::new();
            for hazard in find().into_iter().filter(|hazard| !baseline.contains(&hazard.mark)) {
                by_file.entry(hazard.path.clone()).or_default().push(hazard);
            }
            let (mut reports, mut has_changed, known) = (Vec::new(), false, self.findings.len());
            for (path, hazards) in by_file {
                let is_unreadable =
                    hazards.iter().any(|hazard| matches!(hazard.danger, Danger::Unreadable(_)));
                // A folder whose rights the command took away may hold only work.
                if is_unreadable && reopened.insert(path.clone()) {
                    drop(Folder::reach(&path));
                    has_changed = true;
                    continue;
                }
                match self.cure_file(&path, &hazards) {
                    Ok(true) => has_changed = true,
                    Ok(false) => reports.push(Finding::Armed(path.clone(), hazards[0].danger.to_string())),
                    Err(error) => failure = Some(error),
                }
                last = Some(path);
            }
            // A cure counts even if there was no room to note it.
            if !has_changed && self.findings.len() == known {
                self.findings.extend(reports);
                return failure.map_or(Ok(()), Err);
            }
        }
        let endless = io::Error::other("more keeps appearing; see `pinfold audit` before you run git");
        Err(Error::io("make harmless", &last.unwrap_or_else(RealPath::root))(endless))
    }

    /// Returns whether there is a cure.
    fn cure_file(&mut self, path: &RealPath, hazards: &[Hazard]) -> Result<bool, Error> {
        let mut old = Vec::new();
        let read = || self.host.read(path).ok().inspect(|text| old.clone_from(text));
        let replacement = match cure(&hazards.iter().collect::<Vec<_>>(), read) {
            Cure::Report => return Ok(false),
            Cure::SetAside => None,
            Cure::Replace(new) => Some(new),
        };
        let swap = replacement.as_deref().map(|new| (old.as_slice(), new));
        if let Some(item) = set_aside(path, swap).map_err(Error::io("set aside", path))? {
            self.findings.push(Finding::Disarmed(item.clone(), hazards[0].danger.to_string()));
            self.project.note_set_aside(item)?;
        }
        Ok(true)
    }

    pub fn report_hooks(&mut self, watched: &Watched, named: &[RealPath]) {
        let now = hook_sources::list(&watched.watch.path, named, &Resolver::new(self.host));
        let is_same =
            |hook: &&Hazard| watched.hazards.contains(&hook.mark) && hook.danger == Danger::HookSource;
        let changed = now.iter().filter(|hook| !is_same(hook)).map(|hook| &hook.path);
        let removed = watched.hooks.iter().filter(|path| !now.iter().any(|hook| hook.path == **path));
        let mut paths: Vec<_> = changed.chain(removed).collect();
        paths.sort_by_key(|path| path.parent());
        let named =
            paths.chunk_by(|a, b| a.parent() == b.parent()).flat_map(|paths| match paths[0].folder() {
                Some(folder) if paths.len() > MOST_HOOKS_NAMED && folder != watched.watch.path => {
                    vec![folder]
                }
                _ => paths.iter().copied().cloned().collect(),
            });
        for finding in named.map(Finding::HookChanged) {
            if !self.findings.contains(&finding) {
                self.findings.push(finding);
            }
        }
    }

    /// `last_note` is when the last of `notes` was made.
    pub fn follow_notes(&mut self, notes: &[Note], last_note: SystemTime) -> Vec<Error> {
        let mut errors = Vec::new();
        let mut locks = BTreeMap::new();
        for note in notes {
            match note {
                Note::Locking(path) => drop(locks.entry(path).or_insert(None)),
                Note::Locked(path, identity) => drop(locks.insert(path, Some(*identity))),
                Note::Unlocked(path) => drop(locks.remove(path)),
                Note::Sequencer(git_dir, orders) => {
                    let disk: &dyn Disk = self.host;
                    errors.extend(self.cure_all(&orders.iter().collect(), || orders_in(git_dir, disk)).err());
                }
            }
        }
        for (path, identity) in locks {
            errors.extend(remove_lock(path, identity, last_note).map_err(Error::io("remove", path)).err());
        }
        errors
    }
}

/// With `swap`, the old bytes go aside and the new ones take their place if they can. `None` if nothing lies at `path`.
pub fn set_aside(path: &RealPath, swap: Option<(&[u8], &[u8])>) -> io::Result<Option<SetAside>> {
    let (Some(above), Some(name)) = (path.folder(), path.file_name()) else { return Ok(None) };
    let folder = match Folder::reach(&above) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        folder => folder?,
    };
    if folder.stat(name)?.is_none() {
        return Ok(None);
    }
    let (aside, stand_in) = match swap.map(|(old, new)| folder.swap_aside(name, old, new)) {
        Some(Ok(aside)) => (aside, Identity::of(path)?),
        // The command can fill the disk, and the file must not stay in force for that. A rename needs no room.
        Some(Err(_)) | None => (folder.set_aside(name)?, None),
    };
    Ok(Some(SetAside { path: path.clone(), moved_to: above.child(aside), stand_in }))
}

/// `identity` is missing if pinfold was killed as it took the lock. Another git's is then older, newer or not empty.
fn remove_lock(path: &RealPath, identity: Option<Identity>, last_note: SystemTime) -> io::Result<()> {
    let (Some(above), Some(name), Ok(found)) = (path.folder(), path.file_name(), path.symlink_metadata())
    else {
        return Ok(());
    };
    let is_ours = match identity {
        Some(identity) => identity == Identity::from(&found),
        None => {
            found.len() == 0
                && found.modified()?.duration_since(last_note).is_ok_and(|later| later < LOCKING_TIME)
        }
    };
    if is_ours { Ok(unlinkat(Folder::reach(&above)?, name, AtFlags::empty())?) } else { Ok(()) }
}
