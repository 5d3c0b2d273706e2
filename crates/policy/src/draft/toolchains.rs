//! Applies the table of tools.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::Draft;
use crate::mount_table::mount_of;
use crate::tools::carry::{Format, OLD_PNPM_STORE, PNPM_STORE, carry};
use crate::tools::{BASE_FOLDERS, MACOS_TOOLS, Part, TOOLS, Tool, locate};
use crate::{Access, Cause, Error, Kind, Origin, RealPath, Refusal, Resolved, Seed, System};

/// Folders that a settings file has moved, by variable, each with that file.
type Moved = BTreeMap<String, (PathBuf, RealPath)>;

impl Draft<'_> {
    pub(super) fn open_toolchains(&mut self) -> Result<(), Error> {
        for (name, variable, _) in BASE_FOLDERS {
            let found = self.follow(&locate(name, self.facts), &[])?;
            if let Some(found) = found.filter(|found| {
                self.facts.variable(variable).is_some() || !self.places.is_dotfile(&found.path)
            }) {
                self.seal(found, Origin::Home, &[variable]);
            }
        }
        let mut moved = Moved::new();
        // Their settings can move a folder of the general table.
        let first = if self.facts.system == System::MacOs { MACOS_TOOLS } else { &[] };
        for tool in first.iter().chain(TOOLS) {
            self.open_tool(tool, &mut moved)?;
        }
        self.keep_pnpm_store(&moved)
    }

    fn open_tool(&mut self, tool: &Tool, moved: &mut Moved) -> Result<(), Error> {
        let by_variable = tool.variables.iter().find_map(|name| self.facts.variable(name));
        let (path, named_by) = match (by_variable, tool.variables.iter().find_map(|name| moved.get(*name))) {
            // GOPATH is a list, of which go downloads to the first.
            (Some(list), _) if tool.variables == ["GOPATH"] => {
                (std::env::split_paths(list).take(1).collect(), None)
            }
            (Some(value), _) => (self.facts.expand(value.as_ref(), Path::new("")), None),
            (None, Some((path, file))) => (path.clone(), Some(file.clone())),
            (None, None) if tool.default.is_empty() => return Ok(()),
            (None, None) => (locate(tool.default, self.facts), None),
        };
        let Some(root) = self.follow(&path, named_by.as_slice())? else { return Ok(()) };
        if root.entry.is_none() && by_variable.is_none() {
            return Ok(());
        }
        for (pattern, part) in tool.parts {
            // With GOPATH set to home, `bin` is the user's own, and PATH decides what opens there.
            if *pattern == "bin" && self.places.is_shared(&root.path) {
                continue;
            }
            for path in self.matches(&path, pattern)? {
                let Some(found) = self.follow(&path, named_by.as_slice())? else { continue };
                self.open_part(tool, *part, found, moved)?;
            }
        }
        Ok(())
    }

    fn open_part(
        &mut self,
        tool: &Tool,
        part: Part,
        found: Resolved,
        moved: &mut Moved,
    ) -> Result<(), Error> {
        let origin = Origin::Tool(tool.name);
        match part {
            Part::Sealed => self.seal(found, origin, tool.variables),
            Part::Cache if found.entry.is_none() => self.seal(found, origin, tool.variables),
            _ if found.entry.is_none() => {}
            Part::Cache => self.offer(found, Access::Private(Seed::Cache), origin),
            Part::Toolchain => self.offer(found, Access::Private(Seed::Toolchain), origin),
            Part::Read => self.offer(found, Access::Read, origin),
            Part::Secret => self.conceal(found, tool),
            Part::Settings(format) => self.carry_settings(tool, format, found, moved)?,
        }
        Ok(())
    }

    fn matches(&mut self, root: &Path, pattern: &str) -> Result<Vec<PathBuf>, Error> {
        let Some((folder, rest)) = pattern.split_once("/*/") else {
            return Ok(vec![if pattern.is_empty() { root.to_owned() } else { root.join(pattern) }]);
        };
        let folder = root.join(folder);
        let Some(found) = self.find(&folder, &[])? else { return Ok(Vec::new()) };
        // A match may be a login, so not being able to look is an error.
        let listing = match found.kind() {
            Some(Kind::Folder) => {
                self.resolver.host.list(&found.path).map_err(Error::unreachable(&folder))?
            }
            _ => Vec::new(),
        };
        Ok(listing.into_iter().map(|(name, _)| folder.join(name).join(rest)).collect())
    }

    /// Gives a folder that a tool writes to a private stand-in, unless it has one or the user has chosen otherwise.
    fn seal(&mut self, found: Resolved, origin: Origin, variables: &[&str]) {
        let grant = self.policy.grants.governing(&found.path);
        let access = &grant.access;
        // In plain sight in the private home, a tool's files would be reported as someone's work.
        let is_in_plain_sight = grant.path == self.places.home
            && *access == Access::Private(Seed::Kept)
            && found.path != grant.path
            && !self.places.is_dotfile(&found.path);
        if matches!(access, Access::Private(_)) && !is_in_plain_sight || self.is_users_choice(&found.path) {
            self.policy.links.extend(found.links);
        } else if self.places.is_replaceable(&found.path)
            && found.kind().map_or(!access.shows_real_files(), |kind| kind == Kind::Folder)
        {
            self.set(found, Access::Private(Seed::Kept), origin);
        } else {
            // There is nothing to put a private folder on, so the tool falls back to the private home.
            self.policy.environment.retain(|name, _| !variables.iter().any(|variable| name == *variable));
        }
    }

    fn conceal(&mut self, found: Resolved, tool: &Tool) {
        if self.access(&found.path).shows_real_files() && !self.is_users_choice(&found.path) {
            self.set(found, Access::None, Origin::ToolSecret(tool.name));
        }
    }

    fn carry_settings(
        &mut self,
        tool: &Tool,
        format: Format,
        found: Resolved,
        moved: &mut Moved,
    ) -> Result<(), Error> {
        if found.kind() != Some(Kind::File) {
            return Ok(());
        }
        let bytes = self.resolver.host.read(&found.path).map_err(|error| error.to_string());
        let carried =
            match bytes.and_then(|bytes| carry(format, &bytes, self.has_proxy).map_err(str::to_owned)) {
                Ok(carried) => carried,
                Err(why) => {
                    if !self.is_users_choice(&found.path) {
                        self.policy
                            .refusals
                            .push(Refusal::unreadable(found.path.clone(), Cause::Unfiltered(why)));
                    }
                    self.conceal(found, tool);
                    return Ok(());
                }
            };
        self.pip_names_proxy |= format == Format::Pip && carried.names_proxy;
        let file = found.path.clone();
        let place =
            |value: &str| self.facts.expand(Path::new(&value.replacen("${HOME}", "~", 1)), Path::new(""));
        moved.extend(carried.moved.into_iter().map(|(name, value)| (name, (place(&value), file.clone()))));
        for (path, url) in
            carried.certificates.into_iter().map(|(value, url)| (place(&value), url)).collect::<Vec<_>>()
        {
            self.open_certificates(&path, std::slice::from_ref(&file), url)?;
        }
        if carried.text.is_empty() {
            self.conceal(found, tool);
        } else {
            self.offer_text(found, carried.text.into_bytes(), Origin::Tool(tool.name));
        }
        Ok(())
    }

    /// Left to choose, pnpm finds that it cannot hard-link from its store, makes another in the project, and
    /// rejects a `node_modules` that was made outside. So it is told the store that it picks outside.
    fn keep_pnpm_store(&mut self, moved: &Moved) -> Result<(), Error> {
        let is_set = |name: &&str| self.facts.variable(name).is_some() || moved.contains_key(*name);
        let mut untold = vec![
            (OLD_PNPM_STORE, "$CONFIG/pnpm/rc", "store-dir="),
            (PNPM_STORE, "$CONFIG/pnpm/config.yaml", "storeDir: "),
        ];
        untold.retain(|(variables, ..)| !variables.iter().any(is_set));
        if untold.is_empty() {
            return Ok(());
        }
        let pnpm_home = self.policy.environment.get(std::ffi::OsStr::new("PNPM_HOME")).map(PathBuf::from);
        let store = match self.open_pnpm_store_of_mount()? {
            Some(store) => store,
            None => pnpm_home.unwrap_or_else(|| locate("$DATA/pnpm", self.facts)).join("store"),
        };
        // Both formats read a JSON string. pnpm cannot work in a path that is not text.
        let Some(store) = store.to_str().map(serde_json::Value::from) else { return Ok(()) };
        for (_, file, key) in untold {
            let Some(found) = self.follow(&locate(file, self.facts), &[])? else { continue };
            let mut text = match self.access(&found.path) {
                Access::Private(Seed::Text(text)) => text.clone(),
                _ => Vec::new(),
            };
            text.extend(format!("{key}{store}\n").bytes());
            self.offer_text(found, text, Origin::Tool("pnpm"));
        }
        Ok(())
    }

    /// For a project on another mount than home, pnpm keeps a store in the highest folder that it can write to.
    fn open_pnpm_store_of_mount(&mut self) -> Result<Option<PathBuf>, Error> {
        let project = &self.policy.project.root;
        let [of_home, of_project] =
            [&self.places.home, project].map(|path| mount_of(&self.facts.mounts, path));
        let Some(mount) = of_project.filter(|_| of_home != of_project) else { return Ok(None) };
        let above: Vec<_> = project.lineage().take_while(|folder| folder.within(&mount.point)).collect();
        for folder in above.iter().rev() {
            if let Some(found) =
                self.find(&folder.child(".pnpm-store"), &[])?.filter(|found| found.links.is_empty())
            {
                let store = found.path.to_path_buf();
                self.offer(found, Access::Private(Seed::Cache), Origin::Tool("pnpm"));
                return Ok(Some(store));
            }
        }
        Ok(None)
    }
}
