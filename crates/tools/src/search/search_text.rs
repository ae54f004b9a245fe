use super::candidate::{Candidate, Need};
use super::hits::{Line, PageOfHits};
use super::scan::scan_by;
use super::{Pattern, PatternOptions, Reason, Scope, Skipped};
use crate::context::Context;
use crate::documents::{self, Searchable};
use crate::failure::Result;
use crate::registry::{Tool, ToolSet};
use crate::reply::{Paging, Reply, joined};
use ambit_sandbox::ApprovedPath;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

const PAGE: usize = 100;
const MOST_CONTEXT: usize = 50;

pub struct SearchText;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Input {
    /// Rust regex, as in ripgrep
    pattern: String,
    path: Option<String>,
    literal: Option<bool>,
    ignore_case: Option<bool>,
    whole_word: Option<bool>,
    multiline: Option<bool>,
    /// e.g. *.rs, src/**, !tests
    glob: Option<Vec<String>>,
    /// Lines around each match
    context: Option<usize>,
    /// Default lines
    output: Option<Form>,
    include_ignored: Option<bool>,
    offset: Option<usize>,
    /// Default 100
    limit: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Form {
    Lines,
    Files,
    Count,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Output {
    matching_lines: usize,
    matching_files: usize,
    files: Vec<File>,
    /// Counts lines or files, as `output` does.
    paging: Paging,
    skipped: Skipped,
    #[serde(skip)]
    form: Form,
    /// The pattern looks like code that was pasted, with brackets that were not meant as a regex.
    #[serde(skip)]
    looks_literal: bool,
}

#[derive(Serialize, JsonSchema)]
struct File {
    path: String,
    count: usize,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    lines: Vec<Line>,
}

struct Matching {
    count: usize,
    source: Source,
}

enum Source {
    Text(Candidate),
    Document(ApprovedPath, Arc<dyn Searchable>),
}

impl Matching {
    fn path(&self) -> &ApprovedPath {
        match &self.source {
            Source::Text(candidate) => &candidate.file.path,
            Source::Document(path, _) => path,
        }
    }
}

impl Tool for SearchText {
    const NAME: &'static str = "search_text";
    const SET: ToolSet = ToolSet::Files;
    const DESCRIPTION: &'static str =
        "Regex search in code and documents (PDF, Office), with exact totals. Honours .gitignore.";
    const POSITIONAL: &'static [&'static str] = &["pattern", "path"];
    const EXAMPLE: &'static str = r"'fn \w+_token' src --glob '*.rs' --context 2";
    type Input = Input;
    type Output = Output;

    fn run(context: &Context, input: Input) -> Result<Output> {
        let options = PatternOptions {
            literal: input.literal.unwrap_or_default(),
            ignore_case: input.ignore_case.unwrap_or_default(),
            whole_word: input.whole_word.unwrap_or_default(),
            multiline: input.multiline.unwrap_or_default(),
        };
        let pattern = Pattern::new(&input.pattern, options)?;
        let (start, _) = context.existing(input.path.as_deref())?;
        let scope = Scope::new(start, input.include_ignored.unwrap_or_default(), &input.glob.unwrap_or_default())?;
        let (mut matching, skipped) = count_matches(context, &scope, &pattern)?;

        let (matching_lines, matching_files) = (matching.iter().map(|file| file.count).sum(), matching.len());
        let (offset, limit) =
            (input.offset.unwrap_or_default(), input.limit.filter(|limit| *limit > 0).unwrap_or(PAGE));
        let form = input.output.unwrap_or(Form::Lines);
        let (files, paging) = if form == Form::Lines {
            let context_lines = input.context.unwrap_or_default().min(MOST_CONTEXT);
            let mut page = PageOfHits {
                pattern: &pattern,
                context_lines,
                to_skip: offset,
                limit,
                shown: 0,
                budget: context.budget(),
            };
            (show_lines(context, &matching, &mut page), Paging::new(offset, page.shown, matching_lines))
        } else {
            if form == Form::Count {
                matching.sort_by_key(|file| std::cmp::Reverse(file.count));
            }
            let rows = matching.iter().skip(offset).take(limit).map(|file| File {
                path: file.path().shown(),
                count: file.count,
                lines: Vec::new(),
            });
            let files = context.budget().fill(rows, |file| file.path.len() + 10);
            let paging = Paging::new(offset, files.len(), matching_files);
            (files, paging)
        };
        if matching_files > ambit_index::MANY_FILES && context.settings().resident {
            drop(matching);
            ambit_sandbox::release_free_memory();
        }
        let looks_literal = !options.literal
            && input.pattern.contains(['(', '[', '$'])
            && !["\\", "|", ".*", ".+", "(?"].iter().any(|syntax| input.pattern.contains(syntax));
        Ok(Output { matching_lines, matching_files, files, paging, skipped, form, looks_literal })
    }
}

fn count_matches(context: &Context, scope: &Scope, pattern: &Pattern) -> Result<(Vec<Matching>, Skipped)> {
    let count_in = |pattern: &Pattern, text: &str| Some(pattern.count(text)).filter(|count| *count > 0);
    let mut scanned =
        scan_by(context, scope, pattern, Need::Counts, |pattern, piece| count_in(pattern, piece.searched))?;
    let summed =
        |(candidate, counts): (_, Vec<usize>)| Matching { count: counts.iter().sum(), source: Source::Text(candidate) };
    let mut matching: Vec<Matching> = scanned.found.into_iter().map(summed).collect();
    for (path, document) in documents::searchable(context, &scanned.documents, &mut scanned.skipped) {
        let count = count_in(pattern, document.text());
        matching.extend(count.map(|count| Matching { count, source: Source::Document(path, document) }));
    }
    if matches!(matching.last(), Some(Matching { source: Source::Document(..), .. })) {
        matching.sort_by(|a, b| a.path().relative().as_os_str().cmp(b.path().relative().as_os_str()));
    }
    Ok((matching, scanned.skipped))
}

/// Reads again just the files that are on the page, so that counting need keep no text.
fn show_lines(context: &Context, matching: &[Matching], page: &mut PageOfHits) -> Vec<File> {
    // Time that ran out while counting must not also cost the lines that were found.
    let context = &context.with_stop(context.stop.without_deadline().within(std::time::Duration::from_secs(5)));
    let need = if page.context_lines == 0 { Need::MatchingLines } else { Need::WholeText };
    let (mut files, mut buffer) = (Vec::new(), Vec::new());
    for one @ Matching { count, source } in matching {
        if page.to_skip >= *count {
            page.to_skip -= count;
            continue;
        }
        let mut file = File { path: one.path().shown(), count: *count, lines: Vec::new() };
        if page.is_full() || (!page.budget.spend(file.path.len() + 1) && page.shown > 0) {
            break;
        }
        match source {
            Source::Document(_, document) => {
                page.take(document.text(), document.text(), 0, Some(&**document), &mut file.lines)
            }
            Source::Text(candidate) => {
                _ = candidate.for_each_piece(context, page.pattern, need, &mut buffer, |piece| {
                    page.take(piece.text, piece.searched, piece.lines_before, None, &mut file.lines);
                    !page.is_full()
                })
            }
        }
        files.extend((!file.lines.is_empty()).then_some(file));
    }
    files
}

impl Reply for Output {
    fn render(&self) -> String {
        let file = |file: &File| match self.form {
            Form::Lines => joined("\n", [file.path.clone()].into_iter().chain(file.lines.iter().map(Line::render))),
            Form::Files => file.path.clone(),
            Form::Count => format!("{}: {}", file.path, file.count),
        };
        let may_be_ignored = self.matching_lines == 0 && self.skipped.has(Reason::Ignored);
        let may_be_literal = self.matching_lines == 0 && self.looks_literal;
        let footer = [
            if may_be_literal {
                "That was read as a regex; literal=true takes it as text.".to_owned()
            } else {
                String::new()
            },
            self.paging.sentence(if self.form == Form::Lines { "lines" } else { "files" }),
            self.skipped.sentence("Not searched"),
            if may_be_ignored { "includeIgnored searches those too.".to_owned() } else { String::new() },
        ];
        let totals = format!("{} matching lines in {} files", self.matching_lines, self.matching_files);
        joined("\n", [totals].into_iter().chain(self.files.iter().map(file)).chain([joined(" ", footer)]))
    }
}
