//! What git reads or runs beyond a repository's own folders: borrowed objects, and hooks.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::Draft;
use crate::git::config;
use crate::git::hook_sources::is_hook_name;
use crate::git::syntax::Setting;
use crate::{Access, Error, Kind, Origin, RealPath, Resolved, Response, Watch};

/// Git's own limit.
const MOST_ALTERNATE_DEPTH: usize = 5;
const MOST_ALTERNATES: usize = 64;

impl Draft<'_> {
    /// An alternate earns its objects and packs, and nothing that lies beside them.
    pub(super) fn open_alternates(
        &mut self,
        objects: &RealPath,
        named_by: &[RealPath],
        depth: usize,
    ) -> Result<(), Error> {
        let Ok(list) = self.resolver.resolve(&objects.join("info/alternates")) else { return Ok(()) };
        if list.entry.is_none() || depth > MOST_ALTERNATE_DEPTH || self.alternates_read.contains(&list.path) {
            return Ok(());
        }
        self.alternates_read.push(list.path.clone());
        // Git reports a list that it cannot read, and then lacks those objects as it would outside.
        let text = self.resolver.host.read(&list.path).unwrap_or_default();
        let mut chain = named_by.to_vec();
        chain.extend(list.links.iter().map(|link| link.path.clone()).chain([list.path.clone()]));
        let lines =
            text.split(|byte| *byte == b'\n').filter(|line| !line.is_empty() && !line.starts_with(b"#"));
        for line in lines.take(MOST_ALTERNATES) {
            let Some(store) = self.find_from_git_dir(&objects.join(OsStr::from_bytes(line)), &chain)? else {
                continue;
            };
            let entries = self.entries(&store.path);
            let (folders, others): (Vec<_>, Vec<_>) = entries.into_iter().partition(|(path, kind)| {
                let name = path.file_name().map_or(&b""[..], OsStr::as_bytes);
                *kind == Kind::Folder
                    && (name == b"pack" || name.len() == 2 && name.iter().all(u8::is_ascii_hexdigit))
            });
            if !folders.iter().any(|(path, _)| path.ends_with("pack")) {
                continue;
            }
            self.open_alternates(&store.path, &chain, depth + 1)?;
            let info = store.path.child("info");
            let is_gits = |(path, _): &(RealPath, Kind)| {
                ["alternates", "commit-graph", "commit-graphs", "packs"]
                    .iter()
                    .any(|name| path.ends_with(name))
            };
            // One mount then does for all, and shows the folders that appear later too.
            if others.iter().all(|(path, _)| *path == info) && self.entries(&info).iter().all(is_gits) {
                self.offer(store, Access::Read, Origin::GitObjects);
                continue;
            }
            self.policy.links.extend(store.links);
            for path in folders.into_iter().map(|(path, _)| path).chain([info.child("alternates")]) {
                if let Some(found) =
                    self.find_from_git_dir(&path, &chain)?.filter(|found| found.links.is_empty())
                {
                    self.offer(found, Access::Read, Origin::GitObjects);
                }
            }
        }
        Ok(())
    }

    /// Lets the hooks of the work tree at `root` run, and watches those that the run can change.
    pub(super) fn open_hooks(
        &mut self,
        root: &RealPath,
        common: &RealPath,
        settings: &[Setting],
        may_earn: bool,
    ) -> Result<(), Error> {
        // Whichever of them a condition picks.
        let paths = self.global_settings.iter().map(|(_, setting)| setting).chain(settings);
        let paths = paths.filter(|setting| setting.is("core", "hookspath"));
        let mut folders: Vec<_> =
            paths.map(|setting| config::expand(setting.path(), &self.facts.home, root)).collect();
        folders.push(common.join("hooks"));

        let mut changeable = Vec::new();
        for path in folders {
            let Ok(folder) = self.resolver.resolve(&path) else { continue };
            let is_own = folder.path == common.child("hooks");
            let hooks = self
                .entries(&folder.path)
                .into_iter()
                .filter(|(hook, _)| hook.file_name().is_some_and(is_hook_name));
            let hooks: Vec<_> = hooks.collect();
            // A folder with no hook in it earns nothing, whatever the config says.
            if may_earn
                && !is_own
                && hooks
                    .iter()
                    .any(|(hook, _)| self.resolver.resolve(hook).is_ok_and(|found| found.is_program()))
                && let Some(found) = self.find_from_git_dir(&path, &[])?
            {
                self.offer(found, Access::Read, Origin::GitHooks);
            }
            let is_changeable = |draft: &Self, found: &Resolved| {
                let mut places = found.links.iter().map(|link| &link.path).chain([&found.path]);
                places.any(|path| *draft.access(path) == Access::Write && !path.within(common))
            };
            let is_watched = is_changeable(self, &folder);
            changeable.extend(is_watched.then(|| RealPath::assume(&path)));
            for (hook, _) in hooks.into_iter().filter(|(_, kind)| *kind == Kind::Link) {
                if !is_watched && self.resolver.resolve(&hook).is_ok_and(|found| is_changeable(self, &found))
                {
                    changeable.push(hook.clone());
                }
                if may_earn
                    && let Some(found) = self.find_from_git_dir(&hook, &[])?.filter(Resolved::is_program)
                {
                    self.offer(found, Access::Read, Origin::GitHooks);
                }
            }
        }
        if *self.access(root) == Access::Write || !changeable.is_empty() {
            self.policy
                .watches
                .push(Watch { path: root.clone(), response: Response::ReportHooks(changeable) });
        }
        Ok(())
    }
}
