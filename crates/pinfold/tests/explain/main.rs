//! `why`, `--trace`, `allow` and `log`, against the real kernel.
#![cfg(target_os = "linux")]

#[path = "../support/mod.rs"]
mod support;

mod agreement;
mod allow;
mod json;
mod log;
mod suggestions;
mod trace;
mod why;
