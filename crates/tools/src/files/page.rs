//! One reply's worth of a text, with the way on.

use super::source::{LineMaps, Source, Window};
use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::reply::Image;
use ambit_text::{MARK_OPENING, byte_size, counted};
use schemars::JsonSchema;
use serde::Serialize;
use std::fmt::Write;

/// Past this size, counting lines takes long enough that it waits until a reply needs the number.
const ALWAYS_COUNTED: u64 = 4_000_000;

/// Lines count from 1, and ranges include their end.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lines {
    Range {
        first: u64,
        last: Option<u64>,
    },
    Last(u64),
    /// Goes on inside a line that is too long for one reply.
    FromByte {
        offset: u64,
        last: Option<u64>,
    },
}

impl Lines {
    pub const ALL: Self = Self::Range { first: 1, last: None };
}

/// What `read_file` wants of one file.
#[derive(Debug, Clone, Copy)]
pub struct Request<'a> {
    pub lines: Lines,
    pub line_numbers: bool,
    pub pages: Option<&'a str>,
    pub sheet: Option<&'a str>,
    /// For the text, in bytes.
    pub budget: usize,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Page {
    pub text: String,
    pub start_line: Option<u64>,
    pub end_line: Option<u64>,
    pub total_lines: Option<u64>,
    /// Which part of the file this is, if not all of it.
    pub note: Option<String>,
    /// The arguments that continue a cut reply.
    pub next: Option<String>,
    #[serde(skip)]
    pub images: Vec<Image>,
}

/// How much of a window went into a page.
struct Filled {
    text: String,
    whole_lines: u64,
    end: End,
}

enum End {
    /// All that was asked for is there.
    Complete,
    AtLine,
    InsideLine {
        resume_at: u64,
    },
}

impl Page {
    /// The requested lines of a file, or of a text made from one ([`Source::of_text`]).
    pub fn read(context: &Context, source: &Source, request: &Request) -> Result<Self> {
        Self::try_read(context, source, request).map_err(|error| Failure::new(format!("cannot read it: {error}")))?
    }

    fn try_read(context: &Context, source: &Source, request: &Request) -> std::io::Result<Result<Self>> {
        let line_map = || source.line_map(&context.workspace.shared::<LineMaps>());
        let starts_at_an_end = matches!(request.lines, Lines::Range { first: 1, .. } | Lines::Last(_));
        let needs_numbers = !starts_at_an_end || (request.line_numbers && matches!(request.lines, Lines::Last(_)));
        let map = (needs_numbers || source.size() <= ALWAYS_COUNTED).then(line_map).transpose()?;
        let (start, last) = match (request.lines, &map) {
            (Lines::Range { first, .. }, Some(map)) if first > map.total.max(1) => {
                return Ok(Err(Failure::new(format!(
                    "there is no line {first}: it has {}",
                    counted(map.total, "line")
                ))));
            }
            (Lines::FromByte { offset, .. }, _) if offset >= source.size() => {
                return Ok(Err(Failure::new(format!(
                    "there is no byte {offset}: it has {}",
                    counted(source.size(), "byte")
                ))));
            }
            (Lines::Range { first, last }, Some(map)) => (source.start_of_line(map, first)?, last),
            (Lines::Range { last, .. }, None) => (0, last),
            (Lines::Last(count), _) => (source.start_of_last_lines(count)?, None),
            (Lines::FromByte { offset, last }, _) => (offset, last),
        };
        let first = map.as_ref().map_or(Ok(1), |map| source.line_at(map, start))?;
        let most_lines = last.map_or(u64::MAX, |last| (last + 1).saturating_sub(first).max(1));
        let end = start.saturating_add((request.budget as u64 + 8) * source.unit());
        let numbered_from = request.line_numbers.then_some(first);
        let (Filled { text, whole_lines, end }, guess) = source.with_window(start..end, |window| {
            (fill(&window, end >= source.size(), most_lines, numbered_from, request.budget), window.guessed_encoding)
        })?;
        let guess = guess.map(|encoding| format!("Not UTF-8; read as {encoding}, which is a guess."));
        let with_guess = |note| [note, guess].into_iter().flatten().reduce(|note, guess| format!("{note} {guess}"));

        let map = if matches!(end, End::Complete) { map } else { Some(map.map_or_else(line_map, Ok)?) };
        let Some(map) = map else {
            let which = if start == 0 { "First" } else { "Last" };
            let note = format!("{which} {} of {}.", counted(whole_lines, "line"), byte_size(source.size()));
            return Ok(Ok(Self { text, note: with_guess(Some(note)), ..Self::default() }));
        };
        let (first, total) = (source.line_at(&map, start)?, map.total);
        let shown_last = first + whole_lines.max(1) - 1;
        let until = last.filter(|last| *last < total).map(|last| format!(", endLine={last}")).unwrap_or_default();
        let (note, next) = match end {
            End::Complete if total == 0 => (Some("The file is empty.".to_owned()), None),
            End::Complete if start == 0 && shown_last == total => (None, None),
            End::Complete => (Some(format!("Lines {first}-{shown_last} of {total}.")), None),
            End::AtLine => (
                Some(format!("Lines {first}-{shown_last} of {total}.")),
                Some(format!("startLine={}{until}", shown_last + 1)),
            ),
            End::InsideLine { resume_at } => {
                let note = format!("Part of line {first} of {total}: bytes {start}-{resume_at} of {}.", source.size());
                (Some(note), Some(format!("byteOffset={resume_at}{until}")))
            }
        };
        let line = |number| (total > 0).then_some(number);
        Ok(Ok(Self {
            text,
            start_line: line(first),
            end_line: line(shown_last),
            total_lines: Some(total),
            note: with_guess(note),
            next,
            images: Vec::new(),
        }))
    }
}

fn fill(window: &Window, reaches_the_end: bool, most_lines: u64, numbered_from: Option<u64>, budget: usize) -> Filled {
    let mut text = String::with_capacity(window.text.len().min(budget));
    let mut whole_lines = 0;
    for line in window.text.split_inclusive('\n') {
        if whole_lines == most_lines {
            break;
        }
        let before = text.len();
        if let Some(first) = numbered_from {
            let _ = write!(text, "{}\t", first + whole_lines);
        }
        if text.len() + line.len() <= budget && (line.ends_with('\n') || reaches_the_end) {
            text.push_str(line);
            whole_lines += 1;
        } else if whole_lines > 0 {
            text.truncate(before);
            return Filled { text, whole_lines, end: End::AtLine };
        } else {
            let cut = outside_marks(line, line.floor_char_boundary(budget.saturating_sub(text.len())));
            text.push_str(&line[..cut]);
            return Filled { text, whole_lines, end: End::InsideLine { resume_at: (window.source_offset)(cut) } };
        }
    }
    Filled {
        text,
        whole_lines,
        end: if reaches_the_end || whole_lines == most_lines { End::Complete } else { End::AtLine },
    }
}

/// `cut`, moved to the end of a redaction mark that it falls in.
fn outside_marks(line: &str, cut: usize) -> usize {
    let from = line.floor_char_boundary(cut.saturating_sub(40));
    let ends = line[from..].match_indices(MARK_OPENING).take_while(|(at, _)| from + at < cut);
    let ends = ends.filter_map(|(at, _)| {
        line.as_bytes()[from + at..].iter().take(40).position(|byte| *byte == b']').map(|close| from + at + close + 1)
    });
    ends.fold(cut, usize::max)
}
