//! The permission gate, through the real binary. A line that is given to `check` is only ever parsed.
#![cfg(target_os = "linux")]

#[path = "../support/mod.rs"]
mod support;

mod built_in;
mod check;
mod damage;
mod execs;
mod import;
mod inside;
mod kit;
mod paths;
mod rules;
mod saving;
mod shell_rules;
mod tools;
