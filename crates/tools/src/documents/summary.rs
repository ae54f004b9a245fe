//! What one file is and holds, within a given number of bytes.

use super::extracted::Extracted;
use super::table_summary::Table;
use super::{Searchable, selection};
use crate::context::Context;
use crate::failure::Result;
use crate::files::Source;
use crate::reply::{Budget, joined};
use ambit_documents::{Heading, Kind, markdown_headings};
use ambit_sandbox::ApprovedPath;
use ambit_syntax::{Language, MAX_SOURCE_BYTES};
use ambit_text::{byte_size, counted, one_line};
use schemars::JsonSchema;
use serde::Serialize;

const MARKDOWN: &[&str] = &["md", "markdown", "mdx"];
const LONGEST_LABEL: usize = 120;
/// What programs put in place of a title.
const NO_TITLES: &[&str] = &["untitled", "powerpoint presentation", "(anonymous)", "unknown"];

/// How much a summary may hold.
#[derive(Clone, Copy)]
pub struct Room {
    pub opening_characters: usize,
    pub opening_bytes: usize,
    /// For the outline, the tables or the entries.
    pub detail_bytes: usize,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    path: String,
    kind: String,
    bytes: u64,
    /// Such as `12 pages` or `640x480`.
    extent: Vec<String>,
    title: Option<String>,
    /// Headings, definitions or an archive's entries, indented by level.
    outline: Vec<String>,
    tables: Vec<Table>,
    /// How many more lines of the outline, or more sheets, there are.
    left_out: usize,
    opening: String,
    notes: Vec<String>,
    pub error: Option<String>,
    #[serde(skip)]
    outline_name: String,
}

impl Summary {
    pub fn bare(path: &ApprovedPath, kind: &str, bytes: u64) -> Self {
        Self { path: path.shown(), kind: kind.to_owned(), bytes, ..Self::default() }
    }

    pub fn of_document(path: &ApprovedPath, bytes: u64, extracted: &Extracted, room: Room) -> Self {
        let (document, text) = (&extracted.document, extracted.text());
        let (kind, unit) = (document.kind, document.kind.unit());
        let label = if matches!(kind, Kind::Delimited | Kind::Image) {
            format!("{} {}", path.extension().to_uppercase(), kind.label())
        } else {
            kind.label().to_owned()
        };
        let mut summary = Self::bare(path, label.trim_start(), bytes);
        summary.extent.extend(unit.map(|unit| counted(document.part_count, unit)));
        summary.extent.extend(document.dimensions.map(|(width, height)| format!("{width}x{height}")));
        summary.set_title(document.title.as_deref());
        summary.notes.extend(document.warning.clone());
        for (gap, numbers) in extracted.gaps() {
            summary.notes.push(format!("{}: {}", selection::named(unit.unwrap_or_default(), &numbers), gap.describe()));
        }
        let mut budget = Budget(
            (room.detail_bytes + room.opening_bytes.min(room.detail_bytes)).saturating_sub(summary.render().len()),
        );
        if matches!(kind, Kind::Zip | Kind::Tar) {
            let entry = |line: &str| {
                line.split_once('\t')
                    .map(|(size, name)| format!("{} {}", one_line(name, 300), byte_size(size.parse().unwrap_or(0))))
            };
            summary.extent.push(counted(document.part_count, "file"));
            summary.outline = budget.fill(text.lines().filter_map(entry), |entry| entry.len() + 2);
            (summary.outline_name, summary.left_out) = ("Entries".into(), document.part_count - summary.outline.len());
        } else if document.parts.iter().any(|part| part.grid.is_some()) {
            let share = (budget.0 / document.parts.len()).max(60);
            let tables = extracted.parts().filter_map(|(part, text)| Table::new(part, text, share));
            summary.tables = budget.fill(tables, |table| table.render().len());
            summary.left_out = document.parts.len() - summary.tables.len();
        } else if unit.is_none() && kind.is_converted() {
            // It has no pages, so `read_file` goes by the lines of its Markdown.
            summary.describe_prose(text, &markdown_headings(text), Some("line"), room);
        } else if kind != Kind::Image {
            summary.describe_prose(text, &document.outline, unit, room);
        }
        summary
    }

    /// Source code, Markdown, other text, or a binary file of no known kind.
    pub fn of_text(context: &Context, path: &ApprovedPath, source: &Source, room: Room) -> Result<Self> {
        if ambit_text::is_binary(source.head()) {
            return Ok(Self::bare(path, "binary file", source.size()));
        }
        let io_error = |error| path.io_error(error);
        let is_whole = source.size() <= MAX_SOURCE_BYTES as u64;
        let end = if is_whole { source.size() } else { 1 << 16 };
        let text = source.with_window(0..end, |window| window.text.to_owned()).map_err(io_error)?;
        let language = Language::detect(&path.name().to_string_lossy(), &text);
        let is_markdown = MARKDOWN.contains(&path.extension().as_str());
        let kind = language.map_or(if is_markdown { "Markdown" } else { "text" }, |language| language.name);
        let mut summary = Self::bare(path, kind, source.size());
        summary.extent.push(counted(source.line_map(&context.workspace.shared()).map_err(io_error)?.total, "line"));
        if !is_whole {
            summary.set_opening(&text, room);
        } else if let Some(language) = language {
            match ambit_syntax::Source::parse(language, &text, &|| context.stop.is_due()) {
                Ok(parsed) => {
                    let heading = |found: &ambit_syntax::Definition| Heading {
                        level: found.depth + 1,
                        text: found.signature.clone(),
                        part: Some(found.line),
                    };
                    summary.set_outline(
                        &parsed.outline().definitions.iter().map(heading).collect::<Vec<_>>(),
                        Some("line"),
                        room,
                    );
                }
                Err(cause) => summary.notes.push(format!("no outline: {cause}")),
            }
            summary.set_opening(&text, room);
        } else {
            let headings = if is_markdown { markdown_headings(&text) } else { Vec::new() };
            summary.describe_prose(&text, &headings, Some("line"), room);
        }
        Ok(summary)
    }

