//! The native backend: user, mount, PID and IPC namespaces, then Landlock and a seccomp filter.

mod command;
mod init;
mod landlock;
mod layers;
mod plan;
mod seccomp;
mod stage;
mod streams;
mod view;

use rustix::process::{Pid, getegid, geteuid};

use self::layers::{Lease, Litter};
pub use self::plan::{Kernel, Plan, Source, Step};
use crate::channel::{Channel, Event, Order};
use crate::error::Stage;
use crate::job_control::Grouping;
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

/// Returns in the supervisor only, which gets its end of the channel back.
pub(crate) fn fork_init(
    prepared: &mut Prepared<'_>,
    init_channel: Channel<Event, Order>,
    channel: Channel<Order, Event>,
    grouping: Grouping,
    caller_mask: SignalSet,
) -> Result<(Pid, Channel<Order, Event>), Failure> {
    let ids = (geteuid(), getegid());
    let namespaces = libc::CLONE_NEWUSER | libc::CLONE_NEWNS | libc::CLONE_NEWPID | libc::CLONE_NEWIPC;
    match fork_into(namespaces).map_err(Stage::Namespaces.failed())? {
        Some(init) => Ok((init, channel)),
        None => {
            drop(channel);
            let start =
                init::Start { launch: prepared.launch, channel: init_channel, ids, grouping, caller_mask };
            init::main(&start, &mut prepared.leases)
        }
    }
}
