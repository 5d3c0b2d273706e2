//! Where a run could have planted something, and where pinfold may undo it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::RealPath;
use crate::git::{Hazard, Mark};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bounds {
    pub home: RealPath,
    pub writable: Vec<RealPath>,
    /// Git dirs in which every write was judged. What changes there is the user's doing.
    pub filtered: Vec<RealPath>,
    /// Git dirs whose hooks and config were read-only. They get a look that does not grow with their refs.
    pub covered: Vec<RealPath>,
    /// Where the run's private folders really lie. A pointer in the project can lead git there.
    pub private: Vec<RealPath>,
    /// What is hidden or protected within the others.
    pub closed: Vec<RealPath>,
}

impl Bounds {
    fn trees(&self) -> impl Iterator<Item = &RealPath> {
        self.writable.iter().chain(&self.filtered).chain(&self.private)
    }

    fn tree_of(&self, path: &RealPath) -> Option<&RealPath> {
        path.deepest_of(self.trees())
    }

    pub(super) fn holds(&self, path: &RealPath) -> bool {
        self.tree_of(path).is_some()
    }

    /// A run must not get pinfold to rename a file that is closed to it, since the new name would be open.
    pub fn may_cure(&self, path: &RealPath) -> bool {
        path.is_open_among(self.trees(), &self.closed)
    }

    /// Whether the run could write `path` with nothing to judge the change.
    pub fn is_unguarded(&self, path: &RealPath) -> bool {
        self.may_cure(path) && self.filter_of(path).is_none()
    }

    /// A worktree may lie in its bare repository.
    pub(super) fn filter_of(&self, path: &RealPath) -> Option<&RealPath> {
        self.tree_of(path).filter(|tree| self.filtered.contains(tree))
    }

    /// A filtered git dir is the user's only if git came to it before the run too. Otherwise an earlier run may
    /// have made it, and this one only have led git there.
    pub fn after(&self, baseline: &BTreeSet<&Mark>) -> Self {
        let mut bounds = self.clone();
        bounds.filtered.retain(|git_dir| baseline.contains(&Mark::of(git_dir, &[])));
        bounds
    }

    /// Whether `hazard` has appeared since the start of another run in the same project, with the bounds `other`.
    pub fn is_new_to(&self, other: &Self, others_baseline: &[Mark], hazard: &Hazard) -> bool {
        self.tree_of(&hazard.path) == other.tree_of(&hazard.path) && !others_baseline.contains(&hazard.mark)
    }
}
