//! The git dir as the kernel sees it: numbered nodes and open handles, over the executor's paths.

use std::ffi::OsStr;
use std::fs::{File, Metadata};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use fuser::{FileAttr, FileHandle, FopenFlags, INodeNo};
use pinfold_policy::Refusal;
use pinfold_policy::git::StandIn;
use rustix::fs::{Access, OFlags, RenameFlags, Timestamps};
use rustix::io::Errno;
use rustix::process::{getegid, geteuid};

use super::executor::{Executor, MOST_CHECKED_BYTES, Writes, reopen};
use super::handles::{Handle, Handles};
use super::nodes::Nodes;
use crate::linux::fault::Result;

/// Every use of a file's path looks it up afresh, so this bounds only how old `fstat` may be.
const ATTRIBUTES_LAST: Duration = Duration::from_secs(1);
/// The kernel may remember that a name is a folder, except where a ref can take the place of a folder of refs.
const FOLDERS_LAST: Duration = Duration::from_secs(3600);

pub struct Filter {
    pub executor: Executor,
    pub nodes: Nodes,
    pub handles: Handles,
    /// The only user and group that exist inside. The kernel lets nobody change a file of any other.
    ids: (u32, u32),
}

/// How long the attributes and the name may be remembered, and the attributes.
pub type Entry = (Duration, Duration, FileAttr);
pub type Opened = (FileHandle, FopenFlags);

impl Filter {
    pub fn new(executor: Executor, most_open: usize) -> Self {
        let ids = (geteuid().as_raw(), getegid().as_raw());
        Self { executor, nodes: Nodes::new(), handles: Handles::new(most_open), ids }
    }

    pub fn child(&self, parent: INodeNo, name: &OsStr) -> Result<PathBuf> {
        Ok(self.nodes.path(parent.0)?.join(name))
    }

    fn attributes(&self, number: u64, metadata: &Metadata) -> Result<(Duration, FileAttr)> {
        let (uid, gid) = self.ids;
        let attributes = FileAttr { ino: INodeNo(number), uid, gid, ..FileAttr::try_from(metadata)? };
        Ok((if metadata.is_dir() { Duration::ZERO } else { ATTRIBUTES_LAST }, attributes))
    }

    pub fn look_up(&mut self, path: &Path) -> Result<Entry> {
        let place = self.executor.look(path)?;
        let metadata = place.metadata()?;
        let number = self.nodes.count(path, &metadata);
        let (lasts, attributes) = self.attributes(number, &metadata)?;
        if !metadata.is_dir() {
            self.nodes.remember(number, place);
        }
        let is_known_folder =
            metadata.is_dir() && !path.ancestors().skip(2).any(|above| above.ends_with("refs"));
        Ok((lasts, if is_known_folder { FOLDERS_LAST } else { Duration::ZERO }, attributes))
    }

    pub fn look_up_new(&mut self, path: &Path) -> Result<Entry> {
        self.nodes.vacate(path);
        self.look_up(path)
    }

    /// What now lies at the node's path. If that is another file, the error has the kernel look it up again.
    fn current(&self, node: INodeNo) -> Result<File> {
        let place = self.executor.look(self.nodes.path(node.0)?)?;
        if self.nodes.is(node.0, &place.metadata()?) { Ok(place) } else { Err(Errno::STALE.into()) }
    }

    /// Does `work` on the node's own file, even if that has since been replaced.
    pub fn with<T>(&self, node: INodeNo, work: impl FnOnce(&File) -> Result<T>) -> Result<T> {
        if let Some(place) = self.nodes.recent(node.0) {
            return work(place);
        }
        match self.current(node) {
            Ok(place) => work(&place),
            Err(fault) => self.handles.of_node(node.0).ok_or(fault).and_then(|handle| work(&handle.file)),
        }
    }

    pub fn describe(&self, node: INodeNo) -> Result<(Duration, FileAttr)> {
        self.with(node, |place| self.attributes(node.0, &place.metadata()?))
    }

    fn readable_path(&self, node: INodeNo) -> Result<&Path> {
        Ok(Some(self.nodes.path(node.0)?)
            .filter(|path| self.executor.guard.may_read(path))
            .ok_or(Errno::ACCESS)?)
    }

    pub fn access(&self, node: INodeNo, wanted: Access) -> Result<()> {
        let path = self.nodes.path(node.0)?;
        self.with(node, |place| self.executor.access(path, place, wanted))
    }

    /// `tell` gets the reason if the file only seems to be made.
    pub fn create(
        &mut self,
        path: &Path,
        flags: OFlags,
        mode: u32,
        tell: impl FnOnce(Refusal),
    ) -> Result<(Duration, FileAttr, Opened)> {
        let (file, mut writes) = self.executor.create(path, flags, mode)?;
        if let Writes::Nowhere(refusal) = &mut writes
            && let Some(refusal) = refusal.take()
        {
            tell(refusal);
        }
        let (metadata, caching) = (file.metadata()?, caching(path, &writes));
        self.nodes.vacate(path);
        let node = self.nodes.count(path, &metadata);
        let (lasts, attributes) = self.attributes(node, &metadata)?;
        Ok((lasts, attributes, (self.handles.add(node, file, Some(writes))?, caching)))
    }