    fn describe_prose(&mut self, text: &str, mut headings: &[Heading], unit: Option<&str>, room: Room) {
        if text.trim().is_empty() && self.notes.is_empty() {
            self.notes.push("it holds no text".into());
        } else if !text.is_empty() {
            self.extent.push(counted(
                text.split_ascii_whitespace().filter(|word| word.contains(char::is_alphanumeric)).count(),
                "word",
            ));
        }
        // A heading that opens the text is its title, and need not be said again.
        let (first_line, rest) = text.trim_start().split_once('\n').unwrap_or((text, ""));
        let mut opening = text;
        if let Some(heading) = first_line.strip_prefix('#').map(|line| line.trim_start_matches('#').trim()) {
            if self.title.is_none() {
                self.set_title(Some(heading));
            }
            if self.title.as_deref() == Some(heading) {
                opening = rest;
                headings = &headings[usize::from(headings.first().is_some_and(|first| first.text == heading))..];
            }
        }
        self.set_opening(opening, room);
        let spent = self.render().len() - self.opening.len();
        self.set_outline(headings, unit, Room { detail_bytes: room.detail_bytes.saturating_sub(spent), ..room });
    }

    fn set_title(&mut self, title: Option<&str>) {
        self.title = title
            .filter(|title| !NO_TITLES.contains(&title.to_lowercase().as_str()))
            .map(|title| one_line(title, LONGEST_LABEL));
    }

    fn set_opening(&mut self, text: &str, room: Room) {
        let start = &text[..text.floor_char_boundary(room.opening_bytes.saturating_mul(8))];
        let lines = start.lines().filter(|line| !line.starts_with("|-|") && !line.starts_with("```"));
        let words = lines.flat_map(|line| line.split_whitespace()).filter(|word| word.bytes().any(|byte| byte != b'#'));
        let line = one_line(&joined(" ", words), room.opening_bytes);
        self.opening = match line.char_indices().nth(room.opening_characters) {
            _ if room.opening_characters == 0 => String::new(),
            Some((end, _)) => format!("{}…", &line[..end]),
            None => line,
        };
    }

    /// As many levels as fit whole; else the start of the top level.
    fn set_outline(&mut self, headings: &[Heading], unit: Option<&str>, room: Room) {
        let mut levels: Vec<usize> = headings.iter().map(|heading| heading.level).collect();
        levels.sort_unstable();
        levels.dedup();
        let line = |heading: &Heading| {
            let indent = "  ".repeat(levels.partition_point(|level| *level < heading.level));
            let place = heading.part.filter(|_| unit.is_some()).map(|number| format!("{number}: ")).unwrap_or_default();
            format!("{indent}{place}{}", one_line(&heading.text, LONGEST_LABEL))
        };
        let down_to = |deepest: usize| headings.iter().filter(move |heading| heading.level <= deepest).map(line);
        let fits = |deepest: &&usize| {
            down_to(**deepest).try_fold(room.detail_bytes, |left, line| left.checked_sub(line.len() + 3)).is_some()
        };
        // A lone top heading is no outline.
        let is_plural = |deepest: &&usize| down_to(**deepest).nth(1).is_some();
        let Some(shallowest) = levels.iter().find(is_plural).or(levels.last()) else { return };
        let deepest = levels.iter().rev().find(fits).map_or(shallowest, |fitting| fitting.max(shallowest));
        self.outline = Budget(room.detail_bytes).fill(down_to(*deepest), |line| line.len() + 2);
        self.left_out = headings.len() - self.outline.len();
        self.outline_name = joined(" by ", ["Outline"].into_iter().chain(unit));
    }

    pub fn render(&self) -> String {
        let facts = joined(", ", [&self.kind, &byte_size(self.bytes)].into_iter().chain(&self.extent));
        let mut lines = vec![format!("{}: {facts}", self.path)];
        lines.extend(self.error.iter().map(|cause| format!("Not read: {cause}")));
        lines.extend(self.title.iter().map(|title| format!("Title: {title}")));
        lines.extend(self.notes.iter().map(|note| format!("Note: {note}")));
        lines.extend(
            (!self.outline.is_empty()).then(|| format!("{}:\n  {}", self.outline_name, self.outline.join("\n  "))),
        );
        lines.extend(self.tables.iter().map(Table::render));
        match self.left_out {
            0 => {}
            more if self.tables.is_empty() => lines.push(format!("  … {more} more")),
            more => lines.push(format!("… {}", counted(more, "more sheet"))),
        }
        lines.extend((!self.opening.is_empty()).then(|| format!("Opening: {}", self.opening)));
        lines.join("\n")
    }
}
