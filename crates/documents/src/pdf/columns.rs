//! Finds the columns of a page's tables. Without them a blank cell would vanish, and a credit could read as a debit.

use std::ops::Range;
use std::rc::Rc;

use super::lines::WIDE_GAP;
use super::rows::{Cell, Row};

const FEWEST_ROWS: usize = 3;
const MOST_HEADER_ROWS: usize = 3;
/// More are the labels of a map or a chart.
const MOST_COLUMNS: usize = 200;
/// Room for a cell's further lines between two rows, in units of the font's size.
const LONGEST_DROP: f32 = 4.5;
/// Further down, a number is that of the page.
const LONE_VALUE_DROP: f32 = 2.2;

/// From left to right.
pub type Columns = Rc<[Range<f32>]>;

/// For each row, the columns of the table that it is part of; none if it is in no table.
pub fn of_rows(rows: &[&Row], text: &str) -> Vec<Columns> {
    let mut found = vec![Columns::default(); rows.len()];
    // A subtotal may have no label, and is then known only by its column.
    let is_lone_value = |index: usize| {
        let (row, above) = (rows[index], index.checked_sub(1).map(|above| rows[above]));
        row.lines().all(|line| line.is_value(text))
            && above.is_some_and(|above| (0.0..LONE_VALUE_DROP * row.size).contains(&(row.top - above.bottom)))
    };
    let is_in_table = |(index, row): &(usize, &Row)| row.has_cells(text) || is_lone_value(*index);
    let rows: Vec<(usize, &Row)> = rows.iter().copied().enumerate().filter(is_in_table).collect();
    let same_table = |(_, row): &(usize, &Row), (_, next): &(usize, &Row)| {
        (row.top..row.bottom + LONGEST_DROP * row.size).contains(&next.top)
    };
    for whole in rows.chunk_by(same_table) {
        let table: Vec<_> = whole.iter().copied().filter(|(_, row)| row.has_cells(text)).collect();
        if table.len() < FEWEST_ROWS {
            continue;
        }
        let cells: Vec<_> = table.iter().map(|(_, row)| cells(row, text)).collect();
        let is_header = |(_, row): &&(usize, &Row)| !row.lines().any(|line| line.is_value(text));
        let header_rows = table.iter().take(MOST_HEADER_ROWS).take_while(is_header).count();
        let columns = under_their_headings(columns_of(cells.concat()), &cells, header_rows);
        whole.iter().filter(|(index, _)| *index >= table[0].0).for_each(|(index, _)| found[*index] = columns.clone());
    }
    found
}

fn cells(row: &Row, text: &str) -> Vec<Range<f32>> {
    let is_one_cell = |cell: &Cell, next: &Cell| {
        !cell.is_apart_from(next, text) && (next.left - cell.right < WIDE_GAP * row.size || cell.first().is_marker())
    };
    let cells = row.cells.chunk_by(is_one_cell);
    cells.map(|parts| parts[0].left..parts[parts.len() - 1].right).collect()
}

/// A heading that is aligned otherwise than its values misses them, and so seems to have a column of its own.
fn under_their_headings(columns: Vec<Range<f32>>, rows: &[Vec<Range<f32>>], header_rows: usize) -> Columns {
    // Whether the header, and whether the body, has a cell in each column.
    let mut uses = vec![[false; 2]; columns.len() + 1];
    for (index, row) in rows.iter().enumerate() {
        row.iter().for_each(|cell| uses[index_at(&columns, cell.start)][usize::from(index >= header_rows)] = true);
    }
    let mut joined: Vec<(Range<f32>, [bool; 2])> = Vec::new();
    for (column, used) in columns.into_iter().zip(uses) {
        match joined.last_mut() {
            Some((last, its_uses)) if used[0] != used[1] && *its_uses == used.map(|used| !used) => {
                (last.end, *its_uses) = (column.end, [true; 2]);
            }
            _ => joined.push((column, used)),
        }
    }
    joined.into_iter().map(|(column, _)| column).collect()
}

/// Narrow cells go first, so that a heading over two columns does not join them.
fn columns_of(mut cells: Vec<Range<f32>>) -> Vec<Range<f32>> {
    cells.sort_by(|one, other| (one.end - one.start).total_cmp(&(other.end - other.start)));
    let mut columns: Vec<Range<f32>> = Vec::new();
    for cell in cells {
        let first = index_at(&columns, cell.start);
        match columns[first..].iter().take_while(|column| column.start < cell.end).count() {
            0 if columns.len() < MOST_COLUMNS => columns.insert(first, cell),
            1 => columns[first] = columns[first].start.min(cell.start)..columns[first].end.max(cell.end),
            _ => {}
        }
    }
    columns
}

/// The first column that ends beyond `left`.
pub fn index_at(columns: &[Range<f32>], left: f32) -> usize {
    columns.partition_point(|column| column.end <= left)
}
