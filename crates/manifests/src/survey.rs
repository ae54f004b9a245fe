//! Finds the manifests among a project's files, and ties them to their workspaces and lock files.

use std::collections::{BTreeMap, HashMap, HashSet};

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use crate::conflicts;
use crate::ecosystems::{self, Ecosystem, LockReader};
use crate::files::{Files, ReadText};
use crate::limits::field;
use crate::model::{DependencyKind, LockSummary, Package, Survey};
use crate::paths::{Role, ancestors, folder_of, inside, join, name_of, role_of};

/// Reads the manifests among `paths`, which are the files in the folder `scope`.
///
/// `read` is also asked for files that `paths` does not list: lock files, which are often ignored, and the files of a
/// workspace that encloses `scope`.
pub fn survey<'a>(scope: &str, paths: impl IntoIterator<Item = &'a str>, read: ReadText<'_>) -> Survey {
    let mut paths: Vec<&str> = paths.into_iter().collect();
    paths.sort_unstable();
    let files = Files::new(read, &paths);
    let mut workspaces = Workspaces::default();
    let mut survey = Survey::default();
    let role_in_scope = |path: &str| role_of(folder_of(inside(scope, path).unwrap_or(path)));
    for &path in &paths {
        let Some((ecosystem, reader)) = ecosystems::reader_for(path) else {
            if ecosystems::is_unsupported(name_of(path)) && role_in_scope(path) < Role::Tests {
                survey.unsupported.push(path.to_owned());
            }
            continue;
        };
        let folder = folder_of(path);
        let is_aside = match role_in_scope(path) {
            Role::Fixtures | Role::Vendored => true,
            Role::Tests => {
                !(ecosystem.serves_tests)(path)
                    && workspaces.of(&files, ecosystem, folder, Membership::Listed).is_none()
            }
            _ => false,
        };
        if is_aside {
            survey.set_aside.push(path.to_owned());
            continue;
        }
        let workspace = workspaces.of(&files, ecosystem, folder, Membership::Any);
        let (manifest, manager, role) = (path.to_owned(), ecosystem.manager, role_in_scope(path));
        let mut package =
            Package { manifest, role, ecosystem: ecosystem.name, manager, workspace, ..Package::default() };
        if reader(&files, &mut package).is_some() {
            if files.text(path).is_some_and(|text| text.trim().is_empty()) {
                package.note_partial("the file is empty");
            }
            let mut seen = HashSet::new();
            package.dependencies.retain(|dependency| seen.insert(dependency.clone()));
            survey.packages.push(package);
        }
    }
    let mut files_served = HashMap::new();
    survey.packages.sort_by_cached_key(|package| {
        let served = *files_served
            .entry(package.ecosystem)
            .or_insert_with(|| paths.iter().filter(|it| package.serves(it)).count());
        let path = &package.manifest;
        (package.role, path.matches('/').count(), std::cmp::Reverse(served), package.name.is_none(), path.clone())
    });
    survey.locks = apply_locks(&files, scope, &mut survey.packages);
    survey.conflicts = conflicts::find(&survey.packages);
    survey.set_aside.sort();
    survey.unsupported.sort();
    survey.problems = files.into_problems();
    survey
}

#[derive(Clone, Copy, PartialEq)]
enum Membership {
    /// The workspace's own patterns name the folder.
    Listed,
    Any,
}

