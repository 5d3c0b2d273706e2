//! `pinfold` against the real kernel. Each denial has a control beside it that succeeds.
#![cfg(target_os = "linux")]

#[path = "../support/mod.rs"]
mod support;

mod caches;
mod carve_outs;
mod config;
mod credentials;
mod environment;
mod git;
mod home;
mod host;
mod last_run;
mod network;
mod plan;
mod private_home;
mod programs;
mod refusals;
mod seatbelt;
mod start_up_files;
mod stored;
mod writes;
