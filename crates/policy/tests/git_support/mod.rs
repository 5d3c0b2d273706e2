//! The git on `PATH`, in a temporary folder and with none of the user's settings.

use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use proptest::test_runner::{Config, RngSeed};

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() }
}

pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Programs in the folder's `bin` are found too.
    pub fn attempt(&self, script: &str) -> Output {
        let path = format!("{}:{}", self.path("bin").display(), std::env::var("PATH").unwrap());
        let mut shell = Command::new("sh");
        shell.args(["-ec", script]).current_dir(self.0.path()).stdin(Stdio::null()).env_clear();
        shell.env("PATH", path).env("HOME", self.0.path());
        shell.env("GIT_CEILING_DIRECTORIES", self.0.path().parent().unwrap());
        shell.envs([("GIT_CONFIG_NOSYSTEM", "1"), ("GIT_EDITOR", "true"), ("EMAIL", "test@example.test")]);
        shell.envs([("GIT_AUTHOR_NAME", "Test"), ("GIT_COMMITTER_NAME", "Test")]).output().unwrap()
    }

    pub fn run(&self, script: &str) -> Vec<u8> {
        let output = self.attempt(script);
        assert!(output.status.success(), "{script}\n{}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    }
}
