//! `Cargo.toml` and `Cargo.lock`.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::{members_and_exclusions, requirement_of};
use crate::files::{Files, Format, entries, items, scalar, strings};
use crate::limits;
use crate::lock::{Lock, User};
use crate::model::{DependencyKind, NamedText, Package};
use crate::paths::{below, inside, join};

const SECTIONS: [(&str, DependencyKind); 5] = [
    ("dependencies", DependencyKind::Runtime),
    ("build-dependencies", DependencyKind::Build),
    ("build_dependencies", DependencyKind::Build),
    ("dev-dependencies", DependencyKind::Dev),
    ("dev_dependencies", DependencyKind::Dev),
];

pub(super) fn read(files: &Files, package: &mut Package) -> Option<()> {
    let (path, folder) = (package.manifest.clone(), package.folder().to_owned());
    let manifest = files.document(&path, Format::Toml)?;
    let root = package.workspace.as_ref().and_then(|root| files.document(&join(root, "Cargo.toml"), Format::Toml));
    let shared = root.as_ref().map_or(&Value::Null, |root| &root["workspace"]);
    let field = |key: &str| match &manifest["package"] {
        own if own.is_null() || own[key]["workspace"] == true => scalar(&shared["package"][key]),
        own => scalar(&own[key]),
    };
    (package.name, package.version) = (field("name"), field("version"));
    (package.description, package.license) = (field("description"), field("license"));
    package.require("rust", field("rust-version"));

    let targets = entries(&manifest["target"]).map(|(target, table)| (Some(target), table));
    for (target, table) in [(None, &*manifest)].into_iter().chain(targets) {
        for (section, kind) in SECTIONS {
            for (key, own) in files.table(&path, table, section) {
                let source = if own["workspace"] == true { &shared["dependencies"][key] } else { own };
                if source.is_null() {
                    package.note_partial("inherits versions from a workspace that was not found");
                }
                let (declared, is_local) = requirement_of(source);
                let is_optional = own["optional"] == true && kind == DependencyKind::Runtime;
                let kind = if is_optional { DependencyKind::Optional } else { kind };
                let dependency = package.add(source["package"].as_str().unwrap_or(key), &declared, kind);
                (dependency.local, dependency.condition) = (is_local, target.map(limits::field));
            }
        }
    }

    let existing = |file: &str| Some(join(&folder, file)).filter(|path| files.text(path).is_some());
    for binary in items(&manifest["bin"]) {
        let name = binary["name"].as_str().unwrap_or_default();
        let usual = || {
            let places = [format!("src/bin/{name}.rs"), format!("src/bin/{name}/main.rs"), "src/main.rs".to_owned()];
            places.iter().find_map(|file| existing(file))
        };
        let file = binary["path"].as_str().map(|file| join(&folder, file)).or_else(usual);
        package.executables.extend(file.map(|file| NamedText::new(name, file)));
    }
    let programs = join(&folder, "src/bin");
    let in_programs = below(files.paths, &programs).iter().filter_map(|path| {
        let rest = inside(&programs, path)?;
        let name = rest.strip_suffix("/main.rs").or(rest.strip_suffix(".rs")).filter(|name| !name.contains('/'))?;
        Some((name.to_owned(), path.to_string()))
    });
    let declared: HashSet<String> = package.executables.iter().map(|executable| executable.text.clone()).collect();
    let discovered = package.name.clone().zip(existing("src/main.rs")).into_iter().chain(in_programs);
    let discovered =
        discovered.filter(|(_, file)| manifest["package"]["autobins"] != false && !declared.contains(file));
    package.executables.extend(discovered.map(|(name, file)| NamedText::new(&name, file)));
    package.library = existing(manifest["lib"]["path"].as_str().unwrap_or("src/lib.rs"));
    Some(())
}

pub(super) fn members(files: &Files, folder: &str) -> Option<Vec<String>> {
    members_and_exclusions(&files.document(&join(folder, "Cargo.toml"), Format::Toml)?["workspace"])
}

pub(super) fn read_lock(files: &Files, path: &str) -> Option<Lock> {
    let document = files.document(path, Format::Toml)?;
    let mut lock = Lock::default();
    let (fetched, own): (Vec<_>, Vec<_>) = items(&document["package"]).partition(|entry| entry["source"].is_string());
    for entry in fetched {
        lock.add(entry["name"].as_str().unwrap_or_default(), entry["version"].as_str().unwrap_or_default());
    }
    let own_versions: HashMap<&str, &str> =
        own.iter().filter_map(|entry| entry["name"].as_str().zip(entry["version"].as_str())).collect();
    for entry in &own {
        let user = limits::field(entry["name"].as_str().unwrap_or_default());
        for dependency in strings(&entry["dependencies"]) {
            // The version is written only where the name alone would be ambiguous.
            let mut words = dependency.split(' ');
            let name = words.next().unwrap_or_default();
            let fetched = || lock.versions.get(name)?.first().cloned();
            let patched = || own_versions.get(name).map(|version| limits::field(version));
            if let Some(version) = words.next().map(str::to_owned).or_else(fetched).or_else(patched) {
                lock.assign(User::Named(user.clone()), name, &version);
            }
        }
    }
    Some(lock)
}
