//! `go.mod` and `go.work`. A module's file is its own lock: it lists the selected version of all that it builds with.

use std::collections::HashMap;

use crate::files::{Files, before_comment};
use crate::lock::Lock;
use crate::model::{DependencyKind, Package};
use crate::paths::join;

const VERBS: [&str; 11] =
    ["module", "go", "toolchain", "godebug", "require", "replace", "exclude", "retract", "tool", "ignore", "use"];

struct Directive {
    verb: &'static str,
    words: Vec<String>,
    is_indirect: bool,
}

fn directives(files: &Files, path: &str) -> Option<Vec<Directive>> {
    let text = files.text(path)?;
    let mut directives = Vec::new();
    let mut block = None;
    for (line, number) in text.lines().zip(1..) {
        let code = before_comment(line, "//");
        let spaced = code.replace('(', " ( ").replace(')', " ) ");
        let mut words: Vec<String> =
            spaced.split_whitespace().map(|word| word.trim_matches(['"', '`']).to_owned()).collect();
        let Some(first) = words.first().cloned() else { continue };
        let verb = match (block, VERBS.iter().find(|verb| **verb == first)) {
            (Some(_), _) if first == ")" => {
                block = None;
                continue;
            }
            (Some((verb, _)), _) => verb,
            (None, Some(verb)) => {
                words.remove(0);
                *verb
            }
            (None, None) => return files.fail(path, Some(number), format!("unknown directive `{first}`")),
        };
        if words.first().is_some_and(|word| word == "(") {
            block = (words.len() == 1).then_some((verb, number));
        } else if words.is_empty() || (verb == "require" && words.len() != 2) {
            return files.fail(path, Some(number), format!("`{verb}` lacks its module or version"));
        } else {
            let is_indirect = line[code.len()..].trim_start_matches(['/', ' ', '\t']).starts_with("indirect");
            directives.push(Directive { verb, words, is_indirect });
        }
    }
    match block {
        Some((verb, number)) => files.fail(path, Some(number), format!("`{verb} (` is never closed")),
        None => Some(directives),
    }
}

/// The words on the two sides of each `replace`.
struct Replacements<'a>(HashMap<&'a [String], &'a [String]>);

impl<'a> Replacements<'a> {
    fn new(directives: &'a [Directive]) -> Self {
        let sides = with_verb(directives, "replace").filter_map(|words| {
            let arrow = words.iter().position(|word| word == "=>")?;
            Some((&words[..arrow], &words[arrow + 1..]))
        });
        Self(sides.collect())
    }

    /// A folder, or a module and its version. A `replace` of the required version outranks one of all versions.
    fn of(&self, required: &[String]) -> Option<&'a [String]> {
        self.0.get(required).or_else(|| self.0.get(&required[..1])).copied()
    }
}

fn with_verb<'a>(directives: &'a [Directive], verb: &'static str) -> impl Iterator<Item = &'a [String]> {
    directives.iter().filter(move |directive| directive.verb == verb).map(|directive| &directive.words[..])
}

pub(super) fn read(files: &Files, package: &mut Package) -> Option<()> {
    let directives = directives(files, &package.manifest)?;
    let replacements = Replacements::new(&directives);
    for Directive { verb, words, is_indirect } in &directives {
        match *verb {
            "module" => package.name = Some(words[0].clone()),
            "go" => package.require("go", Some(&words[0])),
            "require" if !is_indirect => {
                let is_folder = replacements.of(words).is_some_and(|target| target.len() == 1);
                package.add(&words[0], &words[1], DependencyKind::Runtime).local = is_folder;
            }
            _ => {}
        }
    }
    Some(())
}

pub(super) fn read_lock(files: &Files, path: &str) -> Option<Lock> {
    let directives = directives(files, path)?;
    let replacements = Replacements::new(&directives);
    let mut lock = Lock::default();
    for words in with_verb(&directives, "require") {
        match replacements.of(words) {
            Some([module, version]) if *module == words[0] => lock.add(module, version),
            Some([module, version]) => lock.add(&words[0], &format!("{module} {version}")),
            Some(_) => {}
            None => lock.add(&words[0], &words[1]),
        }
    }
    Some(lock)
}

pub(super) fn members(files: &Files, folder: &str) -> Option<Vec<String>> {
    let directives = directives(files, &join(folder, "go.work"))?;
    Some(with_verb(&directives, "use").map(|words| words[0].clone()).collect())
}
