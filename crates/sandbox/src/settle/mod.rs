//! Compares the watched paths with how they were before a run, and acts on what changed.

mod controls;
mod git;
mod links;

use std::fmt;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, UNIX_EPOCH};

use pinfold_policy::git::{Bounds, Mark, Survey, hook_sources};
use pinfold_policy::start_up::{self, Notice, Snapshot};
use pinfold_policy::text::{quoted, shown};
use pinfold_policy::{Policy, RealPath, Resolver, Response, Watch};
use pinfold_store::{
    Error, Folder, Identity, Leftover, News, Occasion, OpenRecord, ProjectState, Record, SetAside, Store,
    Watched,
};
use rustix::process::geteuid;

use self::git::{Settler, set_aside};
use self::links::private_links;
use crate::machine::Files;

/// No agent starts and holds a conversation in less.
const BRIEF: Duration = Duration::from_millis(100);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Finding {
    SetAside(SetAside),
    /// With what was wrong with it.
    Disarmed(SetAside, String),
    /// It steers git, had been removed, and is back.
    PutBack(RealPath),
    /// It could make git run a program, and is left as it is.
    Armed(RealPath, String),
    HookChanged(RealPath),
    StartUp(Notice),
    Replaced(RealPath),
    NewRepository(RealPath),
    Left(Leftover),
    News(News),
    PrivateLink {
        link: RealPath,
        target: RealPath,
    },
}

