//! Remembers what a large settings file of an agent names, so that a launch takes no longer as that file grows.

use pinfold_policy::profile::Mentions;
use pinfold_policy::{RealPath, Search};

use crate::Store;
use crate::exchange::spot::Spot;
use crate::stamp::Stamp;

/// A smaller file is searched as quickly as its cache is read.
const LEAST_CACHED_BYTES: i64 = 1 << 12;

impl Store {
    pub fn mentions_in(
        &self,
        path: &RealPath,
        question: &dyn Fn() -> String,
        search: &Search<'_>,
    ) -> Result<Mentions, String> {
        let search = || {
            search(&Spot::Real(path.clone()).read().map_err(|error| error.to_string())?.unwrap_or_default())
        };
        let stat = rustix::fs::lstat(&**path).map_err(|error| error.to_string())?;
        let stamp = Stamp::of(&stat);
        if stat.st_size < LEAST_CACHED_BYTES || stamp.is_fresh() {
            return search();
        }
        let cache = self.cache("mentions", &path.child(question()));
        match cache.load::<(Stamp, Mentions)>().filter(|(cached, _)| *cached == stamp) {
            Some((_, mentions)) => Ok(mentions),
            None => search().inspect(|mentions| cache.save(&(stamp, mentions))),
        }
    }
}
