//! What a survey finds.

use schemars::JsonSchema;
use serde::Serialize;

use crate::limits::field;
use crate::paths::{Role, folder_of};

#[derive(Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Survey {
    /// The project's own packages first, shallowest first.
    pub packages: Vec<Package>,
    pub locks: Vec<LockSummary>,
    pub conflicts: Vec<Conflict>,
    pub problems: Vec<Problem>,
    /// Manifests of test fixtures and vendored code.
    pub set_aside: Vec<String>,
    /// Manifests of ecosystems that have no reader.
    pub unsupported: Vec<String>,
}

impl Survey {
    /// Returns how many entries went. Lock files are still counted whole.
    pub fn remove_dev_dependencies(&mut self) -> usize {
        let entries = |packages: &[Package]| packages.iter().map(|package| package.dependencies.len()).sum::<usize>();
        let before = entries(&self.packages);
        self.packages.retain_mut(|package| {
            let had_some = !package.dependencies.is_empty();
            package.dependencies.retain(|dependency| dependency.kind != DependencyKind::Dev);
            !had_some || !package.dependencies.is_empty() || package.name.is_some() || !package.scripts.is_empty()
        });
        self.conflicts = crate::conflicts::find(&self.packages);
        before - entries(&self.packages)
    }

    /// Rewrites every path, for display.
    pub fn rename_paths(&mut self, rename: impl Fn(&str) -> String) {
        let of_packages = self.packages.iter_mut().flat_map(|package| {
            let Package { manifest, workspace, lock, library, includes, executables, .. } = package;
            let files =
                executables.iter_mut().map(|executable| &mut executable.text).filter(|target| target.contains('/'));
            [manifest].into_iter().chain(workspace).chain(lock).chain(library).chain(includes).chain(files)
        });
        of_packages
            .chain(self.locks.iter_mut().map(|lock| &mut lock.path))
            .chain(self.problems.iter_mut().map(|problem| &mut problem.path))
            .chain(
                self.conflicts.iter_mut().flat_map(|conflict| &mut conflict.sides).flat_map(|side| &mut side.manifests),
            )
            .chain(self.set_aside.iter_mut().chain(&mut self.unsupported))
            .for_each(|path| *path = rename(path));
    }
}

/// One manifest.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Package {
    pub manifest: String,
    #[serde(skip)]
    pub role: Role,
    pub ecosystem: &'static str,
    /// The program that installs its dependencies, such as `pnpm` or `uv`.
    pub manager: &'static str,
    pub name: Option<String>,
    pub version: Option<String>,
    pub description: Option<String>,
    pub license: Option<String>,
    /// Versions of the language or platform that it asks for, such as `python >=3.10`.
    pub requires: Vec<String>,
    /// The folder of the workspace that it belongs to or heads.
    pub workspace: Option<String>,
    pub lock: Option<String>,
    pub dependencies: Vec<Dependency>,
    pub scripts: Vec<NamedText>,
    /// Commands that it provides, each with a file (relative to the base folder) or a `module:function`.
    pub executables: Vec<NamedText>,
    /// The file that importers get.
    pub library: Option<String>,
    /// Other requirement files that it pulls in.
    pub includes: Vec<String>,
    /// Why the answer for this manifest is partial.
    pub partial: Vec<String>,
}

impl Package {
    pub fn folder(&self) -> &str {
        folder_of(&self.manifest)
    }

    /// Whether `path` is in a language that this package's ecosystem serves.
    pub fn serves(&self, path: &str) -> bool {
        let extension = path.rsplit_once('.').map_or("", |(_, extension)| extension);
        crate::ecosystems::named(self.ecosystem).extensions.split(' ').any(|served| served == extension)
    }

    /// What it needs from outside the project: the ecosystem, and each name in its canonical spelling.
    pub fn external_names(&self) -> impl Iterator<Item = (&'static str, String)> {
        let normalise = crate::ecosystems::named(self.ecosystem).normalise;
        self.dependencies.iter().filter(|it| !it.local).map(move |it| (self.ecosystem, normalise(&it.name)))
    }

    pub fn script(&self, name: &str) -> Option<&str> {
        self.scripts.iter().find(|script| script.name == name).map(|script| script.text.as_str())
    }

    pub fn depends_on(&self, name: &str) -> bool {
        self.dependencies.iter().any(|dependency| dependency.name.eq_ignore_ascii_case(name))
    }

    pub(crate) fn add(&mut self, name: &str, declared: &str, kind: DependencyKind) -> &mut Dependency {
        let (name, declared) = (field(name), field(declared.trim()));
        self.dependencies.push(Dependency { name, declared, kind, ..Dependency::default() });
        self.dependencies.last_mut().expect("just pushed")
    }

    pub(crate) fn require(&mut self, platform: &str, version: Option<impl AsRef<str>>) {
        self.requires.extend(version.map(|version| format!("{platform} {}", version.as_ref())));
    }

    pub(crate) fn note_partial(&mut self, reason: impl Into<String>) {
        const MOST_REASONS: usize = 20;
        let reason = reason.into();
        if self.partial.len() < MOST_REASONS && !self.partial.contains(&reason) {
            self.partial.push(reason);
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Dependency {
    pub name: String,
    /// The optional parts of it that are asked for, such as `[standard]`.
    pub extras: Option<String>,
    /// The requirement, with variables and workspace catalogs resolved. Empty if there is none.
    pub declared: String,
    pub locked: Option<String>,
    pub kind: DependencyKind,
    /// The extra or named group that holds it.
    pub group: Option<String>,
    /// The platform or marker that it is limited to.
    pub condition: Option<String>,
    /// Whether it is a package of this project, or a folder on disk.
    pub local: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum DependencyKind {
    #[default]
    Runtime,
    /// Supplied by whoever uses the package: npm's peers, Maven's `provided`, Gradle's `compileOnly`.
    Peer,
    Optional,
    Build,
    Dev,
}

impl DependencyKind {
    pub fn label(self) -> &'static str {
        match self {
            Self::Runtime => "runtime",
            Self::Peer => "peer",
            Self::Optional => "optional",
            Self::Build => "build",
            Self::Dev => "dev",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct NamedText {
    pub name: String,
    pub text: String,
}

impl NamedText {
    pub(crate) fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { name: name.into(), text: text.into() }
    }
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LockSummary {
    pub path: String,
    /// Distinct names and versions, without the project's own packages.
    pub packages: usize,
    /// Those that no manifest asks for. Unknown when the lock also serves manifests that were not read.
    pub transitive: Option<usize>,
    /// Names that are locked at more than one version.
    pub duplicated: Vec<String>,
}

/// A dependency that packages of one project want at different versions.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Conflict {
    pub name: String,
    pub sides: Vec<ConflictSide>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ConflictSide {
    pub version: String,
    pub manifests: Vec<String>,
}

/// A file that could not be read or does not parse.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Problem {
    pub path: String,
    pub line: Option<usize>,
    pub message: String,
}

impl std::fmt::Display for Problem {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.line {
            Some(line) => write!(formatter, "{}:{line}: {}", self.path, self.message),
            None => write!(formatter, "{}: {}", self.path, self.message),
        }
    }
}
