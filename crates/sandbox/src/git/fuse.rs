//! Turns the kernel's requests into the executor's calls.

use std::ffi::OsStr;
use std::fs::{File, Metadata};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use fuser::{
    AccessFlags, BsdFileFlags, FileAttr, FileHandle, Filesystem, FopenFlags, Generation, INodeNo, InitFlags,
    KernelConfig, LockOwner, OpenFlags, Owner, ReplyAttr, ReplyCreate, ReplyData, ReplyDirectory, ReplyEmpty,
    ReplyEntry, ReplyOpen, ReplyStatfs, ReplyWrite, Request, TimeOrNow, WriteFlags,
};
use pinfold_policy::git::{GitOp, Verdict};
use rustix::fs::{self, Access, AtFlags, FileType, OFlags, RenameFlags, Timespec, Timestamps};
use rustix::io::Errno;
use rustix::process::{getegid, geteuid};

use super::executor::{Executor, Fault, MOST_CHECKED_BYTES, Result, Writes, own_name, reopen};
use super::handles::Handles;
use super::nodes::Nodes;
use crate::refusals::Sink;

/// Every use of a file's path looks it up afresh, so this bounds only how old `fstat` may be.
const ATTRIBUTES_LAST: Duration = Duration::from_secs(1);
/// The kernel may remember that such a name is a folder. Deeper, a ref can take the place of a folder of refs.
const MOST_DEPTH_OF_KNOWN_FOLDERS: usize = 2;
const FOLDERS_LAST: Duration = Duration::from_secs(3600);
const PASSED_FLAGS: OFlags = OFlags::RWMODE.union(OFlags::APPEND).union(OFlags::EXCL).union(OFlags::TRUNC);
const UNKNOWN_INODE: INodeNo = INodeNo(u32::MAX as u64);

pub struct Filter {
    state: Mutex<State>,
    sink: Arc<Sink>,
}

struct State {
    executor: Executor,
    nodes: Nodes,
    handles: Handles,
    /// The only user and group that exist inside. The kernel lets nobody change a file of any other.
    ids: (u32, u32),
}

/// How long the attributes and the name may be remembered, and the attributes.
type Entry = (Duration, Duration, FileAttr);

impl State {
    fn child(&self, parent: INodeNo, name: &OsStr) -> Result<PathBuf> {
        Ok(self.nodes.path(parent.0)?.join(name))
    }

    fn attributes(&self, number: u64, metadata: &Metadata) -> Result<(Duration, FileAttr)> {
        let (uid, gid) = self.ids;
        let attributes = FileAttr { ino: INodeNo(number), uid, gid, ..FileAttr::try_from(metadata)? };
        Ok((if metadata.is_dir() { Duration::ZERO } else { ATTRIBUTES_LAST }, attributes))
    }

    fn look_up(&mut self, path: &Path) -> Result<Entry> {
        let place = self.executor.look(path)?;
        let metadata = place.metadata()?;
        let number = self.nodes.count(path, &metadata);
        let (lasts, attributes) = self.attributes(number, &metadata)?;
        if !metadata.is_dir() {
            self.nodes.remember(number, place);
        }
        let is_known_folder = metadata.is_dir() && path.iter().count() <= MOST_DEPTH_OF_KNOWN_FOLDERS;
        Ok((lasts, if is_known_folder { FOLDERS_LAST } else { Duration::ZERO }, attributes))
    }

    fn look_up_new(&mut self, path: &Path) -> Result<Entry> {
        self.nodes.vacate(path);
        self.look_up(path)
    }

    /// What now lies at the node's path. If that is another file, the error has the kernel look it up again.
    fn current(&self, node: INodeNo) -> Result<File> {
        let place = self.executor.look(self.nodes.path(node.0)?)?;
        if self.nodes.is(node.0, &place.metadata()?) { Ok(place) } else { Err(Errno::STALE.into()) }
    }

