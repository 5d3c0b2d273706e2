//! The project's conversations, which pass both ways as whole files.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;

use pinfold_policy::exchange::{SharedHistory, belongs};
use pinfold_policy::profile::Pattern;
use pinfold_policy::{RealPath, digest};
use serde::{Deserialize, Serialize};

use super::spot::{Spot, is_regular};
use super::transcript::{Fuller, Transcript};
use super::{Meeting, News, Occasion, stored_at};
use crate::stamp::Stamp;
use crate::{Error, versioned};

/// So many of the newest files, and of the newest folders on each side, are looked at by every launch.
const MOST_MARKS: usize = 8;
/// Of the names in a private folder of conversations, this many are looked at.
const MOST_PRIVATE_NAMES: usize = 100_000;

/// Paths, each with the stamp that it had.
type Stamps = BTreeMap<String, Option<Stamp>>;

/// While these all keep their stamps, the rest is not looked at.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Marks {
    real: Stamps,
    private: Stamps,
    /// From the agent's real folder.
    signs: Stamps,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Entry {
    owner: Option<String>,
    /// The real and the private file when they last met. The private one may since have been deleted.
    stamps: Option<(Stamp, Stamp)>,
}

/// What one side holds, by name from the folder of conversations.
#[derive(Default)]
struct Listing {
    files: BTreeMap<String, Stamp>,
    folders: Stamps,
    /// Those that were not looked at.
    passed_over: BTreeSet<String>,
}

impl Listing {
    fn of(root: &Spot<'_>, patterns: &[Pattern], is_wanted: &dyn Fn(&str) -> bool) -> io::Result<Self> {
        let mut listing = Self::default();
        let mut budget = if matches!(root, Spot::Real(_)) { usize::MAX } else { MOST_PRIVATE_NAMES };
        let mut pending = vec![(String::new(), patterns.iter().map(Pattern::names).collect::<Vec<_>>())];
        while let Some((path, patterns)) = pending.pop() {
            let spot = root.child(&path);
            listing.folders.insert(path.clone(), spot.stamp());
            let Some(folder) = spot.folder()? else { continue };
            let names = folder.names()?;
            for name in names.iter().take(budget).filter_map(|name| name.to_str()) {
                let rests = patterns.iter().filter(|names| Pattern::covers(names[0], name));
                let (ends, deeper): (Vec<_>, Vec<_>) =
                    rests.map(|names| names[1..].to_vec()).partition(Vec::is_empty);
                let path = format!("{path}{name}");
                if !is_wanted(&path) {
                    listing.passed_over.insert(path);
                } else if ends.is_empty() && deeper.is_empty() {
                } else if let Some(stat) = folder.stat(name.as_ref())? {
                    if is_regular(&stat) && !ends.is_empty() {
                        listing.files.insert(path, Stamp::of(&stat));
                    } else if rustix::fs::FileType::from_raw_mode(stat.st_mode).is_dir() && !deeper.is_empty()
                    {
                        pending.push((path + "/", deeper));
                    }
                }
            }
            budget = budget.saturating_sub(names.len());
        }
        Ok(listing)
    }

    /// A new conversation goes beside the newest, and that is the one that is most often resumed.
    fn marks(&self) -> Stamps {
        let newest = |mut all: Vec<(&String, Option<Stamp>)>| {
            all.sort_unstable_by_key(|(_, stamp)| std::cmp::Reverse(stamp.map(|stamp| stamp.changed)));
            all.into_iter().take(MOST_MARKS).map(|(name, stamp)| (name.clone(), stamp)).collect::<Vec<_>>()
        };
        let folders = newest(self.folders.iter().map(|(name, stamp)| (name, *stamp)).collect());
        let leads_there = |above: &String| folders.iter().any(|(name, _)| name.starts_with(above));
        let above = self.folders.iter().filter(|(name, _)| leads_there(name));
        let files = newest(self.files.iter().map(|(name, stamp)| (name, Some(*stamp))).collect());
        above.map(|(name, stamp)| (name.clone(), *stamp)).chain(files).collect()
    }
}

/// What became of one file.
enum Passage {
    None,
    In,
    Out,
}

