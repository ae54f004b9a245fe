//! Puts the lines of a region into rows, from the top down. A line of a paragraph is a row of one cell.
//!
//! Geometry cannot tell a cell's second line from the next row, but the order of drawing can: most producers finish a
//! cell, then go back up to start the one beside it. Distances are in units of the font's size.

use super::lines::{CELL_GAP, Line, WIDE_GAP, levels};

/// A line that is lower than another by less than this stands beside it, as in cells that are centred in their row.
const HALF_A_LINE: f32 = 0.8;

pub struct Cell {
    /// From the top down; never empty.
    pub lines: Vec<Line>,
    pub left: f32,
    pub right: f32,
}

pub struct Row {
    /// In reading order; never empty.
    pub cells: Vec<Cell>,
    pub left: f32,
    pub right: f32,
    /// The highest baseline and the lowest.
    pub top: f32,
    pub bottom: f32,
    pub size: f32,
}

impl Cell {
    fn new(lines: Vec<Line>) -> Self {
        let left = lines.iter().map(|line| line.left).fold(f32::MAX, f32::min);
        let right = lines.iter().map(|line| line.right).fold(f32::MIN, f32::max);
        Self { lines, left, right }
    }

    pub fn first(&self) -> &Line {
        &self.lines[0]
    }

    pub fn last(&self) -> &Line {
        &self.lines[self.lines.len() - 1]
    }

    /// Whether `next` is a cell of a table in its own right, and not the rest of a sentence or a formula.
    pub fn is_apart_from(&self, next: &Self, text: &str) -> bool {
        let gap = (next.left - self.right) / self.first().size.max(next.first().size);
        let is_wrapped = |cell: &Self| cell.lines.len() > 1 && !cell.first().is_value(text);
        // Text that is too long for its cell runs into the next.
        !(-0.3..=CELL_GAP).contains(&gap)
            || gap > 0.5 && (is_wrapped(self) || is_wrapped(next))
            || gap > WIDE_GAP && self.first().is_value(text) && next.first().is_value(text)
    }
}

impl Row {
    fn new(mut cells: Vec<Cell>) -> Self {
        cells.sort_by(|one, other| one.first().left.total_cmp(&other.first().left));
        let size = cells.iter().map(Cell::first).max_by_key(|line| line.bytes()).map_or(0.0, |line| line.size);
        // A root sign, a tall bracket or a numerator has its baseline far above the row.
        let sets_height = |cell: &&Cell| cell.first().bytes() > 3 && cell.first().size > 0.8 * size;
        Self {
            left: cells[0].left,
            right: cells.iter().map(|cell| cell.right).fold(f32::MIN, f32::max),
            top: cells
                .iter()
                .filter(sets_height)
                .map(|cell| cell.first().baseline)
                .fold(cells[0].first().baseline, f32::min),
            bottom: cells.iter().map(|cell| cell.last().baseline).fold(f32::MIN, f32::max),
            size,
            cells,
        }
    }

    fn of_line(line: Line) -> Self {
        Self::new(vec![Cell::new(vec![line])])
    }

    pub fn lines(&self) -> impl Iterator<Item = &Line> {
        self.cells.iter().flat_map(|cell| &cell.lines)
    }

    pub fn first_line(&self) -> &Line {
        self.cells[0].first()
    }

    pub fn last_cell(&self) -> &Cell {
        &self.cells[self.cells.len() - 1]
    }

    pub fn has_cells(&self, text: &str) -> bool {
        // The gap after a list's marker makes no table.
        let is_item = self.first_line().is_marker() && self.lines().map(|line| line.words.len()).sum::<usize>() > 3;
        self.cells[usize::from(is_item)..].windows(2).any(|pair| pair[0].is_apart_from(&pair[1], text))
    }
}

