//! The lock files of npm, pnpm, Yarn and Bun.
//!
//! Those of pnpm and Yarn are read by indentation: a program writes them, they run to megabytes, and Yarn 1's is not YAML.

use serde_json::Value;

use crate::files::{Files, Format, entries};
use crate::limits::field;
use crate::lock::{Lock, User};

pub(super) fn read_npm(files: &Files, path: &str) -> Option<Lock> {
    let document = files.document(path, Format::Json)?;
    let mut lock = Lock::default();
    for (place, entry) in entries(&document["packages"]) {
        if let (Some((folder, name)), Some(version)) = (place.rsplit_once("node_modules/"), entry["version"].as_str()) {
            let user = User::Folder(folder.trim_end_matches('/').to_owned());
            install(&mut lock, user, name, entry["name"].as_str().unwrap_or(name), version);
        }
    }
    // Version 1 has only this tree.
    let mut pending: Vec<(&Value, bool)> =
        document["packages"].is_null().then_some((&*document, true)).into_iter().collect();
    while let Some((parent, is_top)) = pending.pop() {
        for (name, entry) in entries(&parent["dependencies"]) {
            let version = entry["version"].as_str().unwrap_or_default();
            let (real_name, version) = version.strip_prefix("npm:").and_then(split_at_sign).unwrap_or((name, version));
            match is_top {
                true => install(&mut lock, User::Folder(String::new()), name, real_name, version),
                false => lock.add(real_name, version),
            }
            pending.push((entry, false));
        }
    }
    Some(lock)
}

pub(super) fn read_bun(files: &Files, path: &str) -> Option<Lock> {
    let document = files.document(path, Format::Json)?;
    let mut lock = Lock::default();
    for (place, entry) in entries(&document["packages"]) {
        let Some((real_name, version)) = entry[0].as_str().and_then(split_at_sign) else { continue };
        // A place is `name` or `user/name`, and either may have a scope.
        let scoped = place.rfind('@').filter(|at| place[*at..].matches('/').count() == 1);
        let (user, name) = place.split_at(scoped.or(place.rfind('/').map(|slash| slash + 1)).unwrap_or(0));
        let user = user.strip_suffix('/').map_or(User::Folder(String::new()), |user| User::Named(user.to_owned()));
        if !version.starts_with("workspace:") {
            install(&mut lock, user, name, real_name, version);
        }
    }
    Some(lock)
}

pub(super) fn read_yarn(files: &Files, path: &str) -> Option<Lock> {
    let text = files.text(path)?;
    let mut lock = Lock::default();
    let mut heading = "";
    for (number, indent, line) in indented_lines(&text) {
        if indent == 0 {
            let Some(requirements) = line.strip_suffix(':') else {
                return files.fail(path, Some(number), "expected a package's name and a colon");
            };
            heading = requirements;
        } else if let Some(version) =
            line.strip_prefix("version").filter(|it| indent == 2 && it.starts_with([' ', ':']))
        {
            let version = unquote(version.trim_start_matches(':'));
            for (name, range) in
                std::mem::take(&mut heading).split(", ").filter_map(|requirement| split_at_sign(unquote(requirement)))
            {
                let target = range.strip_prefix("npm:");
                let alias = target.and_then(split_at_sign);
                let range = if alias.is_some() { range } else { target.unwrap_or(range) };
                if !["workspace:", "link:", "portal:", "file:"].iter().any(|local| range.starts_with(local)) {
                    let real_name = alias.map_or(name, |(name, _)| name);
                    install(&mut lock, User::Requirement(range.to_owned()), name, real_name, version);
                }
            }
        }
    }
    // `resolutions` replace the range that a manifest declares, and then only one version is left.
    for (name, versions) in lock.versions.clone().iter().filter(|(_, versions)| versions.len() == 1) {
        lock.assign(User::Folder(String::new()), name, versions.first()?);
    }
    Some(lock)
}

pub(super) fn read_pnpm(files: &Files, path: &str) -> Option<Lock> {
    let text = files.text(path)?;
    let mut lock = Lock::default();
    let mut parents: Vec<(usize, &str)> = Vec::new();
    let mut is_version_5 = false;
    for (number, indent, line) in indented_lines(&text) {
        if line == "---" {
            // A document before the last one locks pnpm's own tools.
            lock = Lock::default();
            continue;
        }
        let Some((key, value)) = line.strip_suffix(':').map(|key| (key, "")).or_else(|| line.split_once(": ")) else {
            if indent == 0 {
                return files.fail(path, Some(number), "expected a key and a colon");
            }
            continue;
        };
        parents.truncate(parents.partition_point(|(depth, _)| *depth < indent));
        parents.push((indent, unquote(key)));
        let value = unquote(value);
        let (folder, section, name) = match parents[..] {
            [(_, "lockfileVersion")] => {
                is_version_5 = value.starts_with('5');
                continue;
            }
            [(_, "packages"), (_, key)] => {
                let key = key.trim_start_matches('/');
                let split = if is_version_5 { key.rsplit_once('/') } else { split_at_sign(key) };
                split.into_iter().for_each(|(name, version)| lock.add(name, without_peers(version)));
                continue;
            }
            [(_, "importers"), (_, folder), (_, section), (_, name)]
            | [(_, "importers"), (_, folder), (_, section), (_, name), (_, "version")] => (folder, section, name),
            [(_, section), (_, name)] | [(_, section), (_, name), (_, "version")] => (".", section, name),
            _ => continue,
        };
        if section.ends_with("ependencies") && !value.is_empty() {
            let user = User::Folder(crate::paths::join("", &field(folder)));
            lock.assign(user, name, without_peers(value.trim_start_matches('/')));
        }
    }
    Some(lock)
}

fn without_peers(version: &str) -> &str {
    let ends: &[char] = if version.starts_with(|c: char| c.is_ascii_digit()) { &['(', '_'] } else { &['('] };
    version.split(ends).next().unwrap_or(version)
}

/// Records that `user` gets `real_name` at `version` when it asks for `name`.
fn install(lock: &mut Lock, user: User, name: &str, real_name: &str, version: &str) {
    lock.add(real_name, version);
    match name == real_name {
        true => lock.assign(user, name, version),
        false => lock.assign(user, name, &format!("{real_name}@{version}")),
    }
}

/// Splits `name@version`, where the name may start with `@`.
fn split_at_sign(text: &str) -> Option<(&str, &str)> {
    let at = text.get(1..)?.find('@')? + 1;
    Some((&text[..at], &text[at + 1..]))
}

fn unquote(text: &str) -> &str {
    text.trim().trim_matches(['"', '\''])
}

/// Number, indentation and content of each line that is not blank or a comment.
fn indented_lines(text: &str) -> impl Iterator<Item = (usize, usize, &str)> {
    let lines = text.lines().zip(1..).map(|(line, number)| (number, line.len() - line.trim_start().len(), line.trim()));
    lines.filter(|(_, _, line)| !line.is_empty() && !line.starts_with('#'))
}
