//! pinfold on a machine that has run out of something, and with far more of something than is usual.
#![cfg(target_os = "linux")]

#[path = "../support/mod.rs"]
mod support;

mod descriptors;
mod full_disk;
mod kills;
mod kit;
mod read_only_home;
mod scale;
