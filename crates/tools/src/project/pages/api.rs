//! An API reference: public signatures with their doc comments.

use super::markdown::{code, fenced, paragraphs};
use crate::failure::{Failure, Result};
use crate::project::abridged;
use crate::project::tree::ProjectTree;
use crate::reply::joined;
use ambit_manifests::paths::name_of;
use ambit_syntax::{Definition, Kind, Language, Outline};
use rayon::prelude::*;
use std::collections::HashMap;

/// Several times the largest libraries. Beyond it, parsing outlasts a call and nobody could use the page.
const MOST_FILES: usize = 10_000;

pub fn page(tree: &ProjectTree, only_file: Option<&str>) -> Result<String> {
    let has_headers = tree.own_source().any(|path| Language::for_file_name(path).is_some_and(Language::is_header));
    let is_private = |path: &str| {
        let path = tree.relative(path);
        let is_private_part = |part: &str| part.starts_with('_') && !part.starts_with("__init__");
        (path.ends_with(".py") && path.split('/').any(is_private_part))
            || (path.ends_with(".go") && path.split('/').any(|part| part == "internal"))
            || (has_headers && [".c", ".cc", ".cpp", ".cxx"].iter().any(|ending| path.ends_with(ending)))
            || [".sh", ".bash"].iter().any(|ending| path.ends_with(ending))
    };
    let files: Vec<&str> = match only_file {
        Some(file) => vec![file],
        None => tree.own_source().filter(|path| Language::for_file_name(path).is_some() && !is_private(path)).collect(),
    };
    if files.len() > MOST_FILES {
        let message =
            format!("{} source files are too many for one API reference; the limit is {MOST_FILES}", files.len());
        return Err(Failure::new(message).hint("pass one of its folders as path"));
    }
    let section = |path: &&str| match tree.outline(path) {
        Ok(outline) => Ok(file_section(tree.relative(path), &outline)),
        Err(reason) => Err(format!("{} ({reason})", code(tree.relative(path)))),
    };
    let sections: Vec<Result<String, String>> = files.par_iter().map(section).collect();
    let body = joined("\n\n", sections.iter().flatten());
    let left_out = abridged(sections.iter().filter_map(|section| section.as_ref().err()), 20);
    if body.is_empty() {
        let failure =
            Failure::new(format!("found no public definitions in {}", tree.shown(only_file.unwrap_or(&tree.scope))));
        let usual =
            "tests, examples and vendored code are left out unless path names them; analyze_file outlines any file";
        return Err(failure.hint(if left_out.is_empty() { usual.to_owned() } else { format!("left out: {left_out}") }));
    }
    Ok(joined("\n\n", ["# API reference".to_owned(), body, crate::project::labelled("Left out", left_out)]))
}

fn file_section<'a>(path: &str, outline: &'a Outline) -> String {
    let language =
        name_of(path).rsplit('.').next().filter(|it| it.chars().all(char::is_alphanumeric)).unwrap_or_default();
    let definitions = &outline.definitions;
    let is_container = |kind| matches!(kind, Kind::Extension | Kind::Module);
    let mut is_visible: Vec<bool> = Vec::with_capacity(definitions.len());
    for definition in definitions {
        let is_reachable = definition.parent.is_none_or(|up| is_visible[up] && !definitions[up].kind.is_function());
        is_visible.push(is_reachable && (definition.is_public || definition.kind == Kind::Extension));
    }
    // Rust and Go define a type's methods anywhere in the file.
    let owner_of = |definition: &'a Definition| definition.qualified_name.split(['.', ':']).next().unwrap_or_default();
    let mut visible: Vec<&Definition> =
        definitions.iter().zip(is_visible).filter_map(|(it, is_visible)| is_visible.then_some(it)).collect();
    let first_lines: HashMap<&str, usize> = visible.iter().rev().map(|it| (owner_of(it), it.line)).collect();
    visible.sort_by_key(|definition| first_lines[owner_of(definition)]);
    let mut page = String::new();
    let mut is_in_list = false;
    for definition in visible {
        let doc = paragraphs(definition.doc.as_deref().unwrap_or_default());
        if doc.is_empty() && (is_container(definition.kind) || definition.kind == Kind::Variable) {
            continue;
        }
        let owner = definition.parent.map(|up| &definitions[up]);
        if owner.is_some_and(|owner| !is_container(owner.kind)) && !definition.kind.is_type() {
            page += if is_in_list { "\n- " } else { "\n\n- " };
            page += &code(&definition.signature);
            if !doc.is_empty() {
                page += format!("\n\n{doc}\n").replace('\n', "\n  ").replace("\n  \n", "\n\n").trim_end_matches(' ');
            }
            is_in_list = true;
        } else {
            let heading = format!("### {}", code(&definition.qualified_name));
            page = page + "\n\n" + &joined("\n\n", [heading, fenced(language, &definition.signature), doc]);
            is_in_list = false;
        }
    }
    if page.is_empty() { page } else { format!("## {}{}", code(path), page.replace("\n\n\n", "\n\n").trim_end()) }
}
