//! Makes the changes to a git dir that the policy allows. Paths start from the filtered folder, and no step
//! follows a symlink.

mod checked;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use pinfold_policy::git::{
    Content, GitOp, Guard, Objection, Ruling, SIGNING_FILE, StandIn, is_temporary, orders_in, permitted_mode,
};
use pinfold_policy::{RealPath, Refusal};
use pinfold_store::{Identity, Journal, Note};
use rustix::fs::{self, Access, AtFlags, Mode, OFlags, RenameFlags, ResolveFlags, Timespec, Timestamps};
use rustix::io::Errno;

use crate::linux::fault::{Fault, Result};
use crate::linux::places::{in_memory, name_of};
use crate::machine::Files;
use crate::sys::map::map_index;

/// For any file that is checked, but an index.
pub const MOST_CHECKED_BYTES: u64 = 4 << 20;
const PLAIN: OFlags = OFlags::CLOEXEC.union(OFlags::NOFOLLOW);

/// What the command's writes to an open file go to.
#[derive(Debug)]
pub enum Writes {
    Through,
    /// The file is in memory. [`Executor::store`] makes each version of it real, if it passes.
    Checked {
        kind: Content,
        mode: u32,
    },
    Nowhere(Option<Refusal>),
}

pub struct Executor {
    root: File,
    pub folder: RealPath,
    pub guard: Guard<Files>,
    journal: Arc<Mutex<Journal>>,
    /// The locks and temporary files that this run has made.
    locks: BTreeMap<PathBuf, Identity>,
    sequencers: BTreeSet<RealPath>,
}

/// Opens the regular file that `place` is, whatever its name has come to mean.
pub fn reopen(place: &File, flags: OFlags) -> Result<File> {
    if !place.metadata()?.is_file() {
        return Err(Errno::PERM.into());
    }
    Ok(fs::open(name_of(place), flags | OFlags::CLOEXEC, Mode::empty())?.into())
}

/// A link at the end of `path` is opened itself, and one on the way is an error.
fn open_unfollowed(path: &Path) -> rustix::io::Result<File> {
    fs::openat2(fs::CWD, path, OFlags::PATH | PLAIN, Mode::empty(), ResolveFlags::NO_SYMLINKS).map(File::from)
}

impl Executor {
    pub fn new(folder: &RealPath, guard: Guard<Files>, journal: Arc<Mutex<Journal>>) -> io::Result<Self> {
        let root = open_unfollowed(folder)?;
        Ok(Self {
            root,
            folder: folder.clone(),
            guard,
            journal,
            locks: BTreeMap::new(),
            sequencers: BTreeSet::new(),
        })
    }

    fn open(&self, path: &Path, flags: OFlags, mode: u32) -> Result<File> {
        let path = if path.as_os_str().is_empty() { Path::new(".") } else { path };
        let resolve = ResolveFlags::NO_SYMLINKS | ResolveFlags::BENEATH;
        Ok(fs::openat2(&self.root, path, flags | PLAIN, Mode::from_raw_mode(mode), resolve)?.into())
    }

    fn place(&self, path: &Path) -> Result<File> {
        self.open(path, OFlags::PATH, 0)
    }

