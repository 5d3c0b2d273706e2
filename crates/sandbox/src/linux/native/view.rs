//! Puts the plan's mounts together into the files that the command sees.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::Path;

use pinfold_policy::Policy;
use pinfold_policy::git::pointer_name;
use rustix::fs::{self, CWD, Mode};
use rustix::io::Errno;
use rustix::mount::{MountAttrFlags, UnmountFlags};
use rustix::net::{self, SocketAddrUnix};
use rustix::process::{fchdir, pivot_root};

use super::stage::{NO_SETUID_OR_DEVICES, READ_ONLY, Stage, attach, clone_tree, create_file};
use crate::Failure;
use crate::error::Phase;
use crate::linux::mounts::{Mounts, Source, Step};
use crate::linux::places::{is_mount_root, names_by_folder, open_exact};
use crate::sys::mount::{freeze, set_flags};

/// A step's mount, and the source that it came from.
type Supplied<'p> = Option<(OwnedFd, &'p Source)>;

pub struct View<'p> {
    plan: &'p Mounts,
    pub stage: Stage,
    mounts: Vec<Supplied<'p>>,
}

fn stays_in_place(step: &Step) -> bool {
    step.target.is_root() && matches!(step.source, Source::Real { .. })
}

impl<'p> View<'p> {
    /// Makes every mount while the real files are still in sight.
    pub fn gather(plan: &'p Mounts, mut stage: Stage) -> Result<Self, Failure> {
        let mut mounts = Vec::with_capacity(plan.steps.len());
        for step in &plan.steps {
            let supplied = match stays_in_place(step) {
                true => open_exact(CWD, &step.target)
                    .map(|root| Some((root, &step.source)))
                    .map_err(io::Error::from),
                false => stage.supply(step, &step.source),
            };
            mounts.push(supplied.map_err(|error| match step.source {
                Source::Processes { .. } => Phase::Proc.failed()(error),
                _ => Phase::Path.failed_at(&step.target)(error),
            })?);
        }
        Ok(Self { plan, stage, mounts })
    }

    /// Afterwards the working directory is the stage, which is how other runs find the layers on it.
    pub fn assemble(&mut self, policy: &Policy, control: BorrowedFd<'_>) -> Result<(), Failure> {
        self.prepare_root().map_err(Phase::Mounts.failed())?;
        for (index, step) in self.plan.steps.iter().enumerate() {
            self.place(index, control).map_err(Phase::Path.failed_at(&step.target))?;
        }
        for (mount, source) in self.mounts.iter().flatten() {
            if matches!(source, Source::Empty | Source::Unreadable { .. }) {
                freeze(mount).map_err(Phase::Mounts.failed())?;
            }
        }
        self.enter_root().map_err(Phase::Mounts.failed())?;
        for (folder, names) in names_by_folder(&policy.fixed_names) {
            let fixed = open_exact(CWD, folder).map_err(io::Error::from);
            let fixed = fixed.and_then(|place| self.stage.fix_names(place, &names));
            fixed.map_err(Phase::Path.failed_at(&folder.join(names[0])))?;
        }
        for (index, mount, source) in self.mounts() {
            let Source::Filtered(scope) = source else { continue };
            // Until the kernel has asked, it takes the root for a stranger's, in which nothing may be changed.
            fs::fstat(mount).map_err(Phase::Path.failed_at(&self.plan.steps[index].target))?;
            for (number, (pointer, _)) in policy.git_scopes[*scope].pointers.iter().enumerate() {
                let served = open_exact(mount, &pointer_name(number)).and_then(clone_tree);
                served
                    .and_then(|served| attach(served, open_exact(CWD, pointer)?, ""))
                    .map_err(Phase::Path.failed_at(pointer))?;
            }
        }
        fchdir(&self.stage).map_err(Phase::Mounts.failed())
    }