/// The lines are sorted from the top down.
pub fn of_region(mut lines: Vec<Line>, text: &str) -> Vec<Row> {
    let count = |level: &[Line]| (level[0].baseline, level.iter().filter(|line| marks_row(line, text)).count());
    let marks = levels(&lines).map(count).collect();
    let mut builder = Builder { text, marks, rows: Vec::new(), cells: Vec::new(), bottom: f32::MIN };
    lines.sort_by_key(|line| line.drawn);
    let mut stack: Vec<Line> = Vec::new();
    for line in lines {
        if stack.last().is_some_and(|above| !may_wrap(above, &line, text)) {
            builder.push(std::mem::take(&mut stack));
        }
        stack.push(line);
    }
    builder.push(stack);
    builder.end_row();
    keep_paragraphs_whole(join_centred_rows(join_level_rows(builder.rows)))
}

/// One number under another, or one label under another, starts a new row.
fn may_wrap(above: &Line, line: &Line, text: &str) -> bool {
    above.is_over(line) && !(above.is_value(text) && line.is_value(text) || above.is_label(text) && line.is_label(text))
}

/// Such a line has a row to itself, so a cell beside two of them is really two cells.
fn marks_row(line: &Line, text: &str) -> bool {
    line.is_value(text) || line.is_label(text)
}

/// Takes stacks of lines in the order they were drawn.
struct Builder<'a> {
    text: &'a str,
    /// For each level of the region, its baseline and how many of its lines mark a row.
    marks: Vec<(f32, usize)>,
    rows: Vec<Row>,
    /// The row under way, and the lowest baseline of all its cells but the last.
    cells: Vec<Vec<Line>>,
    bottom: f32,
}

impl Builder<'_> {
    /// As much of the stack as stands beside the last cell is the row's next cell. The rest starts a new row.
    fn push(&mut self, mut stack: Vec<Line>) {
        if let Some(previous) = self.cells.last_mut() {
            let end = &previous[previous.len() - 1];
            let (reach, end_baseline) = (HALF_A_LINE * end.size, end.baseline);
            // Text that is too long for its cell may reach past the start of the next.
            let is_beside = |line: &&Line| {
                line.left > end.right - 0.5 * end.size
                    || line.left > end.left + 4.0 * end.size && line.left > stack[0].left - line.size
            };
            let beside = stack.iter().take_while(is_beside).count();
            if beside > 0
                && stack[0].baseline < end_baseline + reach
                && previous[0].baseline < stack[beside - 1].baseline + reach
            {
                if stack[0].baseline > self.bottom + reach {
                    // The row starts within the previous stack. Centred, that reaches as far above as below.
                    let top = stack[0].baseline - (end_baseline - stack[beside - 1].baseline).max(0.0) - reach;
                    let is_in_row = |line: &&Line| {
                        line.baseline > top
                            && (line.right < stack[0].left + line.size || line.baseline > stack[0].baseline - reach)
                    };
                    let kept = previous.iter().rev().take_while(is_in_row).count().max(1);
                    let first = previous.split_off(previous.len() - kept);
                    self.end_row();
                    self.cells.push(first);
                }
                let rest = stack.split_off(beside);
                self.bottom = self.bottom.max(end_baseline);
                self.cells.push(std::mem::replace(&mut stack, rest));
            }
        }
        if !stack.is_empty() {
            self.end_row();
            self.cells.push(stack);
        }
    }

    fn end_row(&mut self) {
        let (mut cells, bottom) = (std::mem::take(&mut self.cells), std::mem::replace(&mut self.bottom, f32::MIN));
        // Lines that hang below the other cells may be rows of their own.
        let Some(last) = cells.last_mut() else { return };
        let hanging = last.split_off(last.partition_point(|line| line.baseline < bottom + HALF_A_LINE * line.size));
        cells.retain(|cell| !cell.is_empty());
        if self.are_columns(&cells) {
            self.rows.extend(cells.into_iter().flatten().map(Row::of_line));
        } else if !cells.is_empty() {
            self.rows.push(Row::new(cells.into_iter().map(Cell::new).collect()));
        }
        self.rows.extend(hanging.into_iter().map(Row::of_line));
    }

    /// Whether what looks like a row of tall cells is part of a table that was drawn column by column.
    fn are_columns(&self, cells: &[Vec<Line>]) -> bool {
        if cells.iter().all(|cell| cell.len() == 1) {
            return false;
        }
        let level_of = |line: &Line| self.marks.partition_point(|(top, _)| *top <= line.baseline).saturating_sub(1);
        let mut own: Vec<_> = cells.iter().flatten().map(|line| (level_of(line), marks_row(line, self.text))).collect();
        own.sort_unstable();
        let has_other_mark =
            |level: &&[(usize, bool)]| level.iter().filter(|(_, marks)| *marks).count() < self.marks[level[0].0].1;
        let shared = own.chunk_by(|one, next| one.0 == next.0).filter(has_other_mark);
        let is_list = |cell: &Vec<Line>| {
            cell.len() == cells[0].len().max(3)
                && !cell[1..].iter().any(|line| line.starts_in_lower_case(self.text) || line.has_bullet(self.text))
        };
        shared.count() >= 2 || cells.iter().all(is_list)
    }
}

