//! Tells what the user wrote from what a confined command could have.

use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::text::quoted;
use crate::{Access, Error, Host, Kind, Policy, RealPath, Resolved, Resolver};

/// Seconds and nanoseconds, by the clock that stamps files.
pub type Time = (i64, i64);

/// What is remembered of a path that was ever a project or a writable grant.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct History {
    /// Whatever has changed in it since then may be a run's doing. No command can turn that stamp back.
    pub since: Time,
    /// The identity of the project that it was the root of.
    pub project: Option<RealPath>,
    /// The user has looked at it, at `since`.
    pub vouched: bool,
    /// A run could write it after that.
    #[serde(default)]
    pub written_since_vouched: bool,
}

/// A link, or a file that names a path, which a run could have written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Suspect {
    pub pointer: RealPath,
    /// What that run could write.
    pub tree: RealPath,
}

impl Suspect {
    pub(crate) fn trust_command(&self) -> String {
        format!("`pinfold review --trust {}`", quoted(&self.tree))
    }
}

impl fmt::Display for Suspect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, which a confined command could have planted or changed", self.pointer)
    }
}

impl Policy {
    /// The program at `path`, if pinfold may execute it outside: no run, past or coming, could have put it there.
    pub fn trusted_program(&self, path: &Path, host: &dyn Host) -> Option<RealPath> {
        let resolver = Resolver::new(host);
        let found = resolver.resolve(path).ok().filter(Resolved::is_program)?;
        let writable = self.grants.iter().filter(|grant| grant.access == Access::Write);
        let writable: Vec<_> = writable.map(|grant| grant.path.clone()).collect();
        resolver.is_users_own(&found, &writable).then_some(found.path)
    }
}

impl Resolver<'_> {
    fn is_users_own(&self, found: &Resolved, writable: &[RealPath]) -> bool {
        // A run can make no file that is another user's.
        let own_file = found.entry.is_some_and(|entry| entry.owned).then(|| found.path.clone());
        matches!(self.suspect_on_the_way(found, own_file.as_slice(), writable), Ok(None))
    }

    /// Whether no run so far could have chosen what `path` leads to.
    pub fn is_trusted_program(&self, path: &Path) -> bool {
        self.resolve(path).is_ok_and(|found| found.is_program() && self.is_users_own(&found, &[]))
    }

    /// Whether a program outside may have `folder` in its `PATH`: no run so far could have put anything there.
    pub fn is_trusted_folder(&self, folder: &Path) -> bool {
        let Some(Ok(found)) = folder.is_absolute().then(|| self.resolve(folder)) else { return false };
        let was_writable = found.path.lineage().any(|tree| !matches!(self.history(&tree), Ok(None)));
        let is_untouched =
            |(name, _): &(_, _)| matches!(self.suspect(&found.path.child(name), &[]), Ok(None));
        self.is_users_own(&Resolved { entry: None, ..found.clone() }, &[])
            && (!was_writable
                || self.host.list(&found.path).is_ok_and(|names| names.iter().all(is_untouched)))
    }

    /// `writable` is what the coming run may write. Nothing there is trusted until the user says so, however
    /// old: it may have come with a clone.
    pub(crate) fn suspect(
        &self,
        pointer: &RealPath,
        writable: &[RealPath],
    ) -> Result<Option<Suspect>, Error> {
        let Some(entry) = self.entry(pointer).map_err(Error::unreachable(pointer))? else { return Ok(None) };
        // A file can be granted on its own. A link or a folder is replaced through the folder above.
        for tree in pointer.lineage().skip(usize::from(entry.kind != Kind::File)) {
            let history = self.history(&tree)?;
            let is_unvouched =
                writable.contains(&tree) && !history.as_ref().is_some_and(|history| history.vouched);
            if is_unvouched || history.is_some_and(|history| entry.changed >= history.since) {
                return Ok(Some(Suspect { pointer: pointer.clone(), tree }));
            }
        }
        Ok(None)
    }

    /// Why a run could have chosen what lies at `found`, or anywhere below it.
    pub(crate) fn suspect_as_a_whole(
        &self,
        found: &Resolved,
        writable: &[RealPath],
    ) -> Result<Option<Suspect>, Error> {
        let is_folder = found.kind() == Some(Kind::Folder);
        for tree in found.path.lineage().filter(|_| is_folder || found.entry.is_none()) {
            // No stamp tells of a change deep in a folder, so it is trusted only until a run can write it again.
            let is_suspect =
                |history: History| !history.vouched || is_folder && history.written_since_vouched;
            if self.history(&tree)?.map_or(writable.contains(&tree), is_suspect) {
                return Ok(Some(Suspect { pointer: found.path.clone(), tree }));
            }
        }
        let file = (found.kind() == Some(Kind::File)).then(|| found.path.clone());
        self.suspect_on_the_way(found, file.as_slice(), writable)
    }

    /// The first suspect among the links on the way to `found`, and the files that named it.
    pub(crate) fn suspect_on_the_way(
        &self,
        found: &Resolved,
        named_by: &[RealPath],
        writable: &[RealPath],
    ) -> Result<Option<Suspect>, Error> {
        let mut pointers = found.links.iter().map(|link| &link.path).chain(named_by);
        pointers.find_map(|pointer| self.suspect(pointer, writable).transpose()).transpose()
    }

    /// The identity of the project that `folder` was the root of.
    pub(crate) fn former_project(&self, folder: &RealPath) -> Result<Option<RealPath>, Error> {
        Ok(self.history(folder)?.and_then(|history| history.project))
    }
}
