//! `scripts/test` runs some suites again on the other backends, and through the git broker.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variant {
    Native,
    /// The native backend, on a host with no FUSE.
    Broker,
    Bubblewrap,
    Landlock,
}

impl Variant {
    pub fn current() -> Self {
        match std::env::var("PINFOLD_TEST_VARIANT").as_deref().unwrap_or("native") {
            "native" => Self::Native,
            "broker" => Self::Broker,
            "bubblewrap" => Self::Bubblewrap,
            "landlock" => Self::Landlock,
            other => panic!("PINFOLD_TEST_VARIANT is {other}"),
        }
    }

    pub fn flags(self) -> &'static [&'static str] {
        match self {
            Self::Native | Self::Broker => &[],
            Self::Bubblewrap => &["--backend", "bubblewrap"],
            Self::Landlock => &["--backend", "landlock"],
        }
    }

    pub(super) fn arguments<'a>(self, given: &[&'a str]) -> Vec<&'a str> {
        match given {
            ["run", rest @ ..] if !rest.contains(&"--backend") => [&["run"], self.flags(), rest].concat(),
            _ => given.to_vec(),
        }
    }

    /// Each run on landlock starts with its one line, which the conformance suite checks.
    pub(super) fn without_notice(self, stderr: String) -> String {
        let is_notice =
            |line: &&str| self == Self::Landlock && line.starts_with("pinfold: on the landlock backend");
        stderr.split_inclusive('\n').filter(|line| !is_notice(line)).collect()
    }
}
