use crate::Withheld;
use std::io;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Paths in messages are as the caller spelled them or as replies print them, never where a link leads.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no folder is being served")]
    NoFolders,
    #[error("{0} is outside the allowed folders")]
    Outside(String),
    #[error("the allowed folder {0} does not exist or cannot be opened")]
    FolderMissing(String),
    #[error("{path} is withheld: {reason}")]
    Withheld { path: String, reason: Withheld },
    #[error("{path} exists in several folders: {}", places.join(", "))]
    Ambiguous { path: String, places: Vec<String> },
    #[error("{path} is not a usable path: {reason}")]
    BadPath { path: String, reason: &'static str },
    #[error("{path} is {kind}, not a regular file")]
    NotAFile { path: String, kind: &'static str },
    #[error("{path} is larger than the limit of {} MB", limit / 1_000_000)]
    TooLarge { path: String, limit: u64 },
    #[error("{path} cannot be changed: {reason}")]
    Unchangeable { path: String, reason: String },
    #[error("{0} has changed since, and that work would be lost")]
    ChangedSince(String),
    #[error("another program changed {0} at the same moment; nothing was changed")]
    ChangedMeanwhile(String),
    #[error("another change kept the folder locked for too long; nothing was changed")]
    Busy,
    #[error("nothing was changed, since the undo journal cannot be written: {0}")]
    Journal(String),
    #[error(
        "{cause}. The steps made before that could not be taken back ({failure}); Ambit tries again before its next change"
    )]
    HalfDone { cause: String, failure: String },
    #[error("{path}: {}", describe(source))]
    Io { path: String, source: io::Error },
}

pub(crate) fn is_absence(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

/// The system's words without its error number.
pub(crate) fn describe(error: &io::Error) -> String {
    let text = error.to_string();
    match text.split_once(" (os error") {
        Some((words, _)) => words.to_lowercase(),
        None => text,
    }
}
