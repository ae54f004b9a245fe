//! Outlines, symbols and complexity of source code. Text in, values out: no I/O.
//!
//! [`Language::detect`] picks a language, [`Source::parse`] builds the tree, and [`Source`]'s methods read it.
//! The engine knows no language: each is a row in `language.rs` and a file in `rules/`.

mod complexity;
mod definitions;
mod docs;
mod errors;
mod imports;
mod language;
mod line_shapes;
mod names;
mod origin;
mod outline;
mod preprocess;
mod quality;
mod recovery;
mod rules;
mod selector;
mod source;
mod tree;
mod usage;

pub use complexity::Complexity;
pub use errors::SyntaxError;
pub use imports::Import;
pub use language::Language;
pub use line_shapes::may_define;
pub use names::{name_segments, whole_word_offsets};
pub use origin::Origin;
pub use outline::{Definition, Kind, Outline};
pub use quality::{Finding, Problem, reminders};
pub use source::{MAX_SOURCE_BYTES, Source, Unparsed};
pub use usage::Usage;