    /// Does `work` on the node's own file, even if that has since been replaced.
    fn with<T>(&self, node: INodeNo, work: impl FnOnce(&File) -> Result<T>) -> Result<T> {
        if let Some(place) = self.nodes.recent(node.0) {
            return work(place);
        }
        match self.current(node) {
            Ok(place) => work(&place),
            Err(fault) => self.handles.of_node(node.0).ok_or(fault).and_then(|handle| work(&handle.file)),
        }
    }

    fn describe(&self, node: INodeNo) -> Result<(Duration, FileAttr)> {
        self.with(node, |place| self.attributes(node.0, &place.metadata()?))
    }

    fn readable_path(&self, node: INodeNo) -> Result<&Path> {
        Ok(Some(self.nodes.path(node.0)?)
            .filter(|path| self.executor.guard.may_read(path))
            .ok_or(Errno::ACCESS)?)
    }

    fn open(&mut self, node: INodeNo, flags: OFlags) -> Result<(u64, FopenFlags)> {
        let path = self.readable_path(node)?.to_owned();
        if flags.intersects(OFlags::RWMODE | OFlags::TRUNC) {
            self.current(node)?;
            let (file, writes) = self.executor.open_to_write(&path, flags)?;
            let caching = caching(&writes);
            return Ok((self.handles.add(node.0, file, Some(writes))?, caching));
        }
        let file = self.with(node, |place| reopen(place, OFlags::RDONLY))?;
        let keeps_cache = self.nodes.keeps_cache(node.0, &file.metadata()?);
        let caching = if keeps_cache { FopenFlags::FOPEN_KEEP_CACHE } else { FopenFlags::empty() };
        Ok((self.handles.add(node.0, file, None)?, caching))
    }

