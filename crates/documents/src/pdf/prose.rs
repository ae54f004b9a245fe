//! Writes a page's blocks as text. A paragraph or a table's row becomes one line, so that a search finds a phrase
//! wherever it wrapped.

use std::cell::OnceCell;
use std::ops::Range;

use foldhash::HashSet;

use super::bidi::{self, is_right_to_left};
use super::columns::{self, Columns};
use super::layout::Block;
use super::lines::{BULLETS, CELL_GAP, Line, PROSE_WIDTH};
use super::rows::{Cell, Row};
use super::words::{WORD_GAP, Word, Words, is_unspaced};

const HEADING_SCALE: f32 = 1.18;
const MAX_HEADING_BYTES: usize = 160;
/// No word is longer. Without a bound, lines that each end in a hyphen would be scanned again and again.
const MAX_WORD_BYTES: usize = 100;

/// Returns the text and the headings in it.
pub fn write(blocks: &[Block], words: &Words) -> (String, Vec<String>) {
    let (mut text, mut headings) = (String::with_capacity(words.text.len() * 5 / 4), Vec::new());
    let rows: Vec<&Row> = blocks.iter().flat_map(|block| &block.rows).collect();
    let (body_size, mut columns) = (body_size(&rows), columns::of_rows(&rows, &words.text).into_iter());
    let writer = Writer { source: &words.text, words: &words.list, compounds: OnceCell::new() };
    for block in blocks {
        if !text.is_empty() {
            text.push('\n');
        }
        let start = text.len();
        writer.write_block(block, &mut columns, &mut text);
        let written = &text[start..];
        if block.rows[0].size > HEADING_SCALE * body_size
            && block.rows.len() <= 3
            && written.len() <= MAX_HEADING_BYTES
            && written.chars().filter(|letter| letter.is_alphabetic()).count() >= 3
        {
            let heading = crate::markdown::flattened(written);
            text.replace_range(start.., &format!("## {heading}\n"));
            headings.push(heading);
        }
    }
    (text, headings)
}

/// Three quarters of the page's text is no larger than this.
fn body_size(rows: &[&Row]) -> f32 {
    let mut sizes: Vec<_> = rows.iter().flat_map(|row| row.lines()).map(|line| (line.size, line.bytes())).collect();
    sizes.sort_by(|one, other| one.0.total_cmp(&other.0));
    let mut remaining = sizes.iter().map(|(_, bytes)| bytes).sum::<usize>() * 3 / 4;
    let reaches_share = |(_, bytes): &&(f32, usize)| {
        remaining = remaining.saturating_sub(*bytes);
        remaining == 0
    };
    sizes.iter().find(reaches_share).map_or(0.0, |(size, _)| *size)
}

struct Writer<'a> {
    source: &'a str,
    words: &'a [Word],
    /// The page's words that have a hyphen in the middle of a line.
    compounds: OnceCell<HashSet<&'a str>>,
}

