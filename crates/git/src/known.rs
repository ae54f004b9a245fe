//! What earlier walks through one repository's history unpacked. An id stands for its content, so it is never stale.

use crate::commits::Node;
use crate::{ObjectId, Result, Version};
use foldhash::HashMap;
use parking_lot::Mutex;
use std::hash::Hash;

/// For each table. Full, the two take about 50 MB.
const MOST_ENTRIES: usize = 200_000;

#[derive(Default)]
pub struct KnownHistory {
    pub(crate) nodes: Table<ObjectId, Node>,
    /// By a tree and the hash of a name in it.
    pub(crate) entries: Table<(ObjectId, u128), Option<Version>>,
}

pub(crate) struct Table<K, V>(Mutex<HashMap<K, V>>);

impl<K, V> Default for Table<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Hash + Eq, V: Clone> Table<K, V> {
    pub fn get_or_unpack(&self, key: K, unpack: impl FnOnce() -> Result<V>) -> Result<V> {
        if let Some(known) = self.0.lock().get(&key) {
            return Ok(known.clone());
        }
        let value = unpack()?;
        let mut table = self.0.lock();
        if table.len() >= MOST_ENTRIES {
            table.clear();
        }
        table.insert(key, value.clone());
        Ok(value)
    }
}
