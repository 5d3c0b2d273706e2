//! Real tools on real packages, confined with no flags. `scripts/test` installs the tools and runs this.
#![cfg(target_os = "linux")]

#[path = "../support/mod.rs"]
mod support;

mod c;
mod cargo;
mod example;
mod forge;
mod gate;
mod git;
mod go;
mod installed;
mod kit;
mod maven;
mod node;
mod python;
mod server;
mod settings;
mod system;
mod trace;
