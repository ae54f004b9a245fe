//! `pyproject.toml` (the standard tables, Poetry, uv and PDM), `Pipfile`, and their lock files.

use std::collections::HashSet;

use serde_json::Value;

use super::requirements::{self, normalise};
use super::{members_and_exclusions, read_identity, requirement_of};
use crate::files::{Files, Format, entries, items, scalar, strings};
use crate::limits::field;
use crate::lock::Lock;
use crate::model::DependencyKind::{self, Build, Dev, Optional, Runtime};
use crate::model::{NamedText, Package};
use crate::paths::join;

pub(super) fn read_pyproject(files: &Files, package: &mut Package) -> Option<()> {
    let path = package.manifest.clone();
    let manifest = files.document(&path, Format::Toml)?;
    let (project, tool) = (&manifest["project"], &manifest["tool"]);
    let poetry = &tool["poetry"];
    read_identity(package, project);
    read_identity(package, poetry);
    package.require("python", scalar(&project["requires-python"]).or(scalar(&poetry["dependencies"]["python"])));
    package.manager = ["poetry", "uv", "pdm"].into_iter().find(|name| tool[name].is_object()).unwrap_or("pip");

    let mut add_list = |parent: &Value, key: &str, kind, group: Option<&str>| {
        files.list(&path, parent, key).for_each(|line| requirements::add_or_note(package, line, kind, group));
    };
    add_list(project, "dependencies", Runtime, None);
    add_list(&manifest["build-system"], "requires", Build, None);
    add_list(&tool["uv"], "dev-dependencies", Dev, None);
    let groups =
        [(project, "optional-dependencies"), (&*manifest, "dependency-groups"), (&tool["pdm"], "dev-dependencies")];
    for ((parent, key), kind) in groups.into_iter().zip([Optional, Dev, Dev]) {
        files.table(&path, parent, key).for_each(|(group, _)| add_list(&parent[key], group, kind, Some(group)));
    }

    // Beside the standard list, Poetry's table only adds detail to it.
    if project["dependencies"].is_null() {
        add_table(files, package, poetry, "dependencies", Runtime, None);
    }
    add_table(files, package, poetry, "dev-dependencies", Dev, None);
    for (group, table) in entries(&poetry["group"]) {
        add_table(files, package, table, "dependencies", if group == "main" { Runtime } else { Dev }, Some(group));
    }
    let on_disk = entries(&tool["uv"]["sources"]).filter(|(_, it)| it["workspace"] == true || it["path"].is_string());
    let on_disk: HashSet<String> = on_disk.map(|(name, _)| normalise(name)).collect();
    for dependency in &mut package.dependencies {
        dependency.local |= on_disk.contains(&normalise(&dependency.name));
    }
    if strings(&project["dynamic"]).any(|key| key == "dependencies") && poetry["dependencies"].is_null() {
        let listed = strings(&tool["setuptools"]["dynamic"]["dependencies"]["file"]);
        package.includes = listed.map(|file| join(package.folder(), file)).collect();
        if package.includes.is_empty() {
            package.note_partial("its build backend computes the runtime dependencies");
        }
    }

    for table in [&project["scripts"], &project["gui-scripts"], &poetry["scripts"]] {
        package.executables.extend(entries(table).filter_map(|(name, it)| Some(NamedText::new(name, it.as_str()?))));
    }
    for (name, task) in [&tool["pdm"]["scripts"], &tool["poe"]["tasks"]].into_iter().flat_map(entries) {
        let command = [task, &task["cmd"], &task["shell"]].into_iter().find_map(scalar);
        package.scripts.extend(command.map(|command| NamedText::new(name, command)));
    }
    // Many hold only the settings of linters.
    let is_package = package.name.is_some() || package.dependencies.iter().any(|it| it.kind != Build);
    (is_package || tool["uv"]["workspace"].is_object()).then_some(())
}

pub(super) fn read_pipfile(files: &Files, package: &mut Package) -> Option<()> {
    let manifest = files.document(&package.manifest, Format::Toml)?;
    package.manager = "pipenv";
    package.require("python", scalar(&manifest["requires"]["python_version"]));
    for (section, table) in entries(&manifest) {
        match section {
            "source" | "requires" | "pipenv" => {}
            "scripts" => {
                package.scripts.extend(entries(table).filter_map(|(name, it)| Some(NamedText::new(name, it.as_str()?))))
            }
            "packages" => add_table(files, package, &manifest, section, Runtime, None),
            "dev-packages" => add_table(files, package, &manifest, section, Dev, None),
            category => add_table(files, package, &manifest, section, Optional, Some(category)),
        }
    }
    Some(())
}

/// Adds a table of `name = requirement`, as Poetry and Pipenv write it.
fn add_table(
    files: &Files,
    package: &mut Package,
    parent: &Value,
    key: &str,
    kind: DependencyKind,
    group: Option<&str>,
) {
    let path = package.manifest.clone();
    for (name, value) in files.table(&path, parent, key).filter(|(name, _)| *name != "python") {
        for choice in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
            let (declared, is_local) = requirement_of(choice);
            let kind = if choice["optional"] == true && kind == Runtime { Optional } else { kind };
            let dependency = package.add(name, &declared, kind);
            let python = || scalar(&choice["python"]).map(|version| format!("python {version}"));
            dependency.condition = scalar(&choice["markers"]).or_else(python).or_else(|| scalar(&choice["platform"]));
            (dependency.local, dependency.group) = (is_local, group.map(field));
        }
    }
}

pub(super) fn members(files: &Files, folder: &str) -> Option<Vec<String>> {
    members_and_exclusions(&files.document(&join(folder, "pyproject.toml"), Format::Toml)?["tool"]["uv"]["workspace"])
}

pub(super) fn read_toml_lock(files: &Files, path: &str) -> Option<Lock> {
    let document = files.document(path, Format::Toml)?;
    let mut lock = Lock::default();
    for entry in items(&document["package"]).chain(items(&document["packages"])) {
        let source = &entry["source"];
        let is_own =
            ["editable", "virtual", "directory"].iter().any(|key| source[key].is_string() || source["type"] == *key);
        if let (Some(name), Some(version), false) = (entry["name"].as_str(), entry["version"].as_str(), is_own) {
            lock.add(&normalise(name), version);
        }
    }
    Some(lock)
}

pub(super) fn read_pipfile_lock(files: &Files, path: &str) -> Option<Lock> {
    let document = files.document(path, Format::Json)?;
    let mut lock = Lock::default();
    for (name, entry) in entries(&document).filter(|(key, _)| *key != "_meta").flat_map(|(_, table)| entries(table)) {
        if let Some(version) = entry["version"].as_str().or(entry["ref"].as_str()) {
            lock.add(&normalise(name), version.trim_start_matches('='));
        }
    }
    Some(lock)
}
