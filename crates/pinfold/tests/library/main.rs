//! The library, against the real binary.
#![cfg(target_os = "linux")]

#[path = "../support/mod.rs"]
mod support;

mod binary;
mod command;
#[expect(dead_code, reason = "its `main` would read the arguments of the tests")]
#[path = "../../examples/confine.rs"]
mod example;
mod gate;
mod kit;
