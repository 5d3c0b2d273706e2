//! Parses any text, and runs none of it. From the repository's root:
//!
//! ```sh
//! RUSTC_BOOTSTRAP=1 cargo fuzz run --sanitizer none --debug-assertions shell -- \
//!     -dict=crates/gate/tests/shell/tokens.dict -max_total_time=180 -timeout=5
//! ```
#![no_main]

#[path = "../../crates/gate/tests/shell/invariants.rs"]
mod invariants;

use pinfold_gate::shell::{Word, parse};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let line = parse(&format!("git push\n{text}"));
    invariants::assert_well_formed(&line);
    assert_eq!(line.commands[0].words, ["git", "push"].map(Word::literal));
});
