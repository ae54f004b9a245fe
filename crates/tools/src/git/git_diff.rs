use super::file_diff::{FileRow, compare};
use super::selection::{Selection, select};
use super::{CommitRow, Subject, is_lock_file};
use crate::arguments::given;
use crate::context::Context;
use crate::failure::Result;
use crate::registry::{Tool, ToolSet};
use crate::reply::{Paging, Reply, joined};
use ambit_git::{Change, Error, Repository};
use ambit_text::counted;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::sync::atomic::{AtomicUsize, Ordering};

/// A diff with more bytes than this leads with each file's totals.
const LARGE_DIFF: usize = 8000;
const LONGEST_LOCK_PATCH: usize = 40;
/// Beyond this, a file's lines are made again when a page needs them.
const MOST_KEPT_BYTES: usize = 16_000_000;

pub struct GitDiff;

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    path: Option<String>,
    /// A commit (its own changes), A..B, A...B or A..WORKTREE
    revision: Option<String>,
    staged: Option<bool>,
    /// Only each file's totals
    stat: Option<bool>,
    offset: Option<usize>,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Output {
    commit: Option<CommitRow>,
    /// The commit's message after its subject.
    body: Option<String>,
    files_changed: usize,
    added: usize,
    removed: usize,
    /// Those that this page names.
    files: Vec<FileRow>,
    lines: Vec<String>,
    note: Option<String>,
    paging: Paging,
    #[serde(skip)]
    kind: &'static str,
    #[serde(skip)]
    place: String,
}

struct Compared<'a> {
    change: &'a Change,
    row: FileRow,
    line_count: usize,
    bytes: usize,
    lines: Option<Vec<String>>,
}

fn compare_all<'a>(context: &Context, repository: &Repository, changes: &'a [Change]) -> Result<Vec<Compared<'a>>> {
    let kept_bytes = AtomicUsize::new(0);
    let compared = changes.par_iter().map(|change| {
        if context.stop.is_due() {
            return Err(Error::Stopped);
        }
        Ok(compare(repository, change)?.map(|(row, lines)| {
            let (line_count, bytes) = (lines.len(), lines.iter().map(|line| line.len() + 1).sum());
            let lines = (kept_bytes.fetch_add(bytes, Ordering::Relaxed) + bytes < MOST_KEPT_BYTES).then_some(lines);
            Compared { change, row, line_count, bytes, lines }
        }))
    });
    Ok(compared.filter_map(|compared| compared.transpose()).collect::<Result<_, Error>>()?)
}

impl Tool for GitDiff {
    const NAME: &'static str = "git_diff";
    const SET: ToolSet = ToolSet::Git;
    const DESCRIPTION: &'static str = "Diff of unstaged changes (default), staged ones, or a revision. Totals first.";
    const EXAMPLE: &'static str = "src --revision main...HEAD";
    type Input = Input;
    type Output = Output;

    fn run(context: &Context, input: Input) -> Result<Output> {
        let subject = Subject::open(context, input.path.as_deref())?;
        let repository = &subject.repository;
        let Selection { changes, kind, commit, body, note } =
            select(context, repository, given(&input.revision), input.staged.unwrap_or_default())?;
        let mut output = Output { kind, commit, body, note, place: subject.place(), ..Output::default() };
        let changes = repository.find_renames(changes)?;
        if changes.is_empty() {
            subject.check_is_known(context)?;
        }
        let mut files = compare_all(context, repository, &changes)?;
        let is_large =
            |files: &[Compared]| files.len() > 1 && files.iter().map(|file| file.bytes).sum::<usize>() > LARGE_DIFF;
        let longest_lock_patch = if is_large(&files) { 0 } else { LONGEST_LOCK_PATCH };
        for file in &mut files {
            let path = file.change.path.as_slice();
            if input.stat == Some(true) {
                (file.line_count, file.bytes) = (0, 0);
            } else if is_lock_file(path) && path != repository.scope() && file.line_count > longest_lock_patch {
                (file.line_count, file.bytes, file.row.note) =
                    (0, 0, Some("lock file; pass its path to see it".into()));
            }
        }
        output.files_changed = files.len();
        output.added = files.iter().map(|file| file.row.added).sum();
        output.removed = files.iter().map(|file| file.row.removed).sum();

        // Each section is a file's row, then so many of its lines.
        let has_table = is_large(&files);
        let table = files.iter().filter(|_| has_table).map(|file| (file, 0));
        let patches = files.iter().filter(|file| !has_table || file.line_count > 0).map(|file| (file, file.line_count));
        let sections: Vec<(&Compared, usize)> = table.chain(patches).collect();
        let offset = input.offset.unwrap_or(0);
        if offset > 0 {
            output.body = None;
        }
        let mut budget = context.budget();
        budget.0 = budget.0.saturating_sub(output.render().len());
        let (mut to_skip, mut shown) = (offset, 0);
        'sections: for &(file, line_count) in &sections {
            if to_skip > line_count {
                to_skip -= line_count + 1;
                continue;
            }
            let made_again =
                if line_count > 0 && file.lines.is_none() { compare(repository, file.change)? } else { None };
            let lines = file.lines.as_deref().or(made_again.as_ref().map(|(_, lines)| &**lines)).unwrap_or_default();
            let heading = file.row.render();
            if to_skip > 0 {
                budget.0 = budget.0.saturating_sub(heading.len());
                output.lines.push(format!("{heading} (continued)"));
            }
            for line in [&heading].into_iter().chain(lines.iter().take(line_count)).skip(std::mem::take(&mut to_skip)) {
                if !budget.spend(line.len() + 1) && shown > 0 {
                    break 'sections;
                }
                let is_described = has_table && line_count > 0 && offset == 0;
                if std::ptr::eq(line, &heading) && !is_described {
                    output.files.push(file.row.clone());
                }
                output.lines.push(line.clone());
                shown += 1;
            }
        }
        output.paging = Paging::new(offset, shown, sections.iter().map(|(_, line_count)| line_count + 1).sum());
        Ok(output)
    }
}

impl Reply for Output {
    fn render(&self) -> String {
        let Self { kind, place, added, removed, .. } = self;
        let totals = match self.files_changed {
            0 => format!("No {kind}changes{place}"),
            count => format!("{} with {kind}changes{place}, +{added} -{removed}", counted(count, "file")),
        };
        let opening = [self.commit.as_ref().map(CommitRow::to_string), self.body.clone(), Some(totals)];
        let ending = [self.note.clone().unwrap_or_default(), self.paging.sentence("lines")];
        joined("\n", [joined("\n", opening.iter().flatten()), self.lines.join("\n"), joined(" ", ending)])
    }
}
