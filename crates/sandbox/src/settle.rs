//! Compares the watched paths with how they were before a run, and acts on what changed.

use std::fmt;
use std::fs;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use pinfold_policy::text::{quoted, shown};
use pinfold_policy::{Policy, RealPath, Response, Time, Watch};
use pinfold_store::{
    Error, Folder, Identity, Leftover, OpenRecord, ProjectState, Record, SetAside, Store, Watched,
};

/// Where tools put links, below folders whose own times do not show it.
const LINK_FOLDERS: [&str; 4] = ["", ".venv/bin", "venv/bin", "node_modules"];
/// The search for links ends here, so that its time does not grow with the project.
const MOST_ENTRIES_SEARCHED: usize = 2000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Finding {
    SetAside(SetAside),
    Replaced(RealPath),
    NewRepository(RealPath),
    Left(Leftover),
    PrivateLink { link: RealPath, target: RealPath },
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::SetAside(SetAside { path, moved_to }) => write!(
                f,
                "{path} appeared during the run and could make git run a program, so it is now {moved_to}; \
                 if it is yours: pinfold review --keep {}",
                quoted(path)
            ),
            Self::Replaced(path) => write!(
                f,
                "{path} was replaced from outside during the run; until it was covered again, the command could \
                 reach it"
            ),
            Self::NewRepository(path) => {
                write!(
                    f,
                    "{path} appeared during the run; read its hooks and config before you run git there"
                )
            }
            Self::Left(Leftover { path, stored_at, .. }) => write!(
                f,
                "{path} was written to the private home, at {}; to make it real: pinfold review --keep {}",
                shown(stored_at),
                quoted(path)
            ),
            Self::PrivateLink { link, target } => write!(
                f,
                "{link} links to {target}, which exists only inside the sandbox; to use it outside, make it \
                 again there"
            ),
        }
    }
}

#[derive(Debug, Default)]
pub struct Settled {
    pub findings: Vec<Finding>,
    /// After any of these the record stays, and the next pinfold command tries again.
    pub errors: Vec<Error>,
}

pub(crate) fn baseline(policy: &Policy, file: &OpenRecord) -> Result<Record, Error> {
    let observe = |watch: &Watch| {
        let before = if watch.response == Response::ReportReplaced { identity(&watch.path)? } else { None };
        Ok(Watched { watch: watch.clone(), before })
    };
    let watches = policy.watches.iter().map(observe).collect::<Result<_, Error>>()?;
    Ok(Record { project: policy.project.identity().clone(), started: file.stamp()?, watches })
}

/// Settles the runs whose pinfold was killed.
pub fn settle_abandoned(store: &Store) -> Result<Settled, Error> {
    let mut all = Settled::default();
    for file in store.abandoned_records()? {
        match file.and_then(|mut file| Ok((file.read()?, file))) {
            Ok((record, file)) => {
                let settled = settle(store, file, record.as_ref());
                all.findings.extend(settled.findings);
                all.errors.extend(settled.errors);
            }
            Err(error) => all.errors.push(error),
        }
    }
    Ok(all)
}

/// Doing it again changes nothing, so it is safe to be killed half way.
pub(crate) fn settle(store: &Store, file: OpenRecord, record: Option<&Record>) -> Settled {
    let mut settled = Settled::default();
    if let Some(record) = record {
        let project = store.project(&record.project);
        for watched in &record.watches {
            settled.errors.extend(respond(watched, record, &project, &mut settled.findings).err());
        }
    }
    if settled.errors.is_empty() {
        settled.errors.extend(file.remove().err());
    }
    settled
}

/// Looks even behind a folder whose rights the command took away.
fn identity(path: &RealPath) -> Result<Option<Identity>, Error> {
    let found = Identity::of(path).or_else(|error| match path.folder() {
        Some(above) if error.kind() == io::ErrorKind::PermissionDenied => {
            Folder::reach(&above).and_then(|_| Identity::of(path))
        }
        _ => Err(error),
    });
    found.map_err(Error::io("look at", path))
}

fn respond(
    watched: &Watched,
    record: &Record,
    project: &ProjectState,
    findings: &mut Vec<Finding>,
) -> Result<(), Error> {
    let path = &watched.watch.path;
    match &watched.watch.response {
        Response::SetAside if identity(path)?.is_some() => {
            if let Some(item) = set_aside(path).map_err(Error::io("set aside", path))? {
                findings.push(Finding::SetAside(item.clone()));
                project.note_set_aside(item)?;
            }
        }
        Response::SetAside => {}
        Response::ReportReplaced => {
            let is_replaced = identity(path)?.is_some_and(|now| Some(now) != watched.before);
            findings.extend(is_replaced.then(|| Finding::Replaced(path.clone())));
        }
        Response::ReportRepository => {
            findings.extend(identity(path)?.map(|_| Finding::NewRepository(path.clone())))
        }
        Response::ReportLeftovers => {
            let is_new = |item: &Leftover| item.changed >= record.started;
            findings.extend(project.leftovers(path, false)?.into_iter().filter(is_new).map(Finding::Left));
        }
        Response::ReportLinksInto(private) => findings.extend(private_links(path, private, record.started)),
    }
    Ok(())
}

fn set_aside(path: &RealPath) -> io::Result<Option<SetAside>> {
    let (Some(above), Some(name)) = (path.folder(), path.file_name()) else { return Ok(None) };
    let folder = Folder::reach(&above)?;
    if folder.stat(name)?.is_none() {
        return Ok(None);
    }
    Ok(Some(SetAside { path: path.clone(), moved_to: above.child(folder.set_aside(name)?) }))
}

/// Looks only in folders that changed during the run. This is advice, so what cannot be read is passed over.
fn private_links(project: &RealPath, private: &[RealPath], since: Time) -> Vec<Finding> {
    let is_new = |path: &Path| {
        fs::symlink_metadata(path).is_ok_and(|found| (found.ctime(), found.ctime_nsec()) >= since)
    };
    let mut pending: std::collections::VecDeque<_> =
        LINK_FOLDERS.iter().map(|name| project.child(name)).collect();
    let mut budget = MOST_ENTRIES_SEARCHED;
    let mut findings = Vec::new();
    while let Some(folder) = pending.pop_front().filter(|_| budget > 0) {
        let Some(Ok(listing)) = is_new(&folder).then(|| fs::read_dir(&folder)) else { continue };
        for entry in listing.flatten().take(budget) {
            budget -= 1;
            let path = folder.child(entry.file_name());
            match entry.file_type() {
                Ok(kind) if kind.is_dir() && entry.file_name() != ".git" => pending.push_back(path),
                Ok(kind) if kind.is_symlink() && !path.exists() && is_new(&path) => {
                    let Ok(text) = fs::read_link(&path) else { continue };
                    let target = RealPath::assume(folder.join(text));
                    let is_private =
                        !target.within(project) && private.iter().any(|place| target.within(place));
                    let finding = Finding::PrivateLink { link: path, target };
                    if is_private && !findings.contains(&finding) {
                        findings.push(finding);
                    }
                }
                _ => {}
            }
        }
    }
    findings
}
