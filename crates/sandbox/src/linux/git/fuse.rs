//! Turns the kernel's requests into the filter's calls.

use std::ffi::OsStr;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use fuser::{
    AccessFlags, BsdFileFlags, FileHandle, Filesystem, Generation, INodeNo, InitFlags, KernelConfig,
    LockOwner, OpenFlags, Owner, ReplyAttr, ReplyCreate, ReplyData, ReplyDirectory, ReplyEmpty, ReplyEntry,
    ReplyOpen, ReplyStatfs, ReplyWrite, Request, TimeOrNow, WriteFlags,
};
use rustix::event::PollFlags;
use rustix::fs::{self, Access, FileType, OFlags, RenameFlags, Timespec, Timestamps};
use rustix::io::Errno;

use super::executor::Executor;
use super::filter::{Entry, Filter};
use crate::linux::channel::wait_for;
use crate::linux::fault::{Fault, Result};
use crate::linux::refusals::Sink;

const UNKNOWN_INODE: INodeNo = INodeNo(u32::MAX as u64);
/// Git's next request nearly always comes within this time.
const LINGER: Duration = Duration::from_micros(200);

pub struct Server {
    pub filter: Mutex<Filter>,
    pub sink: Arc<Sink>,
    /// The FUSE device again, where there is a second processor on which to watch it.
    pub watched_device: Option<OwnedFd>,
}

/// Answers with what `$work` gives. The kinds of reply share no trait.
macro_rules! answer {
    ($server:ident, $request:ident, $reply:ident, $work:expr, $value:pat => $success:expr) => {{
        match $server.serve($request, $work) {
            Ok($value) => $success,
            Err(errno) => $reply.error(errno),
        }
        $server.linger();
    }};
}

