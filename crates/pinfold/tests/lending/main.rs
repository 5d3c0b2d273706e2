//! What `--credential` puts on the wire, with curl as the client and servers of the test's own on loopback.
//! `scripts/test` installs the tools and runs this. The `network` suite has the other clients.
#![cfg(target_os = "linux")]

#[path = "../support/mod.rs"]
mod support;

mod inside;
mod lab;
mod replies;
mod requests;
mod servers;
