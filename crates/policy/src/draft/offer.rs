//! The one door through which a built-in entry opens anything.

use std::path::Path;

use super::Draft;
use crate::secrets::usual_secrets;
use crate::{Access, Cause, Error, Kind, Origin, RealPath, Refusal, Resolved, Seed};

impl Draft<'_> {
    /// Resolves a path that a table, a variable or the files `named_by` give. The result may not exist.
    ///
    /// `None` if it cannot be followed, or if a run could have chosen where it leads. It then stays hidden.
    pub(super) fn follow(&mut self, path: &Path, named_by: &[RealPath]) -> Result<Option<Resolved>, Error> {
        self.follow_unless_suspect(path, named_by, true)
    }

    /// Like [`Self::find`], for a path that a git dir gives. Nothing there comes with a clone, so only what has
    /// changed since the first run is suspect.
    pub(super) fn find_from_git_dir(
        &mut self,
        path: &Path,
        named_by: &[RealPath],
    ) -> Result<Option<Resolved>, Error> {
        Ok(self.follow_unless_suspect(path, named_by, false)?.filter(|found| found.entry.is_some()))
    }

    fn follow_unless_suspect(
        &mut self,
        path: &Path,
        named_by: &[RealPath],
        may_be_cloned: bool,
    ) -> Result<Option<Resolved>, Error> {
        let Some(Ok(found)) = path.is_absolute().then(|| self.resolver.resolve(path)) else {
            return Ok(None);
        };
        let writable = if may_be_cloned { self.writable.as_slice() } else { &[] };
        let suspect = self.resolver.suspect_on_the_way(&found, named_by, writable)?;
        // What leads only to where this run may write anyway opens nothing, and is suspect in its turn.
        let Some(pointer) = suspect.filter(|_| *self.access(&found.path) != Access::Write) else {
            return Ok(Some(found));
        };
        if self.access(&found.path).shows_real_files() {
            self.policy.links.extend(found.links);
        } else if found.entry.is_some() && !self.is_users_choice(&found.path) {
            self.policy.refusals.push(Refusal::unreadable(found.path, Cause::Planted(pointer)));
        }
        Ok(None)
    }

    /// Like [`Self::follow`], for something that must exist.
    pub(super) fn find(&mut self, path: &Path, named_by: &[RealPath]) -> Result<Option<Resolved>, Error> {
        Ok(self.follow(path, named_by)?.filter(|found| found.entry.is_some()))
    }

    /// Whether the user has already said what is to be done with `path`.
    pub(super) fn is_users_choice(&self, path: &RealPath) -> bool {
        let grant = self.policy.grants.governing(path);
        matches!(grant.origin, Origin::Project | Origin::Hidden(_))
            || matches!(grant.origin, Origin::Granted(_))
                && (!grant.path.is_root() || grant.access == Access::Write)
    }

    /// Whether `found` is such a place, lies in one, holds one, or is reached by a link in one.
    pub(super) fn is_well_known_secret(&self, found: &Resolved) -> bool {
        let secrets = self.secrets.get_or_init(|| {
            let usual: Vec<_> = usual_secrets().map(|place| self.places.home.child(place)).collect();
            let moved = self.places.moved_secrets.iter().map(|path| &**path);
            // What cannot be followed here cannot be by the command either.
            let real = usual.iter().map(|path| &**path).chain(moved.clone());
            let real = real.filter_map(|path| self.resolver.resolve(path).ok()).map(|found| found.path);
            // A tool that is pointed at home itself does not make all of it a secret.
            let others = real.chain(moved.map(RealPath::assume));
            let others: Vec<_> =
                others.filter(|path| !usual.contains(path) && !self.places.is_shared(path)).collect();
            [usual, others].concat()
        });
        secrets.iter().any(|secret| {
            found.path.within(secret)
                || secret.within(&found.path)
                || found.links.iter().any(|link| link.path.within(secret))
        })
    }

    /// Opens `found`, unless that would open too much or override the user.
    pub(super) fn offer(&mut self, found: Resolved, mut access: Access, origin: Origin) {
        let Some(entry) = found.entry.filter(|entry| matches!(entry.kind, Kind::File | Kind::Folder)) else {
            return;
        };
        if let Access::Private(seed @ (Seed::Cache | Seed::Toolchain)) = &access {
            // A private copy can be made only of what has the user's own owner and group, with its folders.
            let is_own = |path: RealPath| matches!(self.resolver.entry(&path), Ok(Some(entry)) if entry.owned && entry.own_group);
            let is_in_home = |path: &RealPath| path.within(&self.places.home) && *path != self.places.home;
            let mut copied = found.path.lineage().take_while(|path| *path == found.path || is_in_home(path));
            let is_copyable = copied.all(is_own) && self.places.is_replaceable(&found.path);
            access = match seed {
                _ if entry.kind == Kind::File => Access::Read,
                _ if is_copyable => access,
                Seed::Cache if self.places.is_replaceable(&found.path) => Access::Private(Seed::Kept),
                _ => Access::Read,
            };
        }
        let governing = self.policy.grants.governing(&found.path);
        let is_enough = match &governing.origin {
            origin if origin.carves_out() => return,
            Origin::Project => true,
            Origin::Granted(_) if governing.path == found.path => true,
            _ if access == Access::Read => governing.access.shows_real_files(),
            _ => governing.access == Access::Write || governing.access == access,
        };
        let may_be_secret = || origin != Origin::Program && self.is_well_known_secret(&found);
        if is_enough {
            self.policy.links.extend(found.links);
        } else if !self.places.is_shared(&found.path) && !may_be_secret() {
            self.set(found, access, origin);
        }
    }

    /// Shows `text` in place of the file `found`, unless the user has opened or hidden the real one.
    pub(super) fn offer_text(&mut self, found: Resolved, text: Vec<u8>, origin: Origin) {
        let has_a_place = found.entry.is_some() || !self.access(&found.path).shows_real_files();
        let is_secret = || found.entry.is_some() && self.is_well_known_secret(&found);
        let is_shown = has_a_place && !self.is_users_choice(&found.path) && !is_secret();
        self.policy.links.extend(found.links);
        if is_shown {
            self.policy.grants.set(found.path, Kind::File, Access::Private(Seed::Text(text)), origin);
        }
    }

    /// Opens a file of certificates or public keys, wherever it lies, unless it also holds a private key.
    pub(super) fn offer_public_keys(
        &mut self,
        path: &Path,
        named_by: &[RealPath],
        origin: Origin,
    ) -> Result<(), Error> {
        let Some(found) = self.find(path, named_by)? else { return Ok(()) };
        if self.access(&found.path).shows_real_files() || self.is_users_choice(&found.path) {
            self.policy.links.extend(found.links);
            return Ok(());
        }
        let is_public = |text: &str| {
            !text.contains("PRIVATE KEY")
                && ["CERTIFICATE-----", "ssh-", "ecdsa-"].iter().any(|mark| text.contains(mark))
        };
        if self.resolver.host.read(&found.path).is_ok_and(|bytes| is_public(&String::from_utf8_lossy(&bytes)))
        {
            self.set(found, Access::Read, origin);
        }
        Ok(())
    }

    /// The entries of a folder, or none if it cannot be listed: what is not listed is not opened.
    pub(super) fn entries(&self, folder: &RealPath) -> Vec<(RealPath, Kind)> {
        let listing = self.resolver.host.list(folder).into_iter().flatten();
        listing.map(|(name, kind)| (folder.child(name), kind)).collect()
    }
}
