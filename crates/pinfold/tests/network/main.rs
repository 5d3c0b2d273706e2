//! Real clients against real servers, in a network of the test's own, on each Linux backend.
//! `scripts/test` installs the tools and runs this.
#![cfg(target_os = "linux")]

#[path = "../toolchains/kit.rs"]
#[allow(dead_code)]
mod kit;
#[path = "../support/mod.rs"]
mod support;

mod addresses;
mod allowlist;
mod clients;
mod explained;
mod git;
mod hosts;
mod internet;
mod logins;
mod loopback;
mod other_proxies;
mod run;
mod ssh;
mod ssh_config;
mod upstream;
