//! Follows a path as the kernel would inside a run, and goes on through the real files where the run's end.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

use super::Landmarks;
use crate::resolve::MOST_LINKS;
use crate::{Access, Disk, Grant, Grants, Kind, Policy, RealPath, Redirected, Seed};

/// The host's devices that every run has.
pub const DEVICES: [&str; 6] = ["full", "null", "random", "tty", "urandom", "zero"];
/// What else a run finds in `/dev`. Each is its own.
const OWN_DEVICES: [&str; 8] = ["console", "fd", "pinfold", "ptmx", "pts", "stderr", "stdin", "stdout"];

#[derive(Clone, Copy)]
pub struct Sight<'a> {
    pub policy: &'a Policy,
    /// For a backend that shows every file at its real path.
    pub redirected: Option<&'a Redirected>,
    /// `None` where the answer goes to the command, and so must not depend on what is hidden.
    pub real: Option<&'a dyn Disk>,
    /// What a run that is going sees. Without it, the private folders are taken to hold only what the policy puts there.
    pub run: Option<&'a dyn Disk>,
    pub landmarks: &'a Landmarks,
}

/// What an [`Access`] comes to on the policy's backend.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Standing {
    Hidden,
    Read,
    Write,
    /// The real contents, with private changes.
    Layered,
    /// A private folder has the real one's place.
    Replaced,
    /// A read-only copy has the real file's place.
    Copy,
    /// One of [`DEVICES`].
    Device,
    /// The run's own processes and terminals.
    Own,
}

#[derive(Clone, Debug)]
pub(super) struct Spot {
    pub path: RealPath,
    pub standing: Standing,
    /// What lies there outside, as far as may be told.
    pub real: Option<Kind>,
    /// What the command finds there.
    pub inside: Option<Kind>,
}

/// Something on the way that the command does not find.
pub(super) enum Detour {
    /// With the path as it is spelt from the link on. A grant of that brings the link along.
    Link(RealPath, PathBuf),
    /// It is no folder, or `..` leads out of it.
    Folder(RealPath),
    Loop,
}

pub(super) struct Way {
    pub end: Spot,
    /// The folder that holds the end, or would.
    pub folder: Spot,
    pub detour: Option<Detour>,
    /// A link on the way that no grant brings along, since it lies in what is hidden on purpose.
    pub barred: Option<RealPath>,
    /// The end was named by its real path, on a backend that keeps its private folders elsewhere.
    pub is_literal: bool,
}

impl Spot {
    fn kind(&self) -> Option<Kind> {
        self.inside.or(self.real)
    }
}

fn names(path: &Path) -> impl DoubleEndedIterator<Item = OsString> {
    let names = path.components().filter(|name| matches!(name, Component::Normal(_) | Component::ParentDir));
    names.map(|name| name.as_os_str().into())
}

