//! Opens as empty the hidden settings files that tools find on their way up from the project.

use pinfold_policy::RealPath;
use rustix::fs::{AtFlags, OFlags};

use super::Outcome;
use super::caller::Caller;
use crate::linux::fault::Result;
use crate::linux::places::in_memory;
use crate::linux::seccomp::Call;

pub(super) fn open(blanks: &[RealPath], call: Call, caller: &Caller<'_>) -> Result<Option<Outcome>> {
    let Call::Open { at, flags, .. } = call else { return Ok(None) };
    if blanks.is_empty() || OFlags::from_bits_retain(flags).intersects(OFlags::RWMODE | OFlags::TRUNC) {
        return Ok(None);
    }
    let path = caller.given(at, AtFlags::empty()).unwrap_or_default();
    if !blanks.iter().any(|blank| blank.as_os_str() == path.as_os_str()) {
        return Ok(None);
    }
    Ok(Some(Outcome::Opened { file: in_memory(b"")?.into(), number: None, flags }))
}
