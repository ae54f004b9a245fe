//! Which of a project's own source files import which.

mod aliases;
mod resolve;
mod scan;

use super::tree::ProjectTree;
use aliases::Aliases;
use ambit_manifests::paths::{folder_of, name_of};
use ambit_manifests::{Package, Problem};
use ambit_syntax::{MAX_SOURCE_BYTES, Outline};
use ambit_text::{one_line, redact};
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use resolve::{Resolver, Target};
use scan::Statements;
use schemars::JsonSchema;
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

/// Nearly all imports stand near the top. In a larger tree, reading no further keeps gigabytes within seconds.
const MOST_FILES_READ_WHOLE: usize = 10_000;
const HEAD_BYTES: u64 = 32_000;
const IMPORTERS_SAMPLED: usize = 40;
const FOLDER_FILES_OUTLINED: usize = 20;
const SYMBOLS_SHOWN: usize = 5;

pub struct ImportGraph<'a> {
    /// The project's own source, without tests, examples and vendored code.
    pub paths: Vec<&'a str>,
    /// Per file, what it imports.
    imports: Vec<BTreeMap<Target, Names>>,
    /// Configs whose aliases could not be read.
    pub problems: Vec<Problem>,
}

/// What a file takes from another by name.
type Names = Vec<String>;

/// A file, or a folder in languages that import folders, that much of the project depends on.
#[derive(Serialize, JsonSchema)]
pub struct Hub {
    pub path: String,
    pub importers: usize,
    /// What it offers, by how many importers name it.
    pub symbols: Vec<String>,
}

impl<'a> ImportGraph<'a> {
    pub fn of(tree: &'a ProjectTree, packages: &[Package]) -> Self {
        let paths: Vec<&str> = tree.own_source().filter(|path| scan::family_of(path).is_some()).collect();
        let bytes = if paths.len() > MOST_FILES_READ_WHOLE { HEAD_BYTES } else { MAX_SOURCE_BYTES as u64 };
        let statements: Vec<_> =
            paths.par_iter().map(|path| scan::scan(path, tree.unredacted_head(path, bytes).as_bytes())).collect();
        let has_scripts = paths.iter().any(|path| scan::family_of(path) == Some(scan::Family::JavaScript));
        let aliases = if has_scripts { Aliases::of(tree) } else { Aliases::default() };
        let resolver = Resolver::new(&paths, &statements, packages, &aliases);
        let resolve = |(path, statements): (&&str, Statements)| {
            let family = scan::family_of(path).filter(|_| !tree.stop.is_due());
            let mut imports: BTreeMap<Target, Names> = BTreeMap::new();
            let namespace = statements.namespace.as_deref().unwrap_or_default();
            let neighbours = statements.unbound_types().map(|name| (resolver.neighbour(namespace, name), &[][..]));
            let imported = statements.imports.iter().map(|import| {
                (family.and_then(|family| resolver.resolve(family, path, &import.module)), &import.names[..])
            });
            let is_other = |target: &Target| match target.is_folder {
                true => folder_of(paths[target.file]) != folder_of(path),
                false => paths[target.file] != *path,
            };
            for (target, names) in imported.chain(neighbours) {
                if let Some(target) = target.filter(is_other) {
                    imports.entry(target).or_default().extend_from_slice(names);
                }
            }
            imports
        };
        let imports = paths.par_iter().zip(statements).map(resolve).collect();
        Self { paths, imports, problems: aliases.problems }
    }

    /// Importer and imported, as indexes into `paths`.
    pub fn edges(&self) -> impl Iterator<Item = (usize, usize)> {
        self.imports
            .iter()
            .enumerate()
            .flat_map(|(file, imports)| imports.keys().map(move |target| (file, target.file)))
    }

    /// Whether some imports name this folder, so that its files cannot be told apart.
    pub fn imports_folder_of(&self, folder: &str) -> bool {
        self.imports
            .iter()
            .flat_map(BTreeMap::keys)
            .any(|target| target.is_folder && folder_of(self.paths[target.file]) == folder)
    }

    pub fn hubs(&self, tree: &ProjectTree, limit: usize) -> Vec<Hub> {
        let mut importers: HashMap<Target, Vec<usize>> = HashMap::default();
        for (file, imports) in self.imports.iter().enumerate() {
            imports.keys().for_each(|target| importers.entry(*target).or_default().push(file));
        }
        let mut ranked: Vec<_> = importers.into_iter().filter(|(_, importers)| importers.len() > 1).collect();
        ranked.sort_unstable_by_key(|(target, importers)| (Reverse(importers.len()), *target));
        ranked.truncate(limit);
        ranked.par_iter().map(|(target, importers)| self.hub(tree, *target, importers)).collect()
    }

    fn hub(&self, tree: &ProjectTree, target: Target, importers: &[usize]) -> Hub {
        let path = self.paths[target.file];
        let (folder, name) = (folder_of(path), name_of(path));
        // Naming the module or class that the file stands for says nothing new.
        let own_name =
            if target.is_folder || ["__init__.py", "mod.rs"].contains(&name) { name_of(folder) } else { name };
        let is_namespace_named = path.ends_with(".rb") || path.ends_with(".ex");
        let is_news = |symbol: &&String| {
            !own_name
                .split('.')
                .take(1)
                .chain(folder.split('/'))
                .any(|part| part.eq_ignore_ascii_case(symbol) && (is_namespace_named || part == *symbol))
                && !["default", "self", "*"].contains(&symbol.as_str())
        };
        let names_of = |importer: &usize| self.imports[*importer][&target].iter().filter(is_news);
        let exports: Vec<String>;
        let mut uses: HashMap<&str, usize> = HashMap::default();
        if importers.iter().filter(|importer| names_of(importer).next().is_some()).count() * 2 >= importers.len() {
            importers.iter().flat_map(names_of).for_each(|name| *uses.entry(name).or_default() += 1);
        } else {
            // The statements name no symbols, so count which of the exports an even sample of importers mentions.
            let files = self
                .paths
                .iter()
                .filter(|other| if target.is_folder { folder_of(other) == folder } else { **other == path });
            let outlines = files.take(FOLDER_FILES_OUTLINED).filter_map(|file| tree.outline(file).ok());
            let last_part = |export: &String| export.rsplit(['.', ':', '\\']).next().map(str::to_owned);
            let exports_of = |outline: Arc<Outline>| outline.exports.iter().filter_map(last_part).collect::<Vec<_>>();
            exports = outlines.flat_map(exports_of).collect();
            let offered: HashSet<&str> = exports.iter().filter(is_news).map(String::as_str).collect();
            for importer in importers.iter().step_by(importers.len().div_ceil(IMPORTERS_SAMPLED)) {
                let text = tree.unredacted_head(self.paths[*importer], HEAD_BYTES);
                let words = text.split(|character: char| !character.is_alphanumeric() && character != '_');
                let mentioned: HashSet<&str> = words.filter_map(|word| offered.get(word).copied()).collect();
                mentioned.into_iter().for_each(|word| *uses.entry(word).or_default() += 1);
            }
        }
        let mut ranked: Vec<_> = uses.into_iter().collect();
        ranked.sort_unstable_by_key(|(name, count)| (Reverse(*count), *name));
        let symbols = ranked.into_iter().take(SYMBOLS_SHOWN).map(|(name, _)| one_line(&redact(name), 60)).collect();
        Hub {
            path: if target.is_folder { format!("{folder}/") } else { path.to_owned() },
            importers: importers.len(),
            symbols,
        }
    }
}
