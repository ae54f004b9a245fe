//! `pom.xml`, with what it inherits from parents in the same project.

use std::collections::{HashMap, HashSet};

use roxmltree::Node;

use crate::files::{Files, child_text, children, expand};
use crate::limits::field;
use crate::model::{DependencyKind, Package};
use crate::paths::{folder_of, join};
use crate::pattern;

/// Real chains are a few long; a circle is endless.
const MOST_PARENTS: usize = 16;

struct Entry {
    name: String,
    version: Option<String>,
    scope: Option<String>,
    is_optional: bool,
    profile: Option<String>,
}

struct Parent {
    name: String,
    version: String,
    path: String,
}

/// A POM and its parents. The nearest definition comes first.
#[derive(Default)]
struct Inherited {
    properties: HashMap<String, String>,
    managed: Vec<Entry>,
    entries: Vec<Entry>,
}

pub(super) fn read(files: &Files, package: &mut Package) -> Option<()> {
    let mut pom = Inherited::default();
    let mut path = package.manifest.clone();
    let mut parent = files.xml(&path, |project| {
        package.description = child_text(project, "description").map(str::to_owned);
        pom.take_from(project)
    })?;
    for _ in 0..MOST_PARENTS {
        let Some(Parent { name, version, path: relative }) = parent else { break };
        path = join(folder_of(&path), &relative);
        if !path.ends_with(".xml") {
            path = join(&path, "pom.xml");
        }
        let read_parent = |project: Node| {
            child_text(project, "artifactId")
                .filter(|id| name.ends_with(&format!(":{id}")))
                .map(|_| pom.take_from(project))
        };
        parent =
            (!relative.is_empty()).then(|| files.xml(&path, read_parent)).flatten().flatten().unwrap_or_else(|| {
                pom.entries.push(Entry {
                    name,
                    version: Some(version),
                    scope: Some("import".into()),
                    is_optional: false,
                    profile: None,
                });
                None
            });
    }

    let resolve = |text: &str| expand(text, pattern!(r"\$\{([^}]+)\}"), &pom.properties);
    let property = |key: &str| pom.properties.get(key).map(|value| resolve(value));
    package.name =
        property("project.artifactId").map(|id| format!("{}:{id}", property("project.groupId").unwrap_or_default()));
    (package.version, package.license) = (property("project.version"), property("project.license"));
    package.description = package.description.as_deref().map(resolve);
    package.require(
        "java",
        ["maven.compiler.release", "java.version", "maven.compiler.source"].into_iter().find_map(property),
    );
    let managed: HashMap<String, &Entry> =
        pom.managed.iter().rev().map(|entry| (resolve(&entry.name), entry)).collect();
    let imports = pom.managed.iter().filter(|entry| entry.scope.as_deref() == Some("import"));
    for entry in pom.entries.iter().chain(imports) {
        let name = resolve(&entry.name);
        let managed = managed.get(&name);
        let version = entry.version.as_ref().or_else(|| managed?.version.as_ref()).map(|version| resolve(version));
        let kind = match entry.scope.as_deref().or_else(|| managed?.scope.as_deref()) {
            Some("test") => DependencyKind::Dev,
            Some("provided" | "system") => DependencyKind::Peer,
            Some("import" | "plugin") => DependencyKind::Build,
            _ if entry.is_optional => DependencyKind::Optional,
            _ => DependencyKind::Runtime,
        };
        if kind != DependencyKind::Build && version.as_ref().is_none_or(|version| version.contains("${")) {
            package.note_partial("some versions come from a parent or BOM outside the project");
        }
        package.add(&name, &version.unwrap_or_default(), kind).condition = entry.profile.clone();
    }
    Some(())
}

