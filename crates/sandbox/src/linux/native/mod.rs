//! The native backend: user, mount, PID, IPC and network namespaces, then Landlock and a seccomp filter.

mod layers;
mod stage;
mod view;

use std::io;
use std::os::fd::{AsFd, OwnedFd};

use pinfold_policy::Policy;
use rustix::fs::{self, Mode, OFlags};
use rustix::mount::MountAttrFlags;
use rustix::process::{Gid, Uid, getegid, geteuid};

use self::layers::{Lease, Litter};
use self::stage::{READ_ONLY, Stage, clone_tree};
use self::view::View;
use super::channel::Answer;
use super::init::{self, Lines};
use super::mounts::{Mounts, Source};
use super::streams::{self, Exposed, Twin};
use super::{Setup, ruleset};
use crate::error::Phase;
use crate::sys::mount::set_flags;
use crate::sys::network::raise_loopback;
use crate::{Error, Failure};

pub fn namespaces(policy: &Policy) -> i32 {
    let network = if policy.network.is_open() { 0 } else { libc::CLONE_NEWNET };
    libc::CLONE_NEWUSER | libc::CLONE_NEWNS | libc::CLONE_NEWPID | libc::CLONE_NEWIPC | network
}

pub struct Builder<'a> {
    policy: &'a Policy,
    mounts: &'a Mounts,
    landlock_abi: u32,
    ids: (Uid, Gid),
    twins: Vec<Twin>,
    /// It comes before the leases, so that the namespace takes its mounts down before the layers' locks go.
    view: Option<View<'a>>,
    /// One for each layer. `None` where another run has it, and it cannot be shared.
    leases: &'a mut Leases,
}

/// What has to be got from outside the namespaces.
pub struct Leases(Vec<Option<Lease>>);

impl Leases {
    pub fn take(mounts: &Mounts) -> Result<Self, Error> {
        Ok(Self(mounts.layers.iter().map(Lease::take).collect::<Result<_, _>>()?))
    }

    /// Leaves the layers to init. Returns the tidying up after earlier runs that can wait.
    pub fn hand_over(self) -> impl FnOnce() {
        let litter = self.0.into_iter().flatten().filter_map(Lease::into_litter);
        let (now, later): (Vec<_>, Vec<_>) = litter.partition(Litter::is_piling_up);
        now.into_iter().for_each(Litter::sweep);
        || later.into_iter().for_each(Litter::sweep)
    }
}

impl<'a> Builder<'a> {
    /// Comes before the fork, after which the user has no number.
    pub fn new(policy: &'a Policy, setup: &Setup, mounts: &'a Mounts, leases: &'a mut Leases) -> Self {
        let (landlock_abi, ids) = (setup.landlock_abi, (geteuid(), getegid()));
        Self { policy, mounts, landlock_abi, ids, twins: Vec::new(), view: None, leases }
    }
}

impl init::Builder for Builder<'_> {
    fn raise_loopback(&self) -> Result<(), Failure> {
        raise_loopback().map_err(Phase::Namespaces.failed())
    }

    fn prepare(&mut self, lines: &Lines) -> Result<(), Failure> {
        map_ids(self.ids).map_err(Phase::Namespaces.failed())?;
        for stream in streams::exposed()? {
            self.twins.extend(twin(&stream).map_err(Phase::Stream.failed_at(&stream.path))?);
        }
        let mut stage = Stage::new().map_err(Phase::Mounts.failed())?;
        // These come first, so that the supervisor starts to serve them while the rest is mounted.
        for step in &self.mounts.steps {
            let Source::Filtered(scope) = step.source else { continue };
            let device = stage.add_filter(scope).map_err(Phase::Filter.failed())?;
            let sent = lines.services.send_with(&Answer::Device(scope), device.as_fd());
            sent.map_err(Phase::Supervise.failed())?;
        }
        // A layer that cannot be mounted, as on NFS, leaves each of its folders to its fallback.
        let overlays = self.leases.0.iter_mut().map(|lease| lease.as_mut()?.overlay().ok()).collect();
        stage.put_up(&self.mounts.layers, overlays).map_err(Phase::Mounts.failed())?;
        self.view = Some(View::gather(self.mounts, stage)?);
        Ok(())
    }

    fn finish(&mut self, lines: &Lines) -> Result<OwnedFd, Failure> {
        let view = self.view.as_mut().ok_or(io::ErrorKind::NotFound).map_err(Phase::Supervise.failed())?;
        view.assemble(self.policy, lines.control.as_fd())?;
        for (layer, lease) in self.leases.0.iter().enumerate() {
            let published = lease.iter().try_for_each(|lease| lease.publish(view.stage.has_layer(layer)));
            published.map_err(Phase::Supervise.failed())?;
        }
        ruleset::for_mounts(self.landlock_abi, &self.mounts.steps, view.mounts(), &self.policy.homes)
            .map_err(Phase::Landlock.failed())
    }

    fn has_covers(&self) -> bool {
        self.view.as_ref().is_some_and(View::has_covers)
    }

    fn cover_again(&mut self) -> Result<(), Failure> {
        self.view.as_mut().map_or(Ok(()), View::cover_again)
    }

    fn end(&self) {
        self.twins.iter().for_each(|twin| drop(twin.hand_position_back()));
        self.leases.0.iter().flatten().for_each(|lease| drop(lease.withdraw()));
    }
}

/// The command keeps its user and group, and no other exists.
fn map_ids((uid, gid): (Uid, Gid)) -> rustix::io::Result<()> {
    let write = |path: &str, text: &str| {
        rustix::io::write(fs::open(path, OFlags::WRONLY | OFlags::CLOEXEC, Mode::empty())?, text.as_bytes())
            .map(drop)
    };
    write("/proc/self/setgroups", "deny")?;
    write("/proc/self/uid_map", &format!("{0} {0} 1", uid.as_raw()))?;
    write("/proc/self/gid_map", &format!("{0} {0} 1", gid.as_raw()))
}

fn twin(stream: &Exposed) -> io::Result<Option<Twin>> {
    let mount = clone_tree(&stream.place)?;
    set_flags(&mount, READ_ONLY, MountAttrFlags::empty())?;
    streams::swap(stream.number, mount)
}
