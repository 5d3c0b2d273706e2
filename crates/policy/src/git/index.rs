//! Git's index, as `gitformat-index(5)` gives it.
//!
//! Git verifies a path when it adds an entry, not when it reads one, so whoever can write an index
//! chooses where the next checkout writes.

use std::ffi::OsStr;
use std::io;
use std::ops::Deref;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use crate::text::shown;

/// Room for about ten million files.
pub const MOST_INDEX_BYTES: u64 = 1 << 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HashKind {
    Sha1,
    Sha256,
}

impl HashKind {
    fn len(self) -> usize {
        match self {
            Self::Sha1 => 20,
            Self::Sha256 => 32,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("the index is damaged")]
    Damaged,
    #[error("the index has an entry for '{}', which is not a path in the work tree", shown(.0))]
    Path(PathBuf),
}

impl From<Fault> for io::Error {
    fn from(fault: Fault) -> Self {
        Self::new(io::ErrorKind::InvalidData, fault)
    }
}

/// Where an index can lead git into another repository. Sorted, without repeats.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Nested {
    pub gitlinks: Vec<PathBuf>,
    /// Without the trailing slash. Each stands for a tree, whose entries the index does not show.
    pub sparse_folders: Vec<PathBuf>,
}

/// Refuses an index or shared index from which git could read a path outside the work tree or in a `.git`.
pub fn check(bytes: &[u8], hash: HashKind) -> Result<(), Fault> {
    Index::open(bytes, hash)?.walk(|_, _| Ok(())).map(drop)
}

/// Checks as [`check`] does. `read_shared` gets the file name of a split index's other half.
pub fn nested<B: Deref<Target = [u8]>>(
    bytes: &[u8],
    hash: HashKind,
    read_shared: impl FnOnce(&str) -> io::Result<B>,
) -> io::Result<Nested> {
    let mut listing = Listing { nested: Nested::default(), room: 0 };
    listing.allow_for(bytes);
    let mut replacements = Vec::new();
    let link = Index::open(bytes, hash)?.walk(|name, mode| {
        if name.is_empty() {
            replacements.push(mode);
            return Ok(());
        }
        listing.add(name, mode)
    })?;
    if let Some(link) = link {
        let shared = read_shared(&format!("sharedindex.{}", crate::text::hex(link.shared)))?;
        listing.allow_for(&shared);
        listing.add_shared(&Index::open(&shared, hash)?, link.bitmaps, &replacements)?;
    }
    let mut nested = listing.nested;
    for paths in [&mut nested.gitlinks, &mut nested.sparse_folders] {
        paths.sort();
        paths.dedup();
    }
    Ok(nested)
}

const HEADER_LEN: usize = 12;
/// The times, mode, owner and size that come before an entry's hash.
const STAT_LEN: usize = 40;
const MODE_AT: usize = 24;
const HAS_MORE_FLAGS: usize = 0x4000;
/// In the length field it means this long or longer.
const LONG_NAME: usize = 0xfff;

const TYPE: u32 = 0o170_000;
const FOLDER: u32 = 0o040_000;
const GITLINK: u32 = 0o160_000;

struct Listing {
    nested: Nested,
    /// Version 4 can repeat a huge name at no cost, so the names listed are bounded by the input's size.
    room: usize,
}

impl Listing {
    fn allow_for(&mut self, file: &[u8]) {
        self.room = self.room.saturating_add(file.len().saturating_mul(64));
    }

    #[inline(always)]
    fn add(&mut self, name: &[u8], mode: u32) -> Result<(), Fault> {
        let (list, name) = match mode & TYPE {
            GITLINK => (&mut self.nested.gitlinks, name),
            FOLDER => (&mut self.nested.sparse_folders, name.strip_suffix(b"/").unwrap_or(name)),
            _ => return Ok(()),
        };
        self.room = self.room.checked_sub(name.len()).ok_or(Fault::Damaged)?;
        list.push(OsStr::from_bytes(name).into());
        Ok(())
    }

