//! What pinfold starts its own program for. The first argument names each. None is a command, and all may change.

use std::ffi::OsString;

use pinfold_policy::network::TUNNEL_ERRAND;
use pinfold_sandbox::INNER_STAGE;

use crate::commands::{doctor, task};
use crate::error::Error;

/// It is given the other arguments.
type Errand = fn(&[OsString]) -> Result<i32, Error>;

const ERRANDS: [(&str, Errand); 5] = [
    (INNER_STAGE, inner_stage),
    (TUNNEL_ERRAND, tunnel),
    (task::errand::ERRAND, task::errand::carry_out),
    (doctor::set_up::ERRAND, doctor::set_up::carry_out),
    (doctor::attempt::ERRAND, doctor::attempt::carry_out),
];

pub fn named(word: &str) -> Option<Errand> {
    ERRANDS.into_iter().find(|(name, _)| *name == word).map(|(_, errand)| errand)
}

fn inner_stage(words: &[OsString]) -> Result<i32, Error> {
    pinfold_sandbox::inner_stage(words.first()).map(|()| 0).map_err(Error::InnerStage)
}

fn tunnel(words: &[OsString]) -> Result<i32, Error> {
    let [host, port] = words else { return Err(Error::BadErrand) };
    Ok(pinfold_proxy::tunnel_streams(&host.to_string_lossy(), &port.to_string_lossy()).map(|()| 0)?)
}