    pub fn open(&mut self, node: INodeNo, flags: OFlags) -> Result<Opened> {
        let path = self.readable_path(node)?.to_owned();
        if flags.intersects(OFlags::RWMODE | OFlags::TRUNC) {
            self.current(node)?;
            let (file, writes) = self.executor.open_to_write(&path, flags)?;
            let caching = caching(&path, &writes);
            return Ok((self.handles.add(node.0, file, Some(writes))?, caching));
        }
        let file = self.with(node, |place| reopen(place, OFlags::RDONLY))?;
        let keeps_cache = self.nodes.keeps_cache(node.0, &file.metadata()?);
        let caching = if keeps_cache { FopenFlags::FOPEN_KEEP_CACHE } else { FopenFlags::empty() };
        Ok((self.handles.add(node.0, file, None)?, caching))
    }

    pub fn open_folder(&mut self, node: INodeNo) -> Result<Opened> {
        let folder = self.executor.open_folder(self.readable_path(node)?)?;
        Ok((self.handles.add(node.0, folder, None)?, FopenFlags::empty()))
    }

    /// The folder's handle, with its entries read if the command is at their start.
    pub fn listing(&mut self, number: FileHandle, offset: u64) -> Result<&Handle> {
        let handle = self.handles.get(number)?;
        if offset == 0 {
            handle.list()?;
            let folder = self.nodes.path(handle.node)?;
            handle.entries.retain(|(name, _)| {
                self.executor.guard.stand_in(&folder.join(name)) != Some(StandIn::Absent)
            });
        }
        Ok(handle)
    }

    pub fn read(&mut self, number: FileHandle, offset: u64, size: usize) -> Result<Vec<u8>> {
        let (file, mut bytes) = (&self.handles.get(number)?.file, Vec::with_capacity(size));
        // The kernel takes a short answer for the end of the file.
        while bytes.len() < size {
            let at = offset + bytes.len() as u64;
            if rustix::io::pread(file, rustix::buffer::spare_capacity(&mut bytes), at)? == 0 {
                break;
            }
        }
        bytes.truncate(size);
        Ok(bytes)
    }

    /// Whether git may be told that a write is done before it is, and hash its next piece meanwhile.
    pub fn can_write_behind(&mut self, number: FileHandle) -> bool {
        self.handles.get(number).is_ok_and(|handle| {
            matches!(handle.writes, Some(Writes::Through))
                && self.nodes.path(handle.node).is_ok_and(|path| path.ends_with("index.lock"))
        })
    }

    /// If it fails the lock goes, so git fails to commit it, and the old index stays.
    pub fn write_behind(&mut self, number: FileHandle, offset: u64, data: &[u8]) -> Result<()> {
        self.write(number, offset, data).or_else(|_| {
            let handle = self.handles.get(number)?;
            handle.writes = None;
            self.executor.remove(self.nodes.path(handle.node)?)
        })
    }

    pub fn write(&mut self, number: FileHandle, offset: u64, data: &[u8]) -> Result<()> {
        let handle = self.handles.get(number)?;
        match handle.writes {
            None => Err(Errno::ACCESS.into()),
            Some(Writes::Nowhere(_)) => Ok(()),
            Some(Writes::Through) => Ok(handle.file.write_all_at(data, offset)?),
            Some(Writes::Checked { .. }) if offset > MOST_CHECKED_BYTES => Err(Errno::FBIG.into()),
            Some(Writes::Checked { kind, mode }) => {
                handle.file.write_all_at(data, offset)?;
                let path = self.nodes.path(handle.node)?;
                let text = self.executor.read(path, &handle.file, kind)?;
                self.executor.store(path, kind, &text, mode)
            }
        }
    }

    pub fn change(
        &mut self,
        node: INodeNo,
        handle: Option<FileHandle>,
        length: Option<u64>,
        mode: Option<u32>,
        times: Option<&Timestamps>,
    ) -> Result<()> {
        let path = self.nodes.path(node.0)?.to_owned();
        let open = self.handles.of_node(node.0).and_then(|handle| handle.writes.as_ref());
        if matches!(open, Some(Writes::Checked { .. } | Writes::Nowhere(_))) && length.is_none() {
            return Ok(());
        }
        match (length, handle.map(|number| self.handles.get(number)).transpose()?) {
            (None, _) => {}
            (Some(length), Some(handle)) if matches!(handle.writes, Some(Writes::Through)) => {
                handle.file.set_len(length)?
            }
            (Some(length), _) => self.current(node).and_then(|_| self.executor.truncate(&path, length))?,
        }
        if mode.is_some() || (times.is_some() && length.is_none()) {
            self.current(node)?;
            self.executor.touch(&path, mode, times)?;
        }
        Ok(())
    }

    pub fn rename(&mut self, from: &Path, to: &Path, flags: RenameFlags) -> Result<()> {
        self.nodes.let_go();
        let place = self.executor.look(from)?;
        let renamed = self.executor.rename(from, to, flags, Some(&mut || self.handles.seal(&place)));
        renamed.map(|()| self.nodes.rename(from, to))
    }

    pub fn remove(&mut self, path: &Path, remove: fn(&mut Executor, &Path) -> Result<()>) -> Result<()> {
        self.nodes.let_go();
        remove(&mut self.executor, path).map(|()| self.nodes.vacate(path))
    }
}

/// What is not the real file must not get into the pages that readers share, and a lock is seldom read.
fn caching(path: &Path, writes: &Writes) -> FopenFlags {
    let is_cached =
        matches!(writes, Writes::Through) && path.extension().is_none_or(|ending| ending != "lock");
    if is_cached { FopenFlags::empty() } else { FopenFlags::FOPEN_DIRECT_IO }
}
