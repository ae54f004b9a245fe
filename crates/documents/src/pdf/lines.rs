//! Gathers words into lines that no wide gap divides: a line of one column, or of one cell.
//!
//! Distances are in units of the font's size.

use super::bidi::is_right_to_left;
use super::words::Word;

/// A gap this wide may be the gutter between two columns, or the border of a cell.
pub const WIDE_GAP: f32 = 0.9;
/// A gap this wide is no stretched space.
pub const CELL_GAP: f32 = 1.5;
pub const SINGLE_SPACING: f32 = 1.5;
/// Baselines that differ by less are level.
const LEVEL: f32 = 0.35;
/// A line of running text is at least this long.
pub const PROSE_WIDTH: f32 = 11.0;

pub const BULLETS: [char; 8] = ['•', '◦', '▪', '■', '●', '‣', '▶', '►'];

pub struct Line {
    /// From left to right as seen; never empty.
    pub words: Vec<Word>,
    /// On a page that is read from the right, `left` and `right` are mirrored: reading always starts at `left`.
    pub left: f32,
    pub right: f32,
    pub baseline: f32,
    pub size: f32,
    /// Its place in the order of drawing.
    pub drawn: usize,
}

impl Line {
    fn new(mut words: Vec<Word>, drawn: usize, text: &str) -> Self {
        words.sort_by(|one, other| one.left.total_cmp(&other.left));
        // A shadow, or bold made by overprinting.
        words.dedup_by(|next, word| {
            next.left - word.left < 0.15 * word.size && text[next.text.clone()] == text[word.text.clone()]
        });
        let longest = words.iter().max_by_key(|word| word.text.len()).unwrap_or(&words[0]);
        let right = words.iter().map(|word| word.right).fold(f32::MIN, f32::max);
        Self { left: words[0].left, right, baseline: longest.baseline, size: longest.size, drawn, words }
    }

    pub fn characters<'a>(&'a self, text: &'a str) -> impl DoubleEndedIterator<Item = char> + 'a {
        self.words.iter().flat_map(|word| text[word.text.clone()].chars())
    }

    pub fn bytes(&self) -> usize {
        self.words.iter().map(|word| word.text.len()).sum()
    }

    pub fn is_long(&self) -> bool {
        self.right - self.left > PROSE_WIDTH * self.size
    }

    /// Whether it is as short as the bullet or number of a list's item.
    pub fn is_marker(&self) -> bool {
        self.bytes() <= 4
    }

    pub fn has_bullet(&self, text: &str) -> bool {
        text[self.words[0].text.clone()].starts_with(BULLETS)
    }

    /// A number, a date or a mark.
    pub fn is_value(&self, text: &str) -> bool {
        !self.is_long()
            && self.characters(text).filter(|letter| letter.is_alphabetic()).count()
                <= self.characters(text).filter(char::is_ascii_digit).count()
    }

    pub fn is_label(&self, text: &str) -> bool {
        self.characters(text).next_back().is_some_and(|last| matches!(last, ':' | '：'))
    }

    pub fn starts_in_lower_case(&self, text: &str) -> bool {
        self.characters(text).next().is_some_and(char::is_lowercase)
    }

    pub fn is_level_with(&self, other: &Self) -> bool {
        (self.baseline - other.baseline).abs() < LEVEL * self.size.min(other.size)
    }

    /// Whether `next` could be the next line of the same paragraph or cell.
    pub fn is_over(&self, next: &Self) -> bool {
        let size = self.size.max(next.size);
        (0.5 * size..SINGLE_SPACING * size).contains(&(next.baseline - self.baseline))
            && self.gap_to(next) < 0.0
            && size < 1.3 * self.size.min(next.size)
    }

    fn gap_to(&self, other: &Self) -> f32 {
        (other.left - self.right).max(self.left - other.right)
    }
}

/// The lines of words that run in one direction, from the top down.
pub fn gather(words: &[Word], text: &str) -> Vec<Line> {
    let mut lines = join_neighbours(bridge_stretched_spaces(in_drawing_order(words, text), text), text);
    lines.sort_by_key(|line| line.drawn);
    lines.iter_mut().enumerate().for_each(|(index, line)| line.drawn = index);
    lines.sort_by(|one, other| one.baseline.total_cmp(&other.baseline));
    let initials = words.iter().filter_map(|word| text[word.text.clone()].chars().next());
    let votes = initials
        .filter(|initial| initial.is_alphabetic())
        .map(|initial| if is_right_to_left(initial) { 1 } else { -1 });
    if votes.sum::<isize>() > 0 {
        lines.iter_mut().for_each(|line| (line.left, line.right) = (-line.right, -line.left));
    }
    lines
}

