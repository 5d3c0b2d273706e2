//! The profiles, with a shell in the agent's place. The `agents` suite has the real ones.
#![cfg(target_os = "linux")]

#[path = "../support/mod.rs"]
mod support;

mod choice;
mod flags;
mod history;
mod hostile;
mod kit;
mod logins;
mod needs;
mod settings;
