//! Trees: what is at a path, and how two of them differ.

use crate::error::OrDamaged;
use crate::repository::{is_within, join};
use crate::{Change, ObjectId, Repository, Result, Version};
use foldhash::HashMap;
use gix_object::tree::{EntryRef, name_order};
use gix_object::{Kind, TreeRefIter};
use std::cmp::Ordering;
use xxhash_rust::xxh3::xxh3_128;

/// A few nested trees can name billions of files.
const MOST_CHANGES: usize = 2_000_000;

pub(crate) fn version_of(entry: &EntryRef) -> Version {
    Version::stored(entry.mode.kind() as u32, entry.oid.to_owned())
}

/// Finds one path in many commits. Most of them share the trees on the way to it, and each tree is read once.
pub(crate) struct PathFinder {
    pub path: Vec<u8>,
    /// For each name of the path: what the rest of the path leads to from a tree.
    seen: Vec<HashMap<ObjectId, Option<Version>>>,
}

impl PathFinder {
    pub fn new(path: &[u8]) -> Self {
        let names = if path.is_empty() { 0 } else { path.split(|byte| *byte == b'/').count() };
        Self { path: path.to_owned(), seen: vec![HashMap::default(); names] }
    }

    pub fn find(&mut self, repository: &Repository, root: ObjectId) -> Result<Option<Version>> {
        let mut found = Some(Version::tree(root));
        let mut passed = Vec::new();
        for (name, seen) in self.path.split(|byte| *byte == b'/').zip(&self.seen) {
            let Some(tree) = found.take().and_then(Version::as_tree) else { break };
            if let Some(known) = seen.get(&tree) {
                found = *known;
                break;
            }
            passed.push(tree);
            let unpack = || repository.entry_of(tree, name);
            found = match &repository.known {
                Some(known) => known.entries.get_or_unpack((tree, xxh3_128(name)), unpack)?,
                None => unpack()?,
            };
        }
        for (tree, seen) in passed.into_iter().zip(&mut self.seen) {
            seen.insert(tree, found);
        }
        Ok(found)
    }
}

/// Whether a walk that is limited to `scope` must look at `path`.
pub(crate) fn concerns(path: &[u8], scope: &[u8]) -> bool {
    is_within(path, scope) || is_within(scope, path)
}

impl Repository {
    fn entry_of(&self, tree: ObjectId, name: &[u8]) -> Result<Option<Version>> {
        for entry in TreeRefIter::from_bytes(&self.object_of_kind(tree, Kind::Tree)?, self.hash) {
            let entry = entry.or_damaged("history")?;
            if entry.filename == name {
                return Ok(Some(version_of(&entry)));
            }
        }
        Ok(None)
    }

    pub(crate) fn tree_entries<'a>(&self, bytes: &'a [u8]) -> Result<Vec<EntryRef<'a>>> {
        TreeRefIter::from_bytes(bytes, self.hash).entries().or_damaged("history")
    }

    /// Adds the files in `scope` that differ between two versions of `path`, each of which may be a tree.
    pub(crate) fn compare(
        &self,
        path: &[u8],
        [old, new]: [Option<Version>; 2],
        scope: &[u8],
        changes: &mut Vec<Change>,
    ) -> Result<()> {
        if old == new || !concerns(path, scope) {
            return Ok(());
        }
        let [old_file, new_file] = [old, new].map(|version| version.filter(|version| version.as_tree().is_none()));
        if old_file != new_file && is_within(path, scope) {
            changes.push(Change { path: path.to_owned(), renamed_from: None, old: old_file, new: new_file });
        }
        if changes.len() > MOST_CHANGES {
            return Err(crate::Error::Refused(format!("more than {MOST_CHANGES} files differ")));
        }
        let trees = [old, new].map(|version| version.and_then(Version::as_tree));
        if trees == [None, None] {
            return Ok(());
        }
        self.check_depth(path)?;
        let [old, new] = trees.map(|tree| tree.map_or(Ok(Vec::new()), |id| self.object_of_kind(id, Kind::Tree)));
        let (old, new) = (old?, new?);
        let mut old = self.tree_entries(&old)?.into_iter().peekable();
        let mut new = self.tree_entries(&new)?.into_iter().peekable();
        loop {
            let order = match (old.peek(), new.peek()) {
                (Some(a), Some(b)) => name_order(a.filename, a.mode.is_tree(), b.filename, b.mode.is_tree()),
                (Some(_), None) => Ordering::Less,
                (None, _) => Ordering::Greater,
            };
            let pair = [old.next_if(|_| order.is_le()), new.next_if(|_| order.is_ge())];
            let Some(entry) = pair[0].or(pair[1]) else { return Ok(()) };
            // An empty name would keep the path, and so the depth, from growing.
            if entry.filename.is_empty() {
                return Err(crate::Error::Damaged("history"));
            }
            if pair[0] != pair[1] {
                let versions = pair.map(|entry| entry.as_ref().map(version_of));
                self.compare(&join(path, entry.filename), versions, scope, changes)?;
            }
        }
    }

    pub(crate) fn compare_trees(&self, old: ObjectId, new: ObjectId, scope: &[u8]) -> Result<Vec<Change>> {
        let mut changes = Vec::new();
        self.compare(b"", [old, new].map(|tree| Some(Version::tree(tree))), scope, &mut changes)?;
        Ok(changes)
    }
}
