//! Follows a path as the kernel would, and keeps the symlinks that it passes.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use crate::{Entry, Error, History, Host, Kind, RealPath};

/// The kernel's own limit.
pub(crate) const MOST_LINKS: usize = 40;
/// The kind of error past that limit. The standard library's own name for it is not stable.
pub(crate) const LINK_LOOP: io::ErrorKind = io::ErrorKind::TooManyLinks;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Link {
    pub path: RealPath,
    pub text: PathBuf,
}

#[derive(Clone, Debug)]
pub struct Resolved {
    pub path: RealPath,
    /// `None` if nothing lies at `path`.
    pub entry: Option<Entry>,
    pub links: Vec<Link>,
}

impl Resolved {
    pub fn kind(&self) -> Option<Kind> {
        self.entry.map(|entry| entry.kind)
    }

    pub fn is_program(&self) -> bool {
        self.entry.is_some_and(|entry| entry.kind == Kind::File && entry.executable)
    }
}

/// Asks the host about each path once, so that one policy rests on one view of the files.
pub struct Resolver<'a> {
    pub host: &'a dyn Host,
    entries: RefCell<BTreeMap<RealPath, Option<Entry>>>,
    histories: RefCell<BTreeMap<RealPath, Option<History>>>,
}

impl<'a> Resolver<'a> {
    pub fn new(host: &'a dyn Host) -> Self {
        Self { host, entries: RefCell::default(), histories: RefCell::default() }
    }

    pub fn entry(&self, path: &RealPath) -> io::Result<Option<Entry>> {
        remembered(&self.entries, path, || self.host.entry(path))
    }

    /// `path` must be absolute.
    pub fn resolve(&self, path: &Path) -> io::Result<Resolved> {
        // Most paths lie in a folder that is already known, and then only their last names need a look.
        let bytes = path.as_os_str().as_bytes();
        let mut ends = (1..=bytes.len()).rev().filter(|end| matches!(bytes.get(*end), None | Some(b'/')));
        let known = ends.find_map(|end| {
            let entries = self.entries.borrow();
            let (real, entry) = entries.get_key_value(OsStr::from_bytes(&bytes[..end]))?;
            let start = Resolved { path: real.clone(), entry: *entry, links: Vec::new() };
            let slashes = bytes[end..].iter().take_while(|byte| **byte == b'/').count();
            (start.kind() != Some(Kind::Link))
                .then(|| (start, Path::new(OsStr::from_bytes(&bytes[end + slashes..]))))
        });
        let (mut state, rest) = match known {
            Some(known) => known,
            None => (Resolved { path: RealPath::root(), entry: None, links: Vec::new() }, path),
        };
        if state.entry.is_some() {
            state.path = self.host.spelling(state.path)?;
        }
        self.walk(&mut state, rest)?;
        Ok(state)
    }

    fn walk(&self, state: &mut Resolved, path: &Path) -> io::Result<()> {
        for component in path.components() {
            let next = match component {
                Component::RootDir => RealPath::root(),
                Component::CurDir | Component::Prefix(_) => continue,
                _ if state.kind() != Some(Kind::Folder) => {
                    state.path = state.path.child(component);
                    state.entry = None;
                    continue;
                }
                _ => state.path.child(component),
            };
            match self.entry(&next)? {
                Some(entry) if entry.kind == Kind::Link => {
                    if state.links.len() == MOST_LINKS {
                        return Err(io::Error::new(LINK_LOOP, "too many levels of symbolic links"));
                    }
                    let text = self.host.link_text(&next)?;
                    state.links.push(Link { path: next, text: text.clone() });
                    self.walk(state, &text)?;
                }
                None => (state.path, state.entry) = (next, None),
                entry => (state.path, state.entry) = (self.host.spelling(next)?, entry),
            }
        }
        Ok(())
    }

    pub(crate) fn history(&self, path: &RealPath) -> Result<Option<History>, Error> {
        remembered(&self.histories, path, || self.host.history(path)).map_err(Error::unreachable(path))
    }
}

fn remembered<T: Clone>(
    answers: &RefCell<BTreeMap<RealPath, T>>,
    path: &RealPath,
    ask: impl FnOnce() -> io::Result<T>,
) -> io::Result<T> {
    if let Some(answer) = answers.borrow().get(path) {
        return Ok(answer.clone());
    }
    let answer = ask()?;
    answers.borrow_mut().insert(path.clone(), answer.clone());
    Ok(answer)
}
