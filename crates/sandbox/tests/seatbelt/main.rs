//! Seatbelt profiles, on a made-up Mac. An evaluator reads their text, so these tests run on any system.

mod evaluator;
mod git;
mod mac;
mod network;
mod paths;
mod services;
mod snapshots;

fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() }
}
