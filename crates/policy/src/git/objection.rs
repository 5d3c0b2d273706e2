//! Why a change to a git dir is refused.

use std::fmt;

use crate::text::shown;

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
    /// A task may move only the branch `own`.
    OtherRef {
        own: String,
    },
    /// The task's branch would be gone, or name no commit.
    OwnBranch,
    /// It is in the object store, to which a task may only add.
    Object,
    /// A pack or an index of objects, which a task may not even add.
    Pack,
    /// It holds for all worktrees, and a task has no need of it.
    Shared,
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
            Self::OtherRef { .. } => {
                "commit to that branch, in place of a stash too; fetch, tag and push outside"
            }
            Self::OwnBranch => "`pinfold task remove` does that, outside",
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
            Self::OtherRef { own } => {
                return write!(f, "a task may move only its own branch, {}", shown(own));
            }
            Self::OwnBranch => "the task's branch has to stay, and to name a commit",
            Self::Object => "a task can add objects, and change or delete none",
            Self::Pack => {
                "a pack or an index could give an object other contents, so a task adds only loose objects"
            }
            Self::Shared => "it belongs to the whole repository, and not to the task",
            Self::Content(why) => why,
            Self::Setting { key, why } => return write!(f, "`{key}` {why}"),
        })
    }
}
