//! Everything that ends a command early.

use std::io;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Policy(#[from] pinfold_policy::Error),
    #[error(transparent)]
    Store(#[from] pinfold_store::Error),
    #[error(transparent)]
    Sandbox(#[from] pinfold_sandbox::Error),
    #[error("cannot open /dev/null for a closed standard stream: {0}")]
    Start(io::Error),
    #[error("cannot write to standard output: {0}")]
    Output(io::Error),
    #[error("cannot read the answer: {0}; pass --yes to delete without asking")]
    Answer(io::Error),
    #[error("--strict needs every guarantee enforced, but {}; run without it to accept that", .0.join("; and "))]
    NotStrict(Vec<String>),
}
