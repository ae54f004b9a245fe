//! Finds the table in a sheet: where it starts, whether it has a header, and what its columns hold.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{CellType, Grid};

/// The header is sought among this many rows.
pub const OPENING_ROWS: usize = 40;

/// In the order of the first variants of `CellType`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ColumnType {
    Text,
    Number,
    Date,
    Time,
    Boolean,
    Mixed,
    Empty,
    /// It holds only comments or text boxes.
    Notes,
}

impl ColumnType {
    pub fn label(self) -> &'static str {
        ["text", "number", "date", "time", "boolean", "mixed", "empty", "notes"][self as usize]
    }
}

type Row = [(u32, CellType)];

#[derive(Default)]
pub struct Profiler {
    opening: Vec<Vec<(u32, CellType)>>,
    /// The latest row below the opening ones. It is counted once another follows.
    last: Vec<(u32, CellType)>,
    /// For each column, how many cells of each type its data holds.
    counts: BTreeMap<u32, [usize; 5]>,
    rows: usize,
}

impl Profiler {
    /// Takes the filled cells of a row that is not blank, each with its column.
    pub fn push_row(&mut self, row: &Row) {
        self.rows += 1;
        if self.opening.len() < OPENING_ROWS {
            self.opening.push(row.to_vec());
        } else {
            count(&mut self.counts, &self.last, true);
            row.clone_into(&mut self.last);
        }
    }

    pub fn finish(self) -> Grid {
        let Self { mut opening, last, mut counts, rows } = self;
        let mut first_line = first_line(&opening);
        // Labels that span several columns stand above the header.
        if let [upper, lower, below @ ..] = &opening[first_line..]
            && upper.len() < lower.len()
            && is_all_text(upper)
            && is_all_text(lower)
            && labels_over_values(lower, below) > 0
        {
            first_line += 1;
        }
        let (has_header, has_units) = match &opening[first_line..] {
            [header, below @ ..] if is_header(header, below) => (true, is_units(header, below)),
            _ => (false, false),
        };
        let first_data = first_line + usize::from(has_header) + usize::from(has_units);
        opening.extend((!last.is_empty()).then_some(last));
        let is_total = |row: &Vec<(u32, CellType)>| row[0].1 == CellType::Total && !is_all_text(row);
        let has_total = rows > first_data + 2 && opening.last().is_some_and(is_total);
        let data = first_data..opening.len() - usize::from(has_total);
        opening.iter().enumerate().for_each(|(line, row)| count(&mut counts, row, data.contains(&line)));
        Grid {
            rows: Vec::new(),
            note_lines: Vec::new(),
            columns: counts.keys().copied().collect(),
            types: counts.values().map(column_type).collect(),
            first_line,
            has_header,
            has_units,
            has_total,
            data_rows: rows - first_data - usize::from(has_total),
        }
    }
}

fn count(counts: &mut BTreeMap<u32, [usize; 5]>, row: &Row, is_data: bool) {
    for (column, cell_type) in row {
        let slot = match cell_type {
            CellType::Year => CellType::Number,
            CellType::Total => CellType::Text,
            other => *other,
        };
        if let Some(count) = counts.entry(*column).or_default().get_mut(slot as usize) {
            *count += usize::from(is_data);
        }
    }
}

/// Titles and notes above a table fill fewer cells than its rows do.
fn first_line(opening: &[Vec<(u32, CellType)>]) -> usize {
    let mut widths: Vec<usize> = opening.iter().map(Vec::len).collect();
    widths.sort_unstable();
    let Some(&usual) = widths.get(widths.len() * 3 / 4) else { return 0 };
    let right_edge = opening.iter().filter(|row| row.len() == usual).map(|row| row[usual - 1].0).min();
    // A header may leave some columns unnamed, but then it still reaches the table's right edge.
    let spans_table = |row: &Vec<(u32, CellType)>| {
        row.len() * 4 > usual * 3 || row.len() * 2 > usual && row.last().map(|(column, _)| *column) >= right_edge
    };
    let first = opening.iter().position(spans_table).unwrap_or(0);
    // Where a second table starts beside the first, the widest rows begin in the middle of that one's data.
    let is_data = |row: &[(u32, CellType)]| row.len() > 2 && row[0].1.is_value();
    let header = opening[..=first].iter().rposition(|row| !is_data(row));
    let is_set_apart =
        |header: &Row| opening[first].iter().all(|(column, _)| *column != header[header.len() - 1].0 + 1);
    let heads_it = |header: &Row| header.len() > 2 && is_all_text(header) && is_set_apart(header);
    header.filter(|line| heads_it(&opening[*line])).unwrap_or(first)
}

fn is_all_text(row: &Row) -> bool {
    row.iter().all(|(_, cell_type)| !cell_type.is_value())
}

/// How many of the row's words stand above a column of numbers or dates.
fn labels_over_values(row: &Row, below: &[Vec<(u32, CellType)>]) -> usize {
    let holds_values = |column: u32| {
        let cells =
            || below.iter().flatten().filter(|(other, cell_type)| *other == column && *cell_type != CellType::Missing);
        cells().filter(|(_, cell_type)| cell_type.is_value()).count() * 2 > cells().count()
    };
    let words = row.iter().take(100).filter(|(_, cell_type)| matches!(cell_type, CellType::Text | CellType::Total));
    words.filter(|(column, _)| holds_values(*column)).count()
}

fn is_header(row: &Row, below: &[Vec<(u32, CellType)>]) -> bool {
    let is_label = |(column, cell_type): &(u32, CellType)| {
        let recurs = || below.first().is_some_and(|next| next.contains(&(*column, *cell_type)));
        !cell_type.is_value() || *cell_type != CellType::Number && !recurs()
    };
    row.iter().all(is_label) || labels_over_values(row, below) > 0
}

/// Whether the row under the header carries it on, as a row of units does.
fn is_units(header: &Row, below: &[Vec<(u32, CellType)>]) -> bool {
    let [row, data @ ..] = below else { return false };
    let lacks_first_column = row[0].0 > header[0].0 && data.iter().all(|other| other[0].0 == header[0].0);
    is_all_text(row)
        && labels_over_values(header, data) > 0
        && (lacks_first_column || labels_over_values(row, data) > 1)
}

/// A stray "total" or "unknown" does not change what a column is.
fn column_type(counts: &[usize; 5]) -> ColumnType {
    use ColumnType::{Boolean, Date, Empty, Mixed, Number, Text, Time};
    let total: usize = counts.iter().sum();
    let (most, commonest) =
        counts.iter().zip([Text, Number, Date, Time, Boolean]).max_by_key(|(count, _)| **count).unwrap_or((&0, Empty));
    match () {
        () if total == 0 => Empty,
        () if most * 10 >= total * 9 || commonest == Text && most * 2 > total => commonest,
        () => Mixed,
    }
}
