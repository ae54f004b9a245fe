//! Reads package manifests and lock files. It does no I/O and runs no build tool: the caller hands [`survey`] a list of
//! paths and a way to get their text.
//!
//! Paths are separated by `/` and relative to one base folder, which is itself the empty string.

mod commands;
mod conflicts;
mod ecosystems;
mod files;
mod frameworks;
mod limits;
mod lock;
mod model;
pub mod paths;
mod survey;

pub use commands::{Command, Purpose, commands};
pub use files::ReadText;
pub use frameworks::{Framework, frameworks};
pub use model::{Conflict, ConflictSide, Dependency, DependencyKind, LockSummary, NamedText, Package, Problem, Survey};
pub use survey::survey;

pub fn is_manifest(path: &str) -> bool {
    ecosystems::reader_for(path).is_some()
}

/// A regex that is compiled on first use.
macro_rules! pattern {
    ($source:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($source).expect("a valid pattern"));
        &*PATTERN
    }};
}
pub(crate) use pattern;
