//! The project, and the paths that flags and the config name.

use std::path::{Path, PathBuf};

use super::Draft;
use super::own::Own;
use crate::settings::{Layer, Layers};
use crate::{
    Access, Cause, Error, Guarantee, Kind, Level, Origin, RealPath, Refusal, Resolved, Seed, Settings, Source,
};

/// Whoever reaches one of these can have a program started outside.
const CONTROL_SOCKETS: [&str; 7] = [
    "docker.sock",
    "podman.sock",
    "containerd.sock",
    "crio.sock",
    "libvirt-sock",
    "bus",
    "system_bus_socket",
];

impl Draft<'_> {
    pub(super) fn apply_grants(&mut self, layers: &Layers, own: &Own) -> Result<(), Error> {
        let writes = self.grants(layers, |set| &set.write)?;
        let reads = self.grants(layers, |set| &set.read)?;
        self.writable.extend(writes.iter().map(|(found, _)| found.path.clone()));
        for (found, by) in writes.iter().chain(&reads) {
            let planted = self.resolver.planted_link(found, &self.writable);
            if let Some(link) = planted.map_err(Error::unreachable(&found.path))? {
                return Err(Error::PlantedLink {
                    link: link.clone(),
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
        self.policy.grants.set(root, Kind::Folder, access, Origin::Project);

        for (found, by) in writes {
            self.warn_of_control_socket(&found)?;
            self.grant(found, Access::Write, by, own);
        }
        for (found, by) in self.carve_outs(layers, |set| &set.hide)? {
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
        for (found, by) in self.carve_outs(layers, |set| &set.protect)? {
            for grant in self.policy.grants.iter_mut() {
                if grant.path.within(&found.path) && is_layered(&grant.access) {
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
            let mend = "use `pinfold config` and `pinfold review`, outside".to_owned();
            self.policy.refusals.push(Refusal { subject: found.path.clone(), origin: Cause::OwnFiles, mend });
            access = Access::Read;
        }
        if !is_state {
            self.set(found, access, Origin::Granted(by));
        }
    }

    fn look_up(&self, layer: &Layer, path: &Path) -> Result<(Resolved, PathBuf), Error> {
        let by = layer.source.clone();
        if path.as_os_str().is_empty() {
            return Err(Error::EmptyPath { by });
        }
        let path = self.facts.expand(path, &layer.base);
        let found = self.resolver.resolve(&path).map_err(Error::unreachable(&path))?;
        if found.path.starts_with("/proc") || found.links.iter().any(|link| link.path.starts_with("/proc")) {
            return Err(Error::Ungrantable {
                path: RealPath::assume(path),
                by,
                why: "each run has a /proc of its own",
            });
        }
        Ok((found, path))
    }

    fn grants(
        &self,
        layers: &Layers,
        pick: fn(&Settings) -> &Vec<PathBuf>,
    ) -> Result<Vec<(Resolved, Source)>, Error> {
        let grant = |(layer, path): (&Layer, &PathBuf)| match self.look_up(layer, path)? {
            (found, _) if found.entry.is_some() => Ok((found, layer.source.clone())),
            (_, path) => Err(Error::Missing { path, by: layer.source.clone() }),
        };
        layers.list(pick).map(grant).collect()
    }

    fn carve_outs(
        &mut self,
        layers: &Layers,
        pick: fn(&Settings) -> &Vec<PathBuf>,
    ) -> Result<Vec<(Resolved, Source)>, Error> {
        let mut carve_outs = Vec::new();
        for (layer, written) in layers.list(pick) {
            let (found, path) = self.look_up(layer, written)?;
            let by = layer.source.clone();
            // With a link on the way replaced, the next run would cover something else.
            self.policy.fixed_names.extend(found.links.iter().map(|link| link.path.clone()));
            match by {
                _ if found.entry.is_some() => carve_outs.push((found, by)),
                Source::Flag => return Err(Error::Missing { path, by }),
                // These tables serve every project, and most have no `.env`.
                Source::Run | Source::Profile(_) if written.is_relative() && !written.starts_with("~") => {}
                _ => {
                    let mend = format!("check the name under {by}");
                    self.policy.refusals.push(Refusal { subject: found.path, origin: Cause::Absent, mend });
                }
            }
        }
        Ok(carve_outs)
    }

    fn warn_of_control_socket(&mut self, found: &Resolved) -> Result<(), Error> {
        let mut sockets = Vec::new();
        if found.kind() == Some(Kind::Socket) {
            let names = found.links.iter().map(|link| &link.path).chain([&found.path]);
            let is_tmux = found
                .path
                .parent()
                .and_then(Path::file_name)
                .is_some_and(|name| name.as_encoded_bytes().starts_with(b"tmux-"));
            if is_tmux || names.flat_map(|path| CONTROL_SOCKETS.map(|name| path.ends_with(name))).any(|is| is)
            {
                sockets.push(found.path.clone());
            }
        } else if found.kind() == Some(Kind::Folder) {
            for path in CONTROL_SOCKETS.map(|name| found.path.child(name)) {
                let entry = self.resolver.entry(&path).map_err(Error::unreachable(&path))?;
                sockets.extend(entry.filter(|entry| entry.kind == Kind::Socket).map(|_| path));
            }
        }
        for socket in sockets {
            let reason = format!(
                "the grant of {socket} voids the guarantees, since its service starts programs outside"
            );
            for guarantee in Guarantee::ALL {
                self.policy.guarantees.lower(guarantee, Level::Partial, &reason);
            }
        }
        Ok(())
    }
}
