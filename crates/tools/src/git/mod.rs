//! Status, diff, log and blame, and what they share.

mod activity;
mod earlier_file;
mod file_diff;
mod git_blame;
mod git_diff;
mod git_log;
mod git_status;
mod live;
mod selection;

pub use activity::{Activity, activity};
pub use earlier_file::bytes_at;

use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::registry::{Declaration, declare};
use crate::suggestions;
use ambit_git::{Commit, Error, Repository};
use ambit_sandbox::{ApprovedPath, FileInfo, Kind, LastLink, Resolved};
use schemars::JsonSchema;
use serde::Serialize;

pub fn tools() -> Vec<Declaration> {
    vec![
        declare::<git_status::GitStatus>(),
        declare::<git_diff::GitDiff>(),
        declare::<git_log::GitLog>(),
        declare::<git_blame::GitBlame>(),
    ]
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let failure = Self::new(error.to_string());
        match error {
            Error::Sandbox(error) => error.into(),
            Error::UnknownRevision { name, known } => {
                failure.suggest(&name, ["HEAD"].into_iter().chain(known.iter().map(String::as_str)))
            }
            Error::NoRepository(_) => failure.hint("pass a path inside a repository's work tree"),
            Error::Stopped => failure.hint("narrow it with path"),
            _ => failure,
        }
    }
}

/// What a call is about. The path need not exist, since a deleted file has a history.
struct Subject {
    repository: Repository,
    path: ApprovedPath,
    info: Option<FileInfo>,
}

impl Subject {
    fn open(context: &Context, requested: Option<&str>) -> Result<Self> {
        Self::of(context, context.resolve(requested.unwrap_or_default(), LastLink::Follow)?)
    }

    /// What is a link today is followed, unless it was a file in that commit.
    fn as_of(context: &Context, requested: &str, revision: &str) -> Result<Self> {
        let itself = Self::of(context, context.resolve(requested, LastLink::Keep)?)?;
        let was_file = || itself.repository.is_file_at(itself.repository.revision(revision)?);
        let is_link = itself.info.is_some_and(|info| info.kind == Kind::Link);
        if is_link && !was_file()? { Self::open(context, Some(requested)) } else { Ok(itself) }
    }

    fn of(context: &Context, Resolved { path, info }: Resolved) -> Result<Self> {
        match Repository::open(&context.caller.sandbox, &path, &context.stop) {
            Ok(mut repository) => {
                if context.settings().resident {
                    repository.remember_in(live::known_history(context, &repository));
                }
                Ok(Self { repository, path, info })
            }
            Err(_) if info.is_none() => Err(suggestions::missing(context, &path)),
            Err(error) => Err(error.into()),
        }
    }

    /// For when nothing was found: "no changes" must not be the answer to a mistyped path.
    fn check_is_known(&self, context: &Context) -> Result<()> {
        if self.info.is_none() && !self.repository.index(None)?.tracks(self.repository.scope()) {
            return Err(suggestions::missing(context, &self.path));
        }
        Ok(())
    }

    /// ` in src`, unless the call is about the whole repository.
    fn place(&self) -> String {
        match self.path.shown().as_str() {
            _ if self.repository.scope().is_empty() => String::new(),
            "." => " in this part of the repository".to_owned(),
            shown => format!(" in {shown}"),
        }
    }
}

#[derive(Clone, Serialize, JsonSchema)]
struct CommitRow {
    id: String,
    /// In the author's time zone.
    date: String,
    author: String,
    subject: String,
}

impl CommitRow {
    fn new(repository: &Repository, commit: &Commit) -> Self {
        let local = jiff::Timestamp::from_second(commit.time.saturating_add(commit.offset.into()));
        Self {
            id: repository.short_id(commit.id),
            date: local.map_or_else(|_| "undated".to_owned(), |local| local.strftime("%Y-%m-%d").to_string()),
            author: commit.author.clone(),
            subject: commit.subject(),
        }
    }
}

impl std::fmt::Display for CommitRow {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{} {} {}: {}", self.id, self.date, self.author, self.subject)
    }
}

fn is_lock_file(path: &[u8]) -> bool {
    const ENDINGS: &[&str] = &[
        ".lock",
        ".lockb",
        ".lockfile",
        "-lock.json",
        "-lock.yaml",
        ".lock.json",
        ".lock.hcl",
        "npm-shrinkwrap.json",
        "go.sum",
        "go.work.sum",
        "Package.resolved",
        "pylock.toml",
    ];
    ENDINGS.iter().any(|ending| path.ends_with(ending.as_bytes()))
}