    fn add_shared(&mut self, shared: &Index, bitmaps: &[u8], replacements: &[u32]) -> Result<(), Fault> {
        let mut bitmaps = Reader(bitmaps);
        let mut next_bitmap = || match bitmaps.0 {
            [] => Ok(Vec::new()),
            _ => bitmaps.set_bits(shared.count).ok_or(Fault::Damaged),
        };
        let (deleted, replaced) = (next_bitmap()?, next_bitmap()?);
        if replaced.len() != replacements.len() {
            return Err(Fault::Damaged);
        }
        let mut deleted = deleted.into_iter().peekable();
        let mut replaced = replaced.into_iter().zip(replacements).peekable();
        let mut position = 0;
        let link = shared.walk(|name, mode| {
            // Git would expand it first, which moves the positions that the bitmaps mean.
            if mode & TYPE == FOLDER {
                return Err(Fault::Damaged);
            }
            let mode = replaced.next_if(|(at, _)| *at == position).map_or(mode, |(_, mode)| *mode);
            let is_deleted = deleted.next_if_eq(&position).is_some();
            position += 1;
            if is_deleted { Ok(()) } else { self.add(name, mode) }
        })?;
        link.map_or(Ok(()), |_| Err(Fault::Damaged))
    }
}

struct Index<'a> {
    /// All but the checksum.
    body: &'a [u8],
    hash: HashKind,
    shares_prefixes: bool,
    count: usize,
}

/// What makes an index a split one.
struct Link<'a> {
    shared: &'a [u8],
    bitmaps: &'a [u8],
}

#[derive(Default)]
struct Extensions<'a> {
    link: Option<&'a [u8]>,
    offset_table: Option<&'a [u8]>,
}

impl<'a> Index<'a> {
    fn open(bytes: &'a [u8], hash: HashKind) -> Result<Self, Fault> {
        let read = || {
            // Git keeps offsets in an `int`.
            i32::try_from(bytes.len()).ok()?;
            let body = &bytes[..bytes.len().checked_sub(hash.len())?];
            let mut header = Reader(body.strip_prefix(b"DIRC")?);
            let (version, count) = (header.number()?, header.number()?);
            let is_sound = (2..=4).contains(&version) && count <= body.len() / STAT_LEN;
            is_sound.then_some(Self { body, hash, shares_prefixes: version == 4, count })
        };
        read().ok_or(Fault::Damaged)
    }

