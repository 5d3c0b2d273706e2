//! Decides a tool call by the saved rules. Internal to pinfold: nothing here is a stable API.
//!
//! It looks at files only through a [`pinfold_policy::Host`], and knows nothing of the sandbox.
#![forbid(unsafe_code)]

mod agent;
mod call;
mod decision;
mod exec;
mod getopt;
pub mod hook;
mod options;
mod risk;
mod rule;
mod scene;
pub mod shell;
mod tool;
mod verdict;

pub use agent::Agent;
pub use call::{BadCall, Call};
pub use decision::{Decision, Question, Verdict};
pub use exec::Exec;
pub use rule::{BadRule, Import, List, Rule, Rules, import};
pub use scene::Run;
pub use tool::Tool;
pub use verdict::Gate;

/// The start of a text that may be huge, fit for one line of a message.
pub fn excerpt(text: &str) -> String {
    const MOST_CHARS: usize = 200;
    match text.char_indices().nth(MOST_CHARS) {
        Some((end, _)) => format!("{}...", pinfold_policy::text::shown(&text[..end])),
        None => pinfold_policy::text::shown(text).to_string(),
    }
}

#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Config::default() }
}