    fn split<'p>(&self, path: &'p Path) -> Result<(File, &'p OsStr)> {
        let (folder, name) = path.parent().zip(path.file_name()).ok_or(Errno::BUSY)?;
        Ok((self.place(folder)?, name))
    }

    /// What the command finds at `path`, not yet open.
    pub fn look(&self, path: &Path) -> Result<File> {
        match self.guard.stand_in(path) {
            None => self.place(path),
            Some(StandIn::Absent) => Err(Errno::NOENT.into()),
            Some(StandIn::Text(text)) => Ok(in_memory(&text)?),
            Some(StandIn::Pointer(file)) => Ok(open_unfollowed(&file)?),
        }
    }

    pub fn open_folder(&self, path: &Path) -> Result<File> {
        self.open(path, OFlags::DIRECTORY, 0)
    }

    /// Answers `access` for what `place` is.
    pub fn access(&self, path: &Path, place: &File, wanted: Access) -> Result<()> {
        let is_refused =
            || matches!(self.guard.decide(path, GitOp::Rewrite { is_locked: false }), Ruling::Refuse(_));
        if wanted.contains(Access::WRITE_OK) && !place.metadata()?.is_dir() && is_refused() {
            return Err(Errno::ACCESS.into());
        }
        Ok(fs::accessat(fs::CWD, name_of(place), wanted, AtFlags::EACCESS)?)
    }

    fn refusal(&self, path: &Path, objection: Objection) -> Refusal {
        // One refusal does for all the objects that a command goes through.
        let store = path.ancestors().find(|above| above.ends_with("objects") || above.as_os_str().is_empty());
        let subject = store.filter(|_| matches!(objection, Objection::Object | Objection::Pack));
        Refusal::of_git(self.folder.child(subject.unwrap_or(path)), objection)
    }

    fn refuse<T>(&self, path: &Path, objection: Objection) -> Result<T> {
        Err(Fault::Refused(self.refusal(path, objection)))
    }

    fn note(&self, note: &Note) -> Result<()> {
        Ok(self.journal.lock().unwrap_or_else(PoisonError::into_inner).note(note)?)
    }

    /// Never returns a refusal as a verdict.
    fn judge(&mut self, path: &Path, op: GitOp<'_>) -> Result<Ruling> {
        let verdict = self.guard.decide(path, op);
        if let Ruling::Refuse(objection) = verdict {
            return self.refuse(path, objection);
        }
        if let Some(git_dir) =
            self.guard.sequencer_of(path).filter(|git_dir| !self.sequencers.contains(git_dir))
        {
            let orders = orders_in(&git_dir, self.guard.disk()).into_iter().map(|order| order.mark).collect();
            self.note(&Note::Sequencer(git_dir.clone(), orders))?;
            self.sequencers.insert(git_dir);
        }
        Ok(verdict)
    }

    /// Judges a change to something that exists, and returns that.
    fn judge_existing(&mut self, path: &Path, op: GitOp<'_>) -> Result<(File, Ruling)> {
        let verdict = self.judge(path, op)?;
        let place =
            if verdict == Ruling::Check(Content::Pointer) { self.look(path) } else { self.place(path) }?;
        if verdict == Ruling::Lock && !self.holds(path, &place)? {
            return self.refuse(path, Objection::OthersLock);
        }
        Ok((place, verdict))
    }

    fn holds(&self, path: &Path, place: &File) -> Result<bool> {
        Ok(self.locks.get(path) == Some(&Identity::from(&place.metadata()?)))
    }

    fn take_lock(&mut self, path: &Path, flags: OFlags, mode: u32) -> Result<File> {
        self.note(&Note::Locking(self.folder.child(path)))?;
        match self.open(path, flags | OFlags::CREATE | OFlags::EXCL, mode) {
            // Git does not remove a lock that it has failed to get.
            Ok(file) => self.hold(path, &file).inspect_err(|_| drop(self.unlink(path))).map(|()| file),
            Err(fault) if self.locks.contains_key(path) => self.hold_again(path).and(Err(fault)),
            Err(fault) => self.note(&Note::Unlocked(self.folder.child(path))).and(Err(fault)),
        }
    }

    fn hold(&mut self, path: &Path, file: &File) -> Result<()> {
        self.locks.insert(path.to_owned(), Identity::from(&file.metadata()?));
        self.hold_again(path)
    }

    fn hold_again(&self, path: &Path) -> Result<()> {
        self.note(&Note::Locked(self.folder.child(path), self.locks[path]))
    }

    fn release(&mut self, path: &Path) -> Result<()> {
        self.locks.remove(path).map_or(Ok(()), |_| self.note(&Note::Unlocked(self.folder.child(path))))
    }

    pub fn make_folder(&mut self, path: &Path, mode: u32) -> Result<()> {
        self.simply(path, GitOp::MakeFolder, |folder, name| {
            fs::mkdirat(folder, name, Mode::from_raw_mode(permitted_mode(path, true, mode)))
        })
    }

    pub fn remove_folder(&mut self, path: &Path) -> Result<()> {
        let unseen = path.join(SIGNING_FILE);
        if self.guard.stand_in(&unseen) == Some(StandIn::Absent) && self.place(&unseen).is_ok() {
            self.remove(&unseen)?;
        }
        self.simply(path, GitOp::RemoveFolder, |folder, name| fs::unlinkat(folder, name, AtFlags::REMOVEDIR))
    }

    pub fn symlink(&mut self, path: &Path, text: &Path) -> Result<()> {
        self.simply(path, GitOp::Symlink(text), |folder, name| fs::symlinkat(text, folder, name))
    }

    pub fn hard_link(&mut self, from: &Path, to: &Path) -> Result<()> {
        // Git tries this first for an object, as libgit2 does for a lock, and then renames the file.
        let is_checked = || self.guard.decide(to, GitOp::Replace) == Ruling::Check(Content::Object);
        if self.locks.contains_key(from) && !is_temporary(from) || is_checked() {
            return Err(Errno::PERM.into());
        }
        let (place, _) = self.judge_existing(from, GitOp::HardLink)?;
        if !place.metadata()?.is_file() {
            return self.refuse(to, Objection::Link);
        }
        let (old_folder, old_name) = self.split(from)?;
        self.simply(to, GitOp::HardLink, |folder, name| {
            fs::linkat(old_folder, old_name, folder, name, AtFlags::empty())
        })
    }

    fn simply(
        &mut self,
        path: &Path,
        op: GitOp<'_>,
        act: impl FnOnce(File, &OsStr) -> rustix::io::Result<()>,
    ) -> Result<()> {
        if self.judge(path, op)? != Ruling::Allow {
            return self.refuse(path, Objection::Unknown);
        }
        let (folder, name) = self.split(path)?;
        act(folder, name)?;
        self.guard.record(path, op);
        Ok(())
    }

    pub fn remove(&mut self, path: &Path) -> Result<()> {
        let _ = self.judge_existing(path, GitOp::Remove)?;
        self.unlink(path)
    }

    fn unlink(&mut self, path: &Path) -> Result<()> {
        let (folder, name) = self.split(path)?;
        fs::unlinkat(folder, name, AtFlags::empty())?;
        self.guard.record(path, GitOp::Remove);
        self.release(path)
    }

    /// `flags` may hold the access mode, `APPEND`, `EXCL` and `TRUNC`.
    pub fn create(&mut self, path: &Path, flags: OFlags, mode: u32) -> Result<(File, Writes)> {
        let mode = permitted_mode(path, false, mode);
        let is_exclusive = flags.contains(OFlags::EXCL);
        let created = match self.judge(path, GitOp::Create { is_exclusive })? {
            Ruling::Discard(objection) => Ok((
                in_memory(b"")?,
                Writes::Nowhere(objection.map(|objection| self.refusal(path, objection))),
            )),
            Ruling::Check(_) if self.place(path).is_ok() => Err(Errno::EXIST.into()),
            Ruling::Check(kind) => Ok((in_memory(b"")?, Writes::Checked { kind, mode })),
            Ruling::Allow if !is_temporary(path) => self
                .open(path, flags | OFlags::CREATE | OFlags::EXCL, mode)
                .map(|file| (file, Writes::Through)),
            _ => self.take_lock(path, flags, mode).map(|file| (file, Writes::Through)),
        };
        match created {
            Err(Fault::Os(Errno::EXIST)) if !is_exclusive => self.open_to_write(path, flags),
            created => created,
        }
    }

    pub fn open_to_write(&mut self, path: &Path, flags: OFlags) -> Result<(File, Writes)> {
        let mut lock = path.as_os_str().to_owned();
        lock.push(".lock");
        let is_locked = self.locks.contains_key(Path::new(&lock));
        let (place, verdict) = self.judge_existing(path, GitOp::Rewrite { is_locked })?;
        let metadata = place.metadata()?;
        match verdict {
            Ruling::Check(kind) => {
                let text =
                    if flags.contains(OFlags::TRUNC) { Vec::new() } else { self.read(path, &place, kind)? };
                Ok((in_memory(&text)?, Writes::Checked { kind, mode: metadata.mode() & 0o777 }))
            }
            _ if metadata.nlink() > 1 => self.refuse(path, Objection::HardLinked),
            _ => Ok((reopen(&place, flags - OFlags::EXCL)?, Writes::Through)),
        }
    }

    pub fn truncate(&mut self, path: &Path, length: u64) -> Result<()> {
        match self.open_to_write(path, OFlags::WRONLY)? {
            (file, Writes::Through) => Ok(file.set_len(length)?),
            _ => self.refuse(path, Objection::InPlace),
        }
    }

    /// `seal` must end all writing through what has the file open. It is called if the file is to steer git. With none,
    /// such a file is copied.
    pub fn rename(
        &mut self,
        from: &Path,
        to: &Path,
        flags: RenameFlags,
        seal: Option<&mut dyn FnMut()>,
    ) -> Result<()> {
        if !(flags - RenameFlags::NOREPLACE).is_empty() {
            return Err(Errno::INVAL.into());
        }
        let (place, source) = self.judge_existing(from, GitOp::Remove)?;
        let metadata = place.metadata()?;
        if metadata.is_dir() {
            // Git renames no folder within its git dir. `mv` now copies, and each file is judged.
            return Err(Errno::XDEV.into());
        } else if !metadata.is_file() {
            return self.refuse(to, Objection::Link);
        }
        // No other run can have this run's lock open, as it could any other file.
        let is_sealed = source == Ruling::Lock && metadata.nlink() == 1;
        match self.judge(to, GitOp::Replace)? {
            // The one that is there stays. Two gits may well write the same object at once.
            Ruling::Check(Content::Object) if self.place(to).is_ok() => {
                self.check_object(to, &reopen(&place, OFlags::RDONLY)?)?;
                self.unlink(from)?;
            }
            Ruling::Check(kind) if is_sealed && seal.is_some() => {
                seal.into_iter().for_each(|seal| seal());
                match kind {
                    Content::Index => self.check(to, kind, &map_index(&reopen(&place, OFlags::RDONLY)?)?)?,
                    Content::Object => self.check_object(to, &reopen(&place, OFlags::RDONLY)?)?,
                    _ => self.check(to, kind, &self.read(to, &place, kind)?)?,
                }
                self.move_file(from, to, flags)?;
            }
            Ruling::Check(_) if flags.contains(RenameFlags::NOREPLACE) && self.place(to).is_ok() => {
                return Err(Errno::EXIST.into());
            }
            Ruling::Check(Content::Object) => {
                self.copy_object(&place, to).and_then(|()| self.unlink(from))?
            }
            Ruling::Check(kind) => {
                // Git trusts an index's entries only as far as they are older than the index.
                let (time, text) = (metadata.modified().ok(), self.read(to, &place, kind)?);
                self.store_as_of(time, to, kind, &text, metadata.mode())?;
                self.unlink(from)?;
            }
            Ruling::Lock if !is_sealed => return self.refuse(to, Objection::InPlace),
            Ruling::Lock => {
                // Taking the name first keeps the file from replacing a lock that another git takes meanwhile.
                if !self.place(to).is_ok_and(|old| self.holds(to, &old).unwrap_or(false)) {
                    self.take_lock(to, OFlags::WRONLY, 0o600)?;
                }
                self.hold(to, &place)?;
                self.move_file(from, to, RenameFlags::empty())?;
            }
            Ruling::Discard(_) => self.unlink(from)?,
            _ => {
                if is_temporary(to) {
                    self.hold(to, &place)?;
                }
                self.move_file(from, to, flags)?;
            }
        }
        Ok(())
    }

    fn move_file(&mut self, from: &Path, to: &Path, flags: RenameFlags) -> Result<()> {
        let ((old_folder, old_name), (folder, name)) = (self.split(from)?, self.split(to)?);
        fs::renameat_with(old_folder, old_name, folder, name, flags)?;
        self.release(from)
    }

    pub fn touch(&mut self, path: &Path, mode: Option<u32>, times: Option<&Timestamps>) -> Result<()> {
        let metadata = self.place(path)?.metadata()?;
        let is_folder = metadata.is_dir();
        let (place, verdict) = self.judge_existing(path, GitOp::Touch { is_folder })?;
        if place.metadata()?.is_symlink() {
            return self.refuse(path, Objection::Link);
        } else if verdict == Ruling::Check(Content::Object) {
            // Git marks an object that it uses again. With an earlier time, `git gc` might prune it.
            let now = Timespec { tv_sec: 0, tv_nsec: fs::UTIME_NOW };
            let times = Timestamps { last_access: now, last_modification: now };
            return Ok(fs::utimensat(fs::CWD, name_of(&place), &times, AtFlags::empty())?);
        }
        if let Some(wanted) = mode.map(|mode| mode & 0o7777).filter(|mode| *mode != metadata.mode() & 0o7777)
        {
            let mode = permitted_mode(path, is_folder, wanted);
            if mode & !wanted != 0 {
                return self.refuse(path, Objection::Needed);
            } else if !is_folder && metadata.nlink() > 1 && mode & 0o222 != 0 {
                return self.refuse(path, Objection::HardLinked);
            }
            fs::chmod(name_of(&place), Mode::from_raw_mode(mode))?;
        }
        Ok(times.map_or(Ok(()), |times| fs::utimensat(fs::CWD, name_of(&place), times, AtFlags::empty()))?)
    }
}
