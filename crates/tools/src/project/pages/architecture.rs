//! An architecture page: the modules, and a diagram of their imports.

use super::markdown::{code, fenced, mermaid_label, section, table, text};
use super::modules::{Module, modules};
use crate::project::facts::Facts;
use crate::project::imports::ImportGraph;
use crate::project::layout::Folder;
use crate::project::tree::ProjectTree;
use crate::project::{abridged, labelled};
use crate::reply::joined;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

/// More cannot be followed by eye, and Mermaid refuses a diagram of 500.
const ARROWS_DRAWN: usize = 50;
const HUBS_SHOWN: usize = 10;

/// From module, to module, and how many files of the first import the second.
type Arrows = BTreeMap<(usize, usize), usize>;

pub fn page(tree: &ProjectTree, facts: &Facts) -> String {
    let graph = ImportGraph::of(tree, &facts.survey.packages);
    let root = Folder { path: &tree.scope, files: 0..graph.paths.len() };
    let modules = modules(root, &graph.paths, |folder| graph.imports_folder_of(folder));
    let arrows = arrows(&graph, &modules);
    let name = |module: usize| tree.relative(&modules[module].name);

    let rows = modules.iter().enumerate().map(|(index, module)| {
        let mut imported: Vec<_> = arrows.range((index, 0)..(index + 1, 0)).collect();
        imported.sort_by_key(|(_, count)| Reverse(**count));
        let imported = imported.into_iter().map(|((_, to), count)| format!("{} ({count})", code(name(*to))));

        [code(name(index)), module.files.len().to_string(), abridged(imported, 8)]
    });
    let mutual = arrows.keys().filter(|(from, to)| from < to && arrows.contains_key(&(*to, *from)));
    let mutual = abridged(mutual.map(|(from, to)| format!("{} ↔ {}", code(name(*from)), code(name(*to)))), 15);
    let unread = graph.problems.iter().map(|problem| code(tree.relative(&problem.path)));
    let hubs = graph.hubs(tree, HUBS_SHOWN).into_iter().map(|hub| {
        [
            code(tree.relative(&hub.path)),
            hub.importers.to_string(),
            joined(", ", hub.symbols.iter().map(|symbol| code(symbol))),
        ]
    });
    let entry_points = facts.entry_points.iter().map(|entry| {
        format!(
            "- {}",
            joined(
                ": ",
                [
                    entry.command.as_deref().map(code).unwrap_or_default(),
                    code(if entry.is_file { tree.relative(&entry.target) } else { &entry.target })
                ]
            )
        )
    });
    joined(
        "\n\n",
        [
            format!("# Architecture of {}", text(&facts.name)),
            facts.purpose().map(text).unwrap_or_default(),
            section("Imports between modules", diagram(&arrows, name)),
            section(
                "Modules",
                [
                    table(["Module", "Files", "Imports (from how many files)"], rows),
                    "Tests, examples and vendored code are left out. `*` stands for the files directly in a folder."
                        .to_owned(),
                    labelled("Modules that import each other", mutual),
                    labelled("Aliases that could not be read", abridged(unread, 3)),
                ],
            ),
            section("Entry points", [joined("\n", entry_points)]),
            section("Most imported", [table(["File or folder", "Importers", "Most used names"], hubs)]),
            super::packages_section(tree, facts),
        ],
    )
}

fn arrows(graph: &ImportGraph, modules: &[Module]) -> Arrows {
    let mut module_of = vec![0; graph.paths.len()];
    for (index, module) in modules.iter().enumerate() {
        module.files.iter().for_each(|file| module_of[*file] = index);
    }
    let imports: BTreeSet<(usize, usize)> = graph.edges().map(|(from, to)| (from, module_of[to])).collect();
    let mut arrows = Arrows::new();
    for (file, to) in imports.into_iter().filter(|(file, to)| module_of[*file] != *to) {
        *arrows.entry((module_of[file], to)).or_default() += 1;
    }
    arrows
}

fn diagram<'a>(arrows: &Arrows, name: impl Fn(usize) -> &'a str) -> Vec<String> {
    if arrows.is_empty() {
        return vec!["No import statement leads from one module to another.".to_owned()];
    }
    let mut drawn: Vec<_> = arrows.iter().collect();
    drawn.sort_by_key(|(_, count)| Reverse(**count));
    drawn.truncate(ARROWS_DRAWN);
    drawn.sort();
    let nodes: BTreeSet<usize> = drawn.iter().flat_map(|((from, to), _)| [*from, *to]).collect();
    let nodes = nodes.into_iter().map(|module| format!("  m{module}[{}]", mermaid_label(name(module))));
    let lines = drawn.iter().map(|((from, to), count)| format!("  m{from} -->|{count}| m{to}"));
    let cut =
        (drawn.len() < arrows.len()).then(|| format!(" The {} strongest of {} are drawn.", drawn.len(), arrows.len()));
    vec![
        fenced("mermaid", &format!("flowchart LR\n{}", joined("\n", nodes.chain(lines)))),
        format!("An arrow's number is how many files import the module that it points to.{}", cut.unwrap_or_default()),
    ]
}
