//! Answers on the control socket by the run's own view of the files.

use std::io;
use std::os::fd::OwnedFd;

use pinfold_policy::Host;
use rustix::process::Pid;
use rustix::thread::{CapabilitySet, CapabilitySets, capabilities, set_capabilities};

use super::run_files::Viewpoint;
use crate::witness::Witness;
use crate::{Launch, control};

pub(crate) fn serve(launch: &Launch<'_>, init: Pid, socket: &OwnedFd, witness: Witness) -> io::Result<()> {
    control::serve(launch, socket.try_clone()?.into(), Viewpoint::new(launch, init), witness)
}

impl control::Viewpoint for Viewpoint {
    fn look<T>(&self, act: impl FnOnce(&dyn Host) -> T) -> io::Result<T> {
        let files = self.files()?;
        // A reason must not tell of files that only root's privilege can see.
        let own = capabilities(None)?;
        set_capabilities(None, CapabilitySets { effective: CapabilitySet::empty(), ..own })?;
        let result = act(&files);
        set_capabilities(None, own)?;
        Ok(result)
    }
}
