//! An agent's folders are private. This chooses what is shown in them, and what passes in and out.

use std::path::{Path, PathBuf};

use super::Draft;
use crate::exchange::{Exchange, NewFiles, Rule, SharedFile, SharedHistory, Twin};
use crate::profile::place::path_in_variable;
use crate::profile::{Agent, Pattern, Place, SettingsFiles, Transcripts};
use crate::{Access, Error, Kind, Origin, RealPath, Resolved, Response, Seed, Watch};

/// What is known of the run's agent so far.
#[derive(Default)]
pub(super) struct AgentState {
    /// Each as the agent spells it, and where that leads.
    pub folders: Vec<(PathBuf, RealPath)>,
    pub exchange: Exchange,
}

impl Draft<'_> {
    pub(super) fn open_agent_state(&mut self, agent: &Agent) -> Result<(), Error> {
        let project = &self.policy.project;
        self.agent.exchange.roots = vec![project.root.clone(), project.identity().clone()];
        self.agent.exchange.roots.dedup();
        for place in &agent.folders {
            for path in self.paths_of(place) {
                self.seal_agent_folder(path)?;
            }
        }
        for place in &agent.shown {
            for path in self.matches_of(place)? {
                self.show_to_agent(&path)?;
            }
            let folders = self.paths_of(place).into_iter().filter(|_| place.wildcard().is_none());
            folders.into_iter().try_for_each(|folder| self.expect_new_files(&folder, None))?;
        }
        for rule in &agent.settings {
            for place in &rule.files {
                for path in self.matches_of(place)? {
                    match place.is_above() {
                        true => self.show_above_project(&path, rule)?,
                        false => self.share_settings(&path, rule)?,
                    }
                }
                for folder in self.paths_of(place).into_iter().filter(|_| place.wildcard().is_some()) {
                    self.expect_new_files(&folder, place.wildcard())?;
                }
            }
        }
        for path in agent.unshared.iter().flat_map(|place| self.paths_of(place)).collect::<Vec<_>>() {
            let twin = self.twin_for(&path)?;
            self.agent.exchange.unshared.extend(twin);
        }
        agent.history.iter().try_for_each(|history| self.share_history(history))
    }

    fn paths_of(&self, place: &Place) -> Vec<PathBuf> {
        let first = self.agent.folders.first().map_or(&self.facts.home, |(spelt, _)| spelt);
        place.paths(first, &self.variables, self.facts, &self.policy.project)
    }

    /// With a wildcard, the real files that it covers.
    fn matches_of(&mut self, place: &Place) -> Result<Vec<PathBuf>, Error> {
        let Some(pattern) = place.wildcard() else { return Ok(self.paths_of(place)) };
        let mut matches = Vec::new();
        for folder in self.paths_of(place) {
            let entries = self.find(&folder, &[])?.map(|found| self.entries(&found.path)).unwrap_or_default();
            let names = entries.iter().filter_map(|(path, _)| path.file_name()?.to_str());
            matches.extend(names.filter(|name| Pattern::covers(pattern, name)).map(|name| folder.join(name)));
        }
        Ok(matches)
    }

    fn seal_agent_folder(&mut self, path: PathBuf) -> Result<(), Error> {
        let Some(found) = self.follow(&path, &[])? else {
            self.agent.folders.push((path.clone(), self.as_seen_inside(&path)));
            return Ok(());
        };
        self.agent.folders.push((path, found.path.clone()));
        let grant = self.policy.grants.governing(&found.path);
        // A read grant for all of home is not meant to stop the agent from saving its state.
        let is_only_passed =
            grant.access == Access::Read && grant.path != found.path && grant.origin != Origin::Project;
        let is_private = grant.access == Access::Private(Seed::Kept)
            && (grant.path != self.places.home || self.places.is_dotfile(&found.path));
        if is_private
            || self.is_users_choice(&found.path) && !is_only_passed
            || !self.places.is_replaceable(&found.path)
            || found.kind().is_some_and(|kind| kind != Kind::Folder)
        {
            self.policy.links.extend(found.links);
        } else {
            let has_no_place = found.entry.is_none() && grant.access.shows_real_files();
            self.policy.folders_to_claim.extend(has_no_place.then(|| found.path.clone()));
            self.set(found, Access::Private(Seed::Kept), Origin::AgentState);
        }
        Ok(())
    }

    /// Inside, the agent's folders and home lead where they do outside, and no link below them does.
    pub(super) fn as_seen_inside(&self, path: &Path) -> RealPath {
        let folders = self.agent.folders.iter().map(|(spelt, real)| (spelt, real));
        let mut folders = folders.chain([(&self.facts.home, &self.places.home)]);
        let inside = folders.find_map(|(spelt, real)| Some(real.child(path.strip_prefix(spelt).ok()?)));
        inside.unwrap_or_else(|| RealPath::assume(path))
    }

    /// `None` unless the run has a private folder there.
    fn twin(&self, inside: &RealPath, real: &RealPath) -> Option<Twin> {
        let mut ground = self.policy.grants.governing(inside);
        // What is hidden now may have been copied for an earlier run.
        while matches!(ground.origin, Origin::Hidden(_)) {
            ground = self.policy.grants.enclosing(&ground.path);
        }
        let names = RealPath::assume(inside.below(&ground.path)?);
        let is_kept = ground.access == Access::Private(Seed::Kept);
        let ground = (ground.path != self.places.home).then(|| ground.path.clone());
        is_kept.then(|| Twin { real: real.clone(), ground, names })
    }

    fn twin_for(&mut self, path: &Path) -> Result<Option<Twin>, Error> {
        Ok(self.follow(path, &[])?.and_then(|found| self.twin(&self.as_seen_inside(path), &found.path)))
    }

    /// Skills and their like are often links, each to a folder of its own.
    fn show_to_agent(&mut self, path: &Path) -> Result<(), Error> {
        let Some(found) = self.find(path, &[])? else { return Ok(()) };
        let entries = if found.kind() == Some(Kind::Folder) { self.entries(&found.path) } else { Vec::new() };
        self.offer(found, Access::Read, Origin::AgentSettings);
        for (link, _) in entries.into_iter().filter(|(_, kind)| *kind == Kind::Link) {
            if let Some(target) = self.find(&link, &[])? {
                self.offer(target, Access::Read, Origin::AgentSettings);
            }
        }
        Ok(())
    }

    fn expect_new_files(&mut self, folder: &Path, pattern: Option<&str>) -> Result<(), Error> {
        let Some(found) = self.follow(folder, &[])? else { return Ok(()) };
        if pattern.is_some() || found.entry.is_none() {
            let path = self.as_seen_inside(folder);
            let new = |twin| NewFiles { twin, path: path.clone(), pattern: pattern.map(String::from) };
            self.agent.exchange.new_files.extend(self.twin(&path, &found.path).map(new));
        }
        Ok(())
    }

    /// Unless it lies in home itself, it may have come with a clone, and so opens only prose in its own folder.
    fn show_above_project(&mut self, path: &Path, settings: &SettingsFiles) -> Result<(), Error> {
        let found = self.find(path, &[])?.filter(|found| found.kind() == Some(Kind::File));
        let Some((found, folder)) = found.zip(RealPath::assume(path).folder()) else { return Ok(()) };
        let fence = Some(folder).filter(|folder| *folder != self.places.home);
        if *found.path == *path || self.passes(&found, fence.as_ref()) {
            self.offer(found.clone(), Access::Read, Origin::AgentSettings);
            self.note_needs(path, found, settings, fence)?;
        }
        Ok(())
    }

    fn share_settings(&mut self, path: &Path, settings: &SettingsFiles) -> Result<(), Error> {
        let Some(found) = self.follow(path, &[])? else { return Ok(()) };
        if found.kind().is_some_and(|kind| kind != Kind::File) || self.is_well_known_secret(&found) {
            return Ok(());
        }
        let inside = self.as_seen_inside(path);
        match self.twin(&inside, &found.path) {
            Some(twin) => {
                let folder = path.parent().and_then(Path::to_str).unwrap_or_default();
                let rule = settings.rule(&self.agent.exchange.roots, folder);
                let rule = (rule != Rule::default()).then(|| rule.into());
                self.agent.exchange.files.push(SharedFile { twin, path: inside, rule });
            }
            None => {
                if !settings.forced.is_empty() {
                    self.policy.notices.push(
                        "a grant gives the agent its real settings, so pinfold can neither add its hook nor switch \
                         off the agent's own sandbox; `pinfold hook install` adds the hook for good",
                    );
                }
                // Of such a file, a run may see only its own part.
                if settings.by_project.is_none() {
                    self.offer(found.clone(), Access::Read, Origin::AgentSettings);
                }
            }
        }
        self.note_needs(path, found, settings, None)
    }

    fn share_history(&mut self, history: &Transcripts) -> Result<(), Error> {
        let Some(mut folder) = self.paths_of(&history.folder).pop() else { return Ok(()) };
        let start = self.policy.project.start(self.facts).to_string_lossy().into_owned();
        if let Some(marker) = &history.marker {
            let above = self.find(&folder, &[])?;
            folder.push(self.marked_folder(above, marker, &start));
        }
        let first = self.agent.folders.first().map_or(&self.facts.home, |(spelt, _)| spelt).clone();
        if let (Some(folder), Some(base)) = (self.twin_for(&folder)?, self.twin_for(&first)?) {
            self.agent.exchange.histories.push(SharedHistory {
                folder,
                files: history
                    .files
                    .iter()
                    .map(|it| it.filled_in(self.facts, &self.policy.project))
                    .collect(),
                owner: history.owner.clone(),
                is_own: history.marker.is_some() || history.folder.names_the_project(),
                marker: history.marker.clone().map(|name| (name, start)),
                base,
                changes_with: history.changes_with.clone(),
                index: history.index.clone(),
                replace: history.replace.clone(),
            });
        }
        Ok(())
    }

    /// The name of the folder whose `marker` names `start`, or else a name that no other project can get.
    fn marked_folder(&self, above: Option<Resolved>, marker: &str, start: &str) -> String {
        let letters =
            |text: &str| text.replace(|c: char| !c.is_ascii_alphanumeric(), "").to_ascii_lowercase();
        let stem = letters(start.rsplit('/').next().unwrap_or(start));
        let new = format!("{stem:.100}-pinfold-{:.12}", RealPath::assume(start).key());
        let entries = above.map(|above| self.entries(&above.path)).unwrap_or_default();
        // The agent names it after the project, which spares reading the marker of every other.
        let marked = entries.iter().filter_map(|(folder, kind)| {
            let name = folder.file_name()?.to_str().filter(|name| letters(name).starts_with(&stem))?;
            let text =
                self.resolver.host.read(&folder.join(marker)).ok().filter(|_| *kind == Kind::Folder)?;
            (*name != new && text.trim_ascii() == start.as_bytes()).then(|| name.to_owned())
        });
        marked.min().unwrap_or(new)
    }

    /// Where a link must lead to the real files, no private copy can lie.
    pub(super) fn show_linked_settings(&mut self) -> Result<(), Error> {
        let (links, exchange) = (&self.policy.links, &mut self.agent.exchange);
        let is_linked = |path: &RealPath| links.iter().any(|link| path.within(&link.path));
        exchange.new_files.retain(|new| !is_linked(&new.path));
        let linked: Vec<_> = exchange.files.extract_if(.., |file| is_linked(&file.path)).collect();
        for file in
            linked.iter().filter(|file| file.rule.as_ref().is_none_or(|rule| rule.by_project.is_none()))
        {
            if let Some(found) = self.find(&file.path, &[])? {
                self.offer(found, Access::Read, Origin::AgentSettings);
            }
        }
        Ok(())
    }

    pub(super) fn finish_agent_state(&mut self, agent: &Agent) {
        for name in agent.folders.iter().filter_map(Place::variable) {
            if let Some(value) = self.variable(name) {
                let path = path_in_variable(value.as_ref(), self.facts);
                self.policy.environment.insert(name.into(), path.into());
                self.policy.redirectable.push(name.into());
            }
        }
        let mut exchange = std::mem::take(&mut self.agent.exchange);
        let hidden = self.policy.grants.iter().filter(|grant| matches!(grant.origin, Origin::Hidden(_)));
        exchange.hidden = hidden.map(|grant| grant.path.clone()).collect();
        let response = Response::Exchange(exchange.into());
        self.policy.watches.push(Watch { path: self.policy.home.clone(), response });
    }
}
