//! pinfold's own config and state, which stay out of reach whatever was granted.

use std::path::PathBuf;

use super::Draft;
use crate::{Access, Error, Guarantee, Origin, RealPath, Resolved};

pub(super) struct Own {
    /// The folders, and then where their files really lie.
    config: Vec<Resolved>,
    state: Vec<Resolved>,
}

impl Own {
    pub fn holds_config(&self, path: &RealPath) -> bool {
        self.config.iter().any(|own| path.within(&own.path))
    }

    pub fn holds_state(&self, path: &RealPath) -> bool {
        self.state.iter().any(|own| path.within(&own.path))
    }
}

impl Draft<'_> {
    pub(super) fn find_own_folders(&self) -> Result<Own, Error> {
        let resolve = |paths: &[PathBuf]| -> Result<Vec<_>, _> {
            paths.iter().map(|path| self.resolver.resolve(path).map_err(Error::unreachable(path))).collect()
        };
        let mut config = resolve(&self.facts.own.config)?;
        config.extend(resolve(&self.facts.own.config_files)?.into_iter().filter(|file| file.entry.is_some()));
        Ok(Own { config, state: resolve(&self.facts.own.state)? })
    }

    /// An agent's hook starts it inside.
    pub(super) fn open_own_program(&mut self) {
        if let Some(Ok(program)) = self.facts.own.program.as_ref().map(|path| self.resolver.resolve(path)) {
            self.offer(program, Access::Read, Origin::Program);
        }
    }

    pub(super) fn guard_own_folders(&mut self, own: &Own) {
        self.policy.own_folders =
            own.config.iter().chain(&own.state).map(|found| found.path.clone()).collect();
        for found in &own.config {
            let governing = self.policy.grants.governing(&found.path);
            match (&governing.access, &governing.origin) {
                (Access::Write, _) => self.guard(found, Access::Read),
                // It can set variables for other projects, so it is shown only where the user asked.
                (Access::Read, Origin::System) => self.guard(found, Access::None),
                _ => {}
            }
        }
        for found in &own.state {
            self.policy.grants.drop_below(&found.path);
            if self.access(&found.path).shows_real_files() {
                self.guard(found, Access::None);
            }
        }
        self.fix_links(own.config.iter().chain(&own.state).flat_map(|found| &found.links), Guarantee::Writes);
    }

    fn guard(&mut self, found: &Resolved, access: Access) {
        if found.entry.is_none() {
            if *self.access(&found.path) != Access::Write {
                return;
            }
            self.policy.folders_to_claim.push(found.path.clone());
        }
        self.set(Resolved { links: Vec::new(), ..found.clone() }, access, Origin::Pinfold);
    }
}