/// Joins the parts of a row that were drawn apart, such as a form's labels and its values.
fn join_level_rows(mut rows: Vec<Row>) -> Vec<Row> {
    rows.sort_by(|one, other| one.top.total_cmp(&other.top));
    let (mut joined, mut rows) = (Vec::with_capacity(rows.len()), rows.into_iter().peekable());
    while let Some(mut row) = rows.next() {
        let (top, size, own) = (row.top, row.size, row.cells.len());
        let is_level =
            |next: &Row| next.top - top < 0.45 * size.max(next.size) && size.max(next.size) < 1.8 * size.min(next.size);
        while let Some(next) = rows.next_if(is_level) {
            row.cells.extend(next.cells);
        }
        if row.cells.len() > own {
            row = Row::new(row.cells);
        }
        joined.push(row);
    }
    joined
}

/// Where a row's cells are centred, those of one line stand between the lines of those that have two.
fn join_centred_rows(rows: Vec<Row>) -> Vec<Row> {
    let encloses = |upper: &Row, middle: &Row, lower: &Row| {
        let is_free = |cell: &Cell| {
            let next = middle.cells.partition_point(|other| other.right < cell.left);
            middle.cells.get(next).is_none_or(|other| other.left > cell.right)
        };
        let is_one_cell = |(cell, rest): (&Cell, &Cell)| {
            cell.last().drawn + 1 == rest.first().drawn
                && cell.last().is_over(rest.first())
                && is_free(cell)
                && is_free(rest)
        };
        middle.cells.len() > 1
            && upper.cells.len() == lower.cells.len()
            && upper.cells.iter().zip(&lower.cells).all(is_one_cell)
    };
    let mut joined: Vec<Row> = Vec::with_capacity(rows.len());
    for row in rows {
        match &mut joined[..] {
            [.., upper, middle] if encloses(upper, middle, &row) => {
                let whole = |(cell, rest): (Cell, Cell)| Cell::new(cell.lines.into_iter().chain(rest.lines).collect());
                let cells = upper.cells.drain(..).zip(row.cells).map(whole).chain(middle.cells.drain(..)).collect();
                *upper = Row::new(cells);
                joined.pop();
            }
            _ => joined.push(row),
        }
    }
    joined
}

/// What stands beside a paragraph, between two of its lines, comes after it.
fn keep_paragraphs_whole(rows: Vec<Row>) -> Vec<Row> {
    let mut drawn: Vec<(usize, Row)> = rows.into_iter().enumerate().collect();
    drawn.sort_by_key(|(_, row)| row.first_line().drawn);
    for index in 1..drawn.len() {
        let ((place, above), (_, row)) = (&drawn[index - 1], &drawn[index]);
        if above.cells.len() + row.cells.len() == 2
            && above.first_line().is_long()
            && above.first_line().is_over(row.first_line())
        {
            drawn[index].0 = *place;
        }
    }
    drawn.sort_by_key(|(place, _)| *place);
    drawn.into_iter().map(|(_, row)| row).collect()
}