impl Sight<'_> {
    /// `path` is absolute.
    pub(super) fn follow(&self, path: &Path, follows_last: bool) -> Way {
        let (mut rest, mut links) = (VecDeque::from_iter(names(path)), Vec::new());
        let mut unseen_folders = Vec::new();
        let top = Spot {
            path: RealPath::root(),
            standing: self.standing(
                self.policy.grants.governing(&RealPath::root()),
                &RealPath::root(),
                false,
            ),
            real: self.real.map(|_| Kind::Folder),
            inside: Some(Kind::Folder),
        };
        let is_literal = self.redirected.is_some();
        let mut way = Way { end: top.clone(), folder: top.clone(), detour: None, barred: None, is_literal };
        while let Some(name) = rest.pop_front() {
            let goes_up = name == "..";
            if way.end.inside.map_or(goes_up, |kind| kind != Kind::Folder) {
                way.detour.get_or_insert_with(|| Detour::Folder(way.end.path.clone()));
                unseen_folders.push(way.end.path.clone());
            }
            let mut next = self.look(way.end.path.child(name), way.is_literal);
            // What a stand-in lacks, the command was looking for in the folder that it stands for.
            if let Some(redirected) = self.redirected.filter(|_| way.is_literal && next.inside.is_none())
                && let Some(name) = redirected.name_of(&next.path)
            {
                (next, way.is_literal) = (self.look(name, false), false);
            }
            let is_followed = next.kind() == Some(Kind::Link) && (follows_last || !rest.is_empty());
            let Some(text) = is_followed.then(|| self.link_text(&next)).flatten() else {
                let last = std::mem::replace(&mut way.end, next);
                way.folder = if goes_up { self.look(way.end.path.child(".."), way.is_literal) } else { last };
                continue;
            };
            links.push(next.path.clone());
            if links.len() > MOST_LINKS {
                return Way { end: next, detour: Some(Detour::Loop), ..way };
            } else if next.inside.is_none() && way.detour.is_none() {
                let spelling = rest.iter().fold(next.path.to_path_buf(), |path, name| path.join(name));
                way.detour = Some(Detour::Link(next.path.clone(), spelling));
            }
            if next.inside.is_none() && self.policy.grants.governing(&next.path).origin.carves_out() {
                way.barred.get_or_insert_with(|| next.path.clone());
            }
            if text.is_absolute() {
                (way.end, way.folder) = (top.clone(), top.clone());
            } else if !way.is_literal {
                way.end = self.look(next.path.child(".."), false);
            }
            names(&text).rev().for_each(|name| rest.push_front(name));
        }
        // A grant brings along only the folders above its links and its end.
        let is_brought = |folder: &RealPath| links.iter().chain([&way.end.path]).any(|it| it.within(folder));
        if matches!(way.detour, Some(Detour::Link(..)))
            && let Some(folder) = unseen_folders.into_iter().find(|folder| !is_brought(folder))
        {
            way.detour = Some(Detour::Folder(folder));
        }
        way
    }

    /// For an end that lies in a stand-in: the same, under the name that it stands for.
    pub(super) fn by_real_name(&self, way: Way) -> Way {
        let name = self.redirected.filter(|_| way.is_literal).and_then(|it| it.name_of(&way.end.path));
        let Some(name) = name else { return way };
        let end = Spot { standing: way.end.standing, inside: way.end.inside, ..self.look(name, false) };
        Way { end, is_literal: false, ..way }
    }

    pub(super) fn is_real(&self, path: &RealPath) -> bool {
        self.real.is_some_and(|real| matches!(real.entry(path), Ok(Some(_))))
    }

    fn link_text(&self, link: &Spot) -> Option<PathBuf> {
        self.run.filter(|_| link.inside.is_some()).or(self.real)?.link_text(&link.path).ok()
    }

    pub(super) fn grants(&self, is_literal: bool) -> &Grants {
        self.redirected.filter(|_| is_literal).map_or(&self.policy.grants, |redirected| &redirected.grants)
    }

    fn standing(&self, grant: &Grant, path: &RealPath, is_literal: bool) -> Standing {
        match grant.access.on(self.policy.backend) {
            Access::Write if is_literal && grant.is_stand_in() => Standing::Replaced,
            Access::Read if is_literal && grant.is_stand_in() => Standing::Copy,
            Access::None => Standing::Hidden,
            Access::Read => Standing::Read,
            Access::Write => Standing::Write,
            Access::Private(Seed::Cache | Seed::Toolchain) => Standing::Layered,
            Access::Private(Seed::Kept | Seed::Scratch) => Standing::Replaced,
            Access::Private(Seed::Text(_)) => Standing::Copy,
            Access::Private(Seed::Processes) => Standing::Own,
            Access::Private(Seed::Devices) => {
                let name = path.below(&grant.path).and_then(|names| names.iter().next()?.to_str());
                match name {
                    Some(name) if DEVICES.contains(&name) => Standing::Device,
                    Some(name) if !OWN_DEVICES.contains(&name) => Standing::Hidden,
                    _ => Standing::Own,
                }
            }
        }
    }

    /// What cannot be looked at is as good as absent, to the command too.
    fn look(&self, path: RealPath, is_literal: bool) -> Spot {
        let path = self.real.or(self.run).and_then(|disk| disk.spelling(path.clone()).ok()).unwrap_or(path);
        let kind = |disk: Option<&dyn Disk>| Some(disk?.entry(&path).ok()??.kind);
        let grant = self.grants(is_literal).governing(&path);
        let standing = self.standing(grant, &path, is_literal);
        let is_stand_in = is_literal && grant.is_stand_in();
        let real = if standing == Standing::Own || is_stand_in { None } else { kind(self.real) };
        let as_outside = || if self.real.is_some() { real } else { kind(self.run) };
        let inside = match standing {
            _ if is_stand_in => kind(self.real.or(self.run)),
            // Their links would lead to the supervisor's own files.
            Standing::Own => Some(Kind::Folder),
            Standing::Read | Standing::Write | Standing::Device => as_outside(),
            _ if self.redirected.is_some() && !is_literal => None,
            // An answer to the command must hide the names all the same.
            _ if !self.policy.backend.hides_names() && self.real.is_some() => real,
            _ if !self.policy.backend.hides_names() => self.placed_at(&path, is_literal),
            _ if self.run.is_some() => kind(self.run),
            Standing::Layered => real,
            Standing::Copy => Some(Kind::File),
            _ => self.placed_at(&path, is_literal),
        };
        Spot { path, standing, real, inside }
    }

    /// What the policy puts at a hidden path, so that something else can be reached.
    fn placed_at(&self, path: &RealPath, is_literal: bool) -> Option<Kind> {
        let (grants, links) = (self.grants(is_literal), &self.policy.links);
        let is_placed = |grant: &Grant| {
            grant.access != Access::None
                || !grant.origin.carves_out() && grants.enclosing(&grant.path).access != Access::None
        };
        if links.iter().any(|link| link.path == *path) {
            return Some(Kind::Link);
        }
        let mut below = grants.iter().filter(|grant| grant.path.within(path));
        (below.any(is_placed) || links.iter().any(|link| link.path.within(path))).then_some(Kind::Folder)
    }
}
