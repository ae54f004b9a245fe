//! One file of a diff. Both sides are redacted whole before they are compared, since a hunk can start inside a key.

use ambit_git::{Change, Content, Error, Repository, Result, Version};
use ambit_text::{Diff, DiffStyle, byte_size, is_binary, one_line, visible_text};
use schemars::JsonSchema;
use serde::Serialize;

const STYLE: DiffStyle = DiffStyle { context_lines: 3, longest_line: 1000 };

#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FileRow {
    /// A, D, M, R (renamed) or T (of another type now)
    status: char,
    path: String,
    renamed_from: Option<String>,
    pub added: usize,
    pub removed: usize,
    /// Why there are no lines, or what else changed.
    pub note: Option<String>,
}

impl FileRow {
    pub fn render(&self) -> String {
        let from = self.renamed_from.as_ref().map(|from| format!("{from} -> ")).unwrap_or_default();
        let counts =
            if self.added + self.removed > 0 { format!(" +{} -{}", self.added, self.removed) } else { String::new() };
        let note = self.note.as_ref().map(|note| format!(" ({note})")).unwrap_or_default();
        format!("{} {from}{}{counts}{note}", self.status, self.path)
    }
}

#[derive(Default)]
struct Patch {
    added: usize,
    removed: usize,
    lines: Vec<String>,
}

enum Outcome {
    Lines(Patch),
    Folded(String),
    Same,
}

/// `None` if the two sides are the same after all.
pub fn compare(repository: &Repository, change: &Change) -> Result<Option<(FileRow, Vec<String>)>> {
    let (path, is_withheld) = repository.shown(&change.path, false);
    let outcome = match if is_withheld { Ok(Outcome::Folded("withheld".into())) } else { outcome(repository, change) } {
        Ok(outcome) => outcome,
        Err(Error::Stopped) => return Err(Error::Stopped),
        Err(error) => Outcome::Folded(format!("not compared: {error}")),
    };
    let new_mode = match (change.old, change.new) {
        (Some(old), Some(new)) if old.mode != new.mode => {
            Some(format!("was: {}, now: {}", old.described(), new.described()))
        }
        _ => None,
    };
    let (patch, note) = match outcome {
        Outcome::Same if change.letter() == 'M' && new_mode.is_none() => return Ok(None),
        Outcome::Same => (Patch::default(), None),
        Outcome::Lines(patch) => (patch, None),
        Outcome::Folded(reason) => (Patch::default(), Some(reason)),
    };
    let note = [note, new_mode].into_iter().flatten().reduce(|first, second| format!("{first}; {second}"));
    let renamed_from = change.renamed_from.as_ref().map(|from| repository.shown(from, false).0);
    let row = FileRow { status: change.letter(), path, renamed_from, added: patch.added, removed: patch.removed, note };
    Ok(Some((row, patch.lines)))
}

fn outcome(repository: &Repository, change: &Change) -> Result<Outcome> {
    let Change { path, old, new, .. } = change;
    if change.is_submodule() {
        let commit = |version: &Option<Version>| Some(repository.short_id((*version)?.id?));
        return Ok(Outcome::Folded(match (commit(old), commit(new)) {
            (Some(old), Some(new)) if old == new => "submodule, with uncommitted changes".to_owned(),
            (Some(old), Some(new)) => format!("submodule, {old}..{new}"),
            (old, new) => format!("submodule at {}", old.or(new).unwrap_or_default()),
        }));
    }
    let id = |version: &Option<Version>| version.and_then(|version| version.id);
    if id(old).is_some() && id(old) == id(new) {
        return Ok(Outcome::Same);
    }
    if new.is_some_and(|new| new.id.is_none())
        && let Some(filter) = repository.filter_of(path)
    {
        return Ok(Outcome::Folded(format!(
            "not compared: it needs the filter {}, which is not run",
            one_line(&filter, 40)
        )));
    }
    let sides = [repository.content(path, *old, None)?, repository.content(path, *new, *old)?];
    let kind = match &sides {
        [Content::TooLarge(_), _] | [_, Content::TooLarge(_)] => "too large to compare",
        [before, after] if before == after => return Ok(Outcome::Same),
        [Content::Lfs(..), _] | [_, Content::Lfs(..)] => "Git LFS",
        [Content::Bytes(before), Content::Bytes(after)] if is_binary(before) || is_binary(after) => "binary",
        [Content::Bytes(before), Content::Bytes(after)] => return Ok(compare_text(before, after)),
    };
    let size = |content: &Content| match content {
        Content::Bytes(bytes) => byte_size(bytes.len() as u64),
        Content::TooLarge(size) | Content::Lfs(_, size) => byte_size(*size),
    };
    let sizes: Vec<String> =
        [old, new].into_iter().zip(&sides).filter_map(|(side, content)| side.map(|_| size(content))).collect();
    Ok(Outcome::Folded(format!("{kind}, {}", sizes.join(" to "))))
}

fn compare_text(before: &[u8], after: &[u8]) -> Outcome {
    let (before, after) = (visible_text(before), visible_text(after));
    if before == after {
        Outcome::Folded("only its encoding or redacted text differs".into())
    } else if before.ends_with('\n') == after.ends_with('\n') && before.lines().eq(after.lines()) {
        Outcome::Folded("only its line endings differ".into())
    } else {
        let diff = Diff::new(&before, &after);
        Outcome::Lines(Patch { added: diff.added, removed: diff.removed, lines: diff.lines(STYLE) })
    }
}
