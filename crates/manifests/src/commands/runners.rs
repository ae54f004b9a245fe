//! The commands of build systems and task runners in the project's top folder.

use super::Purpose::{self, Build, Install, Run, Setup, Test};
use super::{Place, TASK_NAMES};
use crate::files::Format;
use crate::paths::join;
use crate::pattern;

/// A file, a text that it must hold, and the command that follows. Rows for one tool stand together.
const MARKERS: &[(&str, &str, Purpose, &str)] = &[
    ("CMakeLists.txt", "", Build, "cmake -B build && cmake --build build"),
    ("CMakeLists.txt", "enable_testing", Test, "ctest --test-dir build"),
    ("CMakeLists.txt", "include(CTest)", Test, "ctest --test-dir build"),
    ("meson.build", "", Build, "meson setup build && meson compile -C build"),
    ("meson.build", "test", Test, "meson test -C build"),
    ("MODULE.bazel", "", Build, "bazel build //..."),
    ("MODULE.bazel", "", Test, "bazel test //..."),
    ("Package.swift", "", Build, "swift build"),
    ("Package.swift", "testTarget", Test, "swift test"),
    ("mix.exs", "", Setup, "mix deps.get"),
    ("mix.exs", "", Test, "mix test"),
    ("build.sbt", "", Build, "sbt compile"),
    ("build.sbt", "", Test, "sbt test"),
    ("build.zig", "", Build, "zig build"),
    ("build.zig", "\"test\"", Test, "zig build test"),
    ("Makefile.am", "", Build, "make"),
    ("Makefile.am", "TESTS", Test, "make check"),
    ("Makefile.am", "", Install, "make install"),
    ("compose.yaml", "", Run, "docker compose up"),
    ("compose.yml", "", Run, "docker compose up"),
    ("docker-compose.yaml", "", Run, "docker compose up"),
    ("docker-compose.yml", "", Run, "docker compose up"),
];

pub(super) fn add(place: &mut Place) {
    if place.has("configure") {
        place.add(Setup, "./configure");
    } else if place.has("configure.ac") {
        place.add(
            Setup,
            if place.has("autogen.sh") { "./autogen.sh && ./configure" } else { "autoreconf -i && ./configure" },
        );
    }
    if let Some(text) = ["GNUmakefile", "Makefile", "makefile"].iter().find_map(|file| place.text(file)) {
        make(place, &text);
    }
    if let Some(text) = ["justfile", "Justfile", ".justfile"].iter().find_map(|file| place.text(file)) {
        let recipes: Vec<_> = pattern!(r"(?m)^@?([\w-]+)[^:\n]*:(?:[^=]|$)").captures_iter(&text).collect();
        place.add_tasks("just", |name| recipes.iter().any(|recipe| &recipe[1] == name).then(String::new));
    }
    let task_file = ["Taskfile.yml", "Taskfile.yaml"].into_iter().find(|file| place.has(file));
    if let Some(document) = task_file.and_then(|file| place.files.document(&join(place.folder, file), Format::Yaml)) {
        place.add_tasks("task", |name| document["tasks"].get(name).map(|_| String::new()));
    }
    for (purpose, names) in TASK_NAMES {
        let spellings = |name| ["scripts/{}", "scripts/{}.sh", "script/{}"].map(|path| path.replace("{}", name));
        if let Some(script) = names.iter().copied().flat_map(spellings).find(|script| place.has(script)) {
            place.add(purpose, script);
        }
    }
    for (file, needle, purpose, line) in MARKERS {
        if place.text(file).is_some_and(|text| text.contains(needle)) {
            place.add(*purpose, line);
        }
    }
}

fn make(place: &mut Place, text: &str) {
    let rules = pattern!(r"(?m)^([\w%][\w% ./-]*):(?:[^=]|$)").captures_iter(text);
    let targets: Vec<&str> = rules.flat_map(|rule| rule.extract::<1>().1[0].split(' ')).collect();
    let has = |name: &str| targets.contains(&name);
    if place.has("Kconfig") && has("%config") {
        place.add(Setup, "make menuconfig");
    }
    // To Make, `check` means the tests.
    place.add_tasks("make", |name| (has(name) && name != "check").then(String::new));
    if has("all") && !has("build") && !pattern!(r"(?m)^all:.*\btest\b").is_match(text) {
        place.add(Build, "make");
    }
    if has("install") {
        place.add(Install, "make install");
    }
    if !has("test") && !has("tests") {
        let is_test =
            |target: &&&str| **target == "check" || (target.ends_with("test") && !target.contains(['%', '/']));
        for target in targets.iter().filter(is_test).take(2) {
            place.add(Test, format!("make {target}"));
        }
    }
}
