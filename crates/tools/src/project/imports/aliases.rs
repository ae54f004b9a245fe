//! The names that `tsconfig.json` and `jsconfig.json` give to a project's own files: `paths` and `baseUrl`.

use crate::project::tree::ProjectTree;
use ambit_manifests::Problem;
use ambit_manifests::paths::{ancestors, folder_of, join, name_of};
use foldhash::HashMap;
use serde_json::Value;
use std::collections::BTreeSet;
use std::sync::Arc;

const CONFIG_NAMES: [&str; 2] = ["tsconfig.json", "jsconfig.json"];
const LONGEST_CHAIN: usize = 16;
/// Stands for the folder of the config that is in use, also in one that it extends.
const OWN_FOLDER: &str = "${configDir}";

#[derive(Default)]
pub struct Aliases {
    by_folder: HashMap<String, Vec<Config>>,
    pub problems: Vec<Problem>,
}

/// With what it inherits.
#[derive(Clone, Default)]
struct Config {
    /// The folder of the config that sets it, and its value.
    base_url: Option<(String, String)>,
    patterns: Option<Arc<Patterns>>,
    references: Arc<BTreeSet<String>>,
}

/// A monorepo's root config has a pattern for each of its packages, so they are looked up and not tried in turn.
struct Patterns {
    folder: String,
    /// By the text before the `*`, or the whole pattern if it has none.
    by_start: HashMap<String, Vec<Pattern>>,
    start_lengths: BTreeSet<usize>,
}

struct Pattern {
    /// After the `*`.
    end: Option<String>,
    targets: Vec<String>,
}

impl Aliases {
    pub fn of(tree: &ProjectTree) -> Self {
        let mut reader = Reader { tree, known: HashMap::default(), problems: Vec::new() };
        let listed = tree.paths().filter(|path| CONFIG_NAMES.contains(&name_of(path))).map(str::to_owned);
        let above = ancestors(&tree.scope).skip(1).flat_map(|folder| CONFIG_NAMES.map(|name| join(folder, name)));
        let source_folders: BTreeSet<&str> = tree.own_source().map(folder_of).flat_map(ancestors).collect();
        let mut by_folder: HashMap<String, Vec<Config>> = HashMap::default();
        for path in listed.chain(above).filter(|path| source_folders.contains(folder_of(path))) {
            let Some(config) = reader.config(&path, 0) else { continue };
            // Vite's `tsconfig.json` only points to the files beside it that hold the settings.
            let beside = config.references.iter().filter(|other| folder_of(other) == folder_of(&path));
            let referenced: Vec<Config> = beside.filter_map(|other| reader.config(other, 0)).collect();
            by_folder.entry(folder_of(&path).to_owned()).or_default().extend([config].into_iter().chain(referenced));
        }
        Self { by_folder, problems: reader.problems }
    }

    /// The paths that `import` may stand for in a file of `folder`, in the order in which to try them.
    pub fn expand<'a>(&'a self, folder: &'a str, import: &'a str) -> impl Iterator<Item = String> + 'a {
        let configs = ancestors(folder).filter_map(|above| self.by_folder.get_key_value(above));
        configs.flat_map(move |(own, configs)| configs.iter().flat_map(move |config| config.expand(own, import)))
    }
}

impl Config {
    fn expand(&self, own_folder: &str, import: &str) -> Vec<String> {
        let place = |folder: &str, relative: &str| match relative.strip_prefix(OWN_FOLDER) {
            Some(rest) => join(own_folder, rest),
            None => join(folder, relative),
        };
        let base = self.base_url.as_ref().map(|(folder, url)| place(folder, url));
        let mut paths = Vec::new();
        if let Some(patterns) = &self.patterns
            && let Some((targets, starred)) = patterns.best_match(import)
        {
            let folder = base.as_ref().unwrap_or(&patterns.folder);
            paths.extend(targets.iter().map(|target| place(folder, &target.replacen('*', starred, 1))));
        }
        paths.extend(base.map(|base| join(&base, import)));
        paths
    }
}

impl Patterns {
    fn new(folder: &str, paths: &serde_json::Map<String, Value>) -> Self {
        let mut by_start: HashMap<String, Vec<Pattern>> = HashMap::default();
        for (pattern, targets) in paths {
            let (start, end) = pattern.split_once('*').map_or((&**pattern, None), |(start, end)| (start, Some(end)));
            let pattern = Pattern { end: end.map(str::to_owned), targets: texts(targets).map(str::to_owned).collect() };
            by_start.entry(start.to_owned()).or_default().push(pattern);
        }
        Self { folder: folder.to_owned(), start_lengths: by_start.keys().map(String::len).collect(), by_start }
    }

    /// The targets of the pattern with the longest start, and what its `*` stands for.
    fn best_match<'i>(&self, import: &'i str) -> Option<(&[String], &'i str)> {
        self.start_lengths.range(..=import.len()).rev().find_map(|&length| {
            let (start, rest) = import.split_at_checked(length)?;
            self.by_start.get(start)?.iter().find_map(|Pattern { end, targets }| match end {
                Some(end) => Some((&targets[..], rest.strip_suffix(end.as_str())?)),
                None => rest.is_empty().then_some((&targets[..], rest)),
            })
        })
    }
}

/// A lone string, or those of a list.
fn texts(value: &Value) -> impl Iterator<Item = &str> {
    value.as_array().into_iter().flatten().chain([value]).filter_map(Value::as_str)
}

struct Reader<'a> {
    tree: &'a ProjectTree<'a>,
    known: HashMap<String, Option<Config>>,
    problems: Vec<Problem>,
}

impl Reader<'_> {
    fn config(&mut self, path: &str, depth: usize) -> Option<Config> {
        if let Some(known) = self.known.get(path) {
            return known.clone();
        }
        // Known from the start, so that configs which extend each other come to an end.
        self.known.insert(path.to_owned(), None);
        let (folder, document) = (folder_of(path), self.document(path)?);
        let mut config = Config::default();
        // Any other name is a package's, whose files are not the project's.
        for parent in texts(&document["extends"]).filter(|name| name.starts_with('.') && depth < LONGEST_CHAIN) {
            let parent = join(folder, parent) + if parent.ends_with(".json") { "" } else { ".json" };
            let inherited = self.config(&parent, depth + 1).unwrap_or_default();
            config.base_url = inherited.base_url.or(config.base_url);
            config.patterns = inherited.patterns.or(config.patterns);
        }
        let (options, references) = (&document["compilerOptions"], document["references"].as_array());
        let referenced = |reference: &Value| Some(join(folder, reference["path"].as_str()?));
        let config = Config {
            base_url: options["baseUrl"].as_str().map(|url| (folder.to_owned(), url.to_owned())).or(config.base_url),
            patterns: options["paths"].as_object().map(|it| Arc::new(Patterns::new(folder, it))).or(config.patterns),
            references: Arc::new(references.into_iter().flatten().filter_map(referenced).collect()),
        };
        self.known.insert(path.to_owned(), Some(config.clone()));
        Some(config)
    }

    fn document(&mut self, path: &str) -> Option<Value> {
        let parsed = self.tree.text(path).map_err(|reason| (None, reason)).transpose()?.and_then(|text| {
            jsonc_parser::parse_to_serde_value(&text, &Default::default())
                .map_err(|error| (Some(error.line_display()), error.kind().to_string()))
        });
        parsed.map_err(|(line, message)| self.problems.push(Problem { path: path.to_owned(), line, message })).ok()
    }
}