    fn write(&mut self, number: FileHandle, offset: u64, data: &[u8]) -> Result<()> {
        let handle = self.handles.get(number.0)?;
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

    fn change(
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
        match (length, handle.map(|number| self.handles.get(number.0)).transpose()?) {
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

    fn rename(&mut self, from: &Path, to: &Path, flags: RenameFlags) -> Result<()> {
        self.nodes.let_go();
        let place = self.executor.look(from)?;
        let renamed = self.executor.rename(from, to, flags, || self.handles.seal(&place));
        renamed.map(|()| self.nodes.rename(from, to))
    }

    fn remove(&mut self, path: &Path, remove: fn(&mut Executor, &Path) -> Result<()>) -> Result<()> {
        self.nodes.let_go();
        remove(&mut self.executor, path).map(|()| self.nodes.vacate(path))
    }
}

/// What is not the real file must not get into the pages that readers share.
fn caching(writes: &Writes) -> FopenFlags {
    if matches!(writes, Writes::Through) { FopenFlags::empty() } else { FopenFlags::FOPEN_DIRECT_IO }
}

fn timespec(time: Option<TimeOrNow>) -> Timespec {
    match time {
        None => Timespec { tv_sec: 0, tv_nsec: fs::UTIME_OMIT },
        Some(TimeOrNow::Now) => Timespec { tv_sec: 0, tv_nsec: fs::UTIME_NOW },
        Some(TimeOrNow::SpecificTime(time)) => {
            let since = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
            Timespec::try_from(since).unwrap_or_default()
        }
    }
}

fn kind(file_type: FileType) -> fuser::FileType {
    match file_type {
        FileType::Directory => fuser::FileType::Directory,
        FileType::Symlink => fuser::FileType::Symlink,
        FileType::Fifo => fuser::FileType::NamedPipe,
        FileType::Socket => fuser::FileType::Socket,
        _ => fuser::FileType::RegularFile,
    }
}

impl Filter {
    pub fn new(executor: Executor, sink: Arc<Sink>, most_open: usize) -> Self {
        let ids = (geteuid().as_raw(), getegid().as_raw());
        Self {
            state: Mutex::new(State { executor, nodes: Nodes::new(), handles: Handles::new(most_open), ids }),
            sink,
        }
    }

    fn serve<T>(
        &self,
        request: &Request,
        work: impl FnOnce(&mut State) -> Result<T>,
    ) -> std::result::Result<T, fuser::Errno> {
        let errno = match work(&mut self.state.lock().unwrap_or_else(PoisonError::into_inner)) {
            Ok(value) => return Ok(value),
            Err(Fault::Os(errno)) => errno,
            Err(Fault::Refused(refusal)) => {
                self.sink.refuse(refusal, request.pid());
                Errno::ACCESS
            }
        };
        Err(fuser::Errno::from_i32(errno.raw_os_error()))
    }

    fn entry(&self, request: &Request, reply: ReplyEntry, work: impl FnOnce(&mut State) -> Result<Entry>) {
        match self.serve(request, work) {
            Ok((attributes_last, name_lasts, attributes)) => {
                reply.entry_with_ttls(&attributes_last, &name_lasts, &attributes, Generation(0))
            }
            Err(errno) => reply.error(errno),
        }
    }

    fn attributes(
        &self,
        request: &Request,
        reply: ReplyAttr,
        work: impl FnOnce(&mut State) -> Result<(Duration, FileAttr)>,
    ) {
        match self.serve(request, work) {
            Ok((lasts, attributes)) => reply.attr(&lasts, &attributes),
            Err(errno) => reply.error(errno),
        }
    }

    fn empty(&self, request: &Request, reply: ReplyEmpty, work: impl FnOnce(&mut State) -> Result<()>) {
        match self.serve(request, work) {
            Ok(()) => reply.ok(),
            Err(errno) => reply.error(errno),
        }
    }

    fn data(&self, request: &Request, reply: ReplyData, work: impl FnOnce(&mut State) -> Result<Vec<u8>>) {
        match self.serve(request, work) {
            Ok(bytes) => reply.data(&bytes),
            Err(errno) => reply.error(errno),
        }
    }

    fn opened(
        &self,
        request: &Request,
        reply: ReplyOpen,
        work: impl FnOnce(&mut State) -> Result<(u64, FopenFlags)>,
    ) {
        match self.serve(request, work) {
            Ok((number, caching)) => reply.opened(FileHandle(number), caching),
            Err(errno) => reply.error(errno),
        }
    }
}

/// What is left out, such as extended attributes and special files, is not supported.
impl Filesystem for Filter {
    fn init(&mut self, _: &Request, config: &mut KernelConfig) -> io::Result<()> {
        let wanted = InitFlags::FUSE_ATOMIC_O_TRUNC
            | InitFlags::FUSE_AUTO_INVAL_DATA
            | InitFlags::FUSE_PARALLEL_DIROPS;
        config.add_capabilities(wanted).map_err(|_| io::ErrorKind::Unsupported.into())
    }

    fn lookup(&self, request: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEntry) {
        self.entry(request, reply, |state| state.look_up(&state.child(parent, name)?));
    }

    fn forget(&self, _: &Request, node: INodeNo, lookups: u64) {
        self.state.lock().unwrap_or_else(PoisonError::into_inner).nodes.forget(node.0, lookups);
    }

    fn getattr(&self, request: &Request, node: INodeNo, _: Option<FileHandle>, reply: ReplyAttr) {
        self.attributes(request, reply, |state| state.describe(node));
    }

    fn setattr(
        &self,
        request: &Request,
        node: INodeNo,
        mode: Option<u32>,
        _uid: Option<u32>,
        _gid: Option<u32>,
        length: Option<u64>,
        accessed: Option<TimeOrNow>,
        modified: Option<TimeOrNow>,
        _: Option<SystemTime>,
        handle: Option<FileHandle>,
        _: Option<SystemTime>,
        _: Option<SystemTime>,
        _: Option<SystemTime>,
        _: Option<BsdFileFlags>,
        _: bool,
        reply: ReplyAttr,
    ) {
        // The only owner that can be named inside is the one that each file already seems to have.
        let times = Timestamps { last_access: timespec(accessed), last_modification: timespec(modified) };
        let times = (accessed.is_some() || modified.is_some()).then_some(&times);
        self.attributes(request, reply, |state| {
            state.change(node, handle, length, mode, times).and_then(|()| state.describe(node))
        });
    }

    fn access(&self, request: &Request, node: INodeNo, mask: AccessFlags, reply: ReplyEmpty) {
        self.empty(request, reply, |state| {
            let (wanted, path) = (Access::from_bits_retain(mask.bits() as u32), state.nodes.path(node.0)?);
            state.with(node, |place| {
                let is_refused =
                    || matches!(state.executor.guard.decide(path, GitOp::Rewrite), Verdict::Refuse(_));
                if wanted.contains(Access::WRITE_OK) && !place.metadata()?.is_dir() && is_refused() {
                    return Err(Errno::ACCESS.into());
                }
                Ok(fs::accessat(fs::CWD, own_name(place), wanted, AtFlags::EACCESS)?)
            })
        });
    }

    fn readlink(&self, request: &Request, node: INodeNo, reply: ReplyData) {
        self.data(request, reply, |state| {
            state.with(node, |place| Ok(fs::readlinkat(place, "", Vec::new())?.into_bytes()))
        });
    }

    fn mkdir(
        &self,
        request: &Request,
        parent: INodeNo,
        name: &OsStr,
        mode: u32,
        _: u32,
        _: Owner,
        reply: ReplyEntry,
    ) {
        self.entry(request, reply, |state| {
            let path = state.child(parent, name)?;
            state.executor.make_folder(&path, mode).and_then(|()| state.look_up_new(&path))
        });
    }

    fn symlink(
        &self,
        request: &Request,
        parent: INodeNo,
        name: &OsStr,
        text: &Path,
        _: Owner,
        reply: ReplyEntry,
    ) {
        self.entry(request, reply, |state| {
            let path = state.child(parent, name)?;
            state.executor.symlink(&path, text).and_then(|()| state.look_up_new(&path))
        });
    }

    fn link(&self, request: &Request, node: INodeNo, parent: INodeNo, name: &OsStr, reply: ReplyEntry) {
        self.entry(request, reply, |state| {
            let path = state.child(parent, name)?;
            state.executor.hard_link(state.nodes.path(node.0)?, &path).and_then(|()| state.look_up_new(&path))
        });
    }

    fn unlink(&self, request: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEmpty) {
        self.empty(request, reply, |state| state.remove(&state.child(parent, name)?, Executor::remove));
    }

    fn rmdir(&self, request: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEmpty) {
        self.empty(request, reply, |state| {
            state.remove(&state.child(parent, name)?, Executor::remove_folder)
        });
    }

    fn rename(
        &self,
        request: &Request,
        parent: INodeNo,
        name: &OsStr,
        new_parent: INodeNo,
        new_name: &OsStr,
        flags: fuser::RenameFlags,
        _: Option<Owner>,
        reply: ReplyEmpty,
    ) {
        let flags = RenameFlags::from_bits_retain(flags.bits());
        self.empty(request, reply, |state| {
            state.rename(&state.child(parent, name)?, &state.child(new_parent, new_name)?, flags)
        });
    }

    fn create(
        &self,
        request: &Request,
        parent: INodeNo,
        name: &OsStr,
        mode: u32,
        _: u32,
        flags: i32,
        _: bool,
        _: Owner,
        reply: ReplyCreate,
    ) {
        let created = self.serve(request, |state| {
            let path = state.child(parent, name)?;
            let flags = OFlags::from_bits_retain(flags as u32) & PASSED_FLAGS;
            let (file, mut writes) = state.executor.create(&path, flags, mode)?;
            if let Writes::Nowhere(refusal) = &mut writes {
                refusal.take().into_iter().for_each(|refusal| self.sink.refuse(refusal, request.pid()));
            }
            let (metadata, caching) = (file.metadata()?, caching(&writes));
            state.nodes.vacate(&path);
            let node = state.nodes.count(&path, &metadata);
            Ok((state.attributes(node, &metadata)?, state.handles.add(node, file, Some(writes))?, caching))
        });
        match created {
            Ok(((lasts, attributes), number, caching)) => {
                reply.created_with_ttls(
                    &lasts,
                    &Duration::ZERO,
                    &attributes,
                    Generation(0),
                    FileHandle(number),
                    caching,
                );
            }
            Err(errno) => reply.error(errno),
        }
    }

    fn open(&self, request: &Request, node: INodeNo, flags: OpenFlags, _: bool, reply: ReplyOpen) {
        self.opened(request, reply, |state| {
            state.open(node, OFlags::from_bits_retain(flags.0 as u32) & PASSED_FLAGS)
        });
    }

    fn read(
        &self,
        request: &Request,
        _: INodeNo,
        handle: FileHandle,
        offset: u64,
        size: u32,
        _: OpenFlags,
        _: Option<LockOwner>,
        reply: ReplyData,
    ) {
        self.data(request, reply, |state| {
            let (file, mut bytes) = (&state.handles.get(handle.0)?.file, Vec::with_capacity(size as usize));
            // The kernel takes a short answer for the end of the file.
            while bytes.len() < bytes.capacity() {
                let at = offset + bytes.len() as u64;
                if rustix::io::pread(file, rustix::buffer::spare_capacity(&mut bytes), at)? == 0 {
                    break;
                }
            }
            bytes.truncate(size as usize);
            Ok(bytes)
        });
    }

    fn write(
        &self,
        request: &Request,
        _: INodeNo,
        handle: FileHandle,
        offset: u64,
        data: &[u8],
        _: WriteFlags,
        _: OpenFlags,
        _: Option<LockOwner>,
        reply: ReplyWrite,
    ) {
        match self.serve(request, |state| state.write(handle, offset, data)) {
            Ok(()) => reply.written(data.len() as u32),
            Err(errno) => reply.error(errno),
        }
    }

    fn fsync(&self, request: &Request, _: INodeNo, handle: FileHandle, _: bool, reply: ReplyEmpty) {
        self.empty(request, reply, |state| Ok(state.handles.get(handle.0)?.file.sync_all()?));
    }

    fn release(
        &self,
        request: &Request,
        node: INodeNo,
        handle: FileHandle,
        flags: OpenFlags,
        _: Option<LockOwner>,
        _: bool,
        reply: ReplyEmpty,
    ) {
        self.releasedir(request, node, handle, flags, reply);
    }

    fn opendir(&self, request: &Request, node: INodeNo, _: OpenFlags, reply: ReplyOpen) {
        self.opened(request, reply, |state| {
            let folder = state.executor.open_folder(state.readable_path(node)?)?;
            Ok((state.handles.add(node.0, folder, None)?, FopenFlags::empty()))
        });
    }

    fn readdir(
        &self,
        request: &Request,
        _: INodeNo,
        handle: FileHandle,
        offset: u64,
        mut reply: ReplyDirectory,
    ) {
        let listed = self.serve(request, |state| {
            let handle = state.handles.get(handle.0)?;
            if offset == 0 {
                handle.list()?;
            }
            let mut rest = handle.entries.iter().zip(1..).skip(offset as usize);
            Ok(rest.any(|((name, file_type), next)| reply.add(UNKNOWN_INODE, next, kind(*file_type), name)))
        });
        match listed {
            Ok(_is_full) => reply.ok(),
            Err(errno) => reply.error(errno),
        }
    }

    fn fsyncdir(
        &self,
        request: &Request,
        node: INodeNo,
        handle: FileHandle,
        only_data: bool,
        reply: ReplyEmpty,
    ) {
        self.fsync(request, node, handle, only_data, reply);
    }

    fn releasedir(&self, _: &Request, _: INodeNo, handle: FileHandle, _: OpenFlags, reply: ReplyEmpty) {
        self.state.lock().unwrap_or_else(PoisonError::into_inner).handles.close(handle.0);
        reply.ok();
    }

    fn statfs(&self, request: &Request, _: INodeNo, reply: ReplyStatfs) {
        match self.serve(request, |state| Ok(fs::fstatvfs(state.executor.look(Path::new(""))?)?)) {
            Ok(disk) => {
                let [block, name, fragment] =
                    [disk.f_bsize, disk.f_namemax, disk.f_frsize].map(|size| size as u32);
                reply.statfs(
                    disk.f_blocks,
                    disk.f_bfree,
                    disk.f_bavail,
                    disk.f_files,
                    disk.f_ffree,
                    block,
                    name,
                    fragment,
                );
            }
            Err(errno) => reply.error(errno),
        }
    }
}
