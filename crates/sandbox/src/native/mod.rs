//! The native backend: user, mount, PID and IPC namespaces, then Landlock and a seccomp filter.

mod command;
mod herald;
mod init;
mod landlock;
mod layers;
mod plan;
pub(crate) mod seccomp;
mod stage;
mod streams;
mod view;

use std::os::fd::OwnedFd;

use rustix::net::{AddressFamily, SocketFlags, SocketType, socket_with};
use rustix::process::{Pid, getegid, geteuid};

use self::layers::{Lease, Litter};
pub use self::plan::{Kernel, Plan, Source, Step};
pub use self::stage::has_fuse;
use crate::channel::{self, Channel, Event, Order};
use crate::error::Stage;
use crate::job_control::Grouping;
use crate::refusals::{Answer, Tell};
use crate::sys::process::fork_into;
use crate::sys::signal::SignalSet;
use crate::{Error, Failure, Launch};

/// What has to be got from outside the namespaces.
pub(crate) struct Prepared<'a> {
    launch: &'a Launch<'a>,
    /// One for each of the plan's layers. `None` where another run has it, and it cannot be shared.
    leases: Vec<Option<Lease>>,
}

pub(crate) fn prepare<'a>(launch: &'a Launch<'a>) -> Result<Prepared<'a>, Error> {
    streams::refuse_folders()?;
    for step in &launch.plan.steps {
        if let Source::Kept(folder) = &step.source
            && !folder.is_dir()
        {
            pinfold_store::create_private_folder(folder)?;
        }
    }
    let leases = launch.plan.layers.iter().map(Lease::take).collect::<Result<_, _>>()?;
    Ok(Prepared { launch, leases })
}

impl Prepared<'_> {
    /// Leaves the layers to init. Returns the tidying up after earlier runs that can wait.
    pub fn hand_over(self) -> impl FnOnce() + use<> {
        let litter = self.leases.into_iter().flatten().filter_map(Lease::into_litter);
        let (now, later): (Vec<_>, Vec<_>) = litter.partition(Litter::is_piling_up);
        now.into_iter().for_each(Litter::sweep);
        || later.into_iter().for_each(Litter::sweep)
    }
}

/// The supervisor's ends of the lines to init.
pub(crate) struct Lines {
    pub channel: Channel<Order, Event>,
    pub services: Channel<Tell, Answer>,
    /// The listener comes on it, if the run has one.
    pub dispatcher: Option<Channel<(), ()>>,
    pub control: OwnedFd,
}

/// Returns in the supervisor only.
pub(crate) fn fork_init(
    prepared: &mut Prepared<'_>,
    grouping: Grouping,
    caller_mask: SignalSet,
) -> Result<(Pid, Lines), Failure> {
    let (ours, channel) = channel::pair().map_err(Stage::Supervise.failed())?;
    let (our_services, services) = channel::pair().map_err(Stage::Supervise.failed())?;
    let dispatcher = prepared.launch.plan.checks_execs.then(channel::pair).transpose();
    let (our_dispatcher, dispatcher) = dispatcher.map_err(Stage::Supervise.failed())?.unzip();
    let control = socket_with(AddressFamily::UNIX, SocketType::STREAM, SocketFlags::CLOEXEC, None);
    let control = control.map_err(Stage::Supervise.failed())?;
    let ids = (geteuid(), getegid());
    let namespaces = libc::CLONE_NEWUSER | libc::CLONE_NEWNS | libc::CLONE_NEWPID | libc::CLONE_NEWIPC;
    match fork_into(namespaces).map_err(Stage::Namespaces.failed())? {
        Some(init) => {
            Ok((init, Lines { channel: ours, services: our_services, dispatcher: our_dispatcher, control }))
        }
        None => {
            drop((ours, our_services, our_dispatcher));
            let start = init::Start {
                launch: prepared.launch,
                channel,
                services,
                dispatcher,
                control,
                ids,
                grouping,
                caller_mask,
            };
            init::main(&start, &mut prepared.leases)
        }
    }
}
