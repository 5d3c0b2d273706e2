//! Finds what a path stands for among all that a project's runs have left, and makes that real.

use std::path::Path;

use pinfold_policy::{Facts, Host, RealPath, Resolver};

use crate::{Error, News, ProjectState};

impl ProjectState {
    /// `path` is where the command wrote, or where that is stored. Returns the real path.
    pub fn keep_named(
        &self,
        path: &Path,
        facts: &Facts,
        host: &dyn Host,
        news: &mut Vec<News>,
    ) -> Result<RealPath, Error> {
        let spelt = RealPath::assume(facts.expand(path, &facts.working_directory));
        if let Some(item) =
            self.set_aside()?.into_iter().rfind(|item| item.path == spelt || item.moved_to == spelt)
        {
            self.restore(&item)?;
            return Ok(item.path);
        }
        let resolver = Resolver::new(host);
        let resolve = |path: &Path| {
            let found = resolver.resolve(&facts.working_directory.join(path));
            found.map(|found| found.path).map_err(Error::io("look at", path))
        };
        let (home, stored, mut states) = (resolve(&facts.home)?, resolve(&spelt)?, self.family()?);
        let mut real =
            spelt.below(&RealPath::assume(&facts.home)).map_or(spelt.clone(), |names| home.child(names));
        let mut settings = Vec::new();
        for state in &states {
            for setting in state.changed_settings()? {
                if setting.path == real || setting.real == stored || resolve(&setting.stored_at)? == stored {
                    settings.push((state, setting));
                }
            }
        }
        match settings.as_slice() {
            [] => {}
            [(state, setting)] => return state.keep_setting(setting, news).map(|()| setting.path.clone()),
            _ => return Err(Error::SeveralCopies(real)),
        }
        for state in states.clone() {
            for folder in [RealPath::assume(state.private_home()), resolve(&state.private_home())?] {
                if let Some(names) = spelt.below(&folder) {
                    (real, states) = (home.child(names), vec![state.clone()]);
                }
            }
        }
        let own = facts.own.config.iter().chain(&facts.own.state);
        let own = own.map(|folder| resolve(folder)).collect::<Result<Vec<_>, _>>()?;
        for state in &states {
            match state.keep(&home, &real, &own) {
                Err(Error::NothingToKeep(_)) => {}
                kept => return kept.map(|()| real),
            }
        }
        Err(Error::NothingToKeep(real))
    }
}
