//! What a tool can reach during one call.

use crate::failure::{Cause, Failure, Result};
use crate::reply::Budget;
use crate::{Caller, Settings, Workspace, suggestions};
use ambit_sandbox::{ApprovedPath, FileInfo, Kind, LastLink, Resolved, Stop};
use parking_lot::Mutex;
use std::sync::Arc;

/// Kept back from a tool's budget for its first and last lines.
const FRAME_BYTES: usize = 600;

#[derive(Debug, Clone)]
pub struct Progress {
    pub done: u64,
    pub total: Option<u64>,
    pub message: String,
}

/// A change that waits for the user's consent.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Approval {
    /// What the user is shown.
    pub question: String,
    /// Stands for the exact change, also the parts that the question leaves out.
    pub fingerprint: Vec<u8>,
}

pub struct Context<'a> {
    pub workspace: &'a Arc<Workspace>,
    pub caller: &'a Caller,
    /// Carries the call's deadline and cancellation. Long loops check it.
    pub stop: Stop,
    pub(crate) approved: Option<&'a Approval>,
    pub(crate) on_progress: Option<&'a (dyn Fn(Progress) + Sync)>,
    pub(crate) named: &'a Mutex<Named>,
}

#[derive(Default)]
pub(crate) struct Named {
    /// For the audit log.
    pub paths: Vec<String>,
    /// A path was left out, and stood for the first folder.
    pub took_first_folder: bool,
}

impl Context<'_> {
    pub fn settings(&self) -> &Settings {
        &self.workspace.settings
    }

    /// The same call under another time limit.
    pub fn with_stop(&self, stop: Stop) -> Context<'_> {
        Context { stop, ..*self }
    }

    pub fn budget(&self) -> Budget {
        Budget(self.settings().reply_bytes.saturating_sub(FRAME_BYTES))
    }

    /// Cheap to call often: the transport thins the reports out.
    pub fn progress(&self, report: impl FnOnce() -> Progress) {
        if let Some(on_progress) = self.on_progress {
            on_progress(report());
        }
    }

    /// Under `--confirm`, ends the call with a question unless the user has agreed to exactly this. The transport
    /// asks, then repeats the call, so call this before anything is changed.
    pub fn confirm(&self, approval: impl FnOnce() -> Approval) -> Result<()> {
        if !self.settings().confirm {
            return Ok(());
        }
        let approval = approval();
        if self.approved.is_some_and(|approved| approved.fingerprint == approval.fingerprint) {
            return Ok(());
        }
        let refusal = Failure::new(
            "this server asks the user before each change, and this client cannot ask; nothing was changed",
        )
        .hint("the user can switch to a client that supports elicitation, or start Ambit without --confirm");
        Err(Failure { cause: Cause::NeedsApproval(Box::new(approval)), ..refusal })
    }

    /// A path that need not exist.
    pub fn resolve(&self, requested: &str, last_link: LastLink) -> Result<Resolved> {
        let resolved = self.caller.sandbox.resolve(requested, last_link);
        let path =
            resolved.as_ref().map_or_else(|_| ambit_text::one_line(requested, 300), |resolved| resolved.path.shown());
        let mut named = self.named.lock();
        named.paths.push(path);
        named.took_first_folder |= requested.is_empty();
        Ok(resolved?)
    }

    pub fn existing_entry(&self, requested: &str, last_link: LastLink) -> Result<(ApprovedPath, FileInfo)> {
        match self.resolve(requested, last_link)? {
            Resolved { path, info: Some(info) } => Ok((path, info)),
            Resolved { path, info: None } => Err(suggestions::missing(self, &path)),
        }
    }

    /// A file or folder that exists; the first folder if none is named.
    pub fn existing(&self, requested: Option<&str>) -> Result<(ApprovedPath, FileInfo)> {
        match self.existing_entry(requested.unwrap_or_default(), LastLink::Follow)? {
            (path, info) if matches!(info.kind, Kind::File | Kind::Folder) => Ok((path, info)),
            (path, info) => {
                Err(ambit_sandbox::Error::NotAFile { path: path.shown(), kind: info.kind.described() }.into())
            }
        }
    }

    pub fn file(&self, requested: &str) -> Result<(ApprovedPath, FileInfo)> {
        match self.existing(Some(requested))? {
            (path, info) if info.kind == Kind::File => Ok((path, info)),
            (path, _) => {
                Err(Failure::new(format!("{} is a folder", path.shown())).hint("list_directory shows what is in it"))
            }
        }
    }

    /// The first folder if none is named.
    pub fn folder(&self, requested: Option<&str>) -> Result<ApprovedPath> {
        match self.existing(requested)? {
            (path, info) if info.kind == Kind::Folder => Ok(path),
            (path, _) => {
                let parent = path.parent().map(|parent| parent.shown()).unwrap_or_default();
                Err(Failure::new(format!("{} is a file, not a folder", path.shown()))
                    .hint(format!("its folder is {parent}")))
            }
        }
    }
}
