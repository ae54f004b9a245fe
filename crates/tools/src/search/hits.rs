//! The matching lines of one file, as a page of `search_text` shows them.

use super::Pattern;
use crate::documents::Searchable;
use crate::reply::Budget;
use schemars::JsonSchema;
use serde::Serialize;

/// Enough for a line of code; a minified line is cut around its match.
const LONGEST_LINE: usize = 240;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Line {
    line: u64,
    /// In a document: the page, slide, or sheet and cell.
    place: Option<String>,
    text: String,
    /// False for a line of context.
    is_match: bool,
}

impl Line {
    pub fn render(&self) -> String {
        let place = self.place.clone().unwrap_or_else(|| self.line.to_string());
        format!("  {place}{} {}", if self.is_match { ':' } else { '-' }, self.text)
    }
}

/// Collects one page of matching lines, across files.
pub struct PageOfHits<'a> {
    pub pattern: &'a Pattern,
    pub context_lines: usize,
    /// Matching lines to pass over before the page starts.
    pub to_skip: usize,
    pub limit: usize,
    pub shown: usize,
    pub budget: Budget,
}

impl PageOfHits<'_> {
    pub fn is_full(&self) -> bool {
        self.shown >= self.limit
    }

    /// Adds to `lines` those of `text` that belong on the page, by their matches in `searched`.
    pub fn take(
        &mut self,
        text: &str,
        searched: &str,
        lines_before: u64,
        document: Option<&dyn Searchable>,
        lines: &mut Vec<Line>,
    ) {
        let (pattern, context_lines) = (self.pattern, self.context_lines);
        // Indentation tells something only next to other lines.
        let trim = context_lines == 0 && !pattern.options.multiline;
        let make = |line: u64, content: &str, is_match: bool| {
            let focus = if is_match { pattern.find(content).unwrap_or_default() } else { 0 };
            let offset = content.as_ptr().addr() - text.as_ptr().addr() + focus;
            Line {
                line,
                place: document.map(|document| document.place_of(offset)),
                text: excerpt(content, focus, trim),
                is_match,
            }
        };
        pattern.for_each_hit(searched, true, |hit| {
            if self.to_skip > 0 {
                self.to_skip -= 1;
                return true;
            }
            let number = lines_before + hit.line_index + 1;
            let before: Vec<&str> = text[..hit.range.start].lines().rev().take(context_lines).collect();
            let after = text[hit.range.start..].lines().skip(1).take(context_lines);
            let first = number - before.len() as u64;
            let around = before.into_iter().rev().chain([&text[hit.range.clone()]]).chain(after).zip(first..);
            let known_up_to = lines.last().map_or(0, |last| last.line);
            let new = around
                .filter(|(_, line)| *line > known_up_to)
                .map(|(content, line)| make(line, content, line == number));
            let mut new: Vec<Line> = new.collect();
            if !self.budget.spend(new.iter().map(|line| line.render().len() + 1).sum()) {
                self.limit = self.shown.max(1);
                new.retain(|line| line.is_match);
            }
            if !self.is_full() {
                if let Some(known) = lines.iter_mut().rev().take(context_lines).find(|line| line.line == number) {
                    *known = make(number, &text[hit.range], true);
                }
                lines.append(&mut new);
                self.shown += 1;
            }
            !self.is_full()
        });
    }
}

fn excerpt(line: &str, focus: usize, trim: bool) -> String {
    let shown = if trim { line.trim_start() } else { line };
    ambit_text::clip_around(shown.trim_end(), focus.saturating_sub(line.len() - shown.len()), LONGEST_LINE).into_owned()
}
