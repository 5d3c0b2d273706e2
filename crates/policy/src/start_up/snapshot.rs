//! Finds the start-up files, and keeps their text for a later comparison.

use std::collections::{BTreeMap, VecDeque};
use std::ffi::{OsStr, OsString};
use std::io;

use serde::{Deserialize, Serialize};

use super::pattern::Patterns;
use super::table::Format;
use super::{prompt, script};
use crate::text::decode;
use crate::{Entry, Kind, RealPath, Resolver, Time};

/// These three hold for each folder in which a tool may start.
const MOST_ENTRIES: usize = 2000;
const MOST_LEVELS: usize = 10;
const MOST_BYTES: u64 = 4 << 20;
const MOST_FILE_BYTES: u64 = 256 << 10;

/// Where to look, and what a run could change.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reach {
    /// The folders in which a tool may start.
    pub folders: Vec<RealPath>,
    pub writable: Vec<RealPath>,
    /// What is hidden or protected within those.
    pub closed: Vec<RealPath>,
}

impl Reach {
    /// Nothing else is read, so that no link can bring a hidden file's text into a report.
    fn is_open(&self, path: &RealPath) -> bool {
        path.is_open_among(&self.writable, &self.closed)
    }

    fn leads_to_open(&self, path: &RealPath) -> bool {
        self.is_open(path) || self.writable.iter().any(|tree| tree.within(path))
    }
}

/// In the order of their paths.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Snapshot(Vec<Seen>);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Seen {
    /// As a tool spells it, through any links.
    pub path: RealPath,
    /// Where it leads, if it is a symlink.
    pub target: Option<RealPath>,
    pub executable: bool,
    /// The time of its last change, and its size: all there is to compare where its text is not kept.
    pub stamp: Option<(Time, u64)>,
    pub body: Body,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Body {
    /// It starts with U+FEFF if the file has a byte order mark.
    Text(String),
    /// With the reason.
    Unread(String),
    /// A folder past the limits, in which anything may have changed.
    Crowded,
    /// A link to what the run cannot change.
    Elsewhere,
    /// A link to a folder, to nothing, or to a file that runs nothing.
    Empty,
}