fn passed(flags: i32) -> OFlags {
    OFlags::from_bits_retain(flags as u32) & (OFlags::RWMODE | OFlags::APPEND | OFlags::EXCL | OFlags::TRUNC)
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

impl Server {
    fn filter(&self) -> MutexGuard<'_, Filter> {
        self.filter.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn serve<T>(
        &self,
        request: &Request,
        work: impl FnOnce(&mut Filter) -> Result<T>,
    ) -> std::result::Result<T, fuser::Errno> {
        let errno = match work(&mut self.filter()) {
            Ok(value) => return Ok(value),
            Err(Fault::Os(errno)) => errno,
            Err(Fault::Refused(refusal)) => {
                self.sink.refuse(refusal, Some(request.pid()));
                Errno::ACCESS
            }
        };
        Err(fuser::Errno::from_i32(errno.raw_os_error()))
    }

    /// Stays awake for a moment. Waking this thread from sleep would take longer than most requests do.
    fn linger(&self) {
        let Some(device) = &self.watched_device else { return };
        let (start, now) = (Instant::now(), Timespec::default());
        while start.elapsed() < LINGER
            && matches!(wait_for([(device.as_fd(), PollFlags::IN)], Some(&now)), Ok([false]))
        {
            std::thread::yield_now();
        }
    }

    fn entry(&self, request: &Request, reply: ReplyEntry, work: impl FnOnce(&mut Filter) -> Result<Entry>) {
        answer!(self, request, reply, work, (attributes_last, name_lasts, attributes) => {
            reply.entry_with_ttls(&attributes_last, &name_lasts, &attributes, Generation(0))
        });
    }

    /// Has `make` make `name`, and answers with what that is.
    fn new_entry(
        &self,
        request: &Request,
        (parent, name): (INodeNo, &OsStr),
        reply: ReplyEntry,
        make: impl FnOnce(&mut Filter, &Path) -> Result<()>,
    ) {
        self.entry(request, reply, |filter| {
            let path = filter.child(parent, name)?;
            make(filter, &path).and_then(|()| filter.look_up_new(&path))
        });
    }

    fn empty(&self, request: &Request, reply: ReplyEmpty, work: impl FnOnce(&mut Filter) -> Result<()>) {
        answer!(self, request, reply, work, () => reply.ok());
    }
}

/// What is left out, such as extended attributes and special files, is not supported.
impl Filesystem for Server {
    fn init(&mut self, _: &Request, config: &mut KernelConfig) -> io::Result<()> {
        let wanted = InitFlags::FUSE_ATOMIC_O_TRUNC
            | InitFlags::FUSE_AUTO_INVAL_DATA
            | InitFlags::FUSE_PARALLEL_DIROPS;
        config.add_capabilities(wanted).map_err(|_| io::ErrorKind::Unsupported.into())
    }

    fn lookup(&self, request: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEntry) {
        self.entry(request, reply, |filter| filter.look_up(&filter.child(parent, name)?));
    }

    fn forget(&self, _: &Request, node: INodeNo, lookups: u64) {
        self.filter().nodes.forget(node.0, lookups);
    }

    fn getattr(&self, request: &Request, node: INodeNo, _: Option<FileHandle>, reply: ReplyAttr) {
        answer!(self, request, reply, |filter| filter.describe(node), (lasts, found) => reply.attr(&lasts, &found));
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
        let change = |filter: &mut Filter| {
            filter.change(node, handle, length, mode, times).and_then(|()| filter.describe(node))
        };
        answer!(self, request, reply, change, (lasts, found) => reply.attr(&lasts, &found));
    }

    fn access(&self, request: &Request, node: INodeNo, mask: AccessFlags, reply: ReplyEmpty) {
        self.empty(request, reply, |filter| {
            filter.access(node, Access::from_bits_retain(mask.bits() as u32))
        });
    }

    fn readlink(&self, request: &Request, node: INodeNo, reply: ReplyData) {
        let read =
            |filter: &mut Filter| filter.with(node, |place| Ok(fs::readlinkat(place, "", Vec::new())?));
        answer!(self, request, reply, read, text => reply.data(text.as_bytes()));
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
        self.new_entry(request, (parent, name), reply, |filter, path| {
            filter.executor.make_folder(path, mode)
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
        self.new_entry(request, (parent, name), reply, |filter, path| filter.executor.symlink(path, text));
    }

    fn link(&self, request: &Request, node: INodeNo, parent: INodeNo, name: &OsStr, reply: ReplyEntry) {
        self.new_entry(request, (parent, name), reply, |filter, path| {
            filter.executor.hard_link(filter.nodes.path(node.0)?, path)
        });
    }

    fn unlink(&self, request: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEmpty) {
        self.empty(request, reply, |filter| filter.remove(&filter.child(parent, name)?, Executor::remove));
    }

    fn rmdir(&self, request: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEmpty) {
        self.empty(request, reply, |filter| {
            filter.remove(&filter.child(parent, name)?, Executor::remove_folder)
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
        self.empty(request, reply, |filter| {
            filter.rename(&filter.child(parent, name)?, &filter.child(new_parent, new_name)?, flags)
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
        let tell = |refusal| self.sink.refuse(refusal, Some(request.pid()));
        let create =
            |filter: &mut Filter| filter.create(&filter.child(parent, name)?, passed(flags), mode, tell);
        answer!(self, request, reply, create, (lasts, found, (handle, caching)) => {
            reply.created_with_ttls(&lasts, &Duration::ZERO, &found, Generation(0), handle, caching)
        });
    }

    fn open(&self, request: &Request, node: INodeNo, flags: OpenFlags, _: bool, reply: ReplyOpen) {
        let open = |filter: &mut Filter| filter.open(node, passed(flags.0));
        answer!(self, request, reply, open, (handle, caching) => reply.opened(handle, caching));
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
        let read = |filter: &mut Filter| filter.read(handle, offset, size as usize);
        answer!(self, request, reply, read, bytes => reply.data(&bytes));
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
        if self.filter().can_write_behind(handle) {
            reply.written(data.len() as u32);
            // There is nobody left to tell, and an index that was cut short fails its check.
            let _ = self.serve(request, |filter| filter.write_behind(handle, offset, data));
            return self.linger();
        }
        let write = |filter: &mut Filter| filter.write(handle, offset, data);
        answer!(self, request, reply, write, () => reply.written(data.len() as u32));
    }

    fn fsync(&self, request: &Request, _: INodeNo, handle: FileHandle, _: bool, reply: ReplyEmpty) {
        self.empty(request, reply, |filter| Ok(filter.handles.get(handle)?.file.sync_all()?));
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
        let open = |filter: &mut Filter| filter.open_folder(node);
        answer!(self, request, reply, open, (handle, caching) => reply.opened(handle, caching));
    }

    fn readdir(
        &self,
        request: &Request,
        _: INodeNo,
        handle: FileHandle,
        offset: u64,
        mut reply: ReplyDirectory,
    ) {
        let list = |filter: &mut Filter| {
            let mut rest = filter.listing(handle, offset)?.entries.iter().zip(1..).skip(offset as usize);
            Ok(rest.any(|((name, file_type), next)| reply.add(UNKNOWN_INODE, next, kind(*file_type), name)))
        };
        answer!(self, request, reply, list, _is_full => reply.ok());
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

    fn releasedir(&self, request: &Request, _: INodeNo, handle: FileHandle, _: OpenFlags, reply: ReplyEmpty) {
        self.empty(request, reply, |filter| {
            filter.handles.close(handle);
            Ok(())
        });
    }

    fn statfs(&self, request: &Request, _: INodeNo, reply: ReplyStatfs) {
        let ask = |filter: &mut Filter| Ok(fs::fstatvfs(filter.executor.look(Path::new(""))?)?);
        answer!(self, request, reply, ask, disk => {
            let [block, name, part] = [disk.f_bsize, disk.f_namemax, disk.f_frsize].map(|size| size as u32);
            let (blocks, files) = (disk.f_blocks, disk.f_files);
            reply.statfs(blocks, disk.f_bfree, disk.f_bavail, files, disk.f_ffree, block, name, part)
        });
    }
}
