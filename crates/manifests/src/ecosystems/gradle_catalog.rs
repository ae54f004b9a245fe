//! Gradle's version catalog, `libs.versions.toml`.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use crate::files::{entries, scalar, strings};
use crate::model::DependencyKind;

/// A name and its version, which may be empty.
pub(super) type Coordinates = (String, String);

pub(super) struct Catalog<'a> {
    versions: &'a Value,
    /// By section and alias.
    entries: HashMap<(&'static str, String), &'a Value>,
    bundles_given: HashSet<(String, DependencyKind)>,
}

impl<'a> Catalog<'a> {
    pub fn new(document: &'a Value) -> Self {
        let in_section =
            |section| entries(&document[section]).map(move |(alias, entry)| ((section, dotted(alias)), entry));
        let entries = ["plugins", "libraries", "bundles"].into_iter().flat_map(in_section).collect();
        Self { versions: &document["versions"], entries, bundles_given: HashSet::new() }
    }

    pub fn coordinates(&self, section: &'static str, alias: &str) -> Option<Coordinates> {
        let entry = *self.entries.get(&(section, dotted(alias)))?;
        if let Some(notation) = entry.as_str() {
            // A plugin has no group.
            return Some(match notation.split_once(':') {
                Some((id, version)) if version.starts_with(|c: char| c.is_ascii_digit()) => (id.into(), version.into()),
                _ => split_notation(notation),
            });
        }
        let version = entry["version"]["ref"].as_str().map_or(&entry["version"], |name| &self.versions[name]);
        let version =
            [version, &version["strictly"], &version["require"], &version["prefer"]].into_iter().find_map(scalar);
        let parts: Vec<String> =
            ["module", "id", "group", "name"].into_iter().filter_map(|key| scalar(&entry[key])).collect();
        Some((parts.join(":"), version.unwrap_or_default()))
    }

    /// The aliases of a bundle's libraries. Asked again for the same kind, it has none to add.
    pub fn take_bundle(&mut self, alias: &str, kind: DependencyKind) -> Option<Vec<&'a str>> {
        let bundle = *self.entries.get(&("bundles", dotted(alias)))?;
        let is_new = self.bundles_given.insert((dotted(alias), kind));
        Some(if is_new { strings(bundle).collect() } else { Vec::new() })
    }
}

/// Scripts write an alias with dots where the catalog may have dashes or underscores.
fn dotted(alias: &str) -> String {
    alias.replace(['-', '_'], ".")
}

/// `group:name:version`, where the version may be missing.
pub(super) fn split_notation(notation: &str) -> Coordinates {
    let parts: Vec<&str> = notation.splitn(4, ':').collect();
    (parts[..parts.len().min(2)].join(":"), parts.get(2).copied().unwrap_or_default().to_owned())
}
