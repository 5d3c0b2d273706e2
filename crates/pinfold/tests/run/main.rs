//! `pinfold run` against the real kernel. Each denial has a control beside it that succeeds.

#[path = "../support/mod.rs"]
mod support;

mod home;