/// Per ecosystem and folder, the members and the exclusions of the workspace that is declared there.
#[derive(Default)]
struct Workspaces(HashMap<(&'static str, String), Option<(GlobSet, GlobSet)>>);

impl Workspaces {
    fn of(&mut self, files: &Files, ecosystem: &Ecosystem, folder: &str, membership: Membership) -> Option<String> {
        // A fixture's own manifest may be broken on purpose.
        for root in ancestors(folder).skip(usize::from(membership == Membership::Listed)) {
            let globs = self.0.entry((ecosystem.name, root.to_owned())).or_insert_with(|| {
                let patterns = (ecosystem.members)(files, root)?;
                let included = patterns.iter().map(String::as_str).filter(|pattern| !pattern.starts_with('!'));
                Some((glob_set(included), glob_set(patterns.iter().filter_map(|pattern| pattern.strip_prefix('!')))))
            });
            let Some((included, excluded)) = globs else { continue };
            let relative = inside(root, folder)?;
            let is_member = match membership {
                Membership::Listed => included.is_match(relative),
                Membership::Any => relative.is_empty() || ecosystem.adopts_unlisted || included.is_match(relative),
            };
            if is_member && !ancestors(relative).any(|part| !part.is_empty() && excluded.is_match(part)) {
                return Some(root.to_owned());
            }
        }
        None
    }
}

fn glob_set<'a>(patterns: impl Iterator<Item = &'a str>) -> GlobSet {
    let mut set = GlobSetBuilder::new();
    for glob in patterns.flat_map(|pattern| GlobBuilder::new(&join("", pattern)).literal_separator(true).build()) {
        set.add(glob);
    }
    set.build().unwrap_or_default()
}

fn apply_locks(files: &Files, scope: &str, packages: &mut [Package]) -> Vec<LockSummary> {
    let mut users: BTreeMap<String, (LockReader, Vec<&mut Package>)> = BTreeMap::new();
    let mut summaries = Vec::new();
    mark_members_as_local(packages);
    for package in packages {
        if let Some((path, reader)) = find_lock(files, package) {
            package.lock = Some(path.clone());
            users.entry(path).or_insert((reader, Vec::new())).1.push(package);
        }
    }
    for (path, (reader, users)) in users {
        let Some(lock) = reader(files, &path) else { continue };
        let mut direct = HashSet::new();
        for package in users {
            let normalise = ecosystems::named(package.ecosystem).normalise;
            let folder = inside(folder_of(&path), folder_of(&package.manifest)).unwrap_or("");
            let mut missing = Vec::new();
            for dependency in package.dependencies.iter_mut().filter(|dependency| !dependency.local) {
                let key = normalise(&dependency.name);
                let versions = lock.versions_for(folder, package.name.as_deref(), &key, dependency);
                let is_always_locked = matches!(dependency.kind, DependencyKind::Runtime | DependencyKind::Dev)
                    && dependency.condition.is_none();
                if versions.is_empty() && is_always_locked {
                    missing.push(dependency.name.clone());
                }
                dependency.locked = (!versions.is_empty()).then(|| field(&versions.join(" | ")));
                // An npm alias is locked as `real-name@version`.
                direct.extend(versions.into_iter().map(|version| match version.rsplit_once('@') {
                    Some((name, version)) if lock.versions.contains_key(name) => (name.to_owned(), version),
                    _ => (key.clone(), version),
                }));
            }
            if !missing.is_empty() {
                let more = if missing.len() > 5 { format!(" and {} more", missing.len() - 5) } else { String::new() };
                missing.truncate(5);
                package.note_partial(format!("not in the lock file: {}{more}", missing.join(", ")));
            }
        }
        let all = || lock.versions.iter().flat_map(|(name, all)| all.iter().map(|it| (name.clone(), it.as_str())));
        summaries.push(LockSummary {
            packages: all().count(),
            transitive: inside(scope, &path).map(|_| all().filter(|locked| !direct.contains(locked)).count()),
            duplicated: lock.versions.iter().filter(|(_, all)| all.len() > 1).map(|(name, _)| name.clone()).collect(),
            path,
        });
    }
    summaries
}

/// Most workspaces link a member that is asked for by name. Cargo links only what has a `path`.
fn mark_members_as_local(packages: &mut [Package]) {
    let key = |package: &Package, name: &str| {
        let ecosystem = ecosystems::named(package.ecosystem);
        let workspace = package.workspace.clone().filter(|_| !ecosystem.adopts_unlisted)?;
        Some((ecosystem.name, workspace, (ecosystem.normalise)(name)))
    };
    let members: HashSet<_> = packages.iter().filter_map(|package| key(package, package.name.as_ref()?)).collect();
    // pnpm links only what says `workspace:`.
    for package in packages.iter_mut().filter(|package| package.manager != "pnpm") {
        for index in 0..package.dependencies.len() {
            let is_member = key(package, &package.dependencies[index].name).is_some_and(|key| members.contains(&key));
            package.dependencies[index].local |= is_member;
        }
    }
}

/// The package's lock file, which also tells which manager is in use.
fn find_lock(files: &Files, package: &mut Package) -> Option<(String, LockReader)> {
    let ecosystem = ecosystems::named(package.ecosystem);
    if let Some(found) = (ecosystem.own_lock)(files, package) {
        return found;
    }
    let folders = package.workspace.as_deref().into_iter().chain([package.folder()]);
    let candidates = folders.flat_map(|folder| ecosystem.locks.iter().map(move |kind| (join(folder, kind.0), kind)));
    let present: Vec<_> = candidates.filter(|(path, _)| files.text(path).is_some() || files.has_failed(path)).collect();
    let is_manager_declared = package.manager != ecosystem.manager;
    let declared = present.iter().find(|(_, kind)| is_manager_declared && kind.1 == package.manager);
    let (path, (_, manager, reader)) = declared.or(present.first())?;
    package.manager = manager;
    Some((path.clone(), *reader))
}
