//! Copy-on-write layers, shared between the runs of one project.
//!
//! Two overlays may not share an upper folder, so a run borrows the overlay of one that is going, and mounts
//! it only if there is none. Three locks in the layer's folder arrange that:
//!
//! | Lock | Held by | Means |
//! |---|---|---|
//! | the folder itself | one run, while it starts | nobody else is deciding |
//! | `boot` (POSIX) | each init that has the overlay | the kernel names that init, to borrow from |
//! | `upper` | the same, until its mounts are gone | the upper folder is in use |

use std::ffi::{OsStr, OsString};
use std::fs::{self, File, TryLockError};
use std::io::{self, Read};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use pinfold_store::{Error, Folder, create_private_folder};
use rustix::fs::{FlockOperation, Mode, OFlags, fcntl_lock};
use rustix::mount::{self, FsMountFlags, FsOpenFlags, MountAttrFlags, OpenTreeFlags};
use rustix::process::{Flock, FlockType, Pid, PidfdFlags, WaitOptions, fcntl_getlk, pidfd_open, waitpid};
use rustix::thread::{ThreadNameSpaceType, move_into_thread_name_spaces};

use crate::linux::mounts::Layer;
use crate::sys::process::spawn_sharing_memory;

/// How long to wait for the overlay of a run that has ended, or was killed, to go.
const PATIENCE: Duration = Duration::from_secs(2);
/// The kernel writes a file back within about half a minute. This is four times that.
const WRITEBACK_SECONDS: i64 = 120;
/// Each work folder takes 16 KiB.
const MOST_LITTER: usize = 512;
/// Signals wait while the supervisor sweeps.
const MOST_SWEPT_AT_ONCE: usize = 32;

pub struct Lease {
    layer: Layer,
    gate: File,
    boot: File,
    upper: File,
    supply: Supply,
}

enum Supply {
    Borrowed(Option<OwnedFd>),
    /// A volatile overlay leaves a mark in its work folder that blocks the next mount, so each gets a new one.
    Fresh {
        work: PathBuf,
    },
}

impl Layer {
    /// Its name on the stage of each init that has it.
    pub fn stage_name(&self) -> &OsStr {
        self.state.file_name().unwrap_or(self.state.as_os_str())
    }
}

impl Lease {
    /// `None` if the layer is in use by a run that cannot be joined, such as one in another container.
    pub fn take(layer: &Layer) -> Result<Option<Self>, Error> {
        let upper = layer.state.join("upper");
        if !upper.is_dir() {
            create_private_folder(&upper)?;
        }
        Self::negotiate(layer, &upper).map_err(Error::io("prepare", &layer.state))
    }

    fn negotiate(layer: &Layer, upper_path: &Path) -> io::Result<Option<Self>> {
        let gate = File::open(&layer.state)?;
        gate.lock()?;
        let boot = File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(layer.state.join("boot"))?;
        let upper = File::open(upper_path)?;
        let start = Instant::now();
        let supply = loop {
            match upper.try_lock() {
                Ok(()) => break Self::prepare_fresh(layer, &boot)?,
                Err(TryLockError::Error(error)) => return Err(error),
                Err(TryLockError::WouldBlock) => {}
            }
            // The holder may be ending just now, and then the next turn finds another, or none.
            if let Ok(overlay) = borrow(layer, &boot) {
                break Supply::Borrowed(Some(overlay));
            } else if start.elapsed() > PATIENCE {
                return Ok(None);
            }
            std::thread::sleep(Duration::from_micros(50));
        };
        upper.lock_shared()?;
        Ok(Some(Self { layer: layer.clone(), gate, boot, upper, supply }))
    }

    fn prepare_fresh(layer: &Layer, mut boot: &File) -> io::Result<Supply> {
        let (mut this_boot, mut last_boot) = ([0; 36], [0; 36]);
        File::open("/proc/sys/kernel/random/boot_id")?.read_exact(&mut this_boot)?;
        if boot.read(&mut last_boot)? != last_boot.len() || last_boot != this_boot {
            // A volatile overlay ignores fsync, so what it wrote shortly before a crash may be torn.
            let upper = layer.state.join("upper");
            if changed_since(&upper, boot.metadata()?.mtime() - WRITEBACK_SECONDS) {
                let upper = Folder::open(&upper)?;
                upper.names()?.iter().try_for_each(|name| upper.remove(name).map(drop))?;
            }
            boot.write_all_at(&this_boot, 0)?;
        }
        let now = rustix::time::clock_gettime(rustix::time::ClockId::Realtime);
        Ok(Supply::Fresh { work: layer.state.join(format!("work-{:x}{:08x}", now.tv_sec, now.tv_nsec)) })
    }

