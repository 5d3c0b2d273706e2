//! `pinfold hook`, fed with what the agents were seen to send. `tests/agents` runs the agents themselves.
#![cfg(target_os = "linux")]

#[path = "../support/mod.rs"]
mod support;

mod answers;
mod bad_payloads;
mod install;
mod kit;
mod launcher;
mod stored;