    fn root(&self) -> io::Result<BorrowedFd<'_>> {
        self.mount(0).map(|(root, _)| root.as_fd())
    }

    fn mount(&self, index: usize) -> io::Result<&(OwnedFd, &'p Source)> {
        self.mounts.get(index).and_then(Option::as_ref).ok_or_else(|| io::ErrorKind::InvalidInput.into())
    }

    /// The host's own tree serves as the root where it is readable, which spares copying it and unmounting it.
    fn prepare_root(&self) -> io::Result<()> {
        let none = MountAttrFlags::empty();
        match self.plan.steps[0].source {
            Source::Real { writable: true, .. } => set_flags(self.root()?, NO_SETUID_OR_DEVICES, none),
            Source::Real { .. } => {
                set_flags(self.root()?, NO_SETUID_OR_DEVICES | READ_ONLY, none)?;
                set_flags(&self.stage, none, READ_ONLY)
            }
            _ => {
                attach(self.root()?, CWD, "/dev")?;
                fs::mkdirat(self.root()?, "proc", Mode::RWXU)?;
                Ok(attach(&self.stage, self.root()?, "proc")?)
            }
        }
    }

    fn enter_root(&self) -> io::Result<()> {
        if !stays_in_place(&self.plan.steps[0]) {
            fchdir(self.root()?)?;
            pivot_root(".", ".")?;
            rustix::mount::unmount(".", UnmountFlags::DETACH)?;
        }
        Ok(())
    }

    fn place(&self, index: usize, control: BorrowedFd<'_>) -> io::Result<()> {
        let step = &self.plan.steps[index];
        let Some(ground_index) = step.ground else { return Ok(()) };
        let (ground, ground_source) = self.mount(ground_index)?;
        let inner =
            step.target.below(&self.plan.steps[ground_index].target).ok_or(io::ErrorKind::InvalidInput)?;
        let is_on_stage = ground_source.is_in_memory();
        if is_on_stage {
            create(ground.as_fd(), inner, step, control)?;
        }
        match &self.mounts[index] {
            None => Ok(()),
            Some((mount, _)) if is_on_stage => Ok(attach(mount, ground, inner)?),
            Some((mount, source)) => {
                let is_layer = matches!(self.plan.steps[ground_index].source, Source::Layered { .. });
                let is_private = is_layer && !matches!(ground_source, Source::Real { .. });
                let Err(error) = open_exact(ground, inner).and_then(|target| attach(mount, target, ""))
                else {
                    return Ok(());
                };
                // A run has put something else there, or this is a fallback that started empty. Either way no
                // real file is left to cover.
                let is_gone =
                    find_target(ground, inner)?.is_none_or(|(_, is_folder)| is_folder != step.is_folder);
                let is_grant = matches!(source, Source::Real { writable: true, .. });
                if is_private && is_gone && !is_grant { Ok(()) } else { Err(error.into()) }
            }
        }
    }

    /// Each mount, with its step's index and the source that it came from.
    pub fn mounts(&self) -> impl Iterator<Item = (usize, BorrowedFd<'_>, &Source)> {
        let mounts = self.mounts.iter().enumerate();
        mounts.filter_map(|(index, supplied)| {
            supplied.as_ref().map(|(mount, source)| (index, mount.as_fd(), *source))
        })
    }

    pub fn has_covers(&self) -> bool {
        self.plan.steps.iter().any(|step| step.is_cover)
    }

    /// Saving a file from outside by rename takes the mount off its name. This puts one on the new file.
    pub fn cover_again(&mut self) -> Result<(), Failure> {
        for step in self.plan.steps.iter().filter(|step| step.is_cover) {
            let mut cover = || {
                let Some((target, is_folder)) = find_target(CWD, &step.target)? else { return Ok(()) };
                if is_mount_root(&target)? {
                    return Ok(());
                }
                let Some((mount, _)) =
                    self.stage.supply(&Step { is_folder, ..step.clone() }, &step.source)?
                else {
                    return Ok(());
                };
                freeze(&mount)?;
                Ok(attach(mount, target, "")?)
            };
            match cover() {
                // It was replaced once more meanwhile, and the next look finds that.
                Err::<_, io::Error>(error) if error.kind() == io::ErrorKind::NotFound => {}
                other => other.map_err(Phase::Cover.failed_at(&step.target))?,
            }
        }
        Ok(())
    }
}

/// What lies at `path`, and whether it is a folder. `None` if nothing does, or if a symlink is on the way.
fn find_target(base: impl AsFd, path: &Path) -> rustix::io::Result<Option<(OwnedFd, bool)>> {
    match open_exact(base, path) {
        Err(Errno::NOENT | Errno::NOTDIR | Errno::LOOP) => Ok(None),
        Err(error) => Err(error),
        Ok(target) => {
            let is_folder = fs::FileType::from_raw_mode(fs::fstat(&target)?.st_mode).is_dir();
            Ok(Some((target, is_folder)))
        }
    }
}

/// Makes the name that `step` needs in a folder of the stage, and the folders above it.
fn create(
    ground: BorrowedFd<'_>,
    inner: &Path,
    step: &Step,
    control: BorrowedFd<'_>,
) -> rustix::io::Result<()> {
    let folder = |path: &Path| match fs::mkdirat(ground, path, Mode::from_raw_mode(0o755)) {
        Err(Errno::EXIST) => Ok(()),
        other => other,
    };
    let above: Vec<_> = inner.ancestors().skip(1).filter(|path| !path.as_os_str().is_empty()).collect();
    above.into_iter().rev().try_for_each(folder)?;
    match &step.source {
        Source::Link(text) => fs::symlinkat(text, ground, inner),
        Source::Control => {
            fchdir(ground)?;
            net::bind(control, &SocketAddrUnix::new(inner)?)?;
            net::listen(control, libc::SOMAXCONN)
        }
        _ if step.is_folder => folder(inner),
        _ => create_file(ground, inner, 0),
    }
}
