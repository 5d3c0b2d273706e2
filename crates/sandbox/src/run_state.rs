//! What every backend keeps on disk around a run: the private home, and the record from which the run is settled.

use std::io;
use std::path::PathBuf;

use pinfold_policy::exchange::{Exchange, SharedFile};
use pinfold_policy::{Access, Origin, Response, Watch};
use pinfold_store::{Error, News, Occasion, OpenRecord, ProjectLock, Record, create_private_folder};

use crate::Launch;
use crate::login_follower::LoginFollower;
use crate::settle::{Finding, Settled, baseline, settle};

pub(crate) struct RunState<'a> {
    launch: &'a Launch<'a>,
    lock: ProjectLock,
    /// Whoever ends the run's processes must keep it open until then.
    pub file: OpenRecord,
    record: Option<Record>,
    /// `None` until the private home is furnished.
    news: Option<Vec<News>>,
    follower: Option<LoginFollower>,
}

impl<'a> RunState<'a> {
    pub fn open(launch: &'a Launch<'a>) -> Result<Self, Error> {
        let lock = launch.plan.state.lock_for_run()?;
        let folders = launch.policy.folders_to_claim.iter().map(|folder| &**folder);
        for folder in folders.chain(launch.plan.private_folders.iter().map(PathBuf::as_path)) {
            if !folder.is_dir() {
                create_private_folder(folder)?;
            }
        }
        Ok(Self {
            launch,
            lock,
            file: launch.store.begin_record()?,
            record: None,
            news: None,
            follower: None,
        })
    }

    /// Makes all that the command's view is built on. Doing it again does nothing.
    pub fn furnish(&mut self) -> Result<(), Error> {
        if self.news.is_some() {
            return Ok(());
        }
        let plan = self.launch.plan;
        if let Some(redirect) = &plan.redirect {
            plan.state.save_copies(&self.lock, &redirect.policy.copies)?;
        }
        let news = self.news.insert(Vec::new());
        if let Some(exchange) = self.launch.policy.exchange().filter(|_| self.launch.command.is_some()) {
            *news = plan.state.exchange(exchange, Occasion::Launch { is_sole: self.lock.is_sole })?;
        }
        news.extend(plan.state.furnish(&mut self.lock, &plan.placeholders)?.into_iter().map(News::InTheWay));
        if let Some(redirect) = &plan.redirect {
            // A kill must not leave a folder that no record names.
            self.write_record()?;
            redirect.scratch.create(&redirect.policy.run_files)?;
        }
        Ok(())
    }

    /// Starts a thread, so the command's process must exist.
    pub fn follow_logins(&mut self) -> io::Result<()> {
        let Launch { policy, plan, command, .. } = self.launch;
        let has_logins =
            |exchange: &&Exchange| command.is_some() && exchange.files.iter().any(SharedFile::is_login);
        if let Some(exchange) = policy.exchange().filter(has_logins) {
            self.follower = Some(LoginFollower::start(plan.state.clone(), exchange.clone())?);
        }
        Ok(())
    }

    /// The command must not start before this returns. Doing it again does nothing.
    pub fn write_record(&mut self) -> Result<(), Error> {
        if self.record.is_some() {
            return Ok(());
        }
        let Launch { policy, plan, store, command, .. } = self.launch;
        let scratch = plan.redirect.as_ref().map(|redirect| &redirect.scratch);
        let removal =
            scratch.map(|scratch| Watch { path: scratch.folder.clone(), response: Response::Remove });
        let watches = policy.watches.iter().filter(|_| command.is_some()).chain(&removal);
        let record = self.record.insert(baseline(policy, watches, store, &self.file)?);
        // First, so that `review --trust` finds either the record or, in the history, a run that came after it.
        self.file.write(record)?;
        // No link or pointer can be planted through a filter that sees more than names.
        let has_filter = !policy.git_scopes.is_empty() && !policy.git_filter.judges_by_name();
        let is_filtered = |origin: &Origin| *origin == Origin::GitDir && has_filter;
        let grants = policy.grants.iter().filter(|_| command.is_some());
        for grant in grants.filter(|grant| grant.access == Access::Write && !is_filtered(&grant.origin)) {
            let identity = (grant.path == policy.project.root).then(|| policy.project.identity());
            store.note_writable(&grant.path, identity, record.started)?;
        }
        Ok(())
    }

    /// No process of the command's may be left.
    pub fn close(self) -> Settled {
        let news = self.news.into_iter().chain(self.follower.map(LoginFollower::finish)).flatten();
        let mut settled = settle(self.launch.store, self.file, self.record.as_ref());
        for finding in news.map(Finding::News) {
            if !settled.findings.contains(&finding) {
                settled.findings.push(finding);
            }
        }
        settled
    }
}
