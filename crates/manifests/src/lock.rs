//! The versions that a lock file pins.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::limits::field;
use crate::model::Dependency;

/// Of one name, for one dependency.
const MOST_VERSIONS: usize = 50;

/// Whom a lock file says a version is for.
#[derive(PartialEq, Eq, Hash)]
pub(crate) enum User {
    /// The package in this folder, relative to the lock file, and those below it.
    Folder(String),
    /// The package with this name.
    Named(String),
    /// Whoever declares this requirement.
    Requirement(String),
}

#[derive(Default)]
pub(crate) struct Lock {
    pub versions: BTreeMap<String, BTreeSet<String>>,
    assigned: HashMap<(User, String), BTreeSet<String>>,
}

impl Lock {
    pub fn add(&mut self, name: &str, version: &str) {
        self.versions.entry(field(name)).or_default().insert(field(version));
    }

    pub fn assign(&mut self, user: User, name: &str, version: &str) {
        self.assigned.entry((user, field(name))).or_default().insert(field(version));
    }

    /// The versions locked for a dependency, called `key` in the lock, of the package `user` in `folder`.
    pub fn versions_for(&self, folder: &str, user: Option<&str>, key: &str, dependency: &Dependency) -> Vec<&str> {
        let users = (user.map(|name| User::Named(field(name))).into_iter())
            .chain([User::Requirement(dependency.declared.clone())])
            .chain(crate::paths::ancestors(folder).map(|folder| User::Folder(folder.to_owned())));
        // A lock that says who gets what is believed: a version that it holds for someone else is not this one's.
        let found = match self.assigned.is_empty() {
            true => self.versions.get(key),
            false => users.into_iter().find_map(|user| self.assigned.get(&(user, key.to_owned()))),
        };
        // A compiled requirements file may pin one name at another version for each platform.
        if let Some(pinned) = dependency.declared.strip_prefix("==").and_then(|version| found?.get(version)) {
            return vec![pinned];
        }
        let all: Vec<&str> = found.into_iter().flatten().take(MOST_VERSIONS).map(String::as_str).collect();
        let wanted = series(&dependency.declared);
        let is_one_series = !dependency.declared.contains(['>', '<', '|']);
        let compatible: Vec<&str> = all.iter().copied().filter(|version| series(version) == wanted).collect();
        if is_one_series && !compatible.is_empty() { compatible } else { all }
    }
}

/// The numbers that semantic versioning keeps fixed: up to the first that is not zero.
fn series(version: &str) -> Vec<&str> {
    let numbers: Vec<&str> = version.trim_start_matches(|c: char| !c.is_ascii_digit()).split('.').collect();
    let fixed = numbers.iter().position(|number| *number != "0").map_or(numbers.len(), |index| index + 1);
    numbers[..fixed].to_vec()
}
