//! `Gemfile`, `*.gemspec` and `Gemfile.lock`. The first two are Ruby, so only their declarative lines are read.

use crate::files::{Files, before_comment, quoted};
use crate::limits::field;
use crate::lock::Lock;
use crate::model::{DependencyKind, Package};
use crate::paths::join;
use crate::pattern;

/// Numbered statements without comments. A comma at the end of a line carries the statement on.
fn statements(text: &str) -> Vec<(usize, String)> {
    let mut statements: Vec<(usize, String)> = Vec::new();
    for (line, number) in text.lines().zip(1..) {
        let line = before_comment(line, "#").trim();
        match statements.last_mut().filter(|(_, last)| last.ends_with(',')) {
            Some((_, last)) => last.push_str(line),
            None => statements.push((number, line.to_owned())),
        }
    }
    statements
}

/// The name and versions in the arguments `"name", "~> 1.0", ">= 1.2", option: …`.
fn name_and_versions(arguments: &str) -> Option<(&str, String)> {
    let found = pattern!(r#"^(?:["']|%q[<{(])([\w.-]+)["'>})](?:\.freeze)?((?:[\s,\[]+["'][^"']*["'](?:\.freeze)?)*)"#)
        .captures(arguments)?;
    let (_, [name, versions]) = found.extract();
    Some((name, quoted(versions).map(|version| version.replace(' ', "")).collect::<Vec<_>>().join(",")))
}

/// The value of `key: value` or `:key => value`, as the words in it.
fn option(arguments: &str, keys: &[&str]) -> Option<String> {
    let mut options =
        pattern!(r#"(\w+)(?::\s+|\s*=>\s*)((?:%[iw])?\[[^\[\]]*\]|"[^"]*"|'[^']*'|:?\w+)"#).captures_iter(arguments);
    options.find(|found| keys.contains(&&found[1])).map(|found| words_of(&found[2]))
}

fn words_of(list: &str) -> String {
    let list = list.trim_start_matches("%i").trim_start_matches("%w");
    let words = list.split([' ', ',', '[', ']', '(', ')', '"', '\'']).map(|word| word.trim_start_matches(':'));
    words.take_while(|word| !word.ends_with(':')).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

pub(super) fn read_gemfile(files: &Files, package: &mut Package) -> Option<()> {
    let path = package.manifest.clone();
    // Per open block: its line, its first word and its arguments.
    let mut blocks: Vec<(usize, String, String)> = Vec::new();
    for (number, statement) in statements(&files.text(&path)?) {
        let (word, arguments) = statement.split_once([' ', '\t', '(']).unwrap_or((&statement, ""));
        let arguments = arguments.trim_start();
        let enclosing =
            |keys: &[&str]| blocks.iter().rev().take(32).find(|it| keys.contains(&&*it.1)).map(|it| field(&it.2));
        let setting = |keys: &[&str]| option(arguments, keys).or_else(|| enclosing(keys));
        match (word, name_and_versions(arguments)) {
            ("gem", Some((name, versions))) => {
                let group = setting(&["group", "groups"]);
                let ships = |group: &String| group.split(' ').any(|it| matches!(it, "default" | "production"));
                let kind = match &group {
                    Some(group) if ["development", "test"].iter().any(|it| group.contains(it)) && !ships(group) => {
                        DependencyKind::Dev
                    }
                    Some(group) if !ships(group) => DependencyKind::Optional,
                    _ => DependencyKind::Runtime,
                };
                let declared = Some(versions).filter(|it| !it.is_empty()).or_else(|| setting(&["git", "github"]));
                let dependency = package.add(name, &declared.unwrap_or_default(), kind);
                (dependency.group, dependency.local) = (group, setting(&["path"]).is_some());
                dependency.condition = setting(&["platform", "platforms"])
                    .or_else(|| enclosing(&["if", "unless"]).map(|_| "Ruby code says so".into()));
            }
            ("gem" | "eval_gemfile" | "eval" | "instance_eval", _) => {
                package.note_partial("some gems are computed by code")
            }
            ("ruby", _) if arguments.starts_with(['"', '\'']) => package.require("ruby", quoted(arguments).next()),
            ("end", _) if blocks.pop().is_none() => package.note_partial("its blocks do not balance"),
            _ => {}
        }
        let opens = pattern!(r"\bdo(\s*\|[^|]*\|)?$|^(\w+\s*=\s*)?(if|unless|case|begin|def|while)\b");
        if opens.is_match(&statement) && !statement.ends_with(" end") {
            blocks.push((number, word.to_owned(), words_of(arguments.trim_end_matches(" do"))));
        }
    }
    if let Some((number, word, _)) = blocks.first() {
        files.fail::<()>(&path, Some(*number), format!("`{word}` has no `end`"));
    }
    Some(())
}

pub(super) fn read_gemspec(files: &Files, package: &mut Package) -> Option<()> {
    for (_, statement) in statements(&files.text(&package.manifest)?) {
        if let Some((_, arguments)) = statement.split_once("Specification.new") {
            package.name = quoted(arguments).next().map(str::to_owned);
        }
        let Some(found) = pattern!(r"^\w+\.(\w+)[\s=(\[]+(.*)").captures(&statement) else { continue };
        let (_, [key, value]) = found.extract();
        let literal =
            quoted(value).next().filter(|it| value.starts_with(['"', '\'']) && !it.contains("#{")).map(str::to_owned);
        match key {
            "name" => package.name = literal,
            "version" => package.version = literal,
            "summary" => package.description = literal,
            "license" | "licenses" => package.license = literal,
            "required_ruby_version" => package.require("ruby", literal),
            "add_dependency" | "add_runtime_dependency" | "add_development_dependency" => {
                let kind = if key.contains("development") { DependencyKind::Dev } else { DependencyKind::Runtime };
                match name_and_versions(value) {
                    Some((name, versions)) => _ = package.add(name, &versions, kind),
                    None => package.note_partial("some gems are computed by code"),
                }
            }
            _ => {}
        }
    }
    package.library = package.name.as_ref().map(|name| join(package.folder(), &format!("lib/{name}.rb")));
    Some(())
}

pub(super) fn read_lock(files: &Files, path: &str) -> Option<Lock> {
    let text = files.text(path)?;
    let mut lock = Lock::default();
    let mut section = "";
    for line in text.lines().map(str::trim_end) {
        if !line.starts_with(' ') && !line.is_empty() {
            section = line;
        } else if let Some(found) =
            pattern!(r"^ {4}(\S+) \(([^-)]+)").captures(line).filter(|_| matches!(section, "GEM" | "GIT"))
        {
            // After a dash comes the platform.
            lock.add(&found[1], &found[2]);
        }
    }
    Some(lock)
}
