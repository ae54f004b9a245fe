//! Judges whether the text on the two sides of a white channel is two columns, or one table.

use super::lines::{Line, PROSE_WIDTH, SINGLE_SPACING, levels};

/// Text that stands side by side on fewer lines is read as a row.
pub const FEWEST_LINES: usize = 4;
/// The same, where it looks like cells or is one of several such rows.
pub const TALLEST_ROW: usize = 10;

/// The lines that border on the channel, from the top down.
#[derive(Default)]
pub struct Sides<'a> {
    x: f32,
    left: Vec<&'a Line>,
    right: Vec<&'a Line>,
    /// Those that are level with each other.
    pairs: Vec<(&'a Line, &'a Line)>,
    /// Whether the left side, and whether the right side, has room for running text.
    is_wide: [bool; 2],
}

fn is_mostly(lines: &[&Line], holds: impl Fn(&Line) -> bool) -> bool {
    lines.iter().filter(|line| holds(line)).count() * 2 > lines.len()
}

fn are_neighbours_mostly(lines: &[&Line], holds: impl Fn(&Line, &Line) -> bool) -> bool {
    (lines.windows(2).filter(|pair| holds(pair[0], pair[1])).count() + 1) * 2 > lines.len()
}

/// The width of the column next to the channel at `x`, if sentences run from line to line in it. Only lines at least
/// `drawn_apart` in the order of drawing count.
fn width_if_running(side: &[&Line], x: f32, drawn_apart: usize, text: &str) -> Option<f32> {
    // Where that column has no line, the side has one of a column further off.
    let distance = |line: &Line| (line.left - x).max(x - line.right);
    let nearest = side.iter().map(|line| distance(line)).fold(f32::MAX, f32::min);
    let column: Vec<_> = side.iter().filter(|line| distance(line) < nearest + PROSE_WIDTH * line.size).collect();
    let width = column.iter().map(|line| line.right - line.left).fold(0.0, f32::max);
    let runs_on = |pair: &&[&&Line]| {
        // A script without capitals shows it only by lines that are full.
        let share = match pair[1].characters(text).next() {
            Some(initial) if initial.is_lowercase() => 0.7,
            Some(initial) if initial.is_alphabetic() && !initial.is_uppercase() => 0.9,
            _ => return false,
        };
        pair[0].drawn.abs_diff(pair[1].drawn) >= drawn_apart
            && pair[0].is_long()
            && pair[0].right - pair[0].left > share * width
            && pair[0].is_over(pair[1])
    };
    let running = column.windows(2).filter(runs_on).count();
    (running >= FEWEST_LINES - 1 && running * 3 > column.len()).then_some(width)
}

/// As in a newspaper. Its lines are as short as cells, but sentences end in the middle of them and run on to the next.
fn is_narrow_prose(side: &[&Line], text: &str) -> bool {
    let turns = |line: &Line| line.words.iter().rev().skip(1).any(|word| text[word.text.clone()].ends_with(['.', ',']));
    side.len() > TALLEST_ROW
        && side.iter().filter(|line| turns(line)).count() * 8 > side.len()
        && are_neighbours_mostly(side, |line, next| line.is_over(next) && next.starts_in_lower_case(text))
}

impl<'a> Sides<'a> {
    pub fn of(lines: &'a [Line], x: f32) -> Self {
        let mut sides = Self { x, ..Self::default() };
        for level in levels(lines) {
            let by_place = |one: &&Line, other: &&Line| one.left.total_cmp(&other.left);
            let on_side = |is_left: bool| level.iter().filter(move |line| (line.left < x) == is_left);
            let (left, right) = (on_side(true).max_by(by_place), on_side(false).min_by(by_place));
            sides.left.extend(left);
            sides.right.extend(right);
            sides.pairs.extend(left.zip(right));
            sides.is_wide[0] |=
                left.is_some_and(|inner| on_side(true).any(|line| inner.right - line.left > PROSE_WIDTH * line.size));
            sides.is_wide[1] |=
                right.is_some_and(|inner| on_side(false).any(|line| line.right - inner.left > PROSE_WIDTH * line.size));
        }
        sides
    }