impl<'a> Writer<'a> {
    fn spelled(&self, word: &Word) -> &'a str {
        &self.source[word.text.clone()]
    }

    /// The width of every character, if the row is set like a program listing.
    fn fixed_pitch(&self, row: &Row) -> Option<f32> {
        let pitch = row.first_line().words[0].pitch;
        let is_even = |word: &Word| (word.pitch - pitch).abs() < 0.02 && self.spelled(word).is_ascii();
        let is_typed = (0.45 * row.size..0.7 * row.size).contains(&pitch) && row.top + 0.5 * row.size > row.bottom;
        (is_typed && row.lines().flat_map(|line| &line.words).all(is_even)).then_some(pitch)
    }

    fn write_block(&self, block: &Block, columns: &mut impl Iterator<Item = Columns>, text: &mut String) {
        let lines = || block.rows.iter().flat_map(Row::lines);
        let is_listing = block.rows.iter().filter_map(|row| self.fixed_pitch(row)).count() * 2 > block.rows.len()
            && lines().any(|line| line.characters(self.source).any(char::is_alphabetic));
        let margin = lines().map(|line| line.words[0].left).fold(f32::MAX, f32::min);
        let (mut written, mut above) = (String::new(), None::<&Row>);
        for row in &block.rows {
            written.clear();
            let (pitch, columns) = (self.fixed_pitch(row), columns.next().unwrap_or_default());
            match pitch.filter(|_| is_listing) {
                Some(pitch) => self.write_listing(row, margin, pitch, &mut written),
                None => self.write_row(row, &columns, &mut written),
            }
            let has_leader = shorten_leaders(&mut written);
            if let Some(above) = above.filter(|_| !is_listing && !starts_item(&written) && !written.starts_with('\t'))
                && let Some(room) = self.room_to_wrap(above, row, block)
            {
                text.pop();
                if !self.join(text, &written, self.is_full(above.last_cell().last(), row.first_line(), room)) {
                    text.push('\n');
                }
            }
            text.extend([&written, "\n"]);
            let words = row.lines().map(|line| line.words.len()).sum::<usize>();
            let wraps = words > 2 || written.ends_with('-') || written.chars().any(is_unspaced);
            above = (pitch.is_none() && wraps && !has_leader).then_some(row);
        }
    }

    /// The width that the text had, if `row` may carry on from `above`: in a paragraph, or in a row's first or last cell.
    fn room_to_wrap(&self, above: &Row, row: &Row, block: &Block) -> Option<Range<f32>> {
        match (above.has_cells(self.source), row.has_cells(self.source)) {
            (false, false) => Some(block.left..block.right),
            (true, false) => {
                let cell = above.last_cell();
                ((row.left - cell.last().left).abs() < row.size).then_some(cell.left..block.right)
            }
            (false, true) => {
                let is_first_cell =
                    above.right < row.cells[1].left && row.first_line().starts_in_lower_case(self.source);
                is_first_cell.then_some(row.left..row.cells[1].left - CELL_GAP * row.size)
            }
            (true, true) => None,
        }
    }

    /// Whether the first word of `next` would not have fitted at the end of `line`.
    fn is_full(&self, line: &Line, next: &Line, room: Range<f32>) -> bool {
        let first = &next.words[0];
        let needed = match self.spelled(first).chars().next() {
            Some(letter) if is_right_to_left(letter) => 4.0 * next.size,
            Some(letter) if is_unspaced(letter) => 1.5 * next.size,
            _ => first.right - first.left + 0.5 * next.size,
        };
        let left_over = room.end - line.right;
        let is_indented = next.left - line.left > 0.8 * next.size && left_over > next.size;
        let ends_sentence = line.characters(self.source).next_back().is_some_and(|last| ".!?:".contains(last));
        let starts_afresh = self.spelled(first).starts_with(char::is_uppercase)
            && (is_indented || ends_sentence && left_over > 0.3 * line.size);
        left_over < needed && room.end - room.start > PROSE_WIDTH * line.size && !starts_afresh
    }

    /// Readies the end of `text` for `next`, and says whether that carries on from there.
    fn join(&self, text: &mut String, next: &str, is_full: bool) -> bool {
        if let Some(stem) = text.strip_suffix('-').filter(|stem| stem.ends_with(char::is_alphanumeric)) {
            let is_other = |letter: char| !letter.is_alphabetic();
            let end = &stem[stem.ceil_char_boundary(stem.len().saturating_sub(MAX_WORD_BYTES))..];
            let head = end.rsplit(is_other).next().unwrap_or_default();
            let tail = next.split(is_other).next().unwrap_or_default();
            let is_syllable_break = tail.starts_with(char::is_lowercase) && !head.is_empty();
            if is_syllable_break && !self.compounds().contains(&*format!("{head}-{tail}")) {
                text.pop();
            }
            return is_syllable_break || is_full;
        }
        if is_full && !(text.ends_with(is_unspaced) && next.starts_with(is_unspaced)) {
            text.push(' ');
        }
        is_full
    }

    fn compounds(&self) -> &HashSet<&'a str> {
        self.compounds.get_or_init(|| {
            let around_hyphens = |word: &'a str| {
                word.match_indices('-').map(move |(hyphen, _)| {
                    let start = word[..hyphen].trim_end_matches(char::is_alphabetic).len();
                    &word[start..word.len() - word[hyphen + 1..].trim_start_matches(char::is_alphabetic).len()]
                })
            };
            self.words.iter().map(|word| self.spelled(word)).flat_map(around_hyphens).collect()
        })
    }

    fn write_listing(&self, row: &Row, margin: f32, pitch: f32, text: &mut String) {
        let mut lines: Vec<&Line> = row.lines().collect();
        lines.sort_by(|one, other| one.words[0].left.total_cmp(&other.words[0].left));
        let mut pen = margin;
        for line in lines {
            text.extend(spaces((line.words[0].left - pen).max(if text.is_empty() { 0.0 } else { pitch }), pitch));
            text.push_str(&self.line_text(line, Some(pitch)));
            pen = line.words[0].left + line.right - line.left;
        }
    }

    fn write_row(&self, row: &Row, columns: &[Range<f32>], text: &mut String) {
        let (mut field, mut previous) = (0, None::<&Cell>);
        for cell in &row.cells {
            let mut tabs = columns::index_at(columns, cell.left).saturating_sub(field);
            if let Some(previous) = previous {
                tabs = tabs.max(previous.is_apart_from(cell, self.source).into());
                // A large initial is part of the word beside it.
                let is_initial = previous.first().size > 2.0 * cell.first().size
                    && is_letter(&previous.first().words[0], self.source);
                text.extend((tabs == 0 && !is_initial).then_some(' '));
            }
            text.extend(std::iter::repeat_n('\t', tabs));
            for (index, line) in cell.lines.iter().enumerate() {
                let written = self.line_text(line, None);
                if index > 0 {
                    self.join(text, &written, true);
                }
                text.push_str(&written);
            }
            (field, previous) = (field + tabs, Some(cell));
        }
    }

    fn line_text(&self, line: &Line, pitch: Option<f32>) -> String {
        let word_gap = letter_spacing(line, self.source).map_or(WORD_GAP, |spacing| spacing * 1.3 + 0.02);
        let spells_its_spaces = line.words[1..].iter().any(|word| word.follows_space);
        let mut text = String::with_capacity(line.bytes() + line.words.len());
        text.push_str(self.spelled(&line.words[0]));
        for (previous, word) in line.words.iter().zip(&line.words[1..]) {
            let spelled = self.spelled(word);
            let gap = (word.left - previous.right) / word.size.max(previous.size);
            let is_tight = text.ends_with(is_unspaced) && spelled.starts_with(is_unspaced)
                || spells_its_spaces && is_letter(previous, self.source) && is_letter(word, self.source);
            if let Some(pitch) = pitch.filter(|_| gap > 0.8) {
                text.extend(spaces(word.left - previous.right, pitch));
            } else if gap > if is_tight { 0.6 } else { word_gap }
                || gap < -1.0
                || word.follows_space && word.text.start > previous.text.start
            {
                text.push(' ');
            } else if previous.baseline - word.baseline > 0.2 * previous.size
                && text.ends_with(|digit: char| digit.is_ascii_digit())
                && spelled.starts_with(|digit: char| digit.is_ascii_digit() || digit == '−')
            {
                // Without this, ten squared would read as 102.
                text.push('^');
            }
            text.push_str(spelled);
        }
        if !text.is_ascii() && text.chars().any(is_right_to_left) { bidi::as_read(&text) } else { text }
    }
}