impl Meeting<'_> {
    pub(super) fn share_history(&mut self, history: &SharedHistory, occasion: Occasion) -> Result<(), Error> {
        let (real, private) = (Spot::Real(history.folder.real.clone()), self.private(&history.folder));
        let base = Spot::Real(history.base.real.clone());
        let Meeting { exchange, .. } = self;
        let key = RealPath::assume(stored_at(&history.folder)).child(&history.folder.real).key();
        let scope = (&key, &exchange.roots, &exchange.hidden, &exchange.protected);
        let scope = digest(&versioned::encode(Path::new(&key), &scope)?);
        let hold = |root: &Spot<'_>, marks: &BTreeMap<_, _>| {
            marks.iter().all(|(name, stamp)| root.child(name).stamp() == *stamp)
        };
        let is_unchanged = |marks: &Marks| {
            hold(&base, &marks.signs) && hold(&real, &marks.real) && hold(&private, &marks.private)
        };
        // What passes changes the marks. A second look at the end spares the next launch its own.
        for look in 0..if matches!(occasion, Occasion::End { .. }) { 2 } else { 1 } {
            let marks = self.ledger.histories.get(&scope);
            let is_due = look == 0 && (marks.is_none() || occasion == Occasion::End { was_brief: false });
            if !is_due && marks.is_none_or(is_unchanged) {
                break;
            }
            let signs = signs(&base, &history.changes_with).map_err(self.failed("list", &base))?;
            let marks =
                self.compare_sides(history, &key)?.map(|[real, private]| Marks { real, private, signs });
            self.is_ledger_changed |= self.ledger.histories.get(&scope) != marks.as_ref();
            self.ledger.histories.remove(&scope);
            self.ledger.histories.extend(marks.map(|marks| (scope.clone(), marks)));
        }
        if self.is_sole && self.ledger.is_index_stale { self.drop_private_index(history) } else { Ok(()) }
    }

    /// Returns the marks, unless something is left to do.
    fn compare_sides(&mut self, history: &SharedHistory, key: &str) -> Result<Option<[Stamps; 2]>, Error> {
        let (real, private) = (Spot::Real(history.folder.real.clone()), self.private(&history.folder));
        let mut entries: BTreeMap<String, Entry> = self.load(key)?.unwrap_or_default();
        let roots = &self.exchange.roots;
        let is_foreign = |entry: &Entry| entry.owner.as_ref().is_some_and(|owner| !belongs(owner, roots));
        let is_wanted = |name: &str| !entries.get(name).is_some_and(is_foreign);
        let mut theirs =
            Listing::of(&real, &history.files, &is_wanted).map_err(self.failed("list", &real))?;
        let ours =
            Listing::of(&private, &history.files, &is_wanted).map_err(self.failed("list", &private))?;
        theirs.files.retain(|name, _| !self.is_hidden(&history.folder.real.child(name)));
        let count = entries.len();
        entries.retain(|name, _| {
            [&theirs, &ours]
                .iter()
                .any(|side| side.files.contains_key(name) || side.passed_over.contains(name))
        });
        let (mut is_changed, mut is_done, mut first_out) = (entries.len() != count, true, None);
        // `a.jsonl` sorts before `a/`, whose files are its parts.
        for name in BTreeSet::from_iter(theirs.files.keys().chain(ours.files.keys())) {
            let whole = name.split_once('/').and_then(|(stem, _)| entries.get(&format!("{stem}.jsonl")));
            if whole.is_some_and(is_foreign) {
                continue;
            }
            let mut entry = entries.get(name).cloned().unwrap_or_default();
            let stamps = [&theirs, &ours].map(|side| side.files.get(name).copied());
            match self.pass(history, name, stamps, &mut entry) {
                Ok(Passage::None) => {}
                Ok(Passage::In) => {
                    self.ledger.is_index_stale |= history.index.is_some();
                    self.is_ledger_changed = true;
                }
                Ok(Passage::Out) => first_out = first_out.or(Some(name)),
                Err(error) => {
                    self.news.push(News::Failed(error.to_string()));
                    is_done = false;
                }
            }
            if entry != Entry::default() && entries.get(name) != Some(&entry) {
                entries.insert(name.clone(), entry);
                is_changed = true;
            }
        }
        if let Some((name, text)) = &history.marker {
            let sides = [Some(&private), first_out.and(Some(&real))].into_iter().flatten();
            for marker in sides.map(|side| side.child(name)).filter(|marker| marker.stamp().is_none()) {
                marker
                    .write(None, text.as_bytes(), &mut self.moved)
                    .map_err(self.failed("write", &marker))?;
            }
        }
        if let Some(name) = first_out {
            self.update_real_index(history, name)?;
        }
        if is_changed {
            self.save(key, &versioned::encode(Path::new(key), &entries)?)?;
        }
        Ok(is_done.then(|| [theirs.marks(), ours.marks()]))
    }

    fn pass(
        &mut self,
        history: &SharedHistory,
        name: &str,
        [theirs, mut ours]: [Option<Stamp>; 2],
        entry: &mut Entry,
    ) -> Result<Passage, Error> {
        let (their_old, our_old) = entry.stamps.unzip();
        // What a run deletes stays deleted for runs, and stays there outside.
        if theirs == their_old && (ours == our_old || ours.is_none()) {
            return Ok(Passage::None);
        }
        let path = history.folder.real.child(name);
        let (real, private) = (Spot::Real(path.clone()), self.private(&history.folder).child(name));
        let open = |spot: &Spot<'_>| {
            Transcript::open(spot, history.owner.as_deref()).map_err(self.failed("read", spot))
        };
        let roots = &self.exchange.roots;
        let is_own =
            |found: &Transcript| found.owner.as_ref().map_or(history.is_own, |owner| belongs(owner, roots));

        let (is_ours_changed, is_theirs_changed) = (ours.is_some() && ours != our_old, theirs != their_old);
        let (mut goes_out, mut has_grown) = (is_ours_changed, false);
        if theirs.is_some() {
            let Some(found) = open(&real)? else { return Ok(Passage::None) };
            if !is_own(&found) {
                *entry = Entry { owner: found.owner, ..Entry::default() };
                return Ok(Passage::None);
            }
            let (owner, other) = (found.owner.clone(), if is_ours_changed { open(&private)? } else { None });
            let fuller = other.map_or(Ok(Fuller::First), |other| found.compare(other, &history.replace));
            match fuller.map_err(self.failed("read", &real))? {
                Fuller::Both => {
                    *entry = Entry { owner, stamps: theirs.zip(ours) };
                    return Ok(Passage::Out);
                }
                Fuller::First => goes_out = false,
                Fuller::Second => has_grown = true,
                Fuller::Neither if is_theirs_changed => {
                    self.overrule(&path, &private)?;
                    (goes_out, ours) = (false, None);
                }
                // The agent has rewritten it.
                Fuller::Neither => {}
            }
        } else if !is_ours_changed {
            return private.remove().map(|()| Passage::In).map_err(self.failed("remove", &private));
        }
        if let Some(version) = ours.filter(|_| goes_out)
            && (!self.may_change(&path) || self.is_withheld(&private, &version)?)
        {
            return self.withhold(&private, &[version]).map(|()| Passage::None);
        }

        let (from, to, old) = if goes_out { (&private, &real, theirs) } else { (&real, &private, ours) };
        let source = Transcript::open(from, history.owner.as_deref()).map_err(self.failed("read", from))?;
        let Some(mut source) = source.filter(is_own) else { return Ok(Passage::None) };
        if old.is_none() {
            to.clear_unless(is_regular, &mut self.moved).map_err(self.failed("set aside", to))?;
        }
        let replace = if goes_out { &history.replace } else { &BTreeMap::new() };
        let copied = match old.filter(|_| has_grown) {
            Some(old) => to.append(old, |file, length| source.copy_to(file, length, replace)),
            None => to.replace(old, 0o600, |file| source.copy_to(file, 0, replace), &mut self.moved),
        };
        let Some(copy) = copied.map_err(self.failed("write", to))? else { return Ok(Passage::None) };
        let stamps = if goes_out { (copy, source.stamp) } else { (source.stamp, copy) };
        *entry = Entry { owner: source.owner, stamps: Some(stamps) };
        Ok(if goes_out { Passage::Out } else { Passage::In })
    }
}

/// The agent's real folder, and what in it changes whenever the agent runs outside.
fn signs(base: &Spot<'_>, patterns: &[Pattern]) -> io::Result<Stamps> {
    let mut signs = BTreeMap::from([(String::new(), base.stamp())]);
    for name in base.names_like(&Vec::from_iter(patterns.iter().map(|pattern| pattern.names()[0])))? {
        let stamp = base.child(&name).stamp();
        signs.insert(name, stamp);
    }
    Ok(signs)
}
