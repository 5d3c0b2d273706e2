//! The shell parser. Only `differential` runs anything, and that is stubs.

mod arbitrary;
mod context;
#[cfg(feature = "bash")]
mod differential;
mod grammar;
mod hostile;
mod invariants;
mod notation;
mod words;
mod wrappers;
