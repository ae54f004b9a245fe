//! What a file takes from others and offers to them.

use ambit_text::one_line;
use foldhash::HashSet;
use schemars::JsonSchema;
use serde::Serialize;

use crate::names::unquote;
use crate::outline::{Definition, Kind};
use crate::rules::{Part, Role};
use crate::source::Source;

const MAX_BYTES: usize = 300;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Import {
    /// As written, without quotes: `./tools.js`, `..models`, `crate::tree`, `<stdio.h>`, `java.util.List`.
    pub module: String,
    /// What is taken from the module, before any renaming; `*` for everything. Empty if the module itself is taken.
    pub names: Vec<String>,
    pub line: usize,
}

fn plain(text: &str) -> String {
    if text.starts_with('*') { "*".to_owned() } else { one_line(unquote(text).trim_start_matches(':'), MAX_BYTES) }
}

pub(crate) fn imports(source: &Source) -> Vec<Import> {
    let tree = &source.tree;
    let import = |bytes: std::ops::Range<usize>, names| Import {
        line: tree.line_at(bytes.start),
        module: plain(&tree.text[bytes]),
        names,
    };
    let mut imports: Vec<_> = source.hidden.includes.iter().map(|bytes| import(bytes.clone(), Vec::new())).collect();
    for id in tree.ids() {
        let Some(rule) = source.rules.matching(tree, id, |role| role == Role::Import).next() else { continue };
        let names = rule.nodes(Part::Names, tree, id).into_iter().filter(|&name| !tree[name].is_comment);
        let names: Vec<_> = names.map(|name| plain(tree.text_of(name))).collect();
        let modules = rule.nodes(Part::Module, tree, id).into_iter().filter(|&module| !tree[module].is_comment);
        imports.extend(modules.map(|module| import(tree[module].bytes(), names.clone())));
        let span = rule.nodes(Part::Span, tree, id);
        if let Some((&first, &last)) = span.first().zip(span.last()) {
            imports.push(import(tree[first].start()..tree[last].end(), names));
        }
    }
    imports
}

/// Lists the exported names, and marks the definitions that an export list names as public.
pub(crate) fn exports(source: &Source, definitions: &mut [Definition]) -> Vec<String> {
    let tree = &source.tree;
    let (mut listed, mut locals, mut is_complete) = (Vec::new(), HashSet::default(), false);
    for id in tree.ids() {
        for rule in source.rules.matching(tree, id, |role| matches!(role, Role::Export | Role::ExportsOnly)) {
            is_complete |= rule.role == Role::ExportsOnly;
            let texts = |part| rule.nodes(part, tree, id).into_iter().map(|node| plain(tree.text_of(node)));
            listed.extend(texts(Part::Names));
            locals.extend(texts(Part::Names).chain(texts(Part::Locals)));
        }
    }
    let is_in_namespace = |definition: &Definition| {
        // A C++ or C# namespace is no unit of its own; a Ruby or Rust module is.
        source.language.dialect.is_some() && definition.parent.is_some_and(|up| definitions[up].kind == Kind::Module)
    };
    let offered = definitions.iter().filter(|definition| {
        let is_container = definition.kind == Kind::Extension || definition.signature.starts_with("namespace");
        let is_top_level =
            definition.depth == 0 && (definition.name == definition.qualified_name || definition.kind == Kind::Module);
        definition.is_public
            && !is_container
            && definition.kind != Kind::Method
            && (is_top_level || is_in_namespace(definition))
    });
    if !is_complete || listed.is_empty() {
        listed.extend(offered.map(|found| if found.depth == 0 { &found.qualified_name } else { &found.name }).cloned());
    }
    for definition in definitions.iter_mut().filter(|definition| definition.depth == 0) {
        let root = definition.qualified_name.split(source.language.separator).next().unwrap_or_default();
        definition.is_public |= locals.contains(root);
    }
    let mut seen = HashSet::default();
    listed.retain(|name| seen.insert(name.clone()));
    listed
}
