//! Tools that read the syntax of source code, and [`outline`], which other tools share.

mod analyze_file;
mod find_symbol;
mod hot_spots;
mod occurrences;
mod parsing;
mod read_symbol;
mod symbol;
mod text_blocks;

use crate::registry::{Declaration, declare};
pub use parsing::{outline, read_source};
pub use read_symbol::read_symbol;

pub fn tools() -> Vec<Declaration> {
    vec![declare::<analyze_file::AnalyzeFile>(), declare::<find_symbol::FindSymbol>()]
}
