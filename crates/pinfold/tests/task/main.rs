//! `pinfold task`, with real git and a remote on this machine. Each denial has a control beside it that succeeds.
#![cfg(target_os = "linux")]

#[path = "../support/mod.rs"]
mod support;

mod audit;
mod kills;
mod kit;
mod outside;
mod pr;
mod records;
mod remove;
mod scope;
mod start;
