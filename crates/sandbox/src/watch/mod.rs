//! Learns of changes that other programs make.

#[cfg(target_os = "linux")]
mod inotify;

#[cfg(target_os = "linux")]
pub use inotify::FolderWatcher;

use foldhash::{HashMap, HashSet};
use std::ffi::OsString;

/// One folder, wherever it is moved.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct WatchId(i32);

#[derive(Default)]
pub struct Events {
    /// Some were lost, so anything may have changed.
    pub overflowed: bool,
    /// The names that changed in each folder. The empty name stands for the folder itself.
    pub changed: HashMap<WatchId, HashSet<OsString>>,
}

/// Other systems deliver events some time after the change, so no watcher there can vouch for the present.
#[cfg(not(target_os = "linux"))]
pub struct FolderWatcher(());

#[cfg(not(target_os = "linux"))]
impl FolderWatcher {
    pub const IS_AVAILABLE: bool = false;

    pub fn new(_: usize) -> Option<Self> {
        None
    }

    pub(crate) fn watch(&self, _: &cap_std::fs::Dir) -> Option<WatchId> {
        None
    }

    pub fn keep_only(&self, _: &HashSet<WatchId>) {}

    pub fn take_events(&self) -> Events {
        Events::default()
    }
}
