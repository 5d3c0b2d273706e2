//! The machine's files, with one worktree as a commit has it. An audit of that sees what a push would publish.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io;
use std::ops::Bound;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use crate::git::content::is_in_work_tree;
use crate::git::index::{HashKind, Nested};
use crate::{Disk, Entry, History, Host, Kind, RealPath};

const MOST_BYTES: u64 = 4 << 20;
const FOLDER: Entry =
    Entry { kind: Kind::Folder, executable: true, owned: true, own_group: true, changed: (0, 0), size: 0 };

/// Gets a blob by its name.
type ReadBlob<'a> = &'a dyn Fn(&str) -> io::Result<Vec<u8>>;

pub struct CommitFiles<'a> {
    root: &'a RealPath,
    /// By folder and name, each with its object.
    entries: BTreeMap<(RealPath, OsString), (Entry, String)>,
    read_blob: ReadBlob<'a>,
    real: &'a dyn Host,
}

impl<'a> CommitFiles<'a> {
    /// `listing` is what `git ls-tree -r -t -l -z` prints. It fails on a name that git would never check out.
    pub fn new(
        root: &'a RealPath,
        listing: &[u8],
        read_blob: ReadBlob<'a>,
        real: &'a dyn Host,
    ) -> io::Result<Self> {
        let mut files = Self { root, entries: BTreeMap::new(), read_blob, real };
        for line in listing.split(|byte| *byte == 0).filter(|line| !line.is_empty()) {
            // Of two entries with one name, a checkout might take the one that was not audited.
            if parse(root, line).is_none_or(|(place, object)| files.entries.insert(place, object).is_some()) {
                let line = crate::text::shown(OsStr::from_bytes(line));
                return Err(io::Error::other(format!("it holds an entry that git would not make: {line}")));
            }
        }
        Ok(files)
    }

    fn is_real(&self, path: &Path) -> bool {
        let path = RealPath::assume(path);
        !path.within(self.root) || path == self.root.child(".git")
    }

    fn get(&self, path: &Path) -> Option<&(Entry, String)> {
        let path = RealPath::assume(path);
        self.entries.get(&(path.folder()?, path.file_name()?.to_owned()))
    }

    fn blob(&self, path: &Path, kind: Kind) -> io::Result<Vec<u8>> {
        match self.get(path).ok_or(io::ErrorKind::NotFound)? {
            (entry, _) if entry.kind != kind => Err(io::Error::other("it is not a regular file")),
            (entry, _) if entry.size > MOST_BYTES => Err(io::Error::other("it is larger than 4 MiB")),
            (_, object) => (self.read_blob)(object),
        }
    }
}

fn parse(root: &RealPath, line: &[u8]) -> Option<((RealPath, OsString), (Entry, String))> {
    let mut halves = line.splitn(2, |byte| *byte == b'\t');
    let mut fields = str::from_utf8(halves.next()?).ok()?.split_ascii_whitespace();
    let (mode, object, size) = (fields.next()?, fields.nth(1)?, fields.next()?);
    let path = root.child(OsStr::from_bytes(halves.next().filter(|path| is_in_work_tree(path))?));
    let kind = match mode {
        "040000" | "160000" => Kind::Folder,
        "120000" => Kind::Link,
        _ => Kind::File,
    };
    // The object's name stands in for the time, so that a file counts as changed exactly when it has.
    let changed = (
        i64::from_str_radix(object.get(..15)?, 16).ok()?,
        i64::from_str_radix(object.get(15..30)?, 16).ok()?,
    );
    let size = if kind == Kind::Folder { 0 } else { size.parse().ok()? };
    let entry = Entry { kind, executable: mode != "100644", changed, size, ..FOLDER };
    Some(((path.folder()?, path.file_name()?.to_owned()), (entry, object.into())))
}

impl Disk for CommitFiles<'_> {
    fn entry(&self, path: &Path) -> io::Result<Option<Entry>> {
        match self.is_real(path) {
            true => self.real.entry(path),
            false if path == &**self.root => Ok(Some(FOLDER)),
            false => Ok(self.get(path).map(|(entry, _)| *entry)),
        }
    }

    fn link_text(&self, path: &Path) -> io::Result<PathBuf> {
        match self.is_real(path) {
            true => self.real.link_text(path),
            false => Ok(OsString::from_vec(self.blob(path, Kind::Link)?).into()),
        }
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        if self.is_real(path) { self.real.read(path) } else { self.blob(path, Kind::File) }
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<(OsString, Kind)>> {
        if self.is_real(folder) {
            return self.real.list(folder);
        }
        self.entry(folder)?.filter(|entry| entry.kind == Kind::Folder).ok_or(io::ErrorKind::NotFound)?;
        let folder = RealPath::assume(folder);
        let from_here =
            self.entries.range((Bound::Included((folder.clone(), OsString::new())), Bound::Unbounded));
        let inside = from_here.take_while(|((above, _), _)| *above == folder);
        Ok(inside.map(|((_, name), (entry, _))| (name.clone(), entry.kind)).collect())
    }
}

impl Host for CommitFiles<'_> {
    fn nested(&self, index: &RealPath, hash: HashKind) -> io::Result<Nested> {
        if self.is_real(index) { self.real.nested(index, hash) } else { Ok(Nested::default()) }
    }

    fn history(&self, path: &RealPath) -> io::Result<Option<History>> {
        self.real.history(path)
    }
}
