//! The allowlist of `names` as regular expressions, for a backend that judges a write by its path alone.
//!
//! What is safe only with checked contents is left out if it can name a program: `config`, and all that makes a new
//! worktree or submodule. A folder that could hold such a file is left out too, since one can be renamed into place
//! with anything in it. The expressions use only what Seatbelt's engine knows, and hold in any letter case.

use crate::RealPath;

/// What may be written in one folder. Each pattern must match the whole of a path's rest, from its first slash.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WritableNames {
    pub folder: RealPath,
    pub patterns: Vec<&'static str>,
    pub exceptions: Vec<&'static str>,
}

/// Which of a git dir's files are the run's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Share {
    /// The run has the main worktree, or the submodule's.
    Whole,
    /// The run has only linked worktrees.
    Common,
    /// The run is a task.
    Task,
    AdminDir,
}

const COMMON: [&str; 13] = [
    "/(packed-refs|packed-refs[.]new|shallow|description|gc[.]log|gc[.]pid|opencode)([.]lock)?",
    "/(shallow|fast_import_crash)_[^/]*",
    "/info/(exclude|refs[^/]*|lefthook[.]checksum)([.]lock)?",
    "/lfs(/.+)?",
    "/logs(/.+)?",
    "/lost-found(/.+)?",
    "/objects/(tmp_objdir-[^/]*/)?[0-9a-f][0-9a-f](/[0-9a-f]+|/tmp_[^/]*)?",
    "/objects/(tmp_objdir-[^/]*/)?pack(/[^/]+|/multi-pack-index[.]d/[^/]+)?",
    "/objects/info/((packs|commit-graph|tmp_graph_)[^/]*|commit-graphs/[^/]+)",
    "/objects/((tmp_|bulk_fsync_|bitmap-ref-tips)[^/]*|(maintenance|schedule|loose-object-idx)([.]lock)?)",
    "/refs/.+",
    "/reftable(/.+)?",
    "/rr-cache(/.+)?",
];

/// A task's own branch comes on top.
const TASK: [&str; 7] = [
    "/(packed-refs[.]lock|opencode)",
    "/info/lefthook[.]checksum",
    "/lfs(/.+)?",
    "/objects/(tmp_objdir-[^/]*/)?[0-9a-f][0-9a-f](/[0-9a-f]+|/tmp_[^/]*)?",
    "/objects/(tmp_objdir-[^/]*/pack|(tmp_|bulk_fsync_)[^/]*)",
    "/reftable(/.+)?",
    "/rr-cache(/.+)?",
];

/// What each worktree has for itself, other than refs. No name that steers git has an underscore.
const WORKTREE: [&str; 7] = [
    "/(HEAD|index|[A-Z]*_[A-Z_]*|locked|rebased-patches|opencode|gc[.]log)([.]lock)?",
    "/(sharedindex[._]|index[.]stash[.]|index[.]gitapply[.]|next-index-)[^/]*",
    "/(tmp|index)[-_a-z0-9][-_a-z0-9][-_a-z0-9][-_a-z0-9]+([.]lock)?",
    "/(ADD_EDIT[.]patch|addp-hunk-edit[.]diff|lint-staged_unstaged[.]patch)",
    "/([.][A-Z]*_[A-Z_]*[.]sw(p|o|x|px)|[A-Z]*_[A-Z_]*(~|[.]bak)|#[A-Z]*_[A-Z_]*#|4913)",
    "/info/sparse-checkout([.]lock)?",
    "/(rebase-merge|rebase-apply|sequencer|NOTES_MERGE_WORKTREE)(/.+)?",
];

const WORKTREE_REFS: [&str; 2] =
    ["/logs/(HEAD[^/]*|refs/(bisect|rewritten|worktree)(/.+)?)", "/refs/(bisect|rewritten|worktree)(/.+)?"];

const ADMIN_FOLDERS: [&str; 2] = ["/(logs|logs/refs|refs)", "/reftable(/.+)?"];

impl WritableNames {
    pub(crate) fn of(git_dir: &RealPath, share: Share) -> Self {
        let (patterns, exceptions) = match share {
            Share::Whole => ([&COMMON[..], &WORKTREE].concat(), Vec::new()),
            Share::Common => (COMMON.to_vec(), WORKTREE_REFS.to_vec()),
            Share::Task => (TASK.to_vec(), Vec::new()),
            Share::AdminDir => ([&WORKTREE[..], &WORKTREE_REFS, &ADMIN_FOLDERS].concat(), Vec::new()),
        };
        Self { folder: git_dir.clone(), patterns, exceptions }
    }

    /// One file, and its lock.
    pub(crate) fn file(path: RealPath) -> Self {
        Self { folder: path, patterns: vec!["([.]lock)?"], exceptions: Vec::new() }
    }

    /// The part for the folder `name` of the git dir, which is a link to `place`.
    pub(crate) fn linked(&self, name: &str, place: &RealPath) -> Self {
        let inside = |patterns: &[&'static str]| {
            patterns.iter().filter_map(|pattern| pattern[1..].strip_prefix(name)).collect()
        };
        Self { folder: place.clone(), patterns: inside(&self.patterns), exceptions: inside(&self.exceptions) }
    }
}
