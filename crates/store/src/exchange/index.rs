//! The database in which an agent lists its conversations, and by which it finds the newest.

use std::io;
use std::time::Duration;

use pinfold_policy::exchange::SharedHistory;
use rusqlite::{Connection, OpenFlags};

use super::Meeting;
use super::spot::Spot;
use crate::Error;

const MOST_WAIT: Duration = Duration::from_secs(5);

fn matches<'a>(folder: &Spot<'a>, pattern: &str) -> io::Result<Vec<Spot<'a>>> {
    Ok(folder.names_like(&[pattern])?.iter().map(|name| folder.child(name)).collect())
}

impl Meeting<'_> {
    /// Has the agent, at its next start outside, list the conversations from `first` on. SQLite is only ever given the
    /// real database: a private one is a run's to forge.
    pub(super) fn update_real_index(&self, history: &SharedHistory, first: &str) -> Result<(), Error> {
        let Some(index) = history.index.as_ref().filter(|_| self.may_change(&history.base.real)) else {
            return Ok(());
        };
        let folder = history.folder.names.below(&history.base.names).unwrap_or(&history.folder.names);
        let base = Spot::Real(history.base.real.clone());
        let mut databases = matches(&base, index.file.names()[0]).map_err(self.failed("list", &base))?;
        // Those of the agent's older versions stay behind, and may have other tables.
        databases.sort_by_key(|database| (database.path().as_os_str().len(), database.path().to_owned()));
        let Some(database) = databases.last() else { return Ok(()) };
        let update = || {
            let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NOFOLLOW;
            let connection = Connection::open_with_flags(database.path(), flags)?;
            connection.busy_timeout(MOST_WAIT)?;
            connection.execute(&index.sql, [folder.join(first).to_string_lossy()])
        };
        update()
            .map(drop)
            .map_err(|error| self.failed("list the new conversations in", database)(io::Error::other(error)))
    }

    /// The agent makes it anew from the conversations that are there.
    pub(super) fn drop_private_index(&mut self, history: &SharedHistory) -> Result<(), Error> {
        let Some(index) = &history.index else { return Ok(()) };
        let base = self.private(&history.base);
        let with_journals = matches(&base, &format!("{}*", index.file.names()[0]));
        with_journals
            .and_then(|files| files.iter().try_for_each(Spot::remove))
            .map_err(self.failed("clear", &base))?;
        (self.ledger.is_index_stale, self.is_ledger_changed) = (false, true);
        Ok(())
    }
}
