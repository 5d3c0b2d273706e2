//! The ways to confine a command, and what each of them can express.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Backend {
    Native,
    Bubblewrap,
    Landlock,
    Seatbelt,
}

impl Backend {
    pub const ALL: [Self; 4] = [Self::Native, Self::Bubblewrap, Self::Landlock, Self::Seatbelt];

    /// Whether it can show a private file or folder at the real one's path. The others redirect by variable.
    pub fn can_substitute(self) -> bool {
        match self {
            Self::Native | Self::Bubblewrap => true,
            Self::Landlock | Self::Seatbelt => false,
        }
    }

    /// Whether it can show a real folder and keep the changes apart. Only the newest bwrap has overlays, and it cannot
    /// share one between runs.
    pub fn can_layer(self) -> bool {
        match self {
            Self::Native => true,
            Self::Bubblewrap | Self::Landlock | Self::Seatbelt => false,
        }
    }

    /// Whether it can close a path inside an open tree. Otherwise it opens that tree entry by entry.
    pub(crate) fn can_carve(self) -> bool {
        match self {
            Self::Native | Self::Bubblewrap | Self::Seatbelt => true,
            Self::Landlock => false,
        }
    }

    /// Whether it can keep a symlink in a writable tree from being replaced.
    pub(crate) fn can_fix_links(self) -> bool {
        match self {
            Self::Native | Self::Seatbelt => true,
            Self::Bubblewrap | Self::Landlock => false,
        }
    }

    /// Whether a cover holds for whatever file is saved at its path.
    pub(crate) fn covers_by_path(self) -> bool {
        match self {
            Self::Seatbelt => true,
            Self::Native | Self::Bubblewrap | Self::Landlock => false,
        }
    }

    /// Whether a command cannot even see that a closed file exists.
    pub(crate) fn hides_names(self) -> bool {
        match self {
            Self::Native | Self::Bubblewrap | Self::Seatbelt => true,
            Self::Landlock => false,
        }
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A value of `--backend`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub enum BackendChoice {
    Auto,
    Only(Backend),
}

impl BackendChoice {
    pub const NAMES: [&str; 5] = ["auto", "native", "bubblewrap", "landlock", "seatbelt"];
}

impl fmt::Display for BackendChoice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Self::Only(backend) = self { backend.fmt(f) } else { f.write_str("auto") }
    }
}

impl TryFrom<String> for BackendChoice {
    type Error = String;
    fn try_from(name: String) -> Result<Self, String> {
        match Backend::ALL.into_iter().find(|backend| backend.to_string() == name) {
            Some(backend) => Ok(Self::Only(backend)),
            None if name == "auto" => Ok(Self::Auto),
            None => Err(format!("unknown backend `{name}`, expected one of {}", Self::NAMES.join(", "))),
        }
    }
}

/// What judges each write to a git dir.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum GitFilter {
    Fuse,
    /// It sees only writes, so it can show git no file that is not there.
    Broker,
    Seatbelt,
    None,
}

impl GitFilter {
    /// Whether it sees only a write's path, and not what is written.
    pub fn judges_by_name(self) -> bool {
        match self {
            Self::Seatbelt => true,
            Self::Fuse | Self::Broker | Self::None => false,
        }
    }
}

impl fmt::Display for GitFilter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