impl Snapshot {
    pub fn take(reach: &Reach, resolver: &Resolver<'_>) -> Self {
        Self(search(reach, resolver).into_values().map(|(seen, _)| seen).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn get(&self, path: &RealPath) -> Option<&Seen> {
        self.0.binary_search_by(|seen| seen.path.cmp(path)).ok().map(|index| &self.0[index])
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Seen> {
        self.0.iter()
    }
}

pub(super) type Found = BTreeMap<RealPath, (Seen, Option<Format>)>;

pub(super) fn search(reach: &Reach, resolver: &Resolver<'_>) -> Found {
    let mut found = Found::new();
    for folder in &reach.folders {
        let start = Step {
            path: folder.clone(),
            real: folder.clone(),
            format: None,
            below: Patterns::all(),
            level: 0,
        };
        let pending = VecDeque::from([start]);
        let mut walk = Walk { reach, resolver, pending, entries: MOST_ENTRIES, bytes: MOST_BYTES };
        // Breadth first, so that the settings are read before anything uses up the limits.
        while let Some(step) = walk.pending.pop_front() {
            found.extend(walk.visit(&step).map(|seen| (step.path, (seen, step.format))));
        }
    }
    found
}

struct Step {
    path: RealPath,
    /// With the links above its last name followed.
    real: RealPath,
    format: Option<Format>,
    below: Patterns,
    level: usize,
}

struct Walk<'a> {
    reach: &'a Reach,
    resolver: &'a Resolver<'a>,
    pending: VecDeque<Step>,
    /// How many more may be listed, and kept.
    entries: usize,
    bytes: u64,
}

impl Walk<'_> {
    fn visit(&mut self, step: &Step) -> Option<Seen> {
        if !self.reach.leads_to_open(&step.real) {
            return None;
        }
        let seen = |target, entry: Option<Entry>, body| Seen {
            path: step.path.clone(),
            target,
            executable: entry.is_some_and(|entry| entry.executable),
            stamp: entry.map(|entry| (entry.changed, entry.size)),
            body,
        };
        let found = match self.resolver.resolve(&step.real) {
            Ok(found) => found,
            Err(error) => {
                let link = self.resolver.entry(&step.real).ok().flatten();
                return Some(seen(None, link, Body::Unread(error.to_string())));
            }
        };
        let target = (!found.links.is_empty()).then(|| found.path.clone());
        let body = match (found.entry, step.format) {
            _ if !self.reach.leads_to_open(&found.path) => Some(Body::Elsewhere),
            (None, _) => None,
            (Some(entry), _) if entry.kind == Kind::Folder => self.enter(step, &found.path),
            (Some(entry), Some(format)) => self.read(step, &found.path, entry, format),
            (Some(_), None) => None,
        };
        // Such as `.gemini/GEMINI.md`, which is data wherever it leads.
        let is_data = matches!(step.format, Some(Format::Hook | Format::Script))
            && script::is_named_as_data(&step.path)
            && found.kind() != Some(Kind::Folder);
        match body {
            None | Some(Body::Elsewhere) if target.is_none() || is_data => None,
            body => Some(seen(target, found.entry, body.unwrap_or(Body::Empty))),
        }
    }

    /// Returns what keeps the folder from being searched.
    fn enter(&mut self, step: &Step, folder: &RealPath) -> Option<Body> {
        if step.below.is_empty() {
            return None;
        }
        let names = match self.names_in(folder, &step.below) {
            Ok(names) => names,
            Err(error) => return Some(Body::Unread(error.to_string())),
        };
        if names.len() > self.entries || step.level == MOST_LEVELS {
            return Some(Body::Crowded);
        }
        self.entries -= names.len();
        for name in names {
            let (format, below) = step.below.step(name.as_encoded_bytes());
            if format.is_some() || !below.is_empty() {
                let (path, real) = (step.path.child(&name), folder.child(&name));
                self.pending.push_back(Step { path, real, format, below, level: step.level + 1 });
            }
        }
        None
    }

    fn names_in(&self, folder: &RealPath, patterns: &Patterns) -> io::Result<Vec<OsString>> {
        let Some(names) = patterns.next_names() else {
            return Ok(self.resolver.host.list(folder)?.into_iter().map(|(name, _)| name).collect());
        };
        let mut present = Vec::new();
        for name in names {
            present.extend(self.resolver.entry(&folder.child(name))?.map(|_| OsStr::new(name).to_owned()));
        }
        Ok(present)
    }

    /// `None` if a glance shows that it runs nothing.
    fn read(&mut self, step: &Step, file: &RealPath, entry: Entry, format: Format) -> Option<Body> {
        let is_any_file = matches!(format, Format::Hook | Format::Script);
        if is_any_file && (entry.kind != Kind::File || !script::is_candidate(&step.path, entry, format)) {
            return None;
        }
        if entry.size > MOST_FILE_BYTES {
            return Some(Body::Unread(format!("it is larger than {} KiB", MOST_FILE_BYTES >> 10)));
        }
        let Some(left) = self.bytes.checked_sub(entry.size) else {
            return Some(Body::Unread(format!("the start-up files hold more than {} MiB", MOST_BYTES >> 20)));
        };
        self.bytes = left;
        let bytes = match self.resolver.host.read(file) {
            Ok(bytes) => bytes,
            Err(error) => return Some(Body::Unread(error.to_string())),
        };
        if is_any_file && !script::is_program(&step.path, entry, format, &bytes) {
            return None;
        }
        let Some(text) = decode(&bytes) else { return Some(Body::Unread("it is not valid text".into())) };
        if matches!(format, Format::Prompt) && !prompt::may_run(&text) {
            return None;
        }
        let mark = if encoding_rs::Encoding::for_bom(&bytes).is_some() { "\u{feff}" } else { "" };
        Some(Body::Text([mark, &text].concat()))
    }
}