impl Inherited {
    fn take_from(&mut self, project: Node) -> Option<Parent> {
        let is_own = self.properties.is_empty();
        let parent = children(project, "parent").next();
        let mut define = |key: String, value: Option<&str>| {
            if let Some(value) = value {
                self.properties.entry(key).or_insert_with(|| value.trim().to_owned());
            }
        };
        for key in ["artifactId", "groupId", "version", "name"] {
            let inherited = parent.and_then(|parent| child_text(parent, key));
            define(format!("project.{key}"), child_text(project, key).or(inherited));
            define(format!("project.parent.{key}"), inherited);
        }
        define(
            "project.license".into(),
            descend(project, &["licenses", "license"]).first().and_then(|it| child_text(*it, "name")),
        );
        for property in children(project, "properties").flat_map(|it| it.children()).filter(Node::is_element) {
            define(property.tag_name().name().to_owned(), property.text());
        }
        self.managed.extend(entries_at(project, &["dependencyManagement", "dependencies", "dependency"]));
        self.managed.extend(entries_at(project, &["build", "pluginManagement", "plugins", "plugin"]));
        let mut entries: Vec<Entry> = entries_at(project, &["dependencies", "dependency"]).collect();
        let nearer: HashSet<&str> = self.entries.iter().map(|entry| entry.name.as_str()).collect();
        entries.retain(|entry| !nearer.contains(entry.name.as_str()));
        self.entries.extend(entries);
        if is_own {
            self.entries.extend(entries_at(project, &["build", "plugins", "plugin"]));
            for profile in descend(project, &["profiles", "profile"]) {
                let id = child_text(profile, "id").map(|id| format!("profile {}", field(id)));
                self.entries.extend(
                    entries_at(profile, &["dependencies", "dependency"]).map(|it| Entry { profile: id.clone(), ..it }),
                );
            }
        }
        parent.map(|parent| Parent {
            name: name_of(parent),
            version: child_text(parent, "version").unwrap_or_default().to_owned(),
            path: children(parent, "relativePath")
                .next()
                .map_or("..", |it| it.text().unwrap_or_default().trim())
                .to_owned(),
        })
    }
}

fn descend<'a, 'input>(node: Node<'a, 'input>, names: &[&'static str]) -> Vec<Node<'a, 'input>> {
    names.iter().fold(vec![node], |nodes, name| nodes.into_iter().flat_map(|node| children(node, name)).collect())
}

fn name_of(node: Node) -> String {
    // Only a plugin may leave out its group.
    let group = child_text(node, "groupId").unwrap_or("org.apache.maven.plugins");
    format!("{group}:{}", child_text(node, "artifactId").unwrap_or_default())
}

fn entries_at(node: Node, names: &[&'static str]) -> impl Iterator<Item = Entry> {
    descend(node, names).into_iter().map(|node| Entry {
        name: name_of(node),
        version: child_text(node, "version").map(str::to_owned),
        scope: node.has_tag_name("plugin").then_some("plugin").or(child_text(node, "scope")).map(str::to_owned),
        is_optional: child_text(node, "optional") == Some("true"),
        profile: None,
    })
}

/// The modules of the outermost POM, through those that only gather others.
pub(super) fn members(files: &Files, folder: &str) -> Option<Vec<String>> {
    let modules_in = |folder: &str| {
        let listed = |project: Node| {
            let modules = [
                descend(project, &["modules", "module"]),
                descend(project, &["profiles", "profile", "modules", "module"]),
            ];
            modules.concat().iter().filter_map(|module| Some(join(folder, module.text()?.trim()))).collect::<Vec<_>>()
        };
        files.xml(&join(folder, "pom.xml"), listed).unwrap_or_default()
    };
    let mut pending = modules_in(folder);
    if pending.is_empty() || (!folder.is_empty() && modules_in(folder_of(folder)).iter().any(|module| module == folder))
    {
        return None;
    }
    let mut modules = HashSet::new();
    while let Some(module) = pending.pop() {
        if modules.insert(module.clone()) {
            pending.extend(modules_in(&module));
        }
    }
    Some(modules.iter().filter_map(|module| crate::paths::inside(folder, module)).map(str::to_owned).collect())
}