/// Divides lines that are sorted from the top down into those that are level with each other.
pub fn levels(mut lines: &[Line]) -> impl Iterator<Item = &[Line]> {
    std::iter::from_fn(move || {
        let first = lines.first()?;
        lines.split_off(..1 + lines[1..].iter().take_while(|line| line.is_level_with(first)).count())
    })
}

fn in_drawing_order(mut words: &[Word], text: &str) -> Vec<Line> {
    let mut lines = Vec::new();
    while let Some(mut anchor) = words.first() {
        let (mut left, mut right, mut length) = (anchor.left, anchor.right, 1);
        for word in &words[1..] {
            // Raised and lowered text is measured against the last word of full size.
            let (smaller, larger) = (word.size.min(anchor.size), word.size.max(anchor.size));
            if (word.baseline - anchor.baseline).abs() >= (0.5 * larger).min(0.8 * smaller)
                || (word.left - right).max(left - word.right) > WIDE_GAP * larger
            {
                break;
            }
            if word.size > 0.9 * anchor.size {
                anchor = word;
            }
            (left, right, length) = (left.min(word.left), right.max(word.right), length + 1);
        }
        lines.push(Line::new(words[..length].to_vec(), lines.len(), text));
        words = &words[length..];
    }
    lines
}

/// Merges each line that `joins` marks into the one before it.
fn merged(lines: Vec<Line>, joins: &[bool], text: &str) -> Vec<Line> {
    let mut lines = lines.into_iter();
    let merge = |run: &[bool]| {
        let mut line = lines.next()?;
        for mut next in lines.by_ref().take(run.len() - 1) {
            line.words.append(&mut next.words);
            line.drawn = line.drawn.min(next.drawn);
        }
        Some(if run.len() > 1 { Line::new(line.words, line.drawn, text) } else { line })
    };
    joins.chunk_by(|_, joins| *joins).filter_map(merge).collect()
}

/// A wide gap in justified text shows by the line above or below, which runs across it. Nor does the gap after a
/// bullet divide anything.
fn bridge_stretched_spaces(lines: Vec<Line>, text: &str) -> Vec<Line> {
    let mut joins = vec![false; lines.len()];
    let mut start = 0;
    for level in lines.chunk_by(Line::is_level_with) {
        let (above, below) = (lines[..start].last(), lines.get(start + level.len()));
        for (pair, joins) in level.windows(2).zip(&mut joins[start + 1..]) {
            let gap = pair[0].gap_to(&pair[1]) / pair[1].size;
            let is_spanned = above.is_some_and(|above| pair.iter().all(|line| above.is_over(line)))
                || below.is_some_and(|below| pair.iter().all(|line| line.is_over(below)));
            // In a table of marks, a bullet is followed by another mark or a value.
            let has_words = |line: &Line| !line.is_value(text) && line.characters(text).nth(1).is_some();
            let is_item =
                pair[0].is_marker() && pair[0].has_bullet(text) && has_words(&pair[1]) && !pair[1].has_bullet(text);
            *joins = (0.0..CELL_GAP).contains(&gap) && is_spanned || (0.0..2.0 * CELL_GAP).contains(&gap) && is_item;
        }
        start += level.len();
    }
    merged(lines, &joins, text)
}

/// Puts words that were drawn apart from their line, such as bold ones or the entries in a form's blanks, back into it.
fn join_neighbours(mut lines: Vec<Line>, text: &str) -> Vec<Line> {
    lines.sort_by(|one, other| one.baseline.total_cmp(&other.baseline));
    let lengths: Vec<usize> = levels(&lines).map(<[Line]>::len).collect();
    let mut joins = Vec::with_capacity(lines.len());
    for length in lengths {
        let level = &mut lines[joins.len()..][..length];
        level.sort_by(|one, other| one.left.total_cmp(&other.left));
        let mut furthest: Option<&Line> = None;
        for line in &*level {
            let host = furthest.filter(|host| {
                host.gap_to(line) < 0.45 * host.size
                    && host.size.max(line.size) < 1.6 * host.size.min(line.size)
                    && !collide(host, line, text)
            });
            joins.push(host.is_some());
            furthest = host.filter(|host| host.right > line.right).or(Some(line));
        }
    }
    merged(lines, &joins, text)
}

/// Whether a word of one line is drawn over a different word of the other.
fn collide(one: &Line, other: &Line, text: &str) -> bool {
    other.words.iter().any(|word| {
        let inside = (word.left + 0.3 * word.size).min(word.left.midpoint(word.right));
        let under = one.words[..one.words.partition_point(|under| under.left < inside)].last();
        under.is_some_and(|under| {
            let spelled = &text[under.text.clone()];
            under.right > inside && spelled != &text[word.text.clone()] && !spelled.contains("__")
        })
    })
}
