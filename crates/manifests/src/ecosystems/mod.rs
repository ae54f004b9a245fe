//! The table of ecosystems. To add one, write its readers and give it a row.

mod bundler;
mod cargo;
mod composer;
mod dart;
mod go;
mod gradle;
mod gradle_catalog;
mod maven;
mod npm;
mod npm_locks;
mod nuget;
mod python;
mod requirements;
mod setuptools;

use serde_json::Value;

use crate::files::{Files, scalar};
use crate::lock::Lock;
use crate::model::Package;
use crate::paths::{folder_of, name_of};

/// Fills in a package from its manifest. `None` if the file declares no package, or a problem was recorded.
pub(crate) type ManifestReader = fn(&Files, &mut Package) -> Option<()>;
pub(crate) type LockReader = fn(&Files, &str) -> Option<Lock>;
type FoundLock = Option<(String, LockReader)>;

pub(crate) struct Ecosystem {
    pub name: &'static str,
    /// The file extensions of the languages that it serves.
    pub extensions: &'static str,
    /// The package manager, unless a manifest or lock file names another.
    pub manager: &'static str,
    /// File names; a leading `*` matches any start.
    manifests: &'static [(&'static str, ManifestReader)],
    /// File name, manager and reader, in order of preference.
    pub locks: &'static [(&'static str, &'static str, LockReader)],
    /// Overrides `locks` for a manifest whose lock has no fixed name.
    pub own_lock: fn(&Files, &Package) -> Option<FoundLock>,
    /// The member globs of the workspace that is declared in a folder. `!` excludes.
    pub members: fn(&Files, &str) -> Option<Vec<String>>,
    /// Whether a package below a workspace is a member without being listed.
    pub adopts_unlisted: bool,
    /// Whether a manifest in a folder of tests is there to run them, and so is no fixture.
    pub serves_tests: fn(&str) -> bool,
    /// The spelling under which two names are the same package.
    pub normalise: fn(&str) -> String,
}

const PLAIN: Ecosystem = Ecosystem {
    name: "",
    extensions: "",
    manager: "",
    manifests: &[],
    locks: &[],
    own_lock: |_, _| None,
    members: |_, _| None,
    adopts_unlisted: false,
    serves_tests: |_| false,
    normalise: str::to_owned,
};

static ECOSYSTEMS: &[Ecosystem] = &[
    Ecosystem {
        name: "npm",
        extensions: "js jsx mjs cjs ts tsx mts cts vue svelte astro",
        manager: "npm",
        manifests: &[("package.json", npm::read)],
        locks: &[
            ("pnpm-lock.yaml", "pnpm", npm_locks::read_pnpm),
            ("bun.lock", "bun", npm_locks::read_bun),
            ("yarn.lock", "yarn", npm_locks::read_yarn),
            ("npm-shrinkwrap.json", "npm", npm_locks::read_npm),
            ("package-lock.json", "npm", npm_locks::read_npm),
            ("bun.lockb", "bun", |files, path| files.fail(path, None, "a binary lock file; only bun.lock is read")),
        ],
        members: npm::members,
        ..PLAIN
    },
    Ecosystem {
        name: "Cargo",
        extensions: "rs",
        manager: "cargo",
        manifests: &[("Cargo.toml", cargo::read)],
        locks: &[("Cargo.lock", "cargo", cargo::read_lock)],
        members: cargo::members,
        adopts_unlisted: true,
        ..PLAIN
    },
    Ecosystem {
        name: "Python",
        extensions: "py ipynb",
        manager: "pip",
        manifests: &[
            ("pyproject.toml", python::read_pyproject),
            ("Pipfile", python::read_pipfile),
            ("setup.py", setuptools::read_script),
            ("setup.cfg", setuptools::read_config),
        ],
        locks: &[
            ("uv.lock", "uv", python::read_toml_lock),
            ("poetry.lock", "poetry", python::read_toml_lock),
            ("pdm.lock", "pdm", python::read_toml_lock),
            ("Pipfile.lock", "pipenv", python::read_pipfile_lock),
            ("pylock.toml", "pip", python::read_toml_lock),
        ],
        own_lock: requirements::own_lock,
        members: python::members,
        serves_tests: requirements::serves_tests,
        normalise: requirements::normalise,
        ..PLAIN
    },
    Ecosystem {
        name: "Go",
        extensions: "go",
        manager: "go",
        manifests: &[("go.mod", go::read)],
        own_lock: |_, package| Some(Some((package.manifest.clone(), go::read_lock))),
        members: go::members,
        ..PLAIN
    },
    Ecosystem {
        name: "Maven",
        extensions: "java kt scala",
        manager: "maven",
        manifests: &[("pom.xml", maven::read)],
        members: maven::members,
        ..PLAIN
    },
    Ecosystem {
        name: "Gradle",
        extensions: "java kt scala groovy",
        manager: "gradle",
        manifests: &[("build.gradle", gradle::read), ("build.gradle.kts", gradle::read)],
        own_lock: gradle::own_lock,
        members: gradle::members,
        adopts_unlisted: true,
        ..PLAIN
    },
    Ecosystem {
        name: "NuGet",
        extensions: "cs fs vb razor",
        manager: "dotnet",
        manifests: &[
            ("*.csproj", nuget::read_project),
            ("*.fsproj", nuget::read_project),
            ("*.vbproj", nuget::read_project),
            ("packages.config", nuget::read_packages_config),
        ],
        locks: &[("packages.lock.json", "dotnet", nuget::read_lock)],
        serves_tests: |_| true,
        normalise: str::to_lowercase,
        ..PLAIN
    },
    Ecosystem {
        name: "Bundler",
        extensions: "rb erb",
        manager: "bundler",
        manifests: &[("Gemfile", bundler::read_gemfile), ("*.gemspec", bundler::read_gemspec)],
        locks: &[("Gemfile.lock", "bundler", bundler::read_lock)],
        ..PLAIN
    },
    Ecosystem {
        name: "Composer",
        extensions: "php",
        manager: "composer",
        manifests: &[("composer.json", composer::read)],
        locks: &[("composer.lock", "composer", composer::read_lock)],
        normalise: str::to_lowercase,
        ..PLAIN
    },
    Ecosystem {
        name: "pub",
        extensions: "dart",
        manager: "dart",
        manifests: &[("pubspec.yaml", dart::read)],
        own_lock: dart::own_lock,
        members: dart::members,
        ..PLAIN
    },
];

