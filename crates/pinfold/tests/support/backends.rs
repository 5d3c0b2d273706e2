//! One test on each Linux backend.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::{Outcome, World, binary};

/// Runs `check` with each backend's name, and fails at the end with all on which it failed.
#[track_caller]
pub fn on_each_backend(check: impl Fn(&'static str)) {
    let all = ["native", "landlock"].into_iter().chain(cfg!(feature = "bubblewrap").then_some("bubblewrap"));
    let fails = |backend: &&'static str| {
        println!("on {backend}");
        catch_unwind(AssertUnwindSafe(|| check(backend))).is_err()
    };
    let failed: Vec<_> = all.filter(fails).collect();
    assert!(failed.is_empty(), "failed on {}", failed.join(", "));
}

impl World {
    /// From now on runs use `backend` and say nothing of its shortfalls, and scripts find `pinfold` on `PATH`.
    pub fn on(mut self, backend: &'static str) -> Self {
        let folder = self.root.join("bin");
        self.link(folder.join("pinfold"), binary());
        self.prepend_to_path(folder.to_str().unwrap()).with_own_processes().use_backend(backend);
        self.config(format!(
            "[run]\nbackend = '{backend}'\nacknowledge = ['git', 'network', 'processes', 'sockets']\n"
        ));
        self
    }

    /// `script` fails, and works once the flags that `--trace` prints are pasted into a shell. Returns those flags.
    #[track_caller]
    pub fn is_mended_by_the_trace(&self, script: &str) -> String {
        let flags = self.inside_with(&["--trace"], script).is_denied().traced_flags();
        let line = format!("pinfold run {flags} -- sh -c \"$0\"");
        Outcome::of(self.command("bash").args(["-c", &line, script])).succeeds();
        flags
    }
}

impl Outcome {
    /// Those with which `--trace` ends, before the line that saves them.
    #[track_caller]
    pub fn traced_flags(&self) -> String {
        let lines: Vec<_> = self.stderr.lines().rev().take(2).collect();
        let flags = lines.get(1).and_then(|line| line.strip_prefix("pinfold: to allow that, run with: "));
        let flags = flags.unwrap_or_else(|| panic!("no flags in {self:#?}"));
        assert_eq!(lines[0], format!("pinfold: to save it for this project: pinfold allow {flags}"));
        flags.to_owned()
    }

    #[track_caller]
    pub fn never_says(&self, text: &str) -> &Self {
        assert!(!self.stderr.contains(text), "expected no {text:?} in {self:#?}");
        self
    }

    /// On either stream.
    #[track_caller]
    pub fn never_shows(&self, text: &str) -> &Self {
        assert!(!self.stdout.contains(text), "expected no {text:?} in {self:#?}");
        self.never_says(text)
    }

    /// Succeeds, with each of `texts` in its output.
    #[track_caller]
    pub fn tells(&self, texts: &[&str]) -> &Self {
        for text in texts {
            assert!(self.succeeds().stdout.contains(text), "expected {text:?} in {self:#?}");
        }
        self
    }
}
