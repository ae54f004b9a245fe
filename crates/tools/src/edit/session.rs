//! What every change goes through: the lock, the user's consent, the journal and the reply.

use crate::context::{Approval, Context};
use crate::failure::{Failure, Result};
use crate::reply::{Reply, joined};
use ambit_sandbox::{
    ApprovedPath, Change, FileInfo, Journal, LARGEST_EDITED_FILE, LastLink, Record, Resolved, Retention, Sandbox, Stop,
    Survey,
};
use ambit_text::{Diff, DiffStyle, byte_size, counted, redact};
use schemars::JsonSchema;
use serde::Serialize;
use sha2::{Digest, Sha256};
use std::time::Duration;

/// The model knows what it sent, so the start of a long diff is enough to check it by.
const DIFF_BYTES_IN_REPLY: usize = 3000;
const DIFF_BYTES_IN_QUESTION: usize = 100_000;
const CONTEXT_LINES: usize = 2;

#[derive(Default, Serialize, JsonSchema)]
pub struct Changed {
    pub summary: String,
    /// For `undo`. Absent if nothing was changed.
    pub id: Option<u64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<FileDiff>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct FileDiff {
    path: String,
    added: usize,
    removed: usize,
    diff: String,
}

impl FileDiff {
    fn new(path: &ApprovedPath, before: &str, after: &str, budget: usize, longest_line: usize) -> Self {
        let differs = before != after;
        let (before, after) = (redact(before), redact(after));
        let diff = Diff::of_edit(&before, &after);
        let text = if differs && before == after {
            "Only a redacted value differs.".to_owned()
        } else {
            diff.render(DiffStyle { context_lines: CONTEXT_LINES, longest_line }, budget)
        };
        Self { path: path.shown(), added: diff.added, removed: diff.removed, diff: text }
    }

    /// For a reply that shows `among` files.
    pub fn short(path: &ApprovedPath, before: &str, after: &str, among: usize) -> Self {
        let budget = (DIFF_BYTES_IN_REPLY * among.min(4) / among).saturating_sub(100);
        Self::new(path, before, after, budget, 200)
    }

    /// For the user, who must see what they agree to.
    pub fn in_full(path: &ApprovedPath, before: &str, after: &str) -> String {
        Self::new(path, before, after, DIFF_BYTES_IN_QUESTION, DIFF_BYTES_IN_QUESTION).render()
    }

    pub fn counts(&self) -> String {
        format!("+{} -{}", self.added, self.removed)
    }

    fn render(&self) -> String {
        joined("\n", [&format!("{} {}", self.path, self.counts()), &self.diff])
    }
}

impl Changed {
    pub fn new(summary: String) -> Self {
        Self { summary, ..Self::default() }
    }
}

impl Reply for Changed {
    fn render(&self) -> String {
        let first = self.id.map_or_else(|| self.summary.clone(), |id| format!("{} (undo id {id})", self.summary));
        let diffs = self.files.iter().map(|file| if self.files.len() == 1 { file.diff.clone() } else { file.render() });
        joined("\n", [first].into_iter().chain(self.notes.iter().cloned()).chain(diffs))
    }
}

/// Finishes or rolls back what a crash left half done in these folders.
pub fn recover(sandbox: &Sandbox) {
    if Journal::has_pending() {
        let unbounded = Retention { age: Duration::MAX, bytes: u64::MAX };
        // If another process holds the lock that long, its change is alive and not ours to settle.
        let _ = Journal::lock(sandbox, unbounded, &Stop::default().within(Duration::from_secs(2)));
    }
}

/// Holds the lock from the first look at a file to the end of the change, so that no other call comes between.
pub struct Session<'a> {
    context: &'a Context<'a>,
    pub journal: Journal<'a>,
}

impl<'a> Session<'a> {
    pub fn begin(context: &'a Context<'a>) -> Result<Self> {
        if context.caller.read_only {
            return Err(Failure::new("nothing can be saved: access is read-only"));
        }
        let retention = Retention { age: context.settings().undo_keep_for, bytes: context.settings().undo_keep_bytes };
        Ok(Self { context, journal: Journal::lock(&context.caller.sandbox, retention, &context.stop)? })
    }

    pub fn change(&self) -> Change<'a> {
        Change::new(&self.context.caller.sandbox, &self.context.stop)
    }

    /// A path that is to be written, and need not exist.
    pub fn target(&self, requested: &str, last_link: LastLink) -> Result<Resolved> {
        if requested.trim().is_empty() {
            return Err(Failure::usage("the path is empty"));
        }
        let resolved = self.context.resolve(requested, last_link)?;
        resolved.path.check_changeable()?;
        resolved.path.check_reached_by(requested)?;
        Ok(resolved)
    }

    /// A path that is to be changed, and must exist.
    pub fn existing(&self, requested: &str, last_link: LastLink) -> Result<(ApprovedPath, FileInfo)> {
        match self.target(requested, last_link)? {
            Resolved { path, info: Some(info) } => Ok((path, info)),
            Resolved { path, info: None } => Err(crate::suggestions::missing(self.context, &path)),
        }
    }

    /// The bytes of a file whose text is to be changed.
    pub fn read_text(&self, path: &ApprovedPath) -> Result<Vec<u8>> {
        let bytes = path.read(LARGEST_EDITED_FILE)?;
        if ambit_text::is_binary(&bytes) || bytes.starts_with(b"%PDF-") {
            let failure =
                Failure::new(format!("{} is not a text file, and changing it as text would ruin it", path.shown()));
            return Err(failure.hint("write the new text to a file of its own, such as a .md"));
        }
        Ok(bytes)
    }

    /// Makes the change, once the user has agreed to `question` if they must.
    pub fn apply(&mut self, change: Change, action: &str, question: impl FnOnce() -> String) -> Result<Record> {
        self.context.confirm(|| {
            let mut digest = Sha256::new();
            change.identify(|bytes| digest.update(Sha256::digest(bytes)));
            Approval { question: question(), fingerprint: digest.finalize().to_vec() }
        })?;
        Ok(self.journal.apply(change, action, self.context.caller.token.as_deref())?)
    }

    /// Like [`Session::apply`], for a change of the caller's own that `reply` describes.
    pub fn commit(
        &mut self,
        change: Change,
        action: &str,
        mut reply: Changed,
        question: impl FnOnce() -> String,
    ) -> Result<Changed> {
        let record = self.apply(change, action, question)?;
        self.context.caller.memory.changes.lock().push(record.id);
        let life = self.journal.shortened_life(&record);
        reply.notes.extend(life.map(|life| {
            format!("It is larger than the journal's bound, so undo works for {} hours.", life.as_secs() / 3600)
        }));
        Ok(Changed { id: Some(record.id), ..reply })
    }
}

/// Such as `src/ (12 files, 40 KB)`, or just the path of a file.
pub fn described(path: &ApprovedPath, info: &FileInfo, survey: &Survey) -> String {
    match info.kind {
        ambit_sandbox::Kind::Folder => {
            format!("{}/ ({}, {})", path.shown(), counted(survey.files, "file"), byte_size(survey.bytes))
        }
        ambit_sandbox::Kind::Link => format!("the link {}", path.shown()),
        _ => path.shown(),
    }
}
