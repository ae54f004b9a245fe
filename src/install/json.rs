//! Edits JSON, with its comments and layout kept.

use super::config_file::{ENTRY_NAME, Launch};
use crate::settings_text::SyntaxError;
use anyhow::{Context, Result};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstObjectProp, CstRootNode};
use serde_json::{Value, json};

pub fn parse(text: &str, comments: bool, trailing_commas: bool) -> Result<Value, SyntaxError> {
    let options = ParseOptions {
        allow_comments: comments,
        allow_trailing_commas: trailing_commas,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    let root = CstRootNode::parse(text, &options)
        .map_err(|error| SyntaxError { line: error.line_display(), cause: error.kind().to_string() })?;
    Ok(root.to_serde_value().unwrap_or_else(|| json!({})))
}

fn named(object: &CstObject, name: &str) -> impl Iterator<Item = CstObjectProp> {
    object.properties().into_iter().filter(move |property| property.decoded_name().as_deref() == Some(name))
}

/// Of a name that was pasted in twice, clients read the last.
fn child(object: &CstObject, name: &str) -> CstObject {
    named(object, name).last().map_or_else(|| object.object_value_or_set(name), |last| last.object_value_or_set())
}

pub fn with_entry(text: &str, key: &str, states_type: bool, launch: &Launch) -> Result<String> {
    let root = CstRootNode::parse(text, &ParseOptions::default())?;
    let entry = child(&child(&root.object_value_or_set(), key), ENTRY_NAME);
    let set = |name: &str, value: CstInputValue| match named(&entry, name).last() {
        Some(property) => property.set_value(value),
        None => drop(entry.append(name, value)),
    };
    if states_type {
        set("type", "stdio".into());
    }
    set("command", launch.command.as_str().into());
    set("args", launch.arguments.clone().into());
    Ok(root.to_string())
}

pub fn without_entry(text: &str, key: &str) -> Result<String> {
    let root = CstRootNode::parse(text, &ParseOptions::default())?;
    named(&child(&root.object_value().context("no servers")?, key), ENTRY_NAME).for_each(CstObjectProp::remove);
    Ok(root.to_string())
}
