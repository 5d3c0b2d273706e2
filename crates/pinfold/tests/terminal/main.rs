//! Terminals, signals and lifetime. Most cases run twice, unconfined and confined, and expect the same.
#![cfg(target_os = "linux")]

#[path = "../support/mod.rs"]
mod support;

mod devices;
mod driver;
mod explanations;
mod inheritance;
mod jobs;
mod lifetime;
mod processes;
mod signals;
