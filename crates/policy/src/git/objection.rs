//! Why a change to a git dir is refused.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Objection {
    /// Git has no use for the name, or for this kind of file under it.
    Unknown,
    Hook,
    /// A hook was copied from a template, and dropped.
    HookLeftOut,
    /// Git needs it as it is, to find the repository.
    Needed,
    Alternates,
    /// It may be replaced whole, as git does.
    InPlace,
    Link,
    OtherWorktree,
    /// It is part of a worktree that git is about to remove or move, and could only in part.
    FixedWorktree,
    OthersLock,
    /// It has another name, perhaps in another repository.
    HardLinked,
    /// It would make a git dir where none may be.
    NestedGitDir,
    /// `--hide` or `--protect` covers it, or the config includes it.
    Protected,
    /// What is wrong with the new contents.
    Content(String),
    /// A key, with no login in it, and what is wrong with changing it.
    Setting {
        key: String,
        why: &'static str,
    },
}

impl Objection {
    pub fn mend(&self) -> &'static str {
        match self {
            Self::Setting { .. } => "change it outside the sandbox, or set it for one command with `git -c`",
            Self::Hook | Self::HookLeftOut => "install it outside the sandbox",
            Self::InPlace => "use git to change it",
            Self::OtherWorktree => "do it outside the sandbox, or grant that worktree with -w",
            Self::FixedWorktree => "move or remove it outside",
            Self::OthersLock => "wait for that git, or if it has died, remove the lock outside the sandbox",
            _ => "if you need this, do it outside the sandbox",
        }
    }
}

impl fmt::Display for Objection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Unknown => "only what git needs may be written in a git dir",
            Self::Hook => "a hook would later run outside the sandbox",
            Self::HookLeftOut => {
                "it is left out, since a template's file could later run outside the sandbox"
            }
            Self::Needed => "without it git would look elsewhere for the repository, or for its settings",
            Self::Alternates => "it decides which other repositories can be read",
            Self::InPlace => "it steers git, and so can only be replaced whole",
            Self::Link => "git would later write through a link",
            Self::OtherWorktree => "it belongs to another worktree",
            Self::FixedWorktree => "its worktree's .git is read-only in this sandbox",
            Self::OthersLock => "it is the lock of a git outside this run",
            Self::HardLinked => "it is a hard link, perhaps to a file of another repository",
            Self::NestedGitDir => "it would put one submodule's git dir inside another's",
            Self::Protected => "it is protected",
            Self::Content(why) => why,
            Self::Setting { key, why } => return write!(f, "`{key}` {why}"),
        })
    }
}
