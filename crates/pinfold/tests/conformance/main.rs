//! One suite over every backend of this system. It reads what a run reports, and fails if a guarantee does not hold
//! as far as that says. `published.rs` pins the reports, so no backend passes by promising less.

#[path = "../support/mod.rs"]
mod support;

mod carve_outs;
mod commands;
mod doctor;
mod environment;
#[cfg(target_os = "linux")]
mod filter;
mod git;
mod home;
mod kit;
mod network;
#[cfg(target_os = "linux")]
mod own_network;
mod processes;
mod published;
#[cfg(target_os = "linux")]
mod refusing_hosts;
mod sockets;
mod subject;
mod writes;