    /// Checks each entry and passes on its name and mode.
    fn walk(
        &self,
        mut visit: impl FnMut(&[u8], u32) -> Result<(), Fault>,
    ) -> Result<Option<Link<'a>>, Fault> {
        let claimed_end = self.claimed_end()?;
        let mut block_starts = self.block_starts(claimed_end).ok_or(Fault::Damaged)?.into_iter();
        let mut next_block = block_starts.next();
        let mut rest = Reader(&self.body[HEADER_LEN..]);
        let mut previous = Vec::new();
        let mut has_nameless = false;
        for position in 0..self.count {
            let offset = self.body.len() - rest.0.len();
            let Some(entry) = self.entry(&mut rest, &mut previous) else { return Err(Fault::Damaged) };
            if let Some(block) = next_block.filter(|block| block.position == position) {
                // The thread that starts here knows no previous name.
                if block.offset != offset || entry.kept != 0 {
                    return Err(Fault::Damaged);
                }
                next_block = block_starts.next();
            }
            if entry.name.is_empty() && entry.mode & TYPE != FOLDER {
                has_nameless = true;
            } else {
                entry.check()?;
            }
            visit(entry.name, entry.mode)?;
        }
        let end = self.body.len() - rest.0.len();
        let link = match self.extensions(end).ok_or(Fault::Damaged)?.link {
            Some(link) => Some(link.split_at_checked(self.hash.len()).ok_or(Fault::Damaged)?),
            None => None,
        };
        let link = link.filter(|(shared, _)| shared.iter().any(|byte| *byte != 0));
        if claimed_end.is_some_and(|claimed| claimed != end) || (has_nameless && link.is_none()) {
            return Err(Fault::Damaged);
        }
        Ok(link.map(|(shared, bitmaps)| Link { shared, bitmaps }))
    }

    #[inline(always)]
    fn entry<'n>(&self, rest: &mut Reader<'a>, previous: &'n mut Vec<u8>) -> Option<Entry<'n>>
    where
        'a: 'n,
    {
        let before = rest.0.len();
        let fixed = rest.take(STAT_LEN + self.hash.len() + 2)?;
        let mode = u32::from_be_bytes(*fixed[MODE_AT..].first_chunk()?);
        let flags = usize::from(u16::from_be_bytes(*fixed.last_chunk()?));
        if flags & HAS_MORE_FLAGS != 0 {
            rest.take(2)?;
        }
        let kept = if self.shares_prefixes { previous.len().checked_sub(rest.varint()?)? } else { 0 };
        let fresh_len = match flags & LONG_NAME {
            LONG_NAME => rest.0.iter().position(|byte| *byte == 0)?,
            len => len.checked_sub(kept)?,
        };
        let fresh = rest.take(fresh_len)?;
        let padding = if self.shares_prefixes { 1 } else { 8 - (before - rest.0.len()) % 8 };
        // Git copies this byte as the name's terminator, whatever it is.
        if rest.take(padding)?[0] != 0 {
            return None;
        }
        if !self.shares_prefixes {
            return Some(Entry { name: fresh, kept, mode });
        }
        previous.truncate(kept);
        previous.extend_from_slice(fresh);
        Some(Entry { name: previous, kept, mode })
    }

    /// Where EOIE says that the entries end. Git seeks it from the file's end, so it counts even inside
    /// other data, and at SHA-1's size in any repository.
    fn claimed_end(&self) -> Result<Option<usize>, Fault> {
        let claim = |hash: HashKind| {
            let size = 4 + hash.len();
            let at = self.body.len().checked_sub(8 + size)?;
            let mut extension = Reader(self.body[at..].strip_prefix(b"EOIE")?);
            if extension.number()? == size { extension.number() } else { None }
        };
        match (claim(HashKind::Sha1), claim(self.hash)) {
            (Some(one), Some(other)) if one != other => Err(Fault::Damaged),
            (one, other) => Ok(one.or(other)),
        }
    }

    /// Where IEOT tells git's threads to start reading. Git finds that table only through EOIE.
    fn block_starts(&self, claimed_end: Option<usize>) -> Option<Vec<Block>> {
        let mut blocks = Vec::new();
        let Some(end) = claimed_end else { return Some(blocks) };
        let Some(table) = self.extensions(end)?.offset_table else { return Some(blocks) };
        let mut table = Reader(table.strip_prefix(&1_u32.to_be_bytes())?);
        let mut position = 0_usize;
        while !table.0.is_empty() {
            let (offset, count) = (table.number()?, table.number()?);
            if count > 0 {
                blocks.push(Block { position, offset });
            }
            position = position.checked_add(count)?;
        }
        (position == self.count).then_some(blocks)
    }

    fn extensions(&self, start: usize) -> Option<Extensions<'a>> {
        let mut rest = Reader(self.body.get(start..)?);
        let mut found = Extensions::default();
        while !rest.0.is_empty() {
            let (signature, size) = (rest.take(4)?, rest.number()?);
            let content = rest.take(size)?;
            let earlier = match signature {
                b"link" => found.link.replace(content),
                b"IEOT" => found.offset_table.replace(content),
                b"sdir" | [b'A'..=b'Z', ..] => None,
                // One that a reader must understand could change what the entries mean.
                _ => return None,
            };
            if earlier.is_some() {
                return None;
            }
        }
        Some(found)
    }
}

#[derive(Clone, Copy)]
struct Block {
    position: usize,
    offset: usize,
}

struct Entry<'a> {
    name: &'a [u8],
    /// How much of the name is the previous entry's.
    kept: usize,
    mode: u32,
}

