//! Private versions that were saved while the real file was protected or hidden. No later run passes them on.
//!
//! Unlike the ledger, this cannot be worked out again. So each file has a note of its own, which is flushed to disk.

use std::path::Path;

use pinfold_policy::RealPath;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Meeting;
use super::spot::Spot;
use crate::{Error, versioned};

fn note_for(private: &Spot<'_>) -> String {
    format!("{}.withheld", RealPath::assume(private.path()).key())
}

impl Meeting<'_> {
    /// A note that is damaged could have named any version.
    pub(super) fn is_withheld<V>(&self, private: &Spot<'_>, version: &V) -> Result<bool, Error>
    where
        V: DeserializeOwned + PartialEq,
    {
        let note = self.own(&note_for(private));
        let Some(bytes) = note.read().map_err(self.failed("read", &note))? else { return Ok(false) };
        match versioned::decode::<Vec<V>>(&self.state.path.join(note.path()), &bytes) {
            Err(Error::NotUnderstood { .. }) => Ok(true),
            versions => Ok(versions?.contains(version)),
        }
    }

    /// These take the place of any that were withheld before.
    pub(super) fn withhold(&self, private: &Spot<'_>, versions: &[impl Serialize]) -> Result<(), Error> {
        let name = note_for(private);
        let bytes = versioned::encode(Path::new(&name), &versions)?;
        let is_noted = self.own(&name).read().is_ok_and(|old| old.as_ref() == Some(&bytes));
        if is_noted { Ok(()) } else { self.save_for_good(&name, &bytes) }
    }
}
