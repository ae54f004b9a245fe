//! .NET project files with their `Directory.*.props`, `packages.config` and `packages.lock.json`.

use std::collections::HashMap;

use roxmltree::Node;

use crate::files::{Files, Format, child_text, children, entries, expand};
use crate::limits::{MOST_NESTING, field};
use crate::lock::Lock;
use crate::model::{DependencyKind, NamedText, Package};
use crate::paths::name_of;
use crate::pattern;

/// What MSBuild gathers from a project and the files that it imports by convention.
#[derive(Default)]
struct Project {
    properties: HashMap<String, String>,
    central_versions: HashMap<String, String>,
}

pub(super) fn read_project(files: &Files, package: &mut Package) -> Option<()> {
    let path = package.manifest.clone();
    let mut project = Project::default();
    for name in ["Directory.Build.props", "Directory.Packages.props"] {
        if let Some(shared) = files.nearest(package.folder(), name) {
            files.xml(&shared, |root| project.take_from(root, package));
        }
    }
    let sdk = files.xml(&path, |root| {
        project.take_from(root, package);
        root.attribute("Sdk").unwrap_or_default().to_owned()
    })?;
    let resolve = |text: &str| expand(text, pattern!(r"\$\((\w+)\)"), &project.properties);
    let property = |keys: &[&str]| keys.iter().find_map(|key| project.properties.get(*key)).map(|it| resolve(it));
    let is_for_tests =
        package.dependencies.iter().any(|it| it.name == "Microsoft.NET.Test.Sdk" || it.name.starts_with("xunit"));
    for dependency in &mut package.dependencies {
        let central =
            project.central_versions.get(&dependency.name.to_lowercase()).filter(|_| dependency.declared.is_empty());
        dependency.declared = field(&resolve(central.unwrap_or(&dependency.declared)));
        dependency.kind = if is_for_tests { DependencyKind::Dev } else { dependency.kind };
    }
    if package.dependencies.iter().any(|it| !it.local && (it.declared.is_empty() || it.declared.contains("$("))) {
        package.note_partial("some versions are set by the SDK or by imported files");
    }
    let name = property(&["PackageId", "AssemblyName"])
        .filter(|name| !name.contains("$("))
        .unwrap_or_else(|| stem_of(&path).to_owned());
    (package.version, package.description) = (property(&["Version", "VersionPrefix"]), property(&["Description"]));
    package.license = property(&["PackageLicenseExpression"]);
    package.require(".NET", property(&["TargetFrameworks", "TargetFramework", "TargetFrameworkVersion"]));
    let is_program = property(&["OutputType"]).is_some_and(|kind| kind.to_lowercase().ends_with("exe"));
    if !is_for_tests && (is_program || sdk.ends_with(".Web") || sdk.ends_with(".Worker")) {
        package.executables.push(NamedText::new(&name, path));
    }
    if !matches!(&*sdk, "" | "Microsoft.NET.Sdk") {
        let (sdk, version) = sdk.split_once('/').unwrap_or((&sdk, ""));
        package.add(sdk, version, DependencyKind::Build);
    }
    package.name = Some(name);
    Some(())
}

impl Project {
    fn take_from(&mut self, root: Node, package: &mut Package) {
        for property in children(root, "PropertyGroup").flat_map(|group| group.children()).filter(Node::is_element) {
            let value = property.text().unwrap_or_default().trim();
            if !value.is_empty() {
                self.properties.insert(property.tag_name().name().to_owned(), value.to_owned());
            }
        }
        for item in root.descendants().filter(|node| node.parent().is_some_and(|it| it.has_tag_name("ItemGroup"))) {
            let Some(name) = metadata(item, "Include") else { continue };
            let version = metadata(item, "VersionOverride").or(metadata(item, "Version")).unwrap_or_default();
            let is_private = metadata(item, "PrivateAssets").is_some_and(|assets| assets.eq_ignore_ascii_case("all"));
            let dependency = match item.tag_name().name() {
                "PackageVersion" => {
                    self.central_versions.insert(name.to_lowercase(), version.to_owned());
                    continue;
                }
                "PackageReference" if !is_private => package.add(name, version, DependencyKind::Runtime),
                "PackageReference" | "GlobalPackageReference" => package.add(name, version, DependencyKind::Build),
                "ProjectReference" => package.add(stem_of(&name.replace('\\', "/")), "", DependencyKind::Runtime),
                _ => continue,
            };
            dependency.local = item.has_tag_name("ProjectReference");
            dependency.condition =
                item.ancestors().take(MOST_NESTING).find_map(|it| it.attribute("Condition")).map(|it| field(it.trim()));
        }
    }
}

/// MSBuild takes an item's metadata as an attribute or as a child, in any letter case.
fn metadata<'a>(item: Node<'a, '_>, name: &'static str) -> Option<&'a str> {
    let attribute = item.attributes().find(|attribute| attribute.name().eq_ignore_ascii_case(name));
    attribute.map(|attribute| attribute.value()).or_else(|| child_text(item, name))
}

fn stem_of(path: &str) -> &str {
    name_of(path).rsplit_once('.').map_or(path, |(stem, _)| stem)
}

pub(super) fn read_packages_config(files: &Files, package: &mut Package) -> Option<()> {
    files.xml(&package.manifest.clone(), |root| {
        for entry in children(root, "package") {
            let is_dev = metadata(entry, "developmentDependency") == Some("true");
            let kind = if is_dev { DependencyKind::Dev } else { DependencyKind::Runtime };
            package.add(
                metadata(entry, "id").unwrap_or_default(),
                metadata(entry, "version").unwrap_or_default(),
                kind,
            );
        }
    })
}

pub(super) fn read_lock(files: &Files, path: &str) -> Option<Lock> {
    let document = files.document(path, Format::Json)?;
    let mut lock = Lock::default();
    for (name, entry) in entries(&document["dependencies"]).flat_map(|(_, framework)| entries(framework)) {
        if let Some(version) = entry["resolved"].as_str() {
            lock.add(&name.to_lowercase(), version);
        }
    }
    Some(lock)
}
