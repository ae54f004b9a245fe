//! Which files differ between commits, the index and the work tree.

use crate::{Difference, Index, ObjectId, Repository, Result, State};
use std::collections::BTreeMap;

pub(crate) const TREE: u32 = 0o040000;
pub(crate) const FILE: u32 = 0o100644;
pub(crate) const EXECUTABLE: u32 = 0o100755;
pub(crate) const LINK: u32 = 0o120000;
pub(crate) const SUBMODULE: u32 = 0o160000;

/// What is at a path on one side of a comparison.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Version {
    pub mode: u32,
    /// `None` for a file of the work tree.
    pub id: Option<ObjectId>,
}

impl Version {
    pub(crate) fn stored(mode: u32, id: ObjectId) -> Self {
        Self { mode, id: Some(id) }
    }

    pub(crate) fn tree(id: ObjectId) -> Self {
        Self::stored(TREE, id)
    }

    pub(crate) fn as_tree(self) -> Option<ObjectId> {
        self.id.filter(|_| self.mode == TREE)
    }

    pub(crate) fn is_file(self) -> bool {
        matches!(self.mode, FILE | EXECUTABLE)
    }

    pub fn is_submodule(self) -> bool {
        self.mode == SUBMODULE
    }

    pub fn described(self) -> &'static str {
        match self.mode {
            EXECUTABLE => "executable",
            LINK => "link",
            SUBMODULE => "submodule",
            _ => "plain file",
        }
    }
}

#[derive(Debug, Clone)]
pub struct Change {
    pub path: Vec<u8>,
    pub renamed_from: Option<Vec<u8>>,
    pub old: Option<Version>,
    pub new: Option<Version>,
}

/// Git's letter for the step from `old` to `new`.
pub(crate) fn letter(old: Option<Version>, new: Option<Version>) -> char {
    match (old, new) {
        (None, _) => 'A',
        (_, None) => 'D',
        (Some(old), Some(new)) if old.mode != new.mode && !(old.is_file() && new.is_file()) => 'T',
        _ => 'M',
    }
}

impl Change {
    pub fn letter(&self) -> char {
        if self.renamed_from.is_some() { 'R' } else { letter(self.old, self.new) }
    }

    pub fn is_submodule(&self) -> bool {
        [self.old, self.new].into_iter().flatten().all(Version::is_submodule)
    }
}

impl Difference {
    /// From the index to the work tree. A conflict counts from our side of it.
    pub fn change(&self) -> Option<Change> {
        let (State::Changed { old, new, .. } | State::Conflict { ours: old, new, .. }) = self.state else {
            return None;
        };
        (old.is_some() || new.is_some()).then(|| Change { path: self.path.clone(), renamed_from: None, old, new })
    }
}

impl Repository {
    /// `None` stands for the time before the first commit.
    pub fn changes_between(&self, old: Option<ObjectId>, new: ObjectId) -> Result<Vec<Change>> {
        self.compare_trees(self.tree_of(old)?, self.tree_of(Some(new))?, &self.scope)
    }

    /// From a commit to the work tree, given how that differs from the index, and the untracked files to count in.
    pub fn changes_since(
        &self,
        commit: Option<ObjectId>,
        index: &Index,
        differences: &[Difference],
        untracked: Vec<Change>,
    ) -> Result<Vec<Change>> {
        let staged = self.staged(commit, index)?.into_iter();
        let mut changes: BTreeMap<Vec<u8>, Change> = staged.map(|change| (change.path.clone(), change)).collect();
        let tree = self.tree_of(commit)?;
        let mut add = |change: Change| {
            changes.entry(change.path.clone()).and_modify(|staged| staged.new = change.new).or_insert(change);
        };
        for difference in differences {
            let Some(mut change) = difference.change() else { continue };
            if matches!(difference.state, State::Conflict { .. }) {
                change.old = crate::trees::PathFinder::new(&change.path).find(self, tree)?;
            }
            add(change);
        }
        untracked.into_iter().for_each(add);
        Ok(changes.into_values().filter(|change| change.old.is_some() || change.new.is_some()).collect())
    }
}