impl Finding {
    /// Whether `pinfold review` lists it later. The others are stored nowhere, and are said once.
    pub fn is_in_review(&self) -> bool {
        matches!(self, Self::SetAside(_) | Self::Disarmed(..) | Self::Left(_) | Self::News(News::Changed(_)))
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::SetAside(SetAside { path, moved_to, .. }) => write!(
                f,
                "{path} appeared during the run and could make git run a program, so it is now {moved_to}; \
                 if it is yours: pinfold review --keep {}",
                quoted(path)
            ),
            Self::Replaced(path) => write!(
                f,
                "{path} was replaced from outside during the run, and the command could reach the new one for a \
                 time, or on bubblewrap from then on"
            ),
            Self::Disarmed(SetAside { path, moved_to, stand_in }, why) => write!(
                f,
                "{path} was not safe after the run ({why}), so it is now {moved_to}{}; if it is yours: pinfold \
                 review --keep {}",
                if stand_in.is_some() { ", and a harmless copy has its place" } else { "" },
                quoted(path)
            ),
            Self::PutBack(path) => write!(
                f,
                "{path} steers git and was removed during the run, so it has been put back; if you meant that, \
                 remove it again"
            ),
            Self::Armed(path, why) => {
                write!(f, "{path} changed during the run ({why}); look at it before you run git")
            }
            Self::HookChanged(path) => write!(
                f,
                "{path} changed during the run, and git runs it, or what it says, outside the sandbox; read it \
                 before you run git"
            ),
            Self::StartUp(notice) => notice.fmt(f),
            Self::News(news) => news.fmt(f),
            Self::NewRepository(path) => {
                write!(
                    f,
                    "{path} appeared during the run; nothing that is left in it makes git run a program"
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
#[must_use]
pub struct Settled {
    pub findings: Vec<Finding>,
    /// After any of these the record stays, and the next pinfold command tries again.
    pub errors: Vec<Error>,
}

pub(crate) fn baseline<'a>(
    policy: &Policy,
    watches: impl Iterator<Item = &'a Watch>,
    store: &Store,
    file: &OpenRecord,
) -> Result<Record, Error> {
    let files = Files::new(store);
    let resolver = Resolver::new(&files);
    let has_controls = policy.watches.iter().any(|watch| matches!(watch.response, Response::Restore(_)));
    let others = if has_controls { store.written_records()? } else { Vec::new() };
    let observe = |watch: &Watch| {
        let mut watched = Watched {
            watch: watch.clone(),
            before: None,
            hazards: Vec::new(),
            hooks: Vec::new(),
            start_up: Snapshot::default(),
            original: None,
        };
        match &mut watched.watch.response {
            Response::ReportReplaced => watched.before = identity(&watch.path)?,
            Response::Disarm(bounds) => {
                let states = store.project(policy.project.identity()).of_agent(policy.agent.as_deref());
                for place in states.with_redirected().iter().flat_map(ProjectState::private_places) {
                    bounds.private.push(resolver.resolve(&place).map_err(Error::io("look at", &place))?.path);
                }
                watched.hazards = users_hazards(&watch.path, bounds, store, &resolver)?;
            }
            Response::ReportHooks(named) => {
                let hooks = hook_sources::list(&watch.path, named, &resolver).into_iter();
                (watched.hooks, watched.hazards) = hooks.map(|hook| (hook.path, hook.mark)).unzip();
            }
            Response::ReportStartUp(reach) => watched.start_up = Snapshot::take(reach, &resolver),
            Response::Restore(_) => watched.original = controls::original(&watch.path, &others),
            _ => {}
        }
        Ok(watched)
    };
    let watches = watches.map(observe).collect::<Result<_, Error>>()?;
    let (agent, is_redirected) = (policy.agent.clone(), !policy.backend.can_substitute());
    Ok(Record {
        project: policy.project.identity().clone(),
        agent,
        is_redirected,
        started: file.stamp()?,
        watches,
    })
}

/// What a run that is still going may have planted is not the user's, though it is there already.
fn users_hazards(
    project: &RealPath,
    bounds: &Bounds,
    store: &Store,
    resolver: &Resolver<'_>,
) -> Result<Vec<Mark>, Error> {
    let mut survey = Survey::of(bounds, resolver);
    let others = if survey.hazards.is_empty() { Vec::new() } else { store.written_records()? };
    // A survey that starts elsewhere may never have come here.
    for watched in
        others.iter().flat_map(|record| &record.watches).filter(|watched| watched.watch.path == *project)
    {
        if let Response::Disarm(other) = &watched.watch.response {
            survey.hazards.retain(|hazard| !bounds.is_new_to(other, &watched.hazards, hazard));
        }
    }
    Ok(survey.marks())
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
pub(crate) fn settle(store: &Store, mut file: OpenRecord, record: Option<&Record>) -> Settled {
    let mut settled = Settled::default();
    if let Some(record) = record {
        let project = &store.project(&record.project);
        let mut settler = Settler { host: &Files::new(store), project, findings: &mut settled.findings };
        match file.notes() {
            Ok((notes, last)) => settled.errors = settler.follow_notes(&notes, last),
            Err(error) => settled.errors.push(error),
        }
        for watched in &record.watches {
            settled.errors.extend(respond(watched, record, &mut settler).err());
        }
        // It could no longer be said that the new repository is harmless.
        if !settled.errors.is_empty()
            || settled.findings.iter().any(|finding| matches!(finding, Finding::Armed(..)))
        {
            settled.findings.retain(|finding| !matches!(finding, Finding::NewRepository(_)));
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

fn respond(watched: &Watched, record: &Record, settler: &mut Settler<'_>) -> Result<(), Error> {
    let (path, project, findings) = (&watched.watch.path, settler.project, &mut *settler.findings);
    match &watched.watch.response {
        Response::SetAside if identity(path)?.is_some() => {
            if let Some(item) = set_aside(path, None).map_err(Error::io("set aside", path))? {
                findings.push(Finding::SetAside(item.clone()));
                project.note_set_aside(item)?;
            }
        }
        Response::SetAside => {}
        Response::Disarm(bounds) => settler.disarm(bounds, &watched.hazards)?,
        Response::ReportHooks(named) => settler.report_hooks(watched, named),
        Response::ReportStartUp(reach) => {
            let reports = start_up::changes(&watched.start_up, reach, &Resolver::new(settler.host));
            findings.extend(start_up::notices(reports).map(Finding::StartUp));
        }
        Response::ReportReplaced => {
            let is_replaced = identity(path)?.is_some_and(|now| Some(now) != watched.before);
            findings.extend(is_replaced.then(|| Finding::Replaced(path.clone())));
        }
        Response::ReportRepository => {
            findings.extend(identity(path)?.map(|_| Finding::NewRepository(path.clone())))
        }
        Response::ReportLeftovers => {
            let is_new = |item: &Leftover| item.changed >= record.started;
            for state in project.of_agent(record.agent.as_deref()).with_redirected() {
                findings.extend(state.leftovers(path, false)?.into_iter().filter(is_new).map(Finding::Left));
            }
        }
        Response::Exchange(exchange) => {
            let [substituted, redirected] = project.of_agent(record.agent.as_deref()).with_redirected();
            let state = if record.is_redirected { redirected } else { substituted };
            let started = UNIX_EPOCH + Duration::new(record.started.0 as u64, record.started.1 as u32);
            let was_brief = started.elapsed().is_ok_and(|lasted| lasted < BRIEF);
            findings.extend(
                state.exchange(exchange, Occasion::End { was_brief })?.into_iter().map(Finding::News),
            );
        }
        Response::Restore(control) => {
            let Some(original) = &watched.original else { return Ok(()) };
            let known = findings.len();
            let restored = controls::restore(path, *control, original, findings);
            for finding in &findings[known..] {
                if let Finding::Disarmed(item, _) = finding {
                    project.note_set_aside(item.clone())?;
                }
            }
            restored.map_err(Error::io("put back", path))?;
        }
        Response::Remove => {
            let (Some(above), Some(name)) = (path.folder(), path.file_name()) else { return Ok(()) };
            // After a reboot, the name may be gone, or another user's.
            if path.symlink_metadata().is_ok_and(|found| found.uid() == geteuid().as_raw()) {
                Folder::open(&above)
                    .and_then(|above| above.remove(name))
                    .map_err(Error::io("remove", path))?;
            }
        }
        Response::ReportLinksInto(private) => findings.extend(private_links(path, private, record.started)),
    }
    Ok(())
}