    /// In init: the overlay, attached nowhere yet.
    pub fn overlay(&mut self) -> io::Result<OwnedFd> {
        let work = match &mut self.supply {
            Supply::Borrowed(overlay) => return overlay.take().ok_or_else(|| io::ErrorKind::NotFound.into()),
            Supply::Fresh { work } => work,
        };
        rustix::fs::mkdir(&*work, Mode::RWXU)?;
        let context = mount::fsopen("overlay", FsOpenFlags::FSOPEN_CLOEXEC)?;
        let upper = self.layer.state.join("upper");
        for (option, path) in [("lowerdir", &*self.layer.lower), ("upperdir", &upper), ("workdir", work)] {
            // By descriptor, so that a path's length, commas and colons mean nothing to the option's parser.
            let folder = rustix::fs::open(path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?;
            mount::fsconfig_set_string(&context, option, format!("/proc/self/fd/{}", folder.as_raw_fd()))?;
            // Kernels before 6.5 look the path up only when the overlay is created.
            std::mem::forget(folder);
        }
        mount::fsconfig_set_flag(&context, "userxattr")?;
        // Without this, unmounting would flush the whole disk.
        mount::fsconfig_set_flag(&context, "volatile")?;
        mount::fsconfig_create(&context)?;
        // The kernel makes these with no rights, which would stop the user's `rm -r` of the state folder.
        for folder in ["work", "work/incompat", "work/incompat/volatile"] {
            let _ = rustix::fs::chmod(work.join(folder), Mode::RWXU);
        }
        let flags = MountAttrFlags::MOUNT_ATTR_NOSUID | MountAttrFlags::MOUNT_ATTR_NODEV;
        Ok(mount::fsmount(&context, FsMountFlags::FSMOUNT_CLOEXEC, flags)?)
    }

    /// In init, once its working directory is the stage: lets other runs start, and borrow if it has the overlay.
    pub fn publish(&self, is_mounted: bool) -> io::Result<()> {
        if is_mounted {
            fcntl_lock(&self.boot, FlockOperation::NonBlockingLockShared)?;
        } else {
            self.upper.unlock()?;
        }
        self.gate.unlock()
    }

    /// In init, when the run has ended: a later run must not borrow an overlay that remembers old lookups.
    pub fn withdraw(&self) -> io::Result<()> {
        fcntl_lock(&self.boot, FlockOperation::NonBlockingUnlock)?;
        self.boot.set_modified(SystemTime::now())
    }

    /// In the supervisor: the work folders of overlays that are gone. The lock on `upper` is held until this
    /// returns, so none of them is a later run's.
    pub fn into_litter(self) -> Option<Litter> {
        let Supply::Fresh { work } = &self.supply else { return None };
        let folder = Folder::open(&self.layer.state).ok()?;
        let mut names = folder.names().ok()?;
        names.retain(|name| name.as_encoded_bytes().starts_with(b"work-") && !work.ends_with(name));
        Some(Litter { folder, names })
    }
}

/// Removing a folder can wait for the disk, and on ext4 with no journal it slows the making of the next. So it
/// is left until a run has time to spare, or there is much of it. What stays is found again by the next run.
pub struct Litter {
    folder: Folder,
    names: Vec<OsString>,
}

impl Litter {
    pub fn is_piling_up(&self) -> bool {
        self.names.len() >= MOST_LITTER
    }

    pub fn sweep(self) {
        self.names.iter().take(MOST_SWEPT_AT_ONCE).for_each(|name| drop(self.folder.remove(name)));
    }
}

/// Whether anything in `folder` changed at or after `time`. What cannot be told counts as changed.
fn changed_since(folder: &Path, time: i64) -> bool {
    let Ok(mut listing) = fs::read_dir(folder) else { return true };
    listing.any(|entry| match entry.and_then(|entry| Ok((entry.metadata()?, entry.path()))) {
        Ok((found, path)) => found.ctime() >= time || found.is_dir() && changed_since(&path, time),
        Err(_) => true,
    })
}

/// Clones the overlay from the stage of an init that has it. The runs share nothing else, not even a namespace.
fn borrow(layer: &Layer, boot: &File) -> io::Result<OwnedFd> {
    let holder = || -> io::Result<Pid> {
        let lock = fcntl_getlk(boot, &Flock::from(FlockType::WriteLock))?;
        lock.and_then(|lock| lock.pid).ok_or_else(|| io::ErrorKind::NotFound.into())
    };
    let pid = holder()?;
    let process = pidfd_open(pid, PidfdFlags::empty())?;
    let stage = rustix::fs::open(
        format!("/proc/{}/cwd", pid.as_raw_pid()),
        OFlags::PATH | OFlags::CLOEXEC,
        Mode::empty(),
    )?;
    // The number could have passed to another process meanwhile.
    if holder()? != pid {
        return Err(io::ErrorKind::NotFound.into());
    }
    let mut overlay = Err(rustix::io::Errno::CHILD);
    let helper = spawn_sharing_memory(true, &mut || {
        let namespaces = ThreadNameSpaceType::USER | ThreadNameSpaceType::MOUNT;
        let flags = OpenTreeFlags::OPEN_TREE_CLONE | OpenTreeFlags::OPEN_TREE_CLOEXEC;
        overlay = move_into_thread_name_spaces(process.as_fd(), namespaces)
            .and_then(|()| mount::open_tree(&stage, layer.stage_name(), flags));
    })?;
    waitpid(Some(helper), WaitOptions::empty())?;
    Ok(overlay?)
}
