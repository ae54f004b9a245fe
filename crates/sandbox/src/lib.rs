//! Ambit's only door to users' files: the allowed folders, the policy, and all OS-specific code.
//!
//! A requested path is a string. Only [`Sandbox::resolve`] and the walker turn one into an [`ApprovedPath`], and
//! only an approved path can be opened: through its folder's handle, never following a link.
#![allow(clippy::disallowed_methods)]

mod approved;
mod background;
mod changes;
pub mod client_config;
mod error;
mod folders;
mod globs;
mod handles;
mod info;
mod interruption;
mod names;
pub mod own_files;
pub mod places;
mod policy;
pub mod process;
pub mod repository;
mod resolve;
mod stop;
pub mod system;
mod walk;
mod watch;
mod windows_names;
pub mod worker;

pub use approved::ApprovedPath;
pub use background::{release_free_memory, tune_allocator, yield_to_other_threads};
pub use changes::{Change, Journal, LARGEST_EDITED_FILE, Record, Retention, Survey, content_hash};
pub use error::{Error, Result};
pub use folders::{Access, FolderState, Sandbox};
pub use globs::Globs;
pub use handles::OpenFile;
pub use info::{FileInfo, Kind, Stamp};
pub use interruption::{Interruption, on_request_to_end};
pub use names::{shown_name, shown_path};
pub use policy::{Policy, PolicySettings, Withheld};
pub use resolve::{LastLink, Resolved};
pub use stop::Stop;
pub use walk::{Entry, Found, IgnoreRules, Listing, Standing, walk};
pub use watch::{Events, FolderWatcher, WatchId};
