//! The tools that describe a project as a whole.

mod analyze_dependencies;
mod analyze_project;
mod create_project_docs;
mod entry_points;
mod facts;
mod guides;
mod imports;
mod languages;
mod layout;
mod pages;
mod readme;
mod tree;

pub use pages::markdown::fenced;

use crate::registry::{Declaration, declare};

pub fn tools() -> Vec<Declaration> {
    vec![
        declare::<analyze_project::AnalyzeProject>(),
        declare::<analyze_dependencies::AnalyzeDependencies>(),
        declare::<create_project_docs::CreateProjectDocs>(),
    ]
}

/// The first `limit` items, then how many are left out.
fn abridged(items: impl IntoIterator<Item = impl AsRef<str>>, limit: usize) -> String {
    let mut items = items.into_iter();
    let shown = crate::reply::joined(", ", items.by_ref().take(limit));
    match items.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// `label: text`, or nothing if there is no text.
fn labelled(label: &str, text: impl AsRef<str>) -> String {
    if text.as_ref().is_empty() { String::new() } else { format!("{label}: {}", text.as_ref()) }
}
