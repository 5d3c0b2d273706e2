//! Reads any text as ssh's config, and checks the copy that a run would get. From the repository's root:
//!
//! ```sh
//! RUSTC_BOOTSTRAP=1 cargo fuzz run --sanitizer none --debug-assertions ssh_config -- \
//!     -dict=fuzz/ssh_config.dict -max_total_time=60 -timeout=5
//! ```
#![no_main]

// The module is private to its crate, and uses nothing else of it.
#[expect(dead_code)]
#[path = "../../crates/policy/src/ssh_config.rs"]
mod ssh_config;

use ssh_config::{Line, parse};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let kept: Vec<_> = parse(text).filter(Line::is_kept).collect();
    let copy: String = kept.iter().map(Line::print).collect();
    assert_eq!(copy.matches('\n').count(), kept.len());
    assert_eq!(parse(&copy).collect::<Vec<_>>(), kept);
    for line in kept {
        assert!(!line.keyword.ends_with("command") && line.keyword != "include");
        assert!(line.keyword != "match" || !line.words.iter().any(|word| word.eq_ignore_ascii_case("exec")));
    }
});
