//! Walks over commits, newest first.

use crate::commits::Node;
use crate::trees::PathFinder;
use crate::{ObjectId, Repository, Result, Revisions, Version};
use foldhash::{HashMap, HashSet};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// Clocks differ, so a walk goes on for this many commits after nothing of interest seems left.
const SLACK: usize = 8;
const LEFT: u8 = 1;
const RIGHT: u8 = 2;
const BOTH: u8 = LEFT | RIGHT;

/// Newest first, and first come first served among equals, which is git's order.
pub(crate) struct Queue<T> {
    waiting: BTreeMap<(Reverse<i64>, usize), T>,
    arrivals: usize,
}

impl<T> Queue<T> {
    pub fn new() -> Self {
        Self { waiting: BTreeMap::new(), arrivals: 0 }
    }

    pub fn push(&mut self, time: i64, item: T) {
        self.arrivals += 1;
        self.waiting.insert((Reverse(time), self.arrivals), item);
    }

    pub fn pop(&mut self) -> Option<T> {
        self.waiting.pop_first().map(|(_, item)| item)
    }
}

/// The commits near two tips, by which of the tips reach them.
struct Sides(HashMap<ObjectId, (u8, Node)>);

impl Sides {
    fn only(&self, side: u8) -> impl Iterator<Item = ObjectId> {
        self.0.iter().filter(move |(_, (reached, _))| *reached == side).map(|(id, _)| *id)
    }
}

pub struct Logged {
    pub id: ObjectId,
    pub renamed_from: Option<Vec<u8>>,
}

impl Repository {
    fn sides(&self, left: ObjectId, right: ObjectId) -> Result<Sides> {
        let mut seen: HashMap<ObjectId, (u8, Node)> = HashMap::default();
        let mut queue = Queue::new();
        let mut arrivals = vec![(left, LEFT), (right, RIGHT)];
        let (mut slack, mut oldest_of_one_side) = (SLACK, i64::MAX);
        loop {
            for (id, side) in arrivals.drain(..) {
                let (reached, node) = match seen.entry(id) {
                    std::collections::hash_map::Entry::Occupied(known) => known.into_mut(),
                    std::collections::hash_map::Entry::Vacant(new) => new.insert((0, self.node(id)?)),
                };
                if *reached | side != *reached {
                    *reached |= side;
                    queue.push(node.time, id);
                }
            }
            let Some(id) = queue.pop().filter(|_| slack > 0) else { return Ok(Sides(seen)) };
            self.check_time()?;
            let (reached, node) = &seen[&id];
            arrivals.extend(node.parents.iter().map(|parent| (*parent, *reached)));
            if *reached != BOTH {
                oldest_of_one_side = oldest_of_one_side.min(node.time);
            }
            let is_settled = *reached == BOTH
                && node.time < oldest_of_one_side
                && queue.waiting.values().all(|waiting| seen[waiting].0 == BOTH);
            slack = if is_settled { slack - 1 } else { SLACK };
        }
    }

    /// How many commits each has that the other lacks.
    pub fn ahead_and_behind(&self, ours: ObjectId, theirs: ObjectId) -> Result<(usize, usize)> {
        if ours == theirs {
            return Ok((0, 0));
        }
        let sides = self.sides(ours, theirs)?;
        Ok((sides.only(LEFT).count(), sides.only(RIGHT).count()))
    }

    /// The newest common ancestor that no other one descends from.
    pub fn merge_base(&self, left: ObjectId, right: ObjectId) -> Result<Option<ObjectId>> {
        let sides = self.sides(left, right)?;
        let superseded: HashSet<&ObjectId> = sides.only(BOTH).flat_map(|id| &sides.0[&id].1.parents).collect();
        Ok(sides.only(BOTH).filter(|id| !superseded.contains(id)).max_by_key(|id| (sides.0[id].1.time, *id)))
    }

    /// Passes `visit` each commit that changed the scope, until it returns false. Merges are simplified as by
    /// `git log -- PATH`, and a file is followed across renames.
    pub fn log(&self, revisions: &Revisions, mut visit: impl FnMut(Logged) -> Result<bool>) -> Result<()> {
        let (tips, bottom, wanted): (_, _, Option<HashSet<ObjectId>>) = match *revisions {
            Revisions::One(tip) => (vec![tip], None, None),
            Revisions::Range(from, to) => (vec![to], Some(from), Some(self.sides(from, to)?.only(RIGHT).collect())),
            Revisions::Diverged(left, right) => {
                let sides = self.sides(left, right)?;
                (vec![left, right], None, Some(sides.only(LEFT).chain(sides.only(RIGHT)).collect()))
            }
        };
        let is_wanted = |id: &ObjectId| wanted.as_ref().is_none_or(|wanted| wanted.contains(id));
        // One for each name that the file has had.
        let mut finders = vec![PathFinder::new(&self.scope)];
        let (mut queue, mut seen) = (Queue::new(), HashSet::default());
        for tip in tips.into_iter().filter(|tip| is_wanted(tip) && seen.insert(*tip)) {
            let node = self.node(tip)?;
            queue.push(node.time, (tip, node, 0));
        }
        while let Some((id, node, mut name)) = queue.pop() {
            self.check_time()?;
            let mut logged = Some(Logged { id, renamed_from: None });
            let mut parents = Vec::with_capacity(node.parents.len());
            if self.scope.is_empty() {
                parents = node.parents.iter().map(|id| Ok((*id, self.node(*id)?))).collect::<Result<_>>()?;
            } else {
                let finder = &mut finders[name];
                let version = finder.find(self, node.tree)?;
                let counts = |id: &ObjectId| is_wanted(id) || Some(*id) == bottom;
                let (mut before, mut has_same_parent) = (Vec::new(), false);
                for id in &node.parents {
                    let parent = self.node(*id)?;
                    before.push(finder.find(self, parent.tree)?);
                    parents.push((*id, parent));
                    has_same_parent = counts(id) && before.last() == Some(&version);
                    if has_same_parent {
                        break;
                    }
                }
                if has_same_parent {
                    (logged, parents) = (None, parents.split_off(parents.len() - 1));
                } else if !node.parents.iter().any(counts) && before.iter().all(|earlier| *earlier == version) {
                    logged = logged.filter(|_| before.is_empty() && version.is_some());
                } else if before == [None]
                    && version.is_some_and(Version::is_file)
                    && let Some((path, _)) = self.earlier_name(parents[0].1.tree, node.tree, &finder.path)?
                {
                    name = finders.len();
                    finders.push(PathFinder::new(&path));
                    logged = Some(Logged { id, renamed_from: Some(path) });
                }
            }
            if let Some(logged) = logged
                && !visit(logged)?
            {
                break;
            }
            for (id, parent) in parents.into_iter().filter(|(id, _)| is_wanted(id) && seen.insert(*id)) {
                queue.push(parent.time, (id, parent, name));
            }
        }
        Ok(())
    }

    /// The files in the scope that a commit changed. None for a merge, or where a shallow clone ends.
    pub fn paths_changed_by(&self, commit: ObjectId) -> Result<Vec<Vec<u8>>> {
        let parents = self.node(commit)?.parents;
        if parents.len() > 1 || self.is_cut_off(commit) {
            return Ok(Vec::new());
        }
        Ok(self.changes_between(parents.first().copied(), commit)?.into_iter().map(|change| change.path).collect())
    }
}
