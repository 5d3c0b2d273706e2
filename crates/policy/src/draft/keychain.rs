//! The macOS keychain, where some agents keep their login.

use super::Draft;
use crate::{Access, Error, Origin, System};

impl Draft<'_> {
    /// The keychain guards each item itself. A refreshed login replaces its file, so the folder is writable.
    pub(super) fn open_keychain(&mut self) -> Result<(), Error> {
        self.policy.has_keychain = true;
        if self.facts.system == System::MacOs
            && let Some(found) = self.find(&self.facts.home.join("Library/Keychains"), &[])?
            && !self.is_users_choice(&found.path)
            && !self.places.is_shared(&found.path)
        {
            self.set(found, Access::Write, Origin::Tool("the keychain"));
        }
        Ok(())
    }
}
