//! Remembers each path that a run could write, so that no later run trusts what it left there.

use std::path::PathBuf;

use pinfold_policy::{History, RealPath, Response, Time};

use crate::{Error, Store, Watched, create_private_folder, file, versioned};

const FOLDER: &str = "writable";

impl Store {
    fn history_file(&self, path: &RealPath) -> PathBuf {
        self.state.join(FOLDER).join(path.key())
    }

    pub fn history(&self, path: &RealPath) -> Result<Option<History>, Error> {
        versioned::load(&self.history_file(path))
    }

    fn change_history(
        &self,
        path: &RealPath,
        change: impl Fn(Option<History>) -> History,
    ) -> Result<(), Error> {
        let before = self.history(path)?;
        if before.as_ref() == Some(&change(before.clone())) {
            return Ok(());
        }
        create_private_folder(&self.state.join(FOLDER))?;
        let _lock = file::lock_folder(&self.state.join(FOLDER))?;
        versioned::save(&self.history_file(path), &change(self.history(path)?))
    }

    /// `project` is the project's identity, if `path` is its root.
    pub fn note_writable(&self, path: &RealPath, project: Option<&RealPath>, now: Time) -> Result<(), Error> {
        self.change_history(path, |known| {
            let new = History { since: now, project: None, vouched: false, written_since_vouched: false };
            let known = known.unwrap_or(new);
            History {
                project: project.cloned().or(known.project),
                written_since_vouched: known.vouched,
                ..known
            }
        })
    }

    /// For a tree that has been deleted.
    pub fn forget_writable(&self, path: &RealPath) -> Result<(), Error> {
        let file = self.history_file(path);
        file::remove_staged(&file)
            .and_then(|()| file::remove_if_there(&file))
            .map_err(Error::io("remove", &file))
    }

    /// Takes what lies in `path` now for the user's own.
    pub fn vouch_for(&self, path: &RealPath) -> Result<(), Error> {
        let record = self.begin_record()?;
        let since = record.stamp()?;
        record.remove()?;
        let writes_it = |watched: &Watched| match &watched.watch.response {
            Response::Disarm(bounds) => bounds.writable.contains(path),
            _ => false,
        };
        let has_a_run = || -> Result<bool, Error> {
            Ok(self.written_records()?.iter().flat_map(|record| &record.watches).any(writes_it))
        };
        let written_since_vouched = has_a_run()?;
        self.change_history(path, |known| History {
            since,
            project: known.and_then(|known| known.project),
            vouched: true,
            written_since_vouched,
        })?;
        // One may have started meanwhile, and have seen the history as it was.
        if has_a_run()? { self.note_writable(path, None, since) } else { Ok(()) }
    }
}
