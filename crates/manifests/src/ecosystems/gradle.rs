//! Gradle's build scripts, in Groovy or Kotlin. They are programs, so only their declarative lines are read.

use std::collections::HashMap;

use serde_json::Value;

use super::gradle_catalog::{Catalog, split_notation};
use super::{FoundLock, LockReader};
use crate::files::{Files, Format, before_comment, expand, quoted};
use crate::limits::MOST_NESTING;
use crate::lock::Lock;
use crate::model::{DependencyKind, NamedText, Package};
use crate::paths::{ancestors, join, name_of};
use crate::pattern;

/// An open block, with what it takes from those around it.
#[derive(Clone, Copy, Default)]
struct Block<'a> {
    name: &'a str,
    is_for_tests: bool,
    only_sets_versions: bool,
}

/// A script without its comments.
fn code_of(files: &Files, folder: &str, stem: &str) -> Option<String> {
    let text = ["gradle.kts", "gradle"].iter().find_map(|end| files.text(&join(folder, &format!("{stem}.{end}"))))?;
    let text = pattern!(r"(?ms)^[ \t]*/\*.*?\*/").replace_all(&text, "");
    Some(text.lines().map(|line| before_comment(line, "//")).collect::<Vec<_>>().join("\n"))
}

pub(super) fn read(files: &Files, package: &mut Package) -> Option<()> {
    let folder = package.folder().to_owned();
    let code = code_of(files, &folder, "build")?;
    let variables = variables(files, &folder);
    let resolve = |text: &str| expand(text, pattern!(r"\$\{(?:\w+\.)*(\w+)\}|\$(?:\w+\.)*(\w+)"), &variables);
    let catalog = files.nearest(&folder, "gradle/libs.versions.toml").and_then(|it| files.document(&it, Format::Toml));
    let mut catalog = Catalog::new(catalog.as_deref().unwrap_or(&Value::Null));
    let settings = code_of(files, &folder, "settings").unwrap_or_default();
    let root_name = pattern!(r#"rootProject\.name\s*=\s*["']([^"']+)"#).captures(&settings);
    package.name =
        Some(root_name.as_ref().map_or(name_of(&folder), |found| &found[1]).to_owned()).filter(|it| !it.is_empty());
    let setting = |key: &str| {
        let mut settings = pattern!(r#"(?m)^(\w+)\s*=?\s*["']([^"']+)["']"#).captures_iter(&code);
        settings.find(|found| &found[1] == key).map(|found| resolve(&found[2]))
    };
    (package.version, package.description) = (setting("version"), setting("description"));
    let java = pattern!(r"(?:JavaLanguageVersion\.of|jvmToolchain)\(\s*(\d+)").captures(&code);
    package.require("java", java.as_ref().map(|found| &found[1]));
    let main_class = pattern!(r#"mainClass(?:Name)?\s*(?:=|\.set\()\s*["']([\w.]+)"#).captures(&code);
    package.executables.extend(main_class.map(|found| NamedText::new("run", &found[1])));

    let mut blocks: Vec<Block> = Vec::new();
    let mut unread = 0;
    // A statement ends at a brace, a semicolon or the end of its line, unless a bracket or comma carries it on.
    let statements = pattern!(r#"((?:"[^"\n]*"|'[^'\n]*'|[(,]\s*|[^{};\n])*)([{};\n]|$)"#);
    for found in statements.captures_iter(&code) {
        let (_, [statement, end]) = found.extract();
        let statement = statement.trim();
        let block = blocks.last().copied().unwrap_or_default();
        match block.name {
            "plugins" if !statement.is_empty() => add_plugin(package, &resolve(statement), &catalog),
            "dependencies" if !statement.is_empty() && !block.only_sets_versions => {
                let is_read = add_dependency(package, &resolve(statement), &mut catalog, block.is_for_tests);
                unread += usize::from(is_read.is_none() && statement != "constraints" && statement != ")");
            }
            _ => {}
        }
        match end {
            "{" => blocks.push(Block {
                name: statement.rsplit('.').next().unwrap_or(statement),
                is_for_tests: block.is_for_tests || statement.contains("Test"),
                only_sets_versions: block.only_sets_versions || statement == "dependencyManagement",
            }),
            "}" if blocks.pop().is_none() => package.note_partial("its braces do not balance"),
            _ => {}
        }
        if blocks.len() > MOST_NESTING {
            return files.fail(&package.manifest, None, format!("blocks nest more than {MOST_NESTING} deep"));
        }
    }
    if !blocks.is_empty() {
        package.note_partial("its braces do not balance");
    }
    if unread > 0 {
        package.note_partial("some dependencies are computed by code");
    }
    package.note_partial("Gradle was not run: what plugins and BOMs add is missing");
    Some(())
}

/// Constants of the scripts and `gradle.properties` in `folder` and above it. The nearest wins.
fn variables(files: &Files, folder: &str) -> HashMap<String, String> {
    let mut variables = HashMap::new();
    for folder in ancestors(folder) {
        let code = code_of(files, folder, "build").unwrap_or_default();
        let properties = files.text(&join(folder, "gradle.properties")).unwrap_or_default();
        let constants = pattern!(r#"(\w+)(?:["']\])?\s*[=:]\s*["']([^"'\n]+)["']"#).captures_iter(&code);
        for found in constants.chain(pattern!(r"(?m)^(\w+)[ \t]*=[ \t]*(\S+)").captures_iter(&properties)) {
            variables.entry(found[1].to_owned()).or_insert_with(|| found[2].to_owned());
        }
    }
    variables
}

fn add_plugin(package: &mut Package, statement: &str, catalog: &Catalog) {
    let mut words = quoted(statement);
    let from_catalog = pattern!(r"libs\.plugins\.([\w.]+)").captures(statement);
    let (name, version) = match (from_catalog.and_then(|found| catalog.coordinates("plugins", &found[1])), words.next())
    {
        (Some(coordinates), _) => coordinates,
        (None, Some(id)) => {
            let prefix = if statement.starts_with("kotlin") { "org.jetbrains.kotlin." } else { "" };
            (format!("{prefix}{id}"), words.next().unwrap_or_default().to_owned())
        }
        (None, None) => (statement.trim_matches('`').to_owned(), String::new()),
    };
    package.add(&name, &version, DependencyKind::Build);
}

fn add_dependency(package: &mut Package, statement: &str, catalog: &mut Catalog, is_in_tests: bool) -> Option<()> {
    let found = pattern!(r#"(?s)^(?:add\(\s*)?["']?(\w+)["']?[\s(,]+(.+)"#).captures(statement)?;
    let (configuration, argument) = (found[1].to_lowercase(), &found[2]);
    let ends_in = |ends: &[&str]| ends.iter().any(|end| configuration.ends_with(end));
    let kind = match () {
        () if is_in_tests || ["test", "debug", "development"].iter().any(|it| configuration.contains(it)) => {
            DependencyKind::Dev
        }
        () if ends_in(&["compileonly", "compileonlyapi"]) => DependencyKind::Peer,
        () if ends_in(&["implementation", "api", "runtimeonly", "compile", "runtime"]) => DependencyKind::Runtime,
        () => DependencyKind::Build,
    };
    let mut libraries = Vec::new();
    if let Some(found) = pattern!(r#"\bproject\s*\([^"']*["']:?([^"']+)|\bprojects\.([\w.]+)"#).captures(argument) {
        package.add(found.get(1).or(found.get(2))?.as_str(), "", kind).local = true;
        return Some(());
    } else if let Some(found) = pattern!(r"^(?:\w+\()?libs\.(bundles\.)?([\w.]+)").captures(argument) {
        let alias = found[2].trim_end_matches(".get");
        let aliases = match found.get(1) {
            Some(_) => catalog.take_bundle(alias, kind)?,
            None => vec![alias],
        };
        for alias in aliases {
            let (name, version) = catalog.coordinates("libraries", alias)?;
            package.add(&name, &version, kind);
        }
        return Some(());
    } else if argument.starts_with("group") {
        let mut words = quoted(argument);
        libraries.push((format!("{}:{}", words.next()?, words.next()?), words.next().unwrap_or_default().to_owned()));
    } else if argument.starts_with("kotlin(") {
        libraries.push((format!("org.jetbrains.kotlin:kotlin-{}", quoted(argument).next()?), String::new()));
    } else {
        libraries.extend(quoted(argument).filter(|text| text.contains(':')).map(split_notation));
    }
    for (name, version) in &libraries {
        package.add(name, version, kind);
    }
    (!libraries.is_empty()).then_some(())
}

pub(super) fn members(files: &Files, folder: &str) -> Option<Vec<String>> {
    let settings = code_of(files, folder, "settings")?;
    let includes = pattern!(r#"\binclude[\s(]+((?:["'][^"']+["'][\s,]*)+)"#).find_iter(&settings);
    Some(includes.flat_map(|found| quoted(found.as_str())).map(|project| project.replace(':', "/")).collect())
}

/// Each project of a build has a lock file of its own.
pub(super) fn own_lock(files: &Files, package: &Package) -> Option<FoundLock> {
    let path = join(package.folder(), "gradle.lockfile");
    Some(files.text(&path).map(|_| (path, read_lock as LockReader)))
}

fn read_lock(files: &Files, path: &str) -> Option<Lock> {
    let mut lock = Lock::default();
    for found in pattern!(r"(?m)^([^#:\s]+:[^:\s]+):([^=\s]+)=").captures_iter(&files.text(path)?) {
        lock.add(&found[1], &found[2]);
    }
    Some(lock)
}
