//! Edits TOML, with its comments and layout kept.

use super::config_file::{ENTRY_NAME, Launch};
use crate::settings_text::{SyntaxError, parse_toml};
use anyhow::{Context, Result};
use serde_json::Value;
use toml_edit::{Array, Document, DocumentMut, Item, Table};

pub fn parse(text: &str) -> Result<Value, SyntaxError> {
    let table: toml::Table = parse_toml(text)?;
    serde_json::to_value(table).map_err(|error| SyntaxError { line: 1, cause: error.to_string() })
}

pub fn with_entry(text: &str, key: &str, launch: &Launch) -> Result<String> {
    let mut document: DocumentMut = text.parse()?;
    // A comment that ends the file stays with the settings above it.
    let ending = document.trailing().as_str().unwrap_or_default().to_owned();
    let mut table = Table::new();
    if !document.contains_key(key) && !ending.trim().is_empty() {
        table.decor_mut().set_prefix(format!("{ending}{}\n", if ending.ends_with('\n') { "" } else { "\n" }));
        document.set_trailing("");
    }
    let mut headless = Table::new();
    headless.set_implicit(true);
    let servers = document.entry(key).or_insert(headless.into()).as_table_like_mut().context("no table of servers")?;
    if servers.get(ENTRY_NAME).is_none_or(|entry| !entry.is_table_like()) {
        servers.insert(ENTRY_NAME, table.into());
    }
    let entry = servers.get_mut(ENTRY_NAME).and_then(Item::as_table_like_mut).context("no entry")?;
    let arguments: Array = launch.arguments.iter().collect();
    for (name, mut value) in [("command", toml_edit::Value::from(&launch.command)), ("args", arguments.into())] {
        match entry.get_mut(name).and_then(Item::as_value_mut) {
            Some(present) => {
                *value.decor_mut() = present.decor().clone();
                *present = value;
            }
            None => drop(entry.insert(name, value.into())),
        }
    }
    Ok(with_line_ends_of(text, &document.to_string()))
}

/// toml_edit would drop the comments above a table along with it, though they may be about something else. So the
/// table is emptied, and its header then cut from the text.
pub fn without_entry(text: &str, key: &str) -> Result<String> {
    let mut document: DocumentMut = text.parse()?;
    let servers = document.get_mut(key).and_then(Item::as_table_like_mut).context("no table of servers")?;
    match servers.get_mut(ENTRY_NAME).and_then(Item::as_table_mut) {
        Some(table) if !table.is_implicit() && !table.is_dotted() => table.clear(),
        _ => drop(servers.remove(ENTRY_NAME)),
    }
    let mut edited = document.to_string();
    let header = Document::parse(edited.as_str())?.get(key).and_then(|servers| servers.get(ENTRY_NAME)?.span());
    if let Some(header) = header {
        let start = header.start - usize::from(edited[..header.start].ends_with("\n\n"));
        let end = edited[header.end..].find('\n').map_or(edited.len(), |newline| header.end + newline + 1);
        edited.replace_range(start..end, "");
    }
    Ok(with_line_ends_of(text, &edited))
}

/// toml_edit ends every line with a line feed. The lines around the change get their own endings back.
fn with_line_ends_of(original: &str, edited: &str) -> String {
    let newline = if original.contains("\r\n") { "\r\n" } else { "\n" };
    let (old, new): (Vec<&str>, Vec<&str>) = (original.split_inclusive('\n').collect(), edited.lines().collect());
    let is_same = |(old, new): &(&&str, &&str)| old.ends_with('\n') && old.lines().next() == Some(**new);
    let before = old.iter().zip(&new).take_while(is_same).count();
    let after = old[before..].iter().rev().zip(new[before..].iter().rev()).take_while(is_same).count();
    let changed: String = new[before..new.len() - after].iter().flat_map(|line| [*line, newline]).collect();
    [old[..before].concat(), changed, old[old.len() - after..].concat()].concat()
}
