//! Git through the filter: everyday work succeeds, and nothing planted inside runs outside.
//!
//! These tests need to open /dev/fuse. Each denial has a control beside it that succeeds.
#![cfg(target_os = "linux")]

#[path = "../support/mod.rs"]
mod support;

mod audit;
mod daemon;
mod detours;
mod discovery;
mod everyday;
mod files;
mod hooks;
mod kills;
mod kit;
mod live;
mod no_filter;
mod other_worktrees;
mod rebase;
mod route;
mod routes;
mod submodules;
mod work_tree;