fn spaces(width: f32, pitch: f32) -> impl Iterator<Item = char> {
    std::iter::repeat_n(' ', ((width / pitch).round() as usize).min(80))
}

fn starts_item(line: &str) -> bool {
    let first = line.split([' ', '\t']).next().unwrap_or_default();
    let label = first.trim_start_matches(['(', '[']).strip_suffix(['.', ')', ']']).unwrap_or_default();
    first.starts_with(BULLETS)
        || ["-", "*", "–"].contains(&first)
        || label.len() <= 3 && label.parse::<u16>().is_ok()
        || label.len() == 1 && first.ends_with(')')
}

fn is_letter(word: &Word, source: &str) -> bool {
    source[word.text.clone()].parse().is_ok_and(char::is_alphabetic)
}

/// The gap between letters, if the line is spelled out one letter at a time.
fn letter_spacing(line: &Line, source: &str) -> Option<f32> {
    if line.words.len() < 4
        || line.words.iter().filter(|word| is_letter(word, source)).count() * 4 < line.words.len() * 3
    {
        return None;
    }
    let mut gaps: Vec<f32> = line.words.windows(2).map(|pair| (pair[1].left - pair[0].right) / line.size).collect();
    gaps.sort_by(f32::total_cmp);
    Some(gaps[gaps.len() / 2]).filter(|gap| (WORD_GAP * 0.8..0.45).contains(gap))
}

/// The dots between a title and its page number cost a token each. Returns whether there were any.
fn shorten_leaders(row: &mut String) -> bool {
    let find = |cell: &str| cell.find(". . . . .").or_else(|| cell.find("......"));
    let shorten = |cell: &str| match find(cell).map(|start| cell.split_at(start)) {
        Some((title, rest)) => {
            format!("{} … {}", title.trim_end(), rest.trim_start_matches(['.', ' '])).trim().to_owned()
        }
        None => cell.to_owned(),
    };
    let has_leader = find(row).is_some();
    if has_leader {
        *row = row.split('\t').map(shorten).collect::<Vec<_>>().join("\t");
    }
    has_leader
}
