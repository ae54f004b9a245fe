//! The Markdown pages that `create_project_docs` writes. A section with no facts behind it is left out.

pub mod api;
pub mod architecture;
pub(super) mod markdown;
mod modules;
pub mod readme;

use super::facts::Facts;
use super::tree::ProjectTree;
use markdown::{code, section, table, text};

fn packages_section(tree: &ProjectTree, facts: &Facts) -> String {
    let rows = facts.members.iter().map(|member| {
        [
            code(&member.name),
            code(tree.relative(&member.path)),
            member.description.as_deref().map(text).unwrap_or_default(),
        ]
    });
    section("Packages", [table(["Package", "Folder", "Description"], rows)])
}
