//! Settings and logins: files that are merged key by key.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use pinfold_policy::exchange::{Difference, Exchange, NewFiles, SharedFile, Versions};
use pinfold_policy::text::shown;
use pinfold_policy::{RealPath, digest};
use rustix::fs::{FileType, Stat};
use serde::{Deserialize, Serialize};

use super::spot::{MOST_BYTES, Spot, is_regular};
use super::{Meeting, News, stored_at};
use crate::stamp::Stamp;
use crate::{Error, ProjectState};

/// Of the names that a run has made in one folder of settings, this many are looked at.
const MOST_NEW_NAMES: usize = 200;
const MOST_KEYS_LISTED: usize = 8;
const MOST_TIME_TO_WRITE: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChangedSetting {
    pub path: RealPath,
    /// Where `path` leads outside.
    pub real: RealPath,
    pub stored_at: PathBuf,
    /// The first few, with dots between their names. None for a file that changes as a whole.
    pub keys: Vec<String>,
    pub has_more_keys: bool,
}

impl ChangedSetting {
    pub fn listed_keys(&self) -> String {
        let keys: Vec<_> = self.keys.iter().map(|key| shown(key).to_string()).collect();
        let more = if self.has_more_keys { " and more" } else { "" };
        if keys.is_empty() { String::new() } else { format!(" ({}{more})", keys.join(", ")) }
    }
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Entry {
    /// The real and the private file.
    seen: [Seen; 2],
    /// Of the rule by which the base was made.
    rule: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    change: Option<Box<Change>>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Seen {
    /// A later version could get the same stamp.
    #[default]
    Unsure,
    Absent,
    At(Stamp),
}

impl From<Option<Stamp>> for Seen {
    fn from(stamp: Option<Stamp>) -> Self {
        stamp.map_or(Self::Absent, Self::At)
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Change {
    file: SharedFile,
    keys: Vec<String>,
    digest: String,
    is_told: bool,
}

impl Change {
    fn describe(&self, state: &ProjectState) -> ChangedSetting {
        ChangedSetting {
            path: self.file.path.clone(),
            real: self.file.twin.real.clone(),
            stored_at: state.path.join(stored_at(&self.file.twin)),
            keys: self.keys.iter().take(MOST_KEYS_LISTED).cloned().collect(),
            has_more_keys: self.keys.len() > MOST_KEYS_LISTED,
        }
    }
}

fn key_of(file: &SharedFile) -> String {
    RealPath::assume(stored_at(&file.twin)).key()
}

impl Meeting<'_> {
    /// Files that only the private home has, where the agent looks for settings.
    pub(super) fn new_files(&self) -> Result<Vec<SharedFile>, Error> {
        let mut files = Vec::new();
        for NewFiles { twin, path, pattern } in &self.exchange.new_files {
            let (mut folders, mut budget) = (vec![PathBuf::new()], MOST_NEW_NAMES);
            while let Some(inner) = folders.pop() {
                let spot = self.private(twin).child(&inner);
                let Some(_) = spot.stamp() else { continue };
                let Some(folder) = spot.folder().map_err(self.failed("open", &spot))? else { continue };
                let wanted = pattern.as_deref().unwrap_or("*");
                let mut names = folder.names_like(&[wanted]).map_err(self.failed("list", &spot))?;
                names.retain(|name| {
                    !self.exchange.files.iter().any(|file| file.path == path.child(inner.join(name)))
                });
                names.truncate(budget);
                budget -= names.len();
                for name in names {
                    let Ok(Some(stat)) = folder.stat(name.as_ref()) else { continue };
                    let names = inner.join(name);
                    if is_regular(&stat) {
                        files.push(SharedFile {
                            twin: twin.child(&names),
                            path: path.child(names),
                            rule: None,
                        });
                    } else if pattern.is_none() && FileType::from_raw_mode(stat.st_mode).is_dir() {
                        folders.push(names);
                    }
                }
            }
        }
        Ok(files)
    }

    pub(super) fn share(&mut self, file: &SharedFile) -> Result<(), Error> {
        let file = &file.for_roots(&self.ledger.roots);
        let (key, real, private) =
            (key_of(file), Spot::Real(file.twin.real.clone()), self.private(&file.twin));
        let is_hidden = self.is_hidden(&file.twin.real) || self.is_hidden(&file.path);
        let mut real_stamp = real.stamp().filter(|_| !is_hidden);
        let rule = file.rule_digest();
        let old = self.ledger.files.get(&key).filter(|old| old.rule == rule);
        if old.is_some_and(|old| old.seen == [real_stamp.into(), private.stamp().into()]) {
            return Ok(());
        }
        let mut is_real_known = old.is_some_and(|old| old.seen[0] == real_stamp.into());

        let is_usable =
            |stat: &Stat| is_regular(stat) && stat.st_mode & 0o400 != 0 && stat.st_size as u64 <= MOST_BYTES;
        private.clear_unless(is_usable, &mut self.moved).map_err(self.failed("set aside", &private))?;
        let mut private_stamp = private.stamp();
        let ours = private.read().map_err(self.failed("read", &private))?;
        let base = self.own(&key).read().map_err(self.failed("read", &self.own(&key)))?;
        let (base, ours) = (base.as_deref(), ours.as_deref());
        // Through a link on the way, the stamp would be another file's.
        private_stamp = private_stamp.filter(|_| ours.is_some());

        // Mending a login that an agent is writing in place would lose its new token.
        let may_be_open =
            !self.is_sole && private_stamp.is_some_and(|it| it.is_younger_than(MOST_TIME_TO_WRITE));
        if file.is_login() && may_be_open && ours.is_some_and(|text| file.is_cut_short(text)) {
            return Ok(());
        }

        let mut is_login_saved = true;
        let login = |text: Option<&[u8]>| text.filter(|_| file.is_login() && text != base).map(digest);
        let our_login = login(ours);
        let is_withheld = match &our_login {
            Some(version) => {
                is_hidden || !self.may_change(&file.twin.real) || self.is_withheld(&private, version)?
            }
            None => false,
        };
        if our_login.is_some() && !is_withheld {
            let saved = self.save_login(
                file,
                Versions { base, private: ours, outside: None },
                real_stamp,
                private_stamp,
            );
            is_login_saved = saved.is_ok();
            self.news.extend(saved.err().map(|error| News::Failed(error.to_string())));
            (real_stamp, is_real_known) = (real.stamp(), false);
        }
        let view = match is_real_known {
            true => base.map(Vec::from),
            false => self.view(file, real_stamp.is_some(), base)?,
        };
        let merged = file.merge(Versions { base, private: ours, outside: view.as_deref() });
        if is_withheld {
            // Either may be what a kill leaves in the private home.
            let mut versions = Vec::from_iter(our_login.into_iter().chain(login(merged.text.as_deref())));
            versions.dedup();
            self.withhold(&private, &versions)?;
        }
        if merged.text.as_deref() != ours {
            // The agent's own next save would be lost, and the next meeting sees to it.
            if !is_login_saved || ours.is_some() && private.stamp() != private_stamp {
                return Ok(());
            } else if merged.is_overruled {
                self.overrule(&file.path, &private)?;
                private_stamp = None;
            }
            private_stamp = match &merged.text {
                None => private.remove().map(|()| None).map_err(self.failed("remove", &private))?,
                Some(text) => match private.write(private_stamp, text, &mut self.moved) {
                    Ok(None) => return Ok(()),
                    saved => saved.map_err(self.failed("write", &private))?,
                },
            };
        }
        match &view {
            _ if view.as_deref() == base => {}
            Some(view) => self.save(&key, view)?,
            None => self.own(&key).remove().map_err(self.failed("remove", &self.own(&key)))?,
        }

        let mut entry = self.ledger.files.remove(&key).unwrap_or_default();
        let is_firm = |stamp: &Option<Stamp>| is_login_saved && !stamp.is_some_and(|stamp| stamp.is_fresh());
        let seen = |stamp| if is_firm(&stamp) { stamp.into() } else { Seen::Unsure };
        (entry.seen, entry.rule) = ([real_stamp, private_stamp].map(seen), rule);
        entry.change = file.difference(view.as_deref(), merged.text.as_deref()).map(|difference| {
            let digest = difference.digest(merged.text.as_deref().unwrap_or_default());
            let is_told = entry.change.as_ref().is_some_and(|old| old.is_told && old.digest == digest);
            let keys = difference.keys().take(MOST_KEYS_LISTED + 1).collect();
            Change { file: file.clone(), keys, digest, is_told }.into()
        });
        self.ledger.files.insert(key, entry);
        self.is_ledger_changed = true;
        Ok(())
    }

    /// What the run is to get of the real file. If that cannot be understood, it keeps what it had.
    fn view(
        &mut self,
        file: &SharedFile,
        is_there: bool,
        base: Option<&[u8]>,
    ) -> Result<Option<Vec<u8>>, Error> {
        let seen_at = self.state.is_redirected.then(|| self.state.path.canonicalize()).transpose();
        let seen_at = seen_at.map_err(Error::io("look at", &self.state.path))?;
        let seen_at = seen_at.map(|state| state.join(stored_at(&file.twin)));
        let folder = seen_at.as_deref().and_then(Path::parent).and_then(Path::to_str);
        let spot = Spot::Real(file.twin.real.clone());
        let real = if is_there { spot.read().map_err(self.failed("read", &spot)) } else { Ok(None) };
        self.news.extend(real.as_ref().err().map(|error| News::Failed(error.to_string())));
        let view = real.ok().and_then(|real| file.view(real.as_deref(), folder).ok());
        Ok(view.unwrap_or_else(|| base.map(Vec::from).or_else(|| file.view(None, folder).ok().flatten())))
    }

    /// It reads the version outside itself, which has `stamp`.
    fn save_login(
        &mut self,
        file: &SharedFile,
        inside: Versions<'_>,
        mut stamp: Option<Stamp>,
        our_stamp: Option<Stamp>,
    ) -> Result<(), Error> {
        let real = Spot::Real(file.twin.real.clone());
        // A logout outside holds.
        while stamp.is_some() || inside.base.is_none() {
            let theirs = real.read().map_err(self.failed("read", &real))?;
            let is_later = our_stamp.map(|stamp| stamp.changed) >= stamp.map(|stamp| stamp.changed);
            let login = file.new_login(Versions { outside: theirs.as_deref(), ..inside }, is_later);
            if login.is_empty() {
                break;
            }
            let text =
                file.format().apply(theirs.as_deref().unwrap_or_default(), &login).map_err(|problem| {
                    Error::NotUnderstood { path: file.twin.real.to_path_buf(), line: None, problem }
                })?;
            if real
                .write(stamp, &text, &mut self.moved)
                .map_err(self.failed("save the login in", &real))?
                .is_some()
            {
                let theirs_alone = Versions { base: None, private: theirs.as_deref(), outside: None };
                let is_first = file.new_login(theirs_alone, true).is_empty();
                self.news.extend(is_first.then(|| News::FirstLogin(file.twin.real.clone())));
                break;
            }
            stamp = real.stamp();
        }
        Ok(())
    }

    pub(super) fn tell_of_changes(&mut self) {
        let changes = self.ledger.files.values_mut().filter_map(|entry| entry.change.as_mut());
        for change in changes.filter(|change| !change.is_told) {
            (change.is_told, self.is_ledger_changed) = (true, true);
            self.news.push(News::Changed(change.describe(self.state)));
        }
    }

    fn keep(&mut self, file: &SharedFile) -> Result<(), Error> {
        let (real, private) = (Spot::Real(file.twin.real.clone()), self.private(&file.twin));
        let refuse = |why| Error::CannotKeep { path: file.path.clone(), why };
        let stamp = real.stamp();
        let theirs = real.read().map_err(self.failed("read", &real))?;
        self.share(file)?;
        let base = self.own(&key_of(file)).read().map_err(self.failed("read", &self.own(&key_of(file))))?;
        let ours = private.read().map_err(self.failed("read", &private))?;
        let text = match file.difference(base.as_deref(), ours.as_deref()) {
            None => return Err(refuse("the real file has been changed since, and that change counts")),
            Some(Difference::Whole) => ours.unwrap_or_default(),
            Some(Difference::Keys(changes)) => {
                let changed = file.format().apply(&theirs.unwrap_or_default(), &changes);
                changed.map_err(|problem| Error::NotUnderstood {
                    path: real.path().into(),
                    line: None,
                    problem,
                })?
            }
        };
        let mode = private.open().ok().flatten().map_or(0, |(_, stat)| stat.st_mode & 0o100) | 0o600;
        let saved = real.replace(stamp, mode, |file| file.write_all(&text), &mut self.moved);
        saved.map_err(self.failed("save", &real))?.ok_or_else(|| refuse("it is being changed; try again"))?;
        self.share(file)
    }
}

impl ProjectState {
    fn changes(&self) -> Result<Vec<Change>, Error> {
        let changes =
            self.ledger()?.files.into_values().filter_map(|entry| entry.change.map(|change| *change));
        // A new file that a later run deletes is not met again.
        let is_there =
            |change: &Change| self.path.join(stored_at(&change.file.twin)).symlink_metadata().is_ok();
        let mut changes: Vec<_> = changes.filter(is_there).collect();
        changes.sort_by(|a, b| a.file.path.cmp(&b.file.path));
        Ok(changes)
    }

    /// The settings that differ in the private home, as of the last run's end.
    pub fn changed_settings(&self) -> Result<Vec<ChangedSetting>, Error> {
        Ok(self.changes()?.iter().map(|change| change.describe(self)).collect())
    }

    /// Makes the changes to one of [`Self::changed_settings`] in the real file. Even a failure may add `news`.
    pub fn keep_setting(&self, setting: &ChangedSetting, news: &mut Vec<News>) -> Result<(), Error> {
        let change = self.changes()?.into_iter().find(|change| change.file.path == setting.path);
        let file = change.ok_or_else(|| Error::NothingToKeep(setting.path.clone()))?.file;
        self.meet(&Exchange::default(), news, |meeting| meeting.keep(&file))
    }
}
