//! Git's files.

pub mod index;
pub mod rebase;
pub mod syntax;