impl Entry<'_> {
    #[inline(always)]
    fn check(&self) -> Result<(), Fault> {
        // What was kept has been checked, but may end in the start of a bad component.
        let from = self.kept.saturating_sub(8);
        if self.mode & TYPE != FOLDER && is_plain(&self.name[from..]) {
            return Ok(());
        }
        self.check_components(from)
    }

    fn check_components(&self, from: usize) -> Result<(), Fault> {
        let tail = &self.name[from..];
        // Git joins a folder's name to those in its tree as it stands, so `.gi` could become `.git`.
        let path = if self.mode & TYPE == FOLDER { tail.strip_suffix(b"/") } else { Some(tail) };
        let is_sound = |path: &[u8]| {
            let cut_short = usize::from(from > 0);
            !path.contains(&0) && path.split(|byte| *byte == b'/').skip(cut_short).all(is_ordinary_name)
        };
        if path.is_some_and(is_sound) {
            Ok(())
        } else {
            Err(Fault::Path(OsStr::from_bytes(self.name).into()))
        }
    }
}

pub(super) fn is_ordinary_name(component: &[u8]) -> bool {
    !matches!(component, b"" | b"." | b"..") && !component.eq_ignore_ascii_case(b".git")
}

/// True only if the path has no NUL, and no component that is empty or starts with a dot. Works on
/// eight bytes at a time, since the size-optimised build vectorises nothing.
#[inline(always)]
fn is_plain(path: &[u8]) -> bool {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    // Sets the top bit of each zero byte, and at worst of some others too.
    let zeros = |word: u64| word.wrapping_sub(ONES) & !word;
    let doubts = |bytes: &[u8; 8]| {
        let word = u64::from_le_bytes(*bytes);
        // A dot and a slash differ only in the lowest bit.
        let marks = zeros((word | ONES) ^ (ONES * b'/' as u64));
        zeros(word) | (marks & (marks >> 8))
    };
    let Some(last) = path.last_chunk() else { return false };
    let mut found = doubts(last);
    let mut rest = path;
    while let Some(bytes) = rest.first_chunk() {
        found |= doubts(bytes);
        // Overlapping by one, so that no pair is split.
        rest = &rest[7..];
    }
    found & (ONES << 7) == 0 && !matches!(path[0], b'.' | b'/') && last[7] != b'/'
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    #[inline(always)]
    fn take(&mut self, len: usize) -> Option<&'a [u8]> {
        let (taken, rest) = self.0.split_at_checked(len)?;
        self.0 = rest;
        Some(taken)
    }

    fn number(&mut self) -> Option<usize> {
        u32::from_be_bytes(self.take(4)?.try_into().ok()?).try_into().ok()
    }

    fn word(&mut self) -> Option<u64> {
        Some(u64::from_be_bytes(self.take(8)?.try_into().ok()?))
    }

    #[inline(always)]
    fn varint(&mut self) -> Option<usize> {
        let mut value = 0_usize;
        loop {
            let byte = self.take(1)?[0];
            value |= usize::from(byte & 0x7f);
            if byte & 0x80 == 0 {
                return Some(value);
            }
            value = value.checked_add(1)?.checked_mul(0x80)?;
        }
    }

    /// The positions that an EWAH bitmap sets, ascending. `None` unless all are below `limit`.
    fn set_bits(&mut self, limit: usize) -> Option<Vec<usize>> {
        let (_bit_count, word_count) = (self.number()?, self.number()?);
        let mut words = Reader(self.take(word_count.checked_mul(8)?)?);
        let _last_marker = self.number()?;
        let mut set = Vec::new();
        let mut mark = |position: usize| (position < limit).then(|| set.push(position));
        let mut at = 0_usize;
        while let Some(marker) = words.word() {
            let run = usize::try_from((marker >> 1 & 0xffff_ffff) * 64).ok()?;
            let start = at;
            at = at.checked_add(run)?;
            if marker & 1 == 1 {
                (start..at).try_for_each(&mut mark)?;
            }
            for _ in 0..marker >> 33 {
                let (literal, start) = (words.word()?, at);
                at = at.checked_add(64)?;
                (start..at).filter(|bit| literal >> (bit - start) & 1 == 1).try_for_each(&mut mark)?;
            }
        }
        Some(set)
    }
}
