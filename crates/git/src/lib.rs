//! Read-only access to git repositories. No program is run and nothing is written.
//!
//! The sandbox opens every file, and gitoxide's parsers decode the bytes. Paths are bytes from the top of the work
//! tree, as git stores them; [`Repository::approve`] turns one into a path that may be shown.

mod blame;
mod changes;
mod commits;
mod config;
mod content;
mod error;
mod history;
mod index;
mod known;
mod objects;
mod refs;
mod reftable;
mod renames;
mod repository;
mod revision;
mod rules;
mod status;
mod trees;
mod untracked;
mod work_tree;

pub use blame::Blame;
pub use changes::{Change, Version};
pub use commits::Commit;
pub use content::Content;
pub use error::{Error, Result};
pub use gix_hash::ObjectId;
pub use history::Logged;
pub use index::Index;
pub use known::KnownHistory;
pub use refs::{Head, Upstream};
pub use repository::Repository;
pub use revision::Revisions;
pub use status::{Baseline, Local, Touched};
pub use work_tree::{Difference, State};