/// Manifests without a reader. They are named, so that silence is not taken for "no dependencies".
const UNSUPPORTED: &str = "Package.swift Podfile mix.exs build.sbt deno.json deno.jsonc vcpkg.json conanfile.txt \
    conanfile.py environment.yml MODULE.bazel stack.yaml cabal.project deps.edn project.clj rebar.config build.zig.zon \
    cpanfile Project.toml renv.lock";

pub(crate) fn is_unsupported(file_name: &str) -> bool {
    static NAMES: std::sync::LazyLock<Vec<&str>> = std::sync::LazyLock::new(|| UNSUPPORTED.split(' ').collect());
    NAMES.contains(&file_name)
}

pub(crate) fn named(name: &str) -> &'static Ecosystem {
    ECOSYSTEMS.iter().find(|ecosystem| ecosystem.name == name).expect("a package's ecosystem comes from the table")
}

pub(crate) fn reader_for(path: &str) -> Option<(&'static Ecosystem, ManifestReader)> {
    if requirements::is_requirements_file(path) {
        return Some((named("Python"), requirements::read));
    }
    let name = name_of(path);
    // A `setup.py` deep in a package is a module that happens to have that name.
    if name == "setup.py" && folder_of(path).matches('/').count() > 2 {
        return None;
    }
    let matches = |pattern: &str| pattern.strip_prefix('*').map_or(pattern == name, |end| name.ends_with(end));
    ECOSYSTEMS.iter().find_map(|ecosystem| {
        ecosystem.manifests.iter().find(|(pattern, _)| matches(pattern)).map(|(_, reader)| (ecosystem, *reader))
    })
}

/// Takes the four keys that most manifests spell alike, where the package lacks them so far.
fn read_identity(package: &mut Package, table: &Value) {
    let license = &table["license"];
    let license = [license, &license["text"], &license["type"], &license[0]].into_iter().find_map(scalar);
    package.name = package.name.take().or_else(|| scalar(&table["name"]));
    package.version = package.version.take().or_else(|| scalar(&table["version"]));
    package.description = package.description.take().or_else(|| scalar(&table["description"]));
    // Some put the whole text of the licence here.
    package.license = package.license.take().or(license.filter(|license| license.len() < 80));
}

/// The requirement in `"1.2"`, `{ version = "1.2" }` or `{ git = "…" }`, and whether it is a folder on disk.
fn requirement_of(value: &Value) -> (String, bool) {
    let candidates = [value, &value["version"], &value["git"], &value["git"]["url"], &value["url"], &value["file"]];
    let requirement = candidates.into_iter().find_map(scalar).unwrap_or_default();
    let revision = ["rev", "tag", "branch", "ref"].into_iter().find_map(|key| scalar(&value[key]));
    match revision.filter(|_| value["version"].is_null()) {
        Some(revision) => (format!("{requirement}#{revision}"), false),
        None => (requirement, value["path"].is_string()),
    }
}

/// Globs from a table's `members` and `exclude`.
fn members_and_exclusions(workspace: &Value) -> Option<Vec<String>> {
    let members = crate::files::strings(&workspace["members"]).map(str::to_owned);
    let excluded = crate::files::strings(&workspace["exclude"]).map(|pattern| format!("!{pattern}"));
    workspace.is_object().then(|| members.chain(excluded).collect())
}
