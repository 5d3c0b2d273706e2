//! The project, and the paths that flags and the config name.

use std::path::{Path, PathBuf};

use super::Draft;
use super::own::Own;
use super::places::holds_system;
use crate::explain::Citation;
use crate::layers::{Layer, Layers};
use crate::resolve::LINK_LOOP;
use crate::{
    Access, Cause, Error, Guarantee, Kind, Level, Origin, RealPath, Refusal, Resolved, Seed, Settings, Source,
};

/// A key that holds paths, and its list.
type List = (&'static str, fn(&Settings) -> &[PathBuf]);

impl Draft<'_> {
    pub(super) fn apply_grants(&mut self, layers: &Layers, own: &Own) -> Result<(), Error> {
        let writes = self.grants(layers, ("write", |set| &set.write))?;
        let reads = self.grants(layers, ("read", |set| &set.read))?;
        self.writable.extend(writes.iter().map(|(found, _)| found.path.clone()));
        for (found, by) in writes.iter().chain(&reads) {
            if let Some(link) = self.resolver.suspect_on_the_way(found, &[], &self.writable)? {
                return Err(Error::PlantedLink {
                    link: link.into(),
                    target: found.path.clone(),
                    by: by.clone(),
                });
            }
        }

        let root = self.policy.project.root.clone();
        if own.holds_state(&root) {
            return Err(Error::UnusableProject { path: root, why: "it lies in pinfold's own state" });
        }
        let access =
            if self.policy.read_only || own.holds_config(&root) { Access::Read } else { Access::Write };
        let is_foreign =
            self.resolver.entry(&root).map_err(Error::unreachable(&root))?.is_some_and(|entry| !entry.owned);
        if self.facts.is_root && is_foreign && access == Access::Write {
            let advice = "to write there, run pinfold as its owner";
            self.policy.refusals.push(Refusal::with_advice(root.clone(), Cause::NotOwned, advice));
        }
        self.policy.grants.set(root, Kind::Folder, access, Origin::Project);

        for (found, by) in writes {
            self.grant(found, Access::Write, by, own);
        }
        for (found, by) in self.carve_outs(layers, ("hide", |set| &set.hide))? {
            if found.path.is_root() {
                return Err(Error::HiddenStart { path: found.path, by });
            }
            self.set(found, Access::None, Origin::Hidden(by));
        }
        for (found, by) in reads {
            let governing = self.policy.grants.governing(&found.path);
            if governing.access != Access::Write
                && !(governing.path == found.path && governing.origin.carves_out())
            {
                self.grant(found, Access::Read, by, own);
            } else {
                self.policy.links.extend(found.links);
            }
        }
        Ok(())
    }

    /// Protection only ever takes away: a path that is hidden stays hidden.
    pub(super) fn apply_protections(&mut self, layers: &Layers) -> Result<(), Error> {
        let is_layered = |access: &Access| matches!(access, Access::Private(Seed::Cache | Seed::Toolchain));
        for (found, by) in self.carve_outs(layers, ("protect", |set| &set.protect))? {
            self.agent.exchange.protected.push(found.path.clone());
            for grant in self.policy.grants.iter_mut() {
                if grant.path.within(&found.path)
                    && (is_layered(&grant.access) || grant.origin == Origin::GitDir)
                {
                    grant.access = Access::Read;
                }
            }
            let access = self.access(&found.path);
            if *access == Access::Write || is_layered(access) {
                self.set(found, Access::Read, Origin::Protected(by));
            }
        }
        Ok(())
    }

    pub(super) fn set(&mut self, found: Resolved, access: Access, origin: Origin) {
        let kind = found.kind().unwrap_or(Kind::Folder);
        self.policy.links.extend(found.links);
        self.policy.grants.set(found.path, kind, access, origin);
    }

    fn grant(&mut self, found: Resolved, mut access: Access, by: Source, own: &Own) {
        let is_state = own.holds_state(&found.path);
        if is_state || access == Access::Write && own.holds_config(&found.path) {
            let advice = "use `pinfold config` and `pinfold review`, outside";
            self.policy.refusals.push(Refusal::with_advice(found.path.clone(), Cause::OwnFiles, advice));
            access = Access::Read;
        }
        if !is_state {
            self.set(found, access, Origin::Granted(by));
        }
    }

    fn look_up(
        &mut self,
        layer: &Layer,
        (key, pick): List,
        path: &Path,
    ) -> Result<(Resolved, PathBuf), Error> {
        let (by, index) = (layer.source.clone(), pick(&layer.settings).iter().position(|item| item == path));
        if path.as_os_str().is_empty() {
            return Err(Error::EmptyPath { by });
        }
        let path = self.facts.expand(path, &layer.base);
        let found = self.resolver.resolve(&path).map_err(Error::unreachable(&path))?;
        let is_in_proc = found
            .links
            .iter()
            .map(|link| &link.path)
            .chain([&found.path])
            .any(|path| path.starts_with("/proc"));
        let why = if is_in_proc {
            "each run has a /proc of its own"
        } else if ["/dev", "/dev/pts"].iter().any(|folder| *found.path == *Path::new(folder)) {
            "it holds your other terminals, so name the device itself"
        } else {
            self.policy.sources.paths.push((found.path.clone(), Citation { source: by, key, index }));
            return Ok((found, path));
        };
        Err(Error::Ungrantable { path: RealPath::assume(path), by, why })
    }

    /// For the path that was looked up last.
    fn missing(&self, path: PathBuf) -> Error {
        let sources = &self.policy.sources;
        Error::Missing { path, by: sources.paths.last().map(|(_, by)| sources.cite(by)).unwrap_or_default() }
    }

    fn grants(&mut self, layers: &Layers, list: List) -> Result<Vec<(Resolved, Source)>, Error> {
        let grant = |(layer, path): (&Layer, &PathBuf)| match self.look_up(layer, list, path)? {
            (found, _) if found.entry.is_some() => Ok((found, layer.source.clone())),
            (_, path) => Err(self.missing(path)),
        };
        layers.list(list.1).map(grant).collect()
    }

    fn carve_outs(&mut self, layers: &Layers, list: List) -> Result<Vec<(Resolved, Source)>, Error> {
        let mut carve_outs = Vec::new();
        for (layer, written) in layers.list(list.1) {
            if layer.source != Source::Flag
                && self.is_planted_trap(&self.facts.expand(written, &layer.base))?
            {
                let path = RealPath::assume(self.facts.expand(written, &layer.base));
                let reason = format!(
                    "{path} is not covered, since a link leads it nowhere, or to what every run needs; remove the link"
                );
                self.policy.guarantees.lower(Guarantee::CarveOuts, Level::Partial, reason);
                continue;
            }
            let (found, path) = self.look_up(layer, list, written)?;
            let by = layer.source.clone();
            // With a link on the way replaced, the next run would cover something else.
            self.fix_links(&found.links, Guarantee::CarveOuts);
            match by {
                _ if found.entry.is_some() => carve_outs.push((found, by)),
                Source::Flag => return Err(self.missing(path)),
                // These tables serve every project, and most have no `.env`.
                Source::Run | Source::Profile(_) if written.is_relative() && !written.starts_with("~") => {}
                _ => {
                    let advice = format!("check the name under {by}");
                    self.policy.refusals.push(Refusal::with_advice(found.path, Cause::Absent, advice));
                }
            }
        }
        Ok(carve_outs)
    }

    /// Whether a run has aimed a name that the config covers at a loop, or at a folder that the next run needs.
    fn is_planted_trap(&self, path: &Path) -> Result<bool, Error> {
        let found = match self.resolver.resolve(path) {
            Ok(found) => found,
            Err(error) => return Ok(error.kind() == LINK_LOOP),
        };
        let is_needed = self.policy.project.root.within(&found.path)
            || holds_system(&found.path)
            || found.path.starts_with("/proc");
        Ok(is_needed && self.resolver.suspect_on_the_way(&found, &[], &[])?.is_some())
    }
}