    /// Whether they are running text in columns of one width, though drawn line by line across the page.
    pub fn are_columns_drawn_across(&self, text: &str) -> bool {
        // The lines of a wrapped cell run on too, but are drawn one after the other.
        let widths = width_if_running(&self.left, self.x, 2, text).zip(width_if_running(&self.right, self.x, 2, text));
        widths.is_some_and(|(left, right)| left.max(right) < 1.15 * left.min(right))
            && are_neighbours_mostly(&self.left, |line, next| line.drawn.abs_diff(next.drawn) > 1)
    }

    /// Whether sides that were not drawn in rows are read one after the other.
    pub fn are_columns(&self, fewest_lines: usize, text: &str) -> bool {
        let Self { left, right, is_wide, .. } = self;
        if left.is_empty() || right.is_empty() || left.len().max(right.len()) < fewest_lines {
            return false;
        }
        let is_cell = |side: &[&Line]| side.len() < TALLEST_ROW && side.windows(2).all(|pair| pair[0].is_over(pair[1]));
        let ends_above = |one: &[&Line], other: &[&Line]| one[one.len() - 1].baseline + one[0].size < other[0].baseline;
        match () {
            () if is_mostly(left, Line::is_long) && is_mostly(right, Line::is_long) => true,
            () if ends_above(left, right) || ends_above(right, left) => false,
            () if self.are_an_index(text) || is_narrow_prose(left, text) && is_narrow_prose(right, text) => true,
            () if is_cell(left) && is_cell(right) && left[0].is_level_with(right[0]) => false,
            () if is_wide[1] && width_if_running(left, self.x, 1, text).is_some() => true,
            () if is_wide[0] && width_if_running(right, self.x, 1, text).is_some() => true,
            () => !self.are_a_table(text),
        }
    }

    /// Whether the alphabet runs down one side and on down the other.
    fn are_an_index(&self, text: &str) -> bool {
        let initials = self.left.iter().chain(&self.right).filter_map(|line| line.characters(text).next());
        let initials: Vec<char> =
            initials.filter(|initial| initial.is_alphabetic()).flat_map(char::to_lowercase).collect();
        let steps_back = initials.windows(2).filter(|pair| pair[1] < pair[0]).count();
        let spelling = |line: &'a Line| line.characters(text).flat_map(char::to_lowercase);
        steps_back * 10 < initials.len()
            && initials.len() * 4 > (self.left.len() + self.right.len()) * 3
            && self.right.len() >= FEWEST_LINES
            && !is_mostly(&self.right, |line| line.is_value(text))
            && spelling(self.left[self.left.len() / 2]).le(spelling(self.right[0]))
            && !spelling(self.right[0]).eq(spelling(self.right[self.right.len() / 2]))
    }

    /// Lines that are level prove little, since a page's columns often share a grid. There must be a second sign.
    fn are_a_table(&self, text: &str) -> bool {
        let (Self { left, right, .. }, rows) = (self, self.pairs.len());
        let (shorter, longer) = if left.len() < right.len() { (left, right) } else { (right, left) };
        let (labels, values): (Vec<_>, Vec<_>) = self.pairs.iter().copied().unzip();
        let is_spaced = |line: &Line, next: &Line| next.baseline - line.baseline > SINGLE_SPACING * line.size;
        rows * 4 >= shorter.len() * 3
            && (is_mostly(&values, |line| line.is_value(text))
                || is_mostly(&labels, |line| line.is_label(text) || line.is_value(text))
                || are_neighbours_mostly(shorter, is_spaced) && !is_mostly(left, Line::is_long)
                || rows >= 6 && rows * 10 >= longer.len() * 9)
    }
}
