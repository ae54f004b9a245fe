//! Paths as text, separated by `/`.

use std::collections::HashMap;
use std::sync::LazyLock;

/// The folder that holds `path`; empty for the base folder.
pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub fn name_of(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// `folder` and each folder above it, ending with the base folder.
pub fn ancestors(folder: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder), |folder| (!folder.is_empty()).then(|| folder_of(folder)))
}

/// Those of the sorted paths that lie below `folder`.
pub fn below<'a>(sorted: &'a [&'a str], folder: &str) -> &'a [&'a str] {
    let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
    let rest = &sorted[sorted.partition_point(|path| *path < prefix.as_str())..];
    &rest[..rest.partition_point(|path| path.starts_with(&prefix))]
}

/// `path` as seen from `folder`, if it is that folder or lies inside it.
pub fn inside<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    match path.strip_prefix(folder)? {
        rest if folder.is_empty() || rest.is_empty() => Some(rest),
        rest => rest.strip_prefix('/'),
    }
}

/// Joins and resolves `.` and `..`. A path that leaves the base folder keeps its leading `..`.
pub fn join(folder: &str, relative: &str) -> String {
    let mut parts: Vec<&str> = Vec::new();
    for part in folder.split('/').chain(relative.split(['/', '\\'])) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

/// What a folder's name says about the files below it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    #[default]
    Source,
    Tooling,
    Docs,
    Examples,
    Tests,
    Fixtures,
    Vendored,
}

const ROLES: &[(Role, &str)] = &[
    (Role::Tooling, "script scripts ci hack bench benches benchmark benchmarks fuzz vendor-bin"),
    (Role::Docs, "doc docs documentation website"),
    (Role::Examples, "example examples sample samples demo demos playground playgrounds"),
    (Role::Tests, "test tests __tests__ spec specs e2e selftests"),
    (Role::Fixtures, "fixture fixtures __fixtures__ __mocks__ testdata test_data test-data test-fixtures testassets"),
    (Role::Vendored, "vendor vendored _vendor third_party third-party thirdparty node_modules bower_components dist"),
];

/// The role furthest from the project's own source that any part of `folder` has.
pub fn role_of(folder: &str) -> Role {
    static BY_NAME: LazyLock<HashMap<&str, Role>> =
        LazyLock::new(|| ROLES.iter().flat_map(|(role, names)| names.split(' ').map(|name| (name, *role))).collect());
    let (mut role, mut is_in_source) = (Role::Source, false);
    for (depth, part) in folder.split('/').enumerate() {
        // Below these come package names, such as `com/example` and `org/springframework/samples`.
        if depth > 0 && matches!(part, "java" | "kotlin" | "scala") {
            break;
        }

        let lowercase = part.to_ascii_lowercase();
        role = role.max(match BY_NAME.get(lowercase.as_str()) {
            // `src/docs` and `src/scripts` are features of the product.
            Some(role) if is_in_source && *role < Role::Tests => Role::Source,
            Some(role) => *role,
            None if depth == 0 && part == "support" => Role::Tooling,
            None if depth == 0 && part.ends_with("Example") => Role::Examples,
            None if depth == 0 && part.starts_with("test-") => Role::Tests,
            None if depth == 0 && part.ends_with("-docs") => Role::Docs,
            None if ["Test", "Tests", "-test", "-tests", "_test", "_tests"].iter().any(|end| part.ends_with(end)) => {
                Role::Tests
            }
            None if part.starts_with('.') => Role::Tooling,
            None => Role::Source,
        });
        is_in_source |= matches!(part, "src" | "lib");
    }
    role
}

/// Like [`role_of`], and knows the tests and build settings that lie beside the code.
pub fn role_of_file(path: &str) -> Role {
    let name = name_of(path);
    let is_test = name.starts_with("test_")
        || matches!(name, "tests.rs" | "tests.py" | "conftest.py")
        || ["_test.", "_spec.", ".test.", ".spec.", ".stories."].iter().any(|mark| name.contains(mark));
    let is_tooling =
        name.contains(".config.") || ["setup.py", "noxfile.py", "Gruntfile.js", "gulpfile.js"].contains(&name);
    role_of(folder_of(path)).max(match (is_test, is_tooling) {
        (true, _) => Role::Tests,
        (_, true) => Role::Tooling,
        _ => Role::Source,
    })
}
